package x402

import (
	"cmp"
	"context"
	"fmt"
)

// complete does the steps that a claim still lacks: run the handler, store the reply, settle, and release the reply.
func (s *sale) complete(ctx context.Context, claim Claim) error {
	// A reply is stored just before its payment is first submitted.
	submittedBefore := claim.Reply != nil
	if claim.needsWork() {
		reply := s.work(ctx, claim, s.r, s.body)
		if !reply.Succeeded() {
			return s.forwardFailure(ctx, claim, reply)
		}
		claim.Reply = &reply
		if err := s.cfg.Claims.Update(ctx, claim); err != nil {
			return err
		}
	}
	var settlement Settlement
	if claim.State == Open {
		settlement = s.settle(ctx, &claim, submittedBefore)
	}
	err := s.close(ctx, &claim)
	if err != nil {
		s.cfg.Logger.Warn("x402: a claim could not be closed", "claim", claim.Key, "error", err)
	}
	switch {
	case claim.State == Settled && err != nil:
		settlement = claim.pending()
	case claim.State == Settled:
		settlement = Settlement{Success: true, Transaction: claim.Transaction}
	case claim.State != Open:
		settlement = Settlement{Reason: ReasonInvalidState, Message: "the payment is " + string(claim.State)}
	}
	return s.release(claim, settlement)
}

// forwardFailure passes a handler's failure on to the buyer and deletes the claim, so that nothing is charged. If
// someone else has cashed the payment meanwhile, the claim stays and the reply is still owed.
func (s *sale) forwardFailure(ctx context.Context, claim Claim, reply Reply) error {
	if err := s.refresh(ctx, &claim); err != nil { // This seller has not submitted it, so it is taken to be open.
		s.cfg.Logger.Warn("x402: a payment was freed unchecked", "claim", claim.Key, "error", err)
	}
	if claim.State == Settled {
		return s.deferReply(claim, fmt.Sprintf("the work failed with status %d", reply.Status))
	}
	if err := runHook(ctx, s.cfg.Abandoned, claim); err != nil {
		return err
	}
	if err := s.cfg.Claims.Delete(ctx, claim.Key); err != nil {
		return err
	}
	// The settlement header tells the buyer that the status is the handler's. A bare 502 could come from a proxy,
	// behind which the payment was cashed.
	if err := s.report(claim, Settlement{}); err != nil {
		return err
	}
	s.writeReply(reply)
	return nil
}

// deferReply answers settlement_pending to a buyer who has paid and cannot have its reply yet, so that it resends this
// payment and does not sign another.
func (s *sale) deferReply(claim Claim, cause string) error {
	settlement := claim.pending()
	settlement.Message = "the payment is settled and its reply is still owed: " + cause
	return s.release(claim, settlement)
}

// settle asks the facilitator to submit the payment. A success is trusted, but a failure is checked on the chain: it
// may be a timeout, or someone else may have submitted the payment first. While any submission may still land, the
// result is pending.
func (s *sale) settle(ctx context.Context, claim *Claim, submittedBefore bool) Settlement {
	settlement, err := s.cfg.Facilitator.Settle(ctx, claim.Payment, claim.Payment.Accepted)
	if err != nil {
		s.cfg.Logger.Warn("x402: the facilitator did not answer", "claim", claim.Key, "error", err)
		settlement = Settlement{Reason: ReasonPending}
	}
	stored := claim.Transaction
	claim.Transaction = cmp.Or(settlement.Transaction, stored)
	if settlement.Success {
		claim.State = Settled
		return settlement
	}
	refreshErr := s.refresh(ctx, claim)
	if claim.State == Open && claim.Transaction != stored {
		if err := s.cfg.Claims.Update(ctx, *claim); err != nil {
			s.cfg.Logger.Warn("x402: a pending transaction was not stored", "claim", claim.Key, "error", err)
		}
	}
	mayLand := submittedBefore || settlement.Transaction != "" || settlement.Reason == ReasonUnexpectedSettle
	if refreshErr != nil || mayLand {
		return claim.pending()
	}
	settlement.Reason = cmp.Or(settlement.Reason, ReasonUnexpectedSettle)
	return settlement
}

func (c Claim) pending() Settlement {
	return Settlement{Reason: ReasonPending, Transaction: c.Transaction}
}
