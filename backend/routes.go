package backend

import (
	"cmp"
	"net/url"
	"strings"

	"souk/backend/internal/access"
	"souk/backend/internal/api"
	"souk/internal/model/wire"
	"souk/internal/ops/config"
	"souk/internal/platform/safehttp"
)

// newRouter has the routes of every node. A role mounts those of its own parts.
func (n *Node) newRouter() *api.Router {
	return api.NewRouter(api.Config{
		Auth: n.authenticator(), Network: n.network(), Settings: n.Settings, DB: n.db,
		Life: n.life, Accepting: n.accepting, Background: n.inBackground, Metrics: n.metrics, Log: n.Log,
	})
}

// serve opens the port to everyone, for a node that has no work to resume first.
func (n *Node) serve(router *api.Router) {
	n.listener.setRoutes(router.Handler())
	n.listener.ready.Store(true)
}

func (n *Node) authenticator() *access.Authenticator {
	cfg := access.Config{
		Keys: access.Keys{DB: n.db}, OwnerToken: n.ownerToken, Hosts: n.Settings.AllowHosts, Origins: n.Settings.AllowOrigins,
		PerSecond: n.Settings.RateLimit, StayOpen: n.Settings.Open,
	}
	proxied := n.Settings.PublicURL != "" || len(n.Settings.TrustedProxies) > 0
	if public, err := url.Parse(cmp.Or(n.cluster[clusterURL], n.Settings.PublicURL)); err == nil && public.Host != "" {
		cfg.Hosts = append(cfg.Hosts, public.Hostname())
		cfg.Origins = append(cfg.Origins, public.Scheme+"://"+public.Host)
		proxied = proxied || !safehttp.IsLoopback(public.Hostname()) // Another node of the cluster was given it.
	}
	// A command is its own port's only caller, so the machine's other users get nothing there.
	cfg.Open = n.Role.Lasts() && n.mayBeOpen() && (!proxied || cfg.StayOpen)
	return access.New(cfg)
}

// mayBeOpen says that the node has only test money, and that no other machine can connect to it directly.
func (n *Node) mayBeOpen() bool {
	return n.listener.loopback && n.Settings.Network == config.Local
}

// publicURL is where others reach this node. A command's port is temporary, so it names the address that serve would have.
func (n *Node) publicURL() string {
	switch {
	case n.cluster[clusterURL] != "":
		return n.cluster[clusterURL]
	case n.Settings.PublicURL != "":
		return strings.TrimSuffix(n.Settings.PublicURL, "/")
	case n.Role.Lasts():
		return n.listener.url
	}
	return "http://" + config.DefaultListen
}

// network is the reply to GET /api/network.
func (n *Node) network() wire.Network {
	network := wire.Network{
		Network: n.Settings.Network, RPCURL: n.rpcURL(), ContractID: n.Settings.ContractID,
		Asset: n.Settings.Stellar().USDC, X402Network: n.Settings.Stellar().ID, Embedded: n.Settings.Embedded(),
	}
	if n.Settings.Embedded() && n.Role.Lasts() {
		network.RPCURL = n.publicURL() + "/rpc"
	}
	return network
}
