package cli

import (
	"errors"
	"net/netip"

	"souk/internal/model/money"
)

// amountValue is a flag that takes money.
type amountValue struct {
	amount   *money.Amount
	positive bool
}

func positiveAmount(amount *money.Amount) amountValue {
	return amountValue{amount: amount, positive: true}
}

func (v amountValue) Type() string   { return "amount" }
func (v amountValue) String() string { return v.amount.String() }

func (v amountValue) Set(text string) error {
	amount, err := money.Parse(text)
	if err == nil && amount == 0 && v.positive {
		return errors.New("it must be above zero")
	}
	*v.amount = amount
	return err
}

// urlValue is a flag that takes the address of a web service. readSettings checks it, since an error from Set would be
// shown with the whole text, and a URL may hold a key.
type urlValue struct {
	url *string
}

func (v urlValue) Type() string   { return "url" }
func (v urlValue) String() string { return *v.url }

func (v urlValue) Set(text string) error {
	*v.url = text
	return nil
}

// listValue is a flag that may be repeated, and whose variable is a list with commas.
type listValue func(string) error

func (listValue) Type() string            { return "value" }
func (listValue) String() string          { return "" }
func (v listValue) Set(text string) error { return v(text) }

// addressesValue is a listValue of IP addresses and ranges.
func addressesValue(list *[]netip.Prefix) listValue {
	return func(text string) error {
		prefix, err := netip.ParsePrefix(text)
		if address, notSingle := netip.ParseAddr(text); notSingle == nil {
			prefix, err = netip.PrefixFrom(address, address.BitLen()), nil
		}
		if err != nil {
			return errors.New("want an IP address, or a range such as 10.1.0.0/16")
		}
		*list = append(*list, prefix)
		return nil
	}
}
