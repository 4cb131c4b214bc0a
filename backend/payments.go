package backend

import (
	"context"
	"fmt"

	"souk/internal/chain/stellarrpc"
	"souk/internal/model/money"
	"souk/internal/ops/datadir"
	"souk/internal/platform/safehttp"
	"souk/x402"
	"souk/x402/stellar"
)

// sponsorXLM is what the facilitator starts with for fees on a network with no faucet, beside its channels' reserves.
const sponsorXLM = 10 * money.Unit

// payments is the node's way to pay and be paid.
type payments struct {
	chain    *stellar.Chain
	channels *stellar.Channels
}

// openPayments opens the channel accounts. A node that sells through someone else's facilitator still needs them, to
// void its own payments.
func (c *chain) openPayments(ctx context.Context) (payments, error) {
	scheme := stellar.ChainOf(c.rpc)
	sponsor, err := c.Dir.EnsureKey(datadir.FacilitatorKey)
	if err != nil {
		return payments{}, err
	}
	set, err := c.leaseChannelSet(ctx)
	if err != nil {
		return payments{}, err
	}
	keys := stellarrpc.ChannelSet(sponsor, set, c.Settings.Channels)
	if _, err = c.funder.Open(ctx, sponsor.Address(), sponsorXLM+money.Amount(len(keys))*money.Unit); err == nil {
		err = c.funder.OpenChannels(ctx, sponsor, keys)
	}
	if err != nil {
		return payments{}, fmt.Errorf("set up the facilitator's accounts: %w", err)
	}
	accounts := make([]stellar.Signer, len(keys))
	for i, key := range keys {
		accounts[i] = key
	}
	return payments{chain: scheme, channels: scheme.Channels(sponsor, accounts...)}, nil
}

// chosenFacilitator is the one at --facilitator-url, or else the embedded one.
func (p payments) chosenFacilitator(n *Node) (x402.Facilitator, error) {
	if n.Settings.FacilitatorURL == "" {
		return p.embeddedFacilitator(n)
	}
	return n.metrics.Facilitator(&x402.RemoteFacilitator{
		URL: n.Settings.FacilitatorURL, APIKey: n.Settings.FacilitatorKey, Client: safehttp.Trusted(n.Settings.Offline),
	}), nil
}

func (p payments) embeddedFacilitator(n *Node) (x402.Facilitator, error) {
	embedded, err := stellar.NewFacilitator(p.channels, stellar.FacilitatorConfig{})
	if err != nil {
		return nil, err
	}
	n.closers = append(n.closers, func() error { embedded.Close(); return nil })
	return n.metrics.Facilitator(embedded), nil
}
