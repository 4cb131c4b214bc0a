package backend

import (
	"context"
	"fmt"

	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/internal/chain/funding"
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
	if err := c.openChannels(ctx, sponsor, keys); err != nil {
		return payments{}, fmt.Errorf("set up the facilitator's accounts: %w", err)
	}
	accounts := make([]stellar.Signer, len(keys))
	for i, key := range keys {
		accounts[i] = key
	}
	return payments{chain: scheme, channels: scheme.Channels(sponsor, accounts...)}, nil
}

// openChannels makes the channel accounts that are missing with the sponsor's XLM, and first the sponsor if need be.
func (c *chain) openChannels(ctx context.Context, sponsor *keypair.Full, keys []stellarrpc.Signer) error {
	// A set's accounts are made in order, so if the last is there, all are. A facilitator on its own looks each time,
	// since its folder may outlive a reset of testnet.
	last := keys[len(keys)-1].Address()
	if c.meta.Funded && c.meta.LastChannel == last {
		return nil
	}
	if _, err := c.funder.Open(ctx, sponsor.Address(), sponsorXLM+money.Amount(len(keys))*money.Unit); err != nil {
		return err
	}
	if err := (funding.Funder{Chain: c.rpc, Treasury: sponsor}).OpenAll(ctx, funding.Channels(keys)...); err != nil {
		return err
	}
	return c.saveMetadata(func(meta *datadir.Metadata) { meta.LastChannel = last })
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
