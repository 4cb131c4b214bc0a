package backend

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/backend/internal/cityapi"
	"souk/internal/games/bridge"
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
func (m *market) listsCity() bool {
	return m.Settings.Embedded() || m.listings.repoint
}

// setUpBridge makes the bridge's key, or with the city off, retires what an earlier run listed.
func (m *market) setUpBridge(ctx context.Context) error {
	if m.hasBridge() {
		_, err := m.Dir.EnsureKey(datadir.BridgeKey)
		return err
	}
	key, err := m.Dir.Key(datadir.BridgeKey)
	if errors.Is(err, datadir.ErrNoKey) {
		return nil
	} else if err != nil {
		return err
	}
	if err := bridge.RetireAll(ctx, m.cityRegistry(key)); err != nil {
		return fmt.Errorf("take the city off the market: %w", err)
	}
	return nil
}

func (m *market) cityRegistry(key *keypair.Full) bridge.Registry {
	return bridge.Registry{
		Contract: m.contract, Catalog: m.catalog, Key: key, Fees: m.fees,
		PublicURL: m.publicURL(), Repoint: m.listings.repoint,
	}
}

// startBridge sells the city's goods through the node's paywall, and keeps their listings up to date.
func (t *trader) startBridge(ctx context.Context, w *writer) error {
	if !t.hasBridge() {
		return nil
	}
	b, err := t.newBridge(w, t.host.Chain)
	if err != nil {
		return err
	}
	t.host.Bridge.Store(b)
	w.onStop(func() error { t.host.Bridge.CompareAndSwap(b, nil); return nil })
	if !t.listsCity() {
		return nil
	}
	if !w.failover { // A failover does not wait. A stale listing is safe, since each sale is checked against the city.
		t.listCity(ctx, b)
	}
	w.loop(b.Run)
	return ctx.Err()
}

// startListingBridge updates the city's listings once, for a node that sells nothing.
func (m *market) startListingBridge(ctx context.Context, w *writer) error {
	if !m.hasBridge() || !m.listsCity() {
		return nil
	}
	b, err := m.newBridge(w, nil)
	if err != nil {
		return err
	}
	m.listCity(ctx, b)
	return ctx.Err()
}

func (m *market) explainUnlistedCity(context.Context, *writer) error {
	if m.hasBridge() && !m.listsCity() {
		m.Notify("The city's firms are not listed, since no one could reach them. To list them, give --public-url.")
	}
	return nil
}

// newBridge joins the running city to the market, and adds the bridge's routes.
func (m *market) newBridge(w *writer, payments x402.Chain) (*bridge.Bridge, error) {
	key, err := m.Dir.Key(datadir.BridgeKey)
	if err != nil {
		return nil, err
	}
	city := w.city.Load()
	b := bridge.New(bridge.Config{
		Registry: m.cityRegistry(key), World: city.World, Wake: city.Wake, Players: city.Players, HeldKey: m.heldKeys(city),
		Payments: payments, DB: m.db, Funder: m.funder, OwnWallet: m.wallet(), Log: m.Log,
	})
	w.handle(cityapi.LimitBridge(b.Routes()))
	return b, nil
}

// listCity brings the listings up to date before any query is planned.
func (n *Node) listCity(ctx context.Context, b *bridge.Bridge) {
	behind := slices.ContainsFunc(b.Market().Firms, func(firm bridge.Firm) bool { return !firm.Listed && firm.Agent != "" })
	if behind && (!n.Settings.Embedded() || n.Settings.LedgerClose != 0) {
		n.Notify("Listing the city's firms, which takes a ledger each.")
	}
	first, cancel := context.WithTimeout(ctx, firstSyncWait)
	defer cancel()
	if err := b.Sync(first); err != nil && ctx.Err() == nil {
		n.Log.Warn("the city's listings are not up to date", "error", err)
	}
}

// saleSettled and saleAbandoned are the paywall's hooks.
func (t *trader) saleSettled(ctx context.Context, claim x402.Claim) error {
	return t.tellBridge(ctx, claim, (*bridge.Bridge).Settled)
}

func (t *trader) saleAbandoned(ctx context.Context, claim x402.Claim) error {
	return t.tellBridge(ctx, claim, (*bridge.Bridge).Abandoned)
}

func (t *trader) tellBridge(ctx context.Context, claim x402.Claim, hook func(*bridge.Bridge, context.Context, x402.Claim) error) error {
	if !capability.IsCityTradePath(claim.Path) {
		return nil
	}
	b := t.host.Bridge.Load()
	if b == nil {
		return errNoCity // The paywall keeps the claim, and calls again.
	}
	return hook(b, ctx, claim)
}
