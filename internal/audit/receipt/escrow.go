package receipt

import (
	"context"
	"errors"
	"fmt"

	"souk/internal/chain/custody"
	"souk/internal/model/money"
	"souk/internal/payment/buyer"
	"souk/x402"
)

// Escrow is the job in the escrow contract into which a payment went, as it stood when the receipt was made.
type Escrow struct {
	Contract string       `json:"contract"`
	ID       string       `json:"id"`
	Arbiter  string       `json:"arbiter"`
	State    string       `json:"state,omitempty" doc:"Absent if the price was never locked"`
	Result   string       `json:"result,omitempty" doc:"The SHA-256 that the seller delivered"`
	Refunded money.Amount `json:"refunded"`
}

func escrowOf(purchase buyer.Purchase) *Escrow {
	e := purchase.Escrow
	if e == nil {
		return nil
	}
	return &Escrow{Contract: e.Contract, ID: e.ID, Arbiter: e.Arbiter, State: e.State, Result: e.Result, Refunded: purchase.Balance.Refunded}
}

// receiver is the address to which the payment's transaction moves the money.
func (p *Payment) receiver() string {
	if p.Escrow != nil {
		return p.Escrow.Contract
	}
	return p.Payee
}

func (p *Payment) refunded() money.Amount {
	if p.Escrow == nil {
		return 0
	}
	return p.Escrow.Refunded
}

func (v *verifier) compareEscrows(ctx context.Context, r Receipt) error {
	for _, p := range r.payments() {
		if p.Escrow != nil && p.Status == x402.Settled {
			if err := v.compareEscrow(ctx, p); err != nil {
				return err
			}
		}
	}
	return nil
}

// compareEscrow holds a locked payment against its job. A job that was open when the receipt was made may have moved on.
func (v *verifier) compareEscrow(ctx context.Context, p placedPayment) error {
	if recorded, err := v.contracts(); err != nil {
		return err
	} else if recorded.Escrow != p.Escrow.Contract {
		v.unchecked(p.place, "its escrow contract is not the one that the registry records now")
		return nil
	}
	var id custody.Hash
	contract, err := custody.EscrowAt(v.chain, p.Escrow.Contract, nil)
	if err := errors.Join(err, id.UnmarshalText([]byte(p.Escrow.ID))); err != nil {
		v.fault(p.place, "its escrow: %v", err)
		return nil
	}
	job, err := contract.Get(ctx, id)
	if err != nil && !errors.Is(err, custody.ErrNotFound) {
		return err
	}
	var mismatch string
	switch terms, ended := job.Terms, !custody.JobState(p.Escrow.State).Open(); {
	case err != nil:
		mismatch = "the contract has no such job"
	case terms.Buyer != p.Payer || terms.Payee != p.Payee || terms.Arbiter != p.Escrow.Arbiter || money.Amount(terms.Amount) != p.Amount:
		mismatch = fmt.Sprintf("it is of %s USDC from %s to %s, with the arbiter %s", money.Amount(terms.Amount), terms.Buyer, terms.Payee, terms.Arbiter)
	case p.Escrow.Result != "" && p.Escrow.Result != job.Result.String():
		mismatch = "its result is " + job.Result.String()
	case ended && string(job.State) != p.Escrow.State, (ended || p.refunded() > 0) && money.Amount(job.Refund-job.OwedBuyer) != p.refunded():
		mismatch = fmt.Sprintf("it is %s, with %s USDC refunded", job.State, money.Amount(job.Refund-job.OwedBuyer))
	default:
		v.Escrows++
		return nil
	}
	v.fault(p.place, "escrow %s is not as the receipt says: %s", id, mismatch)
	return nil
}
