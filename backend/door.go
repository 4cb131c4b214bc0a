package backend

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/http"

	"souk/backend/internal/admission"
	"souk/internal/payment/buyer"
	"souk/x402"
)

func (n *Node) newDoor(chain x402.Chain, claims x402.ClaimStore) *admission.Door {
	// From the manager's key, so that it also holds at the node to which the city's sales are relayed.
	pass := hmac.New(sha256.New, []byte(n.funder.Treasury.Seed()))
	pass.Write([]byte("souk pass v1"))
	return admission.New(admission.Config{
		Room: n.Settings.MaxSales, Pass: hex.EncodeToString(pass.Sum(nil)), Accepting: n.parts.Accepting, Signing: n.front.chainCalls.Load,
		Claimed: func(r *http.Request) bool {
			payment, err := x402.ReadPayment(r.Header)
			if err != nil {
				return false
			}
			identity, err := chain.Identify(payment)
			if err != nil {
				return false
			}
			// A claim that cannot be read may exist, and the paywall knows what to say then.
			_, err = claims.Load(r.Context(), identity.Key())
			return !errors.Is(err, x402.ErrNoClaim)
		},
	})
}

// awaitTurn holds back only the orders that the node's own paywall would have to settle.
func (n *Node) awaitTurn(ctx context.Context, order buyer.Order) (done func(), err error) {
	if _, _, hosted := n.parts.Host.Find(order.Agent); !hosted {
		return func() {}, nil
	}
	return n.parts.Door.Turn(ctx, order)
}
