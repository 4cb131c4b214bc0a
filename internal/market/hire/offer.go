package hire

import (
	"net/http"

	"souk/internal/chain/registry"
	"souk/internal/model/capability"
	"souk/x402"
	"souk/x402/stellar"
)

// Offer gives the terms that a hirer expects of a listed agent for an input, and so those that its paywall must ask.
func Offer(chain *stellar.Chain, agent registry.Agent, input []byte) (x402.Offer, error) {
	units, _ := capability.Units(agent.Capability, input) // A bad input is shown the terms, and declined once it pays.
	price, err := Cost(agent, max(units, 1))
	if err != nil {
		return x402.Offer{}, &x402.Refusal{Status: http.StatusUnprocessableEntity, Message: "the quantity is too large"}
	}
	return chain.Offer(agent.Payee, price.String())
}
