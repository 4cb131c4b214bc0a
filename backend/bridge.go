package backend

import (
	"context"

	"souk/internal/worker"
	"souk/x402"
)

func (n *Node) startBridge(context.Context, *worlds) error {
	return nil
}

// cityWorkers are the built-in workers whose source is the city.
func (n *Node) cityWorkers() []worker.Worker {
	return nil
}

// saleSettled and saleAbandoned are the paywall's hooks.
func (n *Node) saleSettled(context.Context, x402.Claim) error {
	return nil
}

func (n *Node) saleAbandoned(context.Context, x402.Claim) error {
	return nil
}

// bridgeOwner is the address that owns the city's listings, or "" if there has never been a bridge.
func (n *Node) bridgeOwner() string {
	return ""
}
