package buyer

import (
	"context"
	"fmt"

	"souk/internal/model/money"
	"souk/internal/payment/budget"
	"souk/internal/platform/store"
	"souk/x402"
)

// activePurchase is a Purchase that this process has locked and is working on, with the state that is not stored.
type activePurchase struct {
	*Buyer
	Purchase
	// via is the scheme of the payment.
	via scheme
	// observed is the payment's state when the chain was last asked.
	observed x402.Observation
	// txHint is the transaction that the seller last named. It is not trusted, and only tells the chain where to look
	// first.
	txHint string
	// resumed says that an earlier run may have sent the payment, and even been answered.
	resumed bool
	// outages counts how often the chain or the database was unreachable during this purchase.
	outages int
	// refund is what has come back from escrow before the purchase closes.
	refund money.Amount
	// challenge is the seller's 402, unless the purchase was resumed.
	challenge x402.Challenge
	// tab is the channel of its order, and shown a higher total of that channel which the seller has proved.
	tab   *tab
	shown money.Amount
	// noChannel says that its channel has been tried.
	noChannel bool
}

// hold stores the signed payment and holds its price against every limit, in one transaction. It must commit before the
// payment is sent, so that a restart finds the payment and does not sign a second one.
//
// Budgets and caps are shared by many purchases, so this and close take their rows last, and hold them the shortest time.
func (p *activePurchase) hold(ctx context.Context, limits Limits) error {
	return p.commit(ctx, func(tx *store.Tx, next *Purchase) error {
		current, err := limits(tx.DB)
		if err != nil {
			return err
		}
		next.Scopes = budget.Scopes(current)
		if err := tx.Later().Create(next).Error; err != nil {
			return err
		}
		if err := next.post(tx, postHold, next.Price); err != nil {
			return err
		}
		if err := p.market.Record(tx, *next); err != nil {
			return err
		}
		if next.Channel != "" {
			if err := holdInChannel(tx, *next); err != nil {
				return err
			}
		}
		return budget.Hold(tx, next.Price, current...)
	})
}

// commit runs a transaction on a copy of the purchase, and adopts the copy once it is stored.
func (p *activePurchase) commit(ctx context.Context, write func(tx *store.Tx, next *Purchase) error) error {
	var next Purchase
	err := p.cfg.DB.Write(ctx, func(tx *store.Tx) error {
		next = p.Purchase
		return write(tx, &next)
	})
	if err == nil {
		p.Purchase = next
	}
	return err
}

// save stores the progress of an open purchase.
func (p *activePurchase) save(ctx context.Context) error {
	return p.cfg.DB.Write(ctx, func(tx *store.Tx) error { return p.update(tx) })
}

func (p *activePurchase) update(tx *store.Tx, more ...string) error {
	result := tx.Select(append(more, "header", "body", "state", "verdict", "reason", "output", "files", "tx", "void_tx", "fee", "escrow", "in_escrow", "trace", "closed")).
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
		p.Output, p.Files = nil, nil
	}
	return p.commit(ctx, func(tx *store.Tx, next *Purchase) error {
		if next.Payment == nil {
			if err := tx.Later().Create(next).Error; err != nil {
				return err
			}
			return p.market.Record(tx, *next)
		}
		if err := p.update(tx); err != nil {
			return err
		}
		kind := postRelease
		if next.Cashed() {
			kind = postSpend
		}
		if err := next.post(tx, kind, next.Price); err != nil {
			return err
		}
		if p.refund > 0 {
			if err := next.post(tx, postRefund, p.refund); err != nil {
				return err
			}
		}
		if err := p.market.Record(tx, *next); err != nil {
			return err
		}
		if next.Channel != "" {
			if err := p.closeInChannel(tx, next); err != nil {
				return err
			}
		}
		return budget.Release(tx, next.Price-next.Balance.Used(), next.Scopes...)
	})
}
