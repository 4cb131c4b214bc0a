package channel

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"souk/x402"
)

const (
	accountVersion = 1
	// maxOrders bounds an account, which is written whole.
	maxOrders = 256
)

// account is what a seller keeps of one channel.
type account struct {
	Version int  `json:"version"`
	Channel Hash `json:"channel"`
	// Voucher is the highest that the buyer has sent, and Since when it first went above what is cashed, in Unix seconds.
	Voucher Voucher `json:"voucher,omitzero"`
	Since   int64   `json:"since,omitempty"`
	// Paid is the highest total known, from a voucher or from the chain.
	Paid int64 `json:"paid"`
	// Surplus is the part of Paid that is for open orders which the buyer has not named yet, as when vouchers cross.
	Surplus int64 `json:"surplus,omitempty"`
	// Orders are those that are open, and those whose claims are still to be closed.
	Orders []order `json:"orders,omitempty"`
	// WrittenOff is what went unpaid on Day, counted in UTC days from 1970.
	WrittenOff int64 `json:"writtenOff,omitempty"`
	Day        int64 `json:"day,omitempty"`

	// stored is false for a channel that has never had an order here.
	stored bool
}

// order is one job on credit. It is Open, and then Settled or Expired.
type order struct {
	Nonce  Hash       `json:"nonce"`
	Amount int64      `json:"amount"`
	Path   string     `json:"path"`
	State  x402.State `json:"state"`
	// Due is when it is written off, in Unix milliseconds.
	Due int64 `json:"due"`
}

func decodeAccount(stored []byte) (a account, err error) {
	if len(stored) == 0 {
		return account{Version: accountVersion}, nil
	}
	if err := json.Unmarshal(stored, &a); err != nil {
		return a, fmt.Errorf("channel: read a stored account: %w", err)
	}
	if a.Version != accountVersion {
		return a, fmt.Errorf("channel: the account of %s has version %d, and this program reads %d", a.Channel, a.Version, accountVersion)
	}
	a.stored = true
	return a, nil
}

func dayOf(now time.Time) int64 { return now.Unix() / (24 * 60 * 60) }

func (a *account) find(nonce Hash) *order {
	if i := slices.IndexFunc(a.Orders, func(o order) bool { return o.Nonce == nonce }); i >= 0 {
		return &a.Orders[i]
	}
	return nil
}

// owing is the credit that the buyer has in use.
func (a *account) owing() (sum int64) {
	for _, o := range a.Orders {
		if o.State == x402.Open {
			sum += o.Amount
		}
	}
	return sum - a.Surplus
}

// takesVouchers is false for a closing channel with no open order. Each voucher of such a channel is cashed at once, so
// a stream of tiny ones would cost the seller a fee each.
func (a *account) takesVouchers(channel Channel) bool {
	return channel.State == Open || slices.ContainsFunc(a.Orders, func(o order) bool { return o.State == x402.Open })
}

// exposure is the most that the seller can have lost to this channel today.
func (a *account) exposure(now time.Time) int64 {
	if a.Day != dayOf(now) {
		return a.owing()
	}
	return a.owing() + a.WrittenOff
}

// remit takes a verified voucher, and gives the orders that it has paid.
func (a *account) remit(remittance Remittance, now time.Time) (paid []order) {
	if voucher := remittance.Voucher; voucher.Total > a.Paid {
		a.Surplus += voucher.Total - a.Paid
		a.Voucher, a.Paid = voucher, voucher.Total
		if a.Since == 0 {
			a.Since = now.Unix()
		}
	}
	for _, nonce := range remittance.Pays {
		if o := a.find(nonce); o != nil && o.State == x402.Open && a.pay(o) {
			paid = append(paid, *o)
		}
	}
	a.dropSpareSurplus()
	return paid
}

func (a *account) pay(o *order) bool {
	if a.Surplus < o.Amount {
		return false
	}
	a.Surplus -= o.Amount
	o.State = x402.Settled
	return true
}

// dropSpareSurplus keeps money that paid for orders which the seller has written off, or forgotten in a restore, from
// also buying new ones.
func (a *account) dropSpareSurplus() {
	a.Surplus += min(a.owing(), 0)
}

// remove forgets the orders that match.
func (a *account) remove(match func(order) bool) {
	a.Orders = slices.DeleteFunc(a.Orders, match)
	a.dropSpareSurplus()
}

// expire writes off the open orders that are due, unless the surplus pays them.
func (a *account) expire(now time.Time) {
	for i := range a.Orders {
		o := &a.Orders[i]
		if o.State != x402.Open || o.Due > now.UnixMilli() || a.pay(o) {
			continue
		}
		if a.Day != dayOf(now) {
			a.Day, a.WrittenOff = dayOf(now), 0
		}
		o.State, a.WrittenOff = x402.Expired, a.WrittenOff+o.Amount
	}
	a.dropSpareSurplus()
}
