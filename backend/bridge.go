package backend

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/backend/internal/cityapi"
	"souk/internal/games/bridge"
	"souk/internal/games/cityhost"
	"souk/internal/games/world"
	"souk/internal/model/capability"
	"souk/internal/ops/config"
	"souk/internal/ops/datadir"
	"souk/x402"
)

// firstSyncWait bounds how long the city's listings hold up the start. The rest are written afterwards.
const firstSyncWait = 2 * time.Minute

var errNoCity = errors.New("the sale is the city's, and this node is not running the city")

// hasBridge is false on the public network, where free coins would become real money.
func (n *Node) hasBridge() bool {
	return n.Settings.City && n.Settings.Network != config.Pubnet
}

// listsCity says whether this run writes the city's listings. On a chain that others use, a listing is of use only
// while a server that they can reach stands behind it.
func (n *Node) listsCity() bool {
	return n.Settings.Embedded() || n.repointsListings()
}

// setUpBridge makes the bridge's key, or with the city off, retires what an earlier run listed.
func (n *Node) setUpBridge(ctx context.Context) error {
	if n.hasBridge() {
		_, err := n.Dir.EnsureKey(datadir.BridgeKey)
		return err
	}
	key, err := n.Dir.Key(datadir.BridgeKey)
	if errors.Is(err, datadir.ErrNoKey) {
		return nil
	} else if err != nil {
		return err
	}
	if err := bridge.RetireAll(ctx, n.cityRegistry(key)); err != nil {
		return fmt.Errorf("take the city off the market: %w", err)
	}
	return nil
}

func (n *Node) cityRegistry(key *keypair.Full) bridge.Registry {
	return bridge.Registry{
		Contract: n.parts.Contract, Catalog: n.parts.Catalog, Key: key, Fees: n.fees,
		PublicURL: n.publicURL(), Repoint: n.repointsListings(),
	}
}

// bridgeOwner is the address that owns the city's listings, or "" if there has never been a bridge.
func (n *Node) bridgeOwner() string {
	key, err := n.Dir.Key(datadir.BridgeKey)
	if err != nil { // setUpBridge has reported any other cause.
		return ""
	}
	return key.Address()
}

func (n *Node) startBridge(ctx context.Context, w *worlds) error {
	host, running := n.parts.Host, n.parts.Town.Load()
	if !n.hasBridge() || n.parts.Catalog == nil || host == nil && !n.listsCity() {
		return nil
	}
	key, err := n.Dir.Key(datadir.BridgeKey)
	if err != nil {
		return err
	}
	var payments x402.Chain
	if host != nil {
		payments = host.Chain
	}
	b := bridge.New(bridge.Config{
		Registry: n.cityRegistry(key), World: running.World, Wake: running.Wake, Players: running.Players, HeldKey: n.heldKeys(running),
		Payments: payments, DB: n.parts.DB, Funder: n.funder, OwnWallet: n.parts.Wallet, Log: n.Log,
	})
	cityapi.MountBridge(w.routes, b.Routes())
	if host != nil {
		host.Bridge.Store(b)
		w.closers = append(w.closers, func() error { host.Bridge.CompareAndSwap(b, nil); return nil })
	}
	if !n.listsCity() {
		if n.Role == config.Serve {
			n.Notify("The city's firms are not listed, since no one could reach them. To list them, give --public-url.")
		}
		return nil
	}
	if !w.takenOver { // A stale row is safe meanwhile, since each sale is checked against the city.
		n.listCity(ctx, b)
	}
	if host != nil {
		w.run(b.Run)
	}
	return ctx.Err()
}

// listCity brings the listings up to date before any query is planned.
func (n *Node) listCity(ctx context.Context, b *bridge.Bridge) {
	behind := slices.ContainsFunc(b.Market().Firms, func(firm bridge.Firm) bool { return !firm.Listed })
	if behind && (!n.Settings.Embedded() || n.Settings.LedgerClose != 0) {
		n.Notify("Listing the city's firms, which takes a ledger each.")
	}
	first, cancel := context.WithTimeout(ctx, firstSyncWait)
	defer cancel()
	if err := b.Sync(first); err != nil && ctx.Err() == nil {
		n.Log.Warn("the city's listings are not up to date", "error", err)
	}
}

// heldKeys finds the keys of the city's own players, and of the characters that were made in this data folder.
func (n *Node) heldKeys(running *cityhost.Town) func(context.Context, string) (*keypair.Full, error) {
	return func(ctx context.Context, address string) (*keypair.Full, error) {
		if key, err := running.HeldKey(ctx, address); !errors.Is(err, world.ErrUnknownPlayer) {
			return key, err
		}
		names, err := n.Dir.KeyNames()
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			if !strings.HasPrefix(name, cityhost.KeyPrefix) {
				continue
			}
			if key, err := n.Dir.Key(name); err == nil && key.Address() == address {
				return key, nil
			}
		}
		return nil, world.ErrUnknownPlayer
	}
}

// saleSettled and saleAbandoned are the paywall's hooks.
func (n *Node) saleSettled(ctx context.Context, claim x402.Claim) error {
	return n.tellBridge(ctx, claim, (*bridge.Bridge).Settled)
}

func (n *Node) saleAbandoned(ctx context.Context, claim x402.Claim) error {
	return n.tellBridge(ctx, claim, (*bridge.Bridge).Abandoned)
}

func (n *Node) tellBridge(ctx context.Context, claim x402.Claim, hook func(*bridge.Bridge, context.Context, x402.Claim) error) error {
	if !capability.IsCityTradePath(claim.Path) {
		return nil
	}
	b := n.parts.Host.Bridge.Load()
	if b == nil {
		return errNoCity // The paywall keeps the claim, and calls again.
	}
	return hook(b, ctx, claim)
}
