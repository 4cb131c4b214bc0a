package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"

	"souk/backend"
	"souk/internal/chain/registry"
	"souk/internal/chain/stellarrpc"
	"souk/internal/market/catalog"
	"souk/internal/market/gateway"
	"souk/internal/model/wire"
	"souk/internal/ops/config"
	"souk/internal/ops/datadir"
	"souk/internal/payment/budget"
	"souk/internal/payment/seller"
	"souk/internal/platform/safehttp"
	"souk/internal/platform/store"
	"souk/x402"
	"souk/x402/channel"
	"souk/x402/stellar"
)

const claimsFile = "claims.db"

// paywallFolder is where an agent's paywall keeps its claims. It has a lock of its own, so the data folder stays free.
func paywallFolder(dir datadir.Dir, agent string) string {
	return filepath.Join(dir.Path, datadir.PaywallsFolder, agent)
}

// paywallSetup is what `souk paywall` and `souk sell` connect to and open in order to take payments.
type paywallSetup struct {
	chain   *stellar.Chain
	network wire.Network
	// home is the data folder, and dir the paywall's own inside it.
	home, dir datadir.Dir
	rpcURL    string
	fallbacks []string
	http      *http.Client
	// embedded says that the chain is the data folder's own.
	embedded bool
	// escrow is nil unless the paywall has jobs under escrow, or offers them.
	escrow *seller.EscrowConfig
	// channels is nil unless it takes payment channels.
	channels *channel.Contract
	fees     *budget.FeeMeter
	db       *store.DB
	closers  []func() error
	log      *slog.Logger
}

// paywallSpec is what one paywall sells.
type paywallSpec struct {
	sellingFlags
	// name is that of the paywall's folder.
	name string
	// agents have one owner.
	agents []string
	// list, if set, changes the registry first.
	list func(context.Context, registryAccess) error
}

// setUpPaywall gives the gateway its catalog and its paywall. The caller closes the result.
func (a *app) setUpPaywall(ctx context.Context, gw *gateway.Gateway, o paywallSpec) (*paywallSetup, error) {
	s := &paywallSetup{log: a.log}
	err := a.useRegistry(ctx, func(ctx context.Context, chain registryAccess) error {
		err := s.openFolder(ctx, chain.dir, o.name)
		if err == nil && o.list != nil {
			err = o.list(ctx, chain)
		}
		if err == nil {
			err = a.joinChain(ctx, s, chain, gw)
		}
		if err == nil {
			err = a.prepareChannels(ctx, s, chain, o)
		}
		if err != nil {
			return err
		}
		return a.prepareEscrow(ctx, s, chain, o)
	})
	if err == nil {
		err = a.openPaywall(ctx, s, gw)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *paywallSetup) close() {
	for _, closer := range slices.Backward(s.closers) {
		if err := closer(); err != nil {
			s.log.Warn("the paywall did not stop cleanly", "error", err)
		}
	}
}

// joinChain makes RPC clients that still work once the command has unlocked the data folder, and reads the registry.
func (a *app) joinChain(ctx context.Context, s *paywallSetup, chain registryAccess, gw *gateway.Gateway) error {
	meta, err := chain.dir.Metadata()
	if err != nil {
		return err
	}
	s.network, s.rpcURL, s.http, s.embedded = chain.network, meta.RPCURL, safehttp.Trusted(a.settings.Offline), meta.RPCURL == ""
	if s.embedded {
		owner := &folderOwner{dir: chain.dir, base: chain.node.HTTP.Transport}
		owner.pinned.Store(&datadir.Owner{URL: chain.node.URL, Token: chain.node.Key})
		defer owner.pinned.Store(nil)
		s.rpcURL, s.http = folderOwnerURL+"/rpc", &http.Client{Transport: owner}
	}
	s.fallbacks = meta.FallbackRPCURLs
	rpc := stellarrpc.NewClient(stellarrpc.Config{URL: s.rpcURL, Fallbacks: s.fallbacks, Network: chain.Chain.Network(), HTTP: s.http})
	s.chain = stellar.ChainOf(rpc)
	contract, err := registry.At(rpc, chain.registry.ID())
	if err != nil {
		return err
	}
	gw.Catalog = catalog.New(contract, a.log)
	return gw.Catalog.Sync(ctx)
}

func (s *paywallSetup) openFolder(ctx context.Context, home datadir.Dir, name string) (err error) {
	s.home = home
	if s.dir, err = datadir.Open(paywallFolder(home, name)); err != nil {
		return err
	}
	lock, err := s.dir.Lock()
	if errors.Is(err, datadir.ErrLocked) {
		return fmt.Errorf("a paywall for %s is already running on this data folder (souk sell gives a second service another --name)", name)
	} else if err != nil {
		return err
	}
	s.closers = append(s.closers, lock.Close)
	if s.db, err = store.Open(ctx, s.dir.File(claimsFile)); err == nil {
		s.closers = append(s.closers, s.db.Close)
	}
	return err
}

func (s *paywallSetup) listening(address netip.AddrPort) listening {
	at := listening{URL: "http://" + safehttp.Dialable(address).String(), Network: s.network}
	at.RPCURL = "" // It may hold a provider's key, and this goes to logs.
	return at
}

func (a *app) openPaywall(ctx context.Context, s *paywallSetup, gw *gateway.Gateway) error {
	facilitator, err := a.findFacilitator(ctx, s)
	if err != nil {
		return err
	}
	gw.Paywall, err = seller.NewPaywall(seller.Config{
		Chain: s.chain, Facilitator: facilitator, DB: s.db, Escrow: s.escrow, Channels: s.channels, AllowOrigins: a.settings.AllowOrigins, Log: a.log,
	})
	if err == nil {
		s.closers = append(s.closers, func() error { gw.Paywall.Close(); return nil })
	}
	return err
}

func (a *app) findFacilitator(ctx context.Context, s *paywallSetup) (x402.Facilitator, error) {
	remote := &x402.RemoteFacilitator{Client: safehttp.Trusted(a.settings.Offline)}
	switch {
	case a.settings.FacilitatorURL != "":
		remote.URL, remote.APIKey = a.settings.FacilitatorURL, a.settings.FacilitatorKey
		return remote, settles(ctx, remote, s.network.X402Network)
	case s.embedded:
		return &x402.RemoteFacilitator{URL: folderOwnerURL + "/facilitator", Client: s.http}, nil
	case a.server != "":
		remote.URL, remote.APIKey = strings.TrimSuffix(a.server, "/")+"/facilitator", a.apiKey
		err := settles(ctx, remote, s.network.X402Network)
		if err == nil {
			return remote, nil
		}
		a.notify("The paywall will settle its own payments, and pay their network fees: %v.", err)
	}
	return a.ownFacilitator(ctx, s)
}

// settles makes sure at start-up that a facilitator would settle payments, so that no job is done unpaid.
func settles(ctx context.Context, facilitator *x402.RemoteFacilitator, network string) error {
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
	options.Settings.Network, options.Settings.RPCURL, options.Settings.FallbackRPCURLs = s.network.Network, s.rpcURL, s.fallbacks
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
