package audit

import (
	"context"
	"errors"
	"path"

	"souk/internal/audit/transfer"
	"souk/internal/chain/stellarrpc"
	"souk/internal/model/money"
	"souk/internal/platform/store"
	"souk/x402"
)

// payment is a purchase or a sale.
type payment struct {
	// Side is InPurchase or InSale.
	Side                         Kind
	Name, ClaimKey, Payer, Payee string
	Amount                       money.Amount
	State                        x402.State
	// Tx is the transaction that settled or voided it.
	Tx string
	// InHistory says that the history that was read covers all of its life.
	InHistory bool
	Created   store.Millis
}

func (p payment) unspent() bool {
	return p.State == x402.Voided || p.State == x402.Expired
}

// accountsFor is the condition on which the payment p accounts for the transfer t.
const accountsFor = `t.tx = p.tx AND t.sender = p.payer AND (
	p.state = 'settled' AND t.receiver = p.payee AND t.amount = p.amount OR p.state = 'voided' AND t.receiver = p.payer AND t.amount = 0)`

// checkPayments checks that the chain confirms each payment in the database.
func (a *auditor) checkPayments(ctx context.Context) error {
	type paymentRow struct {
		Payment            payment `gorm:"embedded"`
		Transfers, Sharers int
	}
	query := a.scratch.Raw(`SELECT p.*, (SELECT COUNT(*) FROM transfers t WHERE ` + accountsFor + `) AS transfers,
		CASE WHEN p.state = 'settled' AND p.tx <> '' THEN
			(SELECT COUNT(*) FROM payments o WHERE o.tx = p.tx AND o.side = p.side AND o.state = p.state) END AS sharers FROM payments p`)
	return store.Each(query, func(row paymentRow) error {
		p, tally := row.Payment, &a.report.Purchases
		if p.Side == InSale {
			tally = &a.report.Sales
		}
		switch {
		case p.State == x402.Open:
			tally.Open++
		case row.Sharers > 1:
			tally.Checked++
			a.report.differs(p.Side, "%s %s shares transaction %s with another", p.Side, p.Name, p.Tx)
		case row.Transfers == 1:
			tally.Checked++
		case p.State == x402.Settled, p.State == x402.Voided && p.Side == InPurchase:
			return a.lookUpPayment(ctx, p, tally)
		case p.unspent() && p.InHistory: // Had it been cashed, checkTransfers would find that.
			tally.Checked++
		case p.unspent(), p.State == x402.Unclear:
			tally.Unchecked++
		default:
			tally.Checked++
			a.report.differs(p.Side, "%s %s has the unknown state %q", p.Side, p.Name, p.State)
		}
		return nil
	})
}

// lookUpPayment is for a payment that no event matched. That is no fault yet: its payee may be no wallet of ours, and
// the books may have the inner hash of a fee bump.
func (a *auditor) lookUpPayment(ctx context.Context, p payment, tally *Tally) error {
	result, found, err := a.transaction(ctx, p)
	switch {
	case err != nil:
		return err
	case !found && !p.InHistory:
		tally.Unchecked++
	case !found && p.Side == InSale && p.Created.Add(a.SaleLag) > store.Now():
		tally.Open++
	case !found:
		tally.Checked++
		a.report.differs(p.Side, "%s %s is %s, and the chain has no transaction %q", p.Side, p.Name, p.State, p.Tx)
	default:
		tally.Checked++
		want := transfer.Call{Asset: a.Chain.Network().USDC, From: p.Payer, To: p.Payee, Amount: p.Amount, Nonce: path.Base(p.ClaimKey)}
		if p.State == x402.Voided {
			want = want.Void()
		}
		if mismatch := transfer.Mismatch(result, want); mismatch != "" {
			a.report.differs(p.Side, "%s %s is %s, for %s USDC to %s, and its transaction %s differs: %s",
				p.Side, p.Name, p.State, p.Amount, p.Payee, p.Tx, mismatch)
		}
	}
	return nil
}

// transaction fetches a payment's transaction. It skips an old one of which no event was seen, since there may be too
// many.
func (a *auditor) transaction(ctx context.Context, p payment) (result stellarrpc.Result, found bool, err error) {
	worthAsking := p.InHistory
	if !worthAsking {
		err = a.scratch.Raw("SELECT EXISTS (SELECT 1 FROM transfers WHERE tx = ?)", p.Tx).Scan(&worthAsking).Error
	}
	if err != nil || !worthAsking || !stellarrpc.IsHash(p.Tx) {
		return result, false, err
	}
	if result, err = a.Chain.Transaction(ctx, p.Tx); errors.Is(err, stellarrpc.ErrNotFound) {
		return result, false, nil
	}
	return result, err == nil, err
}
