package backend

import (
	"context"

	"souk/backend/internal/api"
	"souk/internal/ops/config"
)

// role says how to build one kind of node.
type role struct {
	openDatabase databaseOpener
	// start builds the role's parts on a node that has its port and database, and begins to serve their routes.
	start func(context.Context, *Node) error
}

var roles = map[config.Role]role{
	config.Serve:       {openChainDatabase, startServer},
	config.Spend:       {openChainDatabase, startSpender},
	config.Inspect:     {openChainDatabase, startInspector},
	config.Deploy:      {openChainDatabase, startDeployer},
	config.Wallet:      {openChainDatabase, startWallet},
	config.Play:        {openDatabase, startPlayer},
	config.Keys:        {openDatabase, startKeyAdmin},
	config.Facilitator: {openOwnDatabase, startFacilitator},
	config.Localnet:    {openOwnDatabase, startLocalnet},
}

// startServer runs the whole market, the dashboard and every game, until it is stopped.
func startServer(ctx context.Context, n *Node) error {
	t, err := setUpInCluster(ctx, n, func() (*trader, error) {
		return newTrader(ctx, n, traderOptions{
			chainWait: serverChainWait, listings: serverListings(n.Settings), runTrials: *n.Settings.Trials, completeRegistry: true,
		})
	})
	if err != nil {
		return err
	}
	t.worlds.ensurePlazaPassword()
	games := append(n.cityGames(t.startBridge, t.explainUnlistedCity), startPlaza, startArenas)
	if err := t.worlds.open(ctx, games); err != nil {
		return err
	}
	router, market := t.routes()
	market.MountDemo(n.Demo)
	market.MountDashboard(t.worlds.forRoutes(), t.dashboardGames())
	market.MountChat(api.Chat{URL: n.listener.url, TLSURL: n.listener.tlsURL, Model: t.model})
	if err := t.run(ctx, router); err != nil {
		return err
	}
	n.drainers = append(n.drainers, t.handOverOrDrain)
	n.inBackground(func(ctx context.Context) { t.catalog.Run(ctx, t.syncPause) })
	n.inBackground(func(ctx context.Context) { t.worlds.standBy(ctx, games) })
	n.inBackground(t.prune)
	n.inBackground(t.arbitrate)
	n.inBackground(t.hirer.KeepChannels)
	if n.listener.address.Addr().IsUnspecified() && n.Settings.PublicURL == "" {
		n.Notify("The workers are listed at %s. For other machines to reach them, give --public-url.", n.publicURL())
	}
	return n.publishOwner()
}

// startSpender runs the market and the city for one command that pays, such as ask.
func startSpender(ctx context.Context, n *Node) error {
	t, err := setUpInCluster(ctx, n, func() (*trader, error) {
		return newTrader(ctx, n, traderOptions{listings: commandListings(n.Settings)})
	})
	if err != nil {
		return err
	}
	if err := t.worlds.open(ctx, n.cityGames(t.startBridge)); err != nil {
		return err
	}
	router, _ := t.routes()
	router.MountYield(t.yield)
	if err := t.run(ctx, router); err != nil {
		return err
	}
	n.drainers = append(n.drainers, t.awaitOpenWork)
	return n.publishOwner()
}

// startInspector reads the catalog, sessions and the city, and gives quotes. It runs no query and sells nothing.
func startInspector(ctx context.Context, n *Node) error {
	h, err := setUpInCluster(ctx, n, func() (*hiring, error) { return newReadOnlyHiring(ctx, n, n.Settings.Embedded()) })
	if err != nil {
		return err
	}
	if err := h.hirer.FollowEscrows(ctx, ""); err != nil {
		n.Log.Warn("money in escrow is shown as it was last seen", "error", err)
	}
	w, err := newWorlds(n)
	if err != nil {
		return err
	}
	if err := w.open(ctx, n.cityGames(h.startListingBridge)); err != nil {
		return err
	}
	router := n.newRouter()
	router.MountMarket(h.forRoutes(hostsNone))
	router.MountWorlds(w.forRoutes())
	n.serve(router)
	return nil
}

// startDeployer is an inspector with no worlds, which may deploy a registry on any network.
func startDeployer(ctx context.Context, n *Node) error {
	h, err := setUpInCluster(ctx, n, func() (*hiring, error) { return newReadOnlyHiring(ctx, n, true) })
	if err != nil {
		return err
	}
	router := n.newRouter()
	router.MountMarket(h.forRoutes(hostsNone))
	n.serve(router)
	return nil
}

// startWallet reaches the chain, and needs no registry.
func startWallet(ctx context.Context, n *Node) error {
	if _, err := setUpInCluster(ctx, n, func() (*chain, error) { return joinChain(ctx, n, 0) }); err != nil {
		return err
	}
	n.serve(n.newRouter())
	return nil
}

// startPlayer runs the city for one command, with no chain.
func startPlayer(ctx context.Context, n *Node) error {
	w, err := setUpInCluster(ctx, n, func() (*worlds, error) { return newWorlds(n) })
	if err != nil {
		return err
	}
	if err := w.open(ctx, n.cityGames()); err != nil {
		return err
	}
	router := n.newRouter()
	router.MountWorlds(w.forRoutes())
	n.serve(router)
	return nil
}

// startKeyAdmin manages API keys, which needs only the database.
func startKeyAdmin(_ context.Context, n *Node) error {
	if err := n.recordSharedDatabase(); err != nil {
		return err
	}
	n.serve(n.newRouter())
	return nil
}

// startFacilitator verifies and settles others' payments.
func startFacilitator(ctx context.Context, n *Node) error {
	c, err := joinChain(ctx, n, serverChainWait)
	if err != nil {
		return err
	}
	paying, err := c.openPayments(ctx)
	if err != nil {
		return err
	}
	facilitator, err := paying.embeddedFacilitator(n)
	if err != nil {
		return err
	}
	router := n.newRouter()
	router.MountFacilitator(facilitator, func(context.Context, int) bool { return false }) // It has no queries to keep fees for.
	n.serve(router)
	return n.publishOwner()
}

// startLocalnet runs the local Stellar network on its own. It has no wallet.
func startLocalnet(ctx context.Context, n *Node) error {
	if _, err := connect(ctx, n, serverChainWait); err != nil {
		return err
	}
	n.serve(n.newRouter())
	return n.publishOwner()
}
