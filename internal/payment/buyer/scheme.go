package buyer

import (
	"context"

	"souk/x402"
	"souk/x402/channel"
	"souk/x402/escrow"
)

// The names of the schemes in x402.
const (
	Exact   = "exact"
	Escrow  = escrow.Scheme
	Channel = channel.Scheme
)

// scheme is one way to pay. The buyer finds the offer, signs, stores the payment with its hold, and closes the purchase.
// What lies between is the scheme's.
type scheme interface {
	// supports says whether an offer is on our network, in our asset.
	supports(p *activePurchase, offer x402.Offer) bool
	// check refuses terms that are particular to the scheme. The payee and the price are already checked.
	check(ctx context.Context, p *activePurchase, offer x402.Offer) error
	// sign makes the payment for an offer that has passed check. An error is the seller's fault, unless it is an ourError.
	sign(ctx context.Context, p *activePurchase, challenge x402.Challenge, offer x402.Offer) (_ x402.Payment, claimKey string, _ error)
	// isCovered says whether the wallet can still make the signed payment.
	isCovered(ctx context.Context, p *activePurchase) bool
	// observe asks the chain what has become of the payment. A hint names a transaction to look at first.
	observe(ctx context.Context, p *activePurchase, hint string) (x402.Observation, error)
	// complete takes a stored payment, new or resumed, to its end, and sets the purchase's state and verdict.
	complete(ctx context.Context, p *activePurchase) error
	// void cancels a payment that is still open. It may call beforeSend with the hash of the transaction that does so.
	void(ctx context.Context, p *activePurchase, beforeSend func(hash string) error) (x402.Observation, error)
}
