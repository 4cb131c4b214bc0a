package backend

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/http"

	"souk/backend/internal/admission"
	"souk/internal/payment/budget"
	"souk/internal/payment/buyer"
	"souk/x402"
)

func (c *chain) newAdmission(payments x402.Chain, claims x402.ClaimStore) *admission.Controller {
	// The secret comes from the manager's key, so that it is also valid at the node to which the city's sales are relayed.
	secret := hmac.New(sha256.New, []byte(c.funder.Treasury.Seed()))
	secret.Write([]byte("souk pass v1"))
	return admission.New(admission.Config{
		Capacity: c.Settings.MaxSales, Secret: hex.EncodeToString(secret.Sum(nil)), Accepting: c.accepting, ChainCalls: c.listener.chainCalls.Used,
		FeesReserved: c.feesReserved,
		Claimed: func(r *http.Request) bool {
			payment, err := x402.ReadPayment(r.Header)
			if err != nil {
				return false
			}
			identity, err := payments.Identify(payment)
			if err != nil {
				return false
			}
			// If the read fails the claim may exist, so the paywall decides.
			_, err = claims.Load(r.Context(), identity.Key())
			return !errors.Is(err, x402.ErrNoClaim)
		},
	})
}

// feesReserved is false if the database cannot be read, since the sale then fails with the real cause.
func (n *Node) feesReserved(ctx context.Context, sales int) bool {
	// An outside facilitator pays the fees of sales itself.
	return n.Settings.FacilitatorURL == "" && errors.Is(n.fees.CheckOutsiders(ctx, sales), budget.ErrFeesReserved)
}

// awaitCapacity applies backpressure to the orders that the node's own paywall would have to settle.
func (t *trader) awaitCapacity(ctx context.Context, order buyer.Order) (release func(), err error) {
	if !t.hosts(order.Agent) {
		return func() {}, nil
	}
	return t.admission.Acquire(ctx, order)
}
