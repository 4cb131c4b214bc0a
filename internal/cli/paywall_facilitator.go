package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"souk/backend"
	"souk/internal/ops/config"
	"souk/internal/ops/datadir"
	"souk/internal/platform/safehttp"
	"souk/x402"
)

// findFacilitator takes the first of: the one that is named, the embedded chain's, --server's, and one of its own.
func (a *app) findFacilitator(ctx context.Context, s *paywallSetup) (x402.Facilitator, error) {
	remote := &x402.RemoteFacilitator{Client: safehttp.Trusted(a.settings.Offline)}
	switch {
	case a.settings.FacilitatorURL != "":
		remote.URL, remote.APIKey = a.settings.FacilitatorURL, a.settings.FacilitatorKey
		return remote, checkSettles(ctx, remote, s.network.X402Network)
	case s.embedded:
		return &x402.RemoteFacilitator{URL: folderOwnerURL + "/facilitator", Client: s.rpc.HTTP}, nil
	case a.server != "":
		remote.URL, remote.APIKey = strings.TrimSuffix(a.server, "/")+"/facilitator", a.apiKey
		err := checkSettles(ctx, remote, s.network.X402Network)
		if err == nil {
			return remote, nil
		}
		a.notify("The paywall will settle its own payments, and pay their network fees: %v.", err)
	default:
		a.notify("The paywall will settle its own payments, and pay their network fees. With --server, that market would.")
	}
	return a.ownFacilitator(ctx, s)
}

// checkSettles makes sure at start-up that a facilitator would settle payments, so that no job is done unpaid.
func checkSettles(ctx context.Context, facilitator *x402.RemoteFacilitator, network string) error {
	supported, err := facilitator.Supported(ctx)
	if err != nil {
		return fmt.Errorf("ask the facilitator what it settles: %w", err)
	}
	if !slices.ContainsFunc(supported.Kinds, func(kind x402.Kind) bool { return kind.Scheme == "exact" && kind.Network == network }) {
		return fmt.Errorf("the facilitator does not settle exact payments on %s", network)
	}
	if facilitator.CheckKey(ctx) != nil {
		return errors.New("the facilitator needs a valid key to settle (--api-key for a --server's, else --facilitator-key)")
	}
	return nil
}

// ownFacilitator starts a facilitator on a loopback port, in the paywall's folder.
func (a *app) ownFacilitator(ctx context.Context, s *paywallSetup) (x402.Facilitator, error) {
	options := backend.Options{Role: config.Facilitator, Settings: a.settings, Notify: a.notify, Log: a.log}
	options.Settings.Network, options.Settings.RPCURL, options.Settings.FallbackRPCURLs = s.network.Network, s.rpc.URL, s.rpc.Fallbacks
	var err error
	if options.Dir, err = datadir.Open(s.dir.File("facilitator")); err != nil {
		return nil, err
	}
	node, err := backend.Start(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("start a facilitator (or name one with --facilitator-url): %w", err)
	}
	s.closers = append(s.closers, node.Close)
	own := ownerClient(node.Owner())
	return &x402.RemoteFacilitator{URL: own.URL + "/facilitator", APIKey: own.Key, Client: own.HTTP}, nil
}
