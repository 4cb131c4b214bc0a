package buyer

import (
	"context"
	"fmt"

	"souk/internal/payment/budget"
	"souk/internal/platform/store"
	"souk/x402"
	"souk/x402/stellar"
)

// deal is one purchase in progress.
type deal struct {
	*Buyer
	Purchase
	payer *stellar.Payer
	// seen is the chain's latest word on the payment.
	seen x402.Observation
	// receipt is the transaction that the seller last named. It is only a place to look.
	receipt string
	// resumed says that an earlier run may have sent the payment, and even been answered.
	resumed bool
	// outages counts the times that the chain or the database was away.
	outages int
}

// hold stores the signed payment and takes its price, both or neither.
func (d *deal) hold(ctx context.Context, limits Limits) error {
	return d.cfg.DB.Write(ctx, func(tx *store.Tx) error {
		current, err := limits(tx.DB)
		if err != nil {
			return err
		}
		if d.Scopes, err = budget.Take(tx, d.Price, current...); err != nil {
			return err
		}
		return d.create(tx)
	})
}

// save stores what has been learnt of an open purchase.
func (d *deal) save(ctx context.Context) error {
	return d.cfg.DB.Write(ctx, func(tx *store.Tx) error { return d.update(tx) })
}

func (d *deal) update(tx *store.Tx) error {
	result := tx.Select("body", "state", "verdict", "reason", "output", "tx", "void_tx", "fee", "trace", "closed").
		Where("job = ? AND attempt = ? AND closed = 0", d.Job, d.Attempt).Updates(&d.Purchase)
	if result.Error == nil && result.RowsAffected != 1 {
		return fmt.Errorf("purchase %s was closed by someone else", d.key())
	}
	return result.Error
}

// close ends the purchase, and gives its price back if the chain has shown it unspent.
func (d *deal) close(ctx context.Context) error {
	if d.Verdict == Failed && !d.Spent() && d.market.ListingChanged(ctx, d.Order) {
		d.judge(Interrupted, "its listing may have changed while it was being hired: "+d.Reason)
	}
	d.Closed, d.Body = store.Now(), nil
	if d.Verdict != Delivered {
		d.Output = nil
	}
	return d.cfg.DB.Write(ctx, func(tx *store.Tx) error {
		if d.Payment == nil {
			return d.create(tx)
		}
		if d.State == x402.Voided || d.State == x402.Expired {
			if err := budget.GiveBack(tx, d.Price, d.Scopes...); err != nil {
				return err
			}
		}
		if err := d.update(tx); err != nil {
			return err
		}
		return d.market.Record(tx, d.Purchase)
	})
}

// create stores a new purchase, and has the market record it.
func (d *deal) create(tx *store.Tx) error {
	if err := tx.Create(&d.Purchase).Error; err != nil {
		return err
	}
	return d.market.Record(tx, d.Purchase)
}
