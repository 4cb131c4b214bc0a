package backend

import (
	"context"
	"fmt"

	"souk/internal/chain/stellarrpc"
	"souk/internal/model/money"
	"souk/internal/ops/config"
	"souk/internal/ops/datadir"
	"souk/internal/payment/buyer"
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
	// facilitator is the one that the node's own paywall uses.
	facilitator x402.Facilitator
}

// startPayments opens the channel accounts and starts the facilitator. A node that sells through someone else's
// facilitator still needs the channels, to void its own payments.
func (n *Node) startPayments(ctx context.Context) (payments, error) {
	chain, err := stellar.NewChain(stellar.Config{
		Network: n.Settings.Stellar().ID, RPCURL: n.rpcURL(), HTTPClient: n.funder.HTTP,
		MaxInclusionFee: n.Settings.MaxInclusionFee, Fees: n.fees,
	})
	if err != nil {
		return payments{}, err
	}
	sponsor, err := n.Dir.EnsureKey(datadir.FacilitatorKey)
	if err != nil {
		return payments{}, err
	}
	set, err := n.takeChannelSet(ctx)
	if err != nil {
		return payments{}, err
	}
	keys := stellarrpc.ChannelSet(sponsor, set, n.Settings.Channels)
	if _, err = n.funder.Open(ctx, sponsor.Address(), sponsorXLM+money.Amount(len(keys))*money.Unit); err == nil {
		err = n.funder.OpenChannels(ctx, sponsor, keys)
	}
	if err != nil {
		return payments{}, fmt.Errorf("set up the facilitator's accounts: %w", err)
	}
	accounts := make([]stellar.Signer, len(keys))
	for i, key := range keys {
		accounts[i] = key
	}
	p := payments{chain: chain, channels: chain.Channels(sponsor, accounts...)}
	if n.Settings.FacilitatorURL != "" && n.Role != config.Facilitator {
		p.facilitator = n.parts.Metrics.Facilitator(&x402.RemoteFacilitator{
			URL: n.Settings.FacilitatorURL, APIKey: n.Settings.FacilitatorKey, Client: safehttp.Trusted(n.Settings.Offline),
		})
		return p, nil
	}
	embedded, err := stellar.NewFacilitator(p.channels, stellar.FacilitatorConfig{})
	if err != nil {
		return payments{}, err
	}
	n.closers = append(n.closers, func() error { embedded.Close(); return nil })
	p.facilitator = n.parts.Metrics.Facilitator(embedded)
	n.parts.Facilitator = p.facilitator
	return p, nil
}

// router dials the node's own listings at its present port, whatever address they give.
func (n *Node) router() func(buyer.Order) buyer.Route {
	own := safehttp.ToSelf(safehttp.Dialable(n.front.address).Addr())
	strangers, chosen := safehttp.Guarded(n.Settings.Guard()), safehttp.Trusted(n.Settings.Offline)
	// A connection that was dialled and never used would otherwise keep the port from closing for seconds.
	n.front.server.RegisterOnShutdown(own.CloseIdleConnections)
	own = n.parts.Door.WithPass(own)
	return func(order buyer.Order) buyer.Route {
		if order.Agent == "" {
			return buyer.Route{URL: order.Endpoint, Client: chosen}
		}
		if hosted, _, ok := n.parts.Host.Find(order.Agent); ok {
			return buyer.Route{URL: n.front.url + hosted.Path(), Client: own, Own: true}
		}
		return buyer.Route{URL: order.Endpoint, Client: strangers}
	}
}
