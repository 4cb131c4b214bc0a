package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"souk/backend"
	"souk/internal/chain/registry"
	"souk/internal/chain/stellarrpc"
	"souk/internal/cli/client"
	"souk/internal/market/catalog"
	"souk/internal/market/gateway"
	"souk/internal/model/wire"
	"souk/internal/ops/config"
	"souk/internal/ops/datadir"
	"souk/internal/payment/seller"
	"souk/internal/platform/safehttp"
	"souk/internal/platform/store"
	"souk/x402"
	"souk/x402/stellar"
)

const claimsFile = "claims.db"

// paywallFolder is where an agent's paywall keeps its claims. It has a lock of its own, so the data folder stays free.
func paywallFolder(dir datadir.Dir, agent string) string {
	return filepath.Join(dir.Path, datadir.PaywallsFolder, agent)
}

// till is the money side of a paywall: its chain, its claims and its facilitator.
type till struct {
	network wire.Network
	// home is the data folder, and dir the paywall's own inside it.
	home, dir datadir.Dir
	rpcURL    string
	http      *http.Client
	// embedded says that the chain is the data folder's own.
	embedded bool
	closers  []func() error
	log      *slog.Logger
}

// openTill gives the gateway its catalog, chain, database and paywall.
func (a *app) openTill(ctx context.Context, gate *gateway.Gateway) (*till, error) {
	t := &till{log: a.log}
	err := a.useRegistry(ctx, func(ctx context.Context, chain registryAccess) error { return a.joinChain(ctx, t, chain, gate) })
	if err == nil {
		err = a.openPaywall(ctx, t, gate)
	}
	if err != nil {
		t.close()
		return nil, err
	}
	return t, nil
}

func (t *till) close() {
	for _, closer := range slices.Backward(t.closers) {
		if err := closer(); err != nil {
			t.log.Warn("the paywall did not stop cleanly", "error", err)
		}
	}
}

// joinChain makes clients that outlive the command's hold on the data folder, and reads the registry through them.
func (a *app) joinChain(ctx context.Context, t *till, chain registryAccess, gate *gateway.Gateway) error {
	tie, err := chain.dir.Tie()
	if err != nil {
		return err
	}
	t.network, t.rpcURL, t.http, t.embedded = chain.network, tie.RPCURL, safehttp.Trusted(a.settings.Offline), tie.RPCURL == ""
	if t.embedded {
		owner := &folderOwner{dir: chain.dir, base: chain.node.HTTP.Transport}
		owner.pinned.Store(&datadir.Owner{URL: chain.node.URL, Token: chain.node.Key})
		defer owner.pinned.Store(nil)
		t.rpcURL, t.http = folderOwnerURL+"/rpc", &http.Client{Transport: owner}
	}
	t.home = chain.dir
	if t.dir, err = datadir.Open(paywallFolder(t.home, gate.Agent)); err != nil {
		return err
	}
	network := chain.Chain.Network()
	if gate.Chain, err = stellar.NewChain(stellar.Config{Network: network.ID, RPCURL: t.rpcURL, HTTPClient: t.http}); err != nil {
		return err
	}
	contract, err := registry.At(stellarrpc.NewClient(stellarrpc.Config{URL: t.rpcURL, Network: network, HTTP: t.http}), chain.registry.ID())
	if err != nil {
		return err
	}
	gate.Catalog = catalog.New(contract, a.log)
	return gate.Catalog.Sync(ctx)
}

func (a *app) openPaywall(ctx context.Context, t *till, gate *gateway.Gateway) error {
	lock, err := t.dir.Lock()
	if errors.Is(err, datadir.ErrLocked) {
		return fmt.Errorf("a paywall for %s is already running on this data folder", gate.Agent)
	} else if err != nil {
		return err
	}
	t.closers = append(t.closers, lock.Close)
	if gate.DB, err = store.Open(ctx, t.dir.File(claimsFile)); err != nil {
		return err
	}
	t.closers = append(t.closers, gate.DB.Close)
	facilitator, err := a.findFacilitator(ctx, t)
	if err != nil {
		return err
	}
	gate.Paywall, err = x402.NewPaywall(x402.PaywallConfig{Facilitator: facilitator, Chain: gate.Chain, Claims: seller.NewClaims(gate.DB), Logger: a.log})
	return err
}

func (a *app) findFacilitator(ctx context.Context, t *till) (x402.Facilitator, error) {
	remote := &x402.RemoteFacilitator{Client: safehttp.Trusted(a.settings.Offline)}
	switch {
	case a.settings.FacilitatorURL != "":
		remote.URL, remote.APIKey = a.settings.FacilitatorURL, a.settings.FacilitatorKey
		return remote, settles(ctx, remote, t.network.X402Network)
	case t.embedded:
		return &x402.RemoteFacilitator{URL: folderOwnerURL + "/facilitator", Client: t.http}, nil
	case a.server != "":
		remote.URL, remote.APIKey = strings.TrimSuffix(a.server, "/")+"/facilitator", a.apiKey
		err := settles(ctx, remote, t.network.X402Network)
		if err == nil {
			return remote, nil
		}
		a.notify("The paywall will settle its own payments, and pay their network fees: %v.", err)
	}
	return a.ownFacilitator(ctx, t)
}

// settles finds out before any job is done for nothing whether a facilitator would settle payments on a network.
func settles(ctx context.Context, facilitator *x402.RemoteFacilitator, network string) error {
	supported, err := facilitator.Supported(ctx)
	if err != nil {
		return fmt.Errorf("ask the facilitator what it settles: %w", err)
	}
	if !slices.ContainsFunc(supported.Kinds, func(kind x402.Kind) bool { return kind.Scheme == "exact" && kind.Network == network }) {
		return fmt.Errorf("the facilitator does not settle exact payments on %s", network)
	}
	// An empty request settles nothing, and is refused for its key before it is refused for its body.
	asker := &client.Client{URL: facilitator.URL, Key: facilitator.APIKey, HTTP: facilitator.Client}
	_, err = client.Post[struct{}](ctx, asker, "/settle", "", struct{}{})
	if refusal, ok := errors.AsType[*wire.Error](err); ok && (refusal.Status == http.StatusUnauthorized || refusal.Status == http.StatusForbidden) {
		return errors.New("the facilitator needs a valid key to settle (--api-key for a --server's, else --facilitator-key)")
	}
	return nil
}

// ownFacilitator starts one on a loopback port, in the paywall's folder.
func (a *app) ownFacilitator(ctx context.Context, t *till) (x402.Facilitator, error) {
	options := backend.Options{Role: config.Facilitator, Settings: a.settings, Notify: a.notify, Log: a.log}
	options.Settings.Network, options.Settings.RPCURL = t.network.Network, t.rpcURL
	var err error
	if options.Dir, err = datadir.Open(t.dir.File("facilitator")); err != nil {
		return nil, err
	}
	node, err := backend.Start(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("start a facilitator (or name one with --facilitator-url): %w", err)
	}
	t.closers = append(t.closers, node.Close)
	own := ownerClient(node.Owner())
	return &x402.RemoteFacilitator{URL: own.URL + "/facilitator", APIKey: own.Key, Client: own.HTTP}, nil
}
