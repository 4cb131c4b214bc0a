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

	"souk/internal/chain/registry"
	"souk/internal/chain/stellarrpc"
	"souk/internal/market/catalog"
	"souk/internal/market/gateway"
	"souk/internal/model/wire"
	"souk/internal/ops/datadir"
	"souk/internal/payment/budget"
	"souk/internal/payment/seller"
	"souk/internal/platform/safehttp"
	"souk/internal/platform/store"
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
	// rpc reaches the chain even once the command has unlocked the data folder.
	rpc stellarrpc.Config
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
func (a *app) setUpPaywall(ctx context.Context, gw *gateway.Gateway, spec paywallSpec) (*paywallSetup, error) {
	s := &paywallSetup{log: a.log}
	err := a.useRegistry(ctx, func(ctx context.Context, chain registryAccess) error {
		if err := s.openFolder(ctx, chain.dir, spec.name); err != nil {
			return err
		}
		if spec.list != nil {
			if err := spec.list(ctx, chain); err != nil {
				return err
			}
		}
		if err := a.joinChain(ctx, s, chain, gw); err != nil {
			return err
		}
		if err := a.prepareChannels(ctx, s, chain, spec); err != nil {
			return err
		}
		return a.prepareEscrow(ctx, s, chain, spec)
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

// joinChain sets up the paywall's own RPC client, and reads the registry with it.
func (a *app) joinChain(ctx context.Context, s *paywallSetup, chain registryAccess, gw *gateway.Gateway) error {
	meta, err := chain.dir.Metadata()
	if err != nil {
		return err
	}
	s.network, s.embedded = chain.network, meta.RPCURL == ""
	s.rpc = stellarrpc.Config{
		URL: meta.RPCURL, Fallbacks: meta.FallbackRPCURLs, Network: chain.Chain.Network(),
		HTTP: safehttp.Trusted(a.settings.Offline), MaxInclusionFee: a.settings.MaxInclusionFee,
	}
	if s.embedded {
		owner := &folderOwner{dir: chain.dir, base: chain.node.HTTP.Transport}
		owner.pinned.Store(&datadir.Owner{URL: chain.node.URL, Token: chain.node.Key})
		defer owner.pinned.Store(nil)
		s.rpc.URL, s.rpc.HTTP = folderOwnerURL+"/rpc", &http.Client{Transport: owner}
	}
	rpc := stellarrpc.NewClient(s.rpc)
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
