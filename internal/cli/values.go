package cli

import (
	"errors"
	"net/netip"
	"regexp"
	"strings"

	"souk/internal/model/money"
	"souk/internal/ops/config"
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

// urlsValue is a urlValue that may be repeated, or hold a list with commas.
type urlsValue struct {
	first *string
	rest  *[]string
}

// listSeparator is a comma before a URL. Any other may be part of one.
var listSeparator = regexp.MustCompile(`\s*,\s*(https?://)`)

func (v urlsValue) Type() string   { return "url" }
func (v urlsValue) String() string { return *v.first }

func (v urlsValue) Set(text string) error {
	for url := range strings.SplitSeq(listSeparator.ReplaceAllString(text, "\n$1"), "\n") {
		if *v.first == "" {
			*v.first = url
		} else {
			*v.rest = append(*v.rest, url)
		}
	}
	return nil
}

func (v urlsValue) check() error {
	for _, url := range append([]string{*v.first}, *v.rest...) {
		if err := config.CheckURL(url); err != nil {
			return err
		}
	}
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
