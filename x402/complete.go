package x402

import (
	"cmp"
	"context"
	"fmt"
)

// complete does whichever of the work, the settlement and the release are still to do.
func (s *sale) complete(ctx context.Context, claim Claim) error {
	// A reply is stored just before its payment is first submitted.
	submittedBefore := claim.Reply != nil
	if claim.needsWork() {
		reply := s.work(ctx, claim)
		if !reply.succeeded() {
			return s.passOnFailure(ctx, claim, reply)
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

// passOnFailure frees the payment, unless someone has cashed it.
func (s *sale) passOnFailure(ctx context.Context, claim Claim, reply Reply) error {
	if err := s.refresh(ctx, &claim); err != nil { // This seller has not submitted it, so it is taken to be open.
		s.cfg.Logger.Warn("x402: a payment was freed unchecked", "claim", claim.Key, "error", err)
	}
	if claim.State == Settled {
		return s.stillOwe(claim, fmt.Sprintf("the work failed with status %d", reply.Status))
	}
	if err := runHook(ctx, s.cfg.Abandoned, claim); err != nil {
		return err
	}
	if err := s.cfg.Claims.Delete(ctx, claim.Key); err != nil {
		return err
	}
	// Without this, a handler's 502 could be a gateway's, behind which the payment was cashed.
	if err := s.report(claim, Settlement{}); err != nil {
		return err
	}
	reply.writeTo(s.w)
	return nil
}

// stillOwe answers a buyer who has paid and cannot be given its reply yet, so that it comes back and does not pay again.
func (s *sale) stillOwe(claim Claim, cause string) error {
	settlement := claim.pending()
	settlement.Message = "the payment is settled and its reply is still owed: " + cause
	return s.release(claim, settlement)
}

// settle asks the facilitator, and takes nothing but success from it on trust: its failure may be a time-out, or
// someone else may have submitted the payment first. Nor does its refusal stop an earlier submission from landing.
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
