package report

import (
	"context"
	"time"

	"souk/internal/model/money"
	"souk/internal/payment/buyer"
	"souk/internal/platform/store"
)

// Kind says what a tally sums over.
type Kind string

// The kinds of tally.
const (
	// OfMarket has one tally, whose name is "".
	OfMarket     Kind = "market"
	OfCapability Kind = "capability"
	OfPayer      Kind = "payer"
	OfSeller     Kind = "seller"
	// OfFlow is named for its payer, and has a Seller.
	OfFlow Kind = "flow"
)

// Tally is a running total of payments.
type Tally struct {
	Kind   Kind
	Name   string
	Seller Party
	Hires  int64
	// Paid counts the hires whose money moved, and Amount sums it.
	Paid   int64
	Amount money.Amount
	// Delivered counts the hires that gave an output, and Millis sums their times.
	Delivered int64
	Millis    int64
}

// Latency is the mean time of a delivered hire, from the first request to the settlement. It is 0 if there is none.
func (t Tally) Latency() time.Duration {
	if t.Delivered == 0 {
		return 0
	}
	return time.Duration(t.Millis/t.Delivered) * time.Millisecond
}

// Tallies reads the named totals of a kind other than OfFlow. A name with no payments is left out.
func (r Reader) Tallies(ctx context.Context, kind Kind, names ...string) (map[string]Tally, error) {
	var tallies []Tally
	err := r.DB.Read(ctx).Where("kind = ? AND name IN ? AND seller = ''", kind, names).Find(&tallies).Error
	byName := make(map[string]Tally, len(tallies))
	for _, tally := range tallies {
		byName[tally.Name] = tally
	}
	return byName, err
}

// Tally reads one total.
func (r Reader) Tally(ctx context.Context, kind Kind, name string) (Tally, error) {
	tallies, err := r.Tallies(ctx, kind, name)
	return tallies[name], err
}

// Largest lists the totals of a kind that have moved the most money.
func (r Reader) Largest(ctx context.Context, kind Kind, limit int) ([]Tally, error) {
	var tallies []Tally
	err := r.DB.Read(ctx).Where("kind = ? AND amount > 0", kind).Order("amount DESC").Limit(limit).Find(&tallies).Error
	return tallies, err
}

// tallies gives the keys of those that a payment counts in.
func (p Payment) tallies() []Tally {
	return []Tally{
		{Kind: OfMarket},
		{Kind: OfCapability, Name: p.Capability},
		{Kind: OfPayer, Name: string(p.Payer)},
		{Kind: OfSeller, Name: string(p.Seller)},
		{Kind: OfFlow, Name: string(p.Payer), Seller: p.Seller},
	}
}

func addToTallies(tx *store.Tx, payments []Payment) error {
	sums := map[Tally]Tally{}
	for _, p := range payments {
		for _, key := range p.tallies() {
			sums[key] = sums[key].plus(p)
		}
	}
	return changeTallies(tx, sums)
}

func changeTallies(tx *store.Tx, sums map[Tally]Tally) error {
	for key, sum := range sums {
		err := tx.Later().Exec(`INSERT INTO tallies (kind, name, seller, hires, paid, amount, delivered, millis) VALUES (?, ?, ?, ?, ?, ?, ?, ?)
			ON CONFLICT (kind, name, seller) DO UPDATE SET hires = tallies.hires + excluded.hires, paid = tallies.paid + excluded.paid,
			amount = tallies.amount + excluded.amount, delivered = tallies.delivered + excluded.delivered,
			millis = tallies.millis + excluded.millis`,
			key.Kind, key.Name, key.Seller, sum.Hires, sum.Paid, sum.Amount, sum.Delivered, sum.Millis).Error
		if err != nil {
			return err
		}
	}
	return nil
}

func (t Tally) plus(p Payment) Tally {
	t.Hires++
	if p.Spent {
		t.Paid++
		t.Amount += p.Price - p.Refunded
	}
	if p.Verdict == buyer.Delivered {
		t.Delivered++
		t.Millis += int64(max(p.Closed-p.Created, 0))
	}
	return t
}
