package buyer

import (
	"context"
	"fmt"

	"souk/internal/payment/budget"
	"souk/internal/platform/store"
	"souk/x402"
	"souk/x402/stellar"
)

// activePurchase is a Purchase that this process has locked and is working on, with the state that is not stored.
type activePurchase struct {
	*Buyer
	Purchase
	payer *stellar.Payer
	// observed is the payment's state when the chain was last asked.
	observed x402.Observation
	// txHint is the transaction that the seller last named. It is not trusted, and only tells the chain where to look
	// first.
	txHint string
	// resumed says that an earlier run may have sent the payment, and even been answered.
	resumed bool
	// outages counts how often the chain or the database was unreachable during this purchase.
	outages int
}

// hold stores the signed payment and holds its price against every limit, in one transaction. It must commit before the
// payment is sent, so that a restart finds the payment and does not sign a second one.
func (p *activePurchase) hold(ctx context.Context, limits Limits) error {
	return p.cfg.DB.Write(ctx, func(tx *store.Tx) error {
		current, err := limits(tx.DB)
		if err != nil {
			return err
		}
		if p.Scopes, err = budget.Hold(tx, p.Price, current...); err != nil {
			return err
		}
		return p.create(tx)
	})
}

// save stores the progress of an open purchase.
func (p *activePurchase) save(ctx context.Context) error {
	return p.cfg.DB.Write(ctx, func(tx *store.Tx) error { return p.update(tx) })
}

func (p *activePurchase) update(tx *store.Tx) error {
	result := tx.Select("header", "body", "state", "verdict", "reason", "output", "tx", "void_tx", "fee", "trace", "closed").
		Where("job = ? AND attempt = ? AND closed = 0", p.Job, p.Attempt).Updates(&p.Purchase)
	if result.Error == nil && result.RowsAffected != 1 {
		return fmt.Errorf("purchase %s was closed by someone else", p.key())
	}
	return result.Error
}

// close ends the purchase in one transaction, and releases the hold if the payment was voided or has expired.
func (p *activePurchase) close(ctx context.Context) error {
	if p.Verdict == Failed && !p.Spent() && p.market.ListingChanged(ctx, p.Order) {
		p.judge(Interrupted, "its listing may have changed while it was being hired: "+p.Reason)
	}
	p.Closed, p.Header, p.Body = store.Now(), nil, nil
	if p.Verdict != Delivered {
		p.Output = nil
	}
	return p.cfg.DB.Write(ctx, func(tx *store.Tx) error {
		if p.Payment == nil {
			return p.create(tx)
		}
		if p.State == x402.Voided || p.State == x402.Expired {
			if err := budget.Release(tx, p.Price, p.Scopes...); err != nil {
				return err
			}
		}
		if err := p.update(tx); err != nil {
			return err
		}
		return p.market.Record(tx, p.Purchase)
	})
}

// create stores a new purchase, and has the market record it.
func (p *activePurchase) create(tx *store.Tx) error {
	if err := tx.Create(&p.Purchase).Error; err != nil {
		return err
	}
	return p.market.Record(tx, p.Purchase)
}
