package x402

import (
	"context"
	"errors"
	"log/slog"
)

// denialAsRefusal makes [ErrFacilitatorDenied] a refusal of the payment, since it is certain that nothing was submitted.
// The facilitator's own words go to the log, and not to the buyer.
type denialAsRefusal struct {
	Facilitator
	log *slog.Logger
}

func (f denialAsRefusal) Verify(ctx context.Context, payment Payment, offer Offer) (Verification, error) {
	verification, err := f.Facilitator.Verify(ctx, payment, offer)
	if f.logDenial(ctx, err) {
		return Verification{Reason: ReasonFacilitatorDenied}, nil
	}
	return verification, err
}

func (f denialAsRefusal) Settle(ctx context.Context, payment Payment, offer Offer) (Settlement, error) {
	settlement, err := f.Facilitator.Settle(ctx, payment, offer)
	if f.logDenial(ctx, err) {
		return Settlement{Reason: ReasonFacilitatorDenied}, nil
	}
	return settlement, err
}

func (f denialAsRefusal) logDenial(ctx context.Context, err error) (denied bool) {
	if denied = errors.Is(err, ErrFacilitatorDenied); denied {
		f.log.ErrorContext(ctx, "x402: a sale was refused, and all will be until the facilitator accepts this seller", "error", err)
	}
	return denied
}
