package buyer

import (
	"context"

	"souk/x402"
)

// Exact is the name of x402's default scheme.
const Exact = "exact"

// scheme is one way to pay. The buyer finds the offer, signs, stores the payment with its hold, and closes the purchase.
// What lies between is the scheme's.
type scheme interface {
	x402.Chain
	// payer signs for a wallet.
	payer(wallet string) x402.Payer
	// check refuses terms that are particular to the scheme. The payee and the price are already checked.
	check(ctx context.Context, p *activePurchase, offer x402.Offer) error
	// complete takes a stored payment, new or resumed, to its end, and sets the purchase's state and verdict.
	complete(ctx context.Context, p *activePurchase) error
	// void cancels a payment that is still open. It calls beforeSend with the hash of the transaction that does so.
	void(ctx context.Context, p *activePurchase, beforeSend func(hash string) error) (x402.Observation, error)
}
