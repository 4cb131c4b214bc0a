package cli

import (
	"cmp"
	"context"

	"souk/internal/client"
	"souk/internal/config"
	"souk/internal/datadir"
	"souk/internal/funding"
	"souk/internal/outbound"
	"souk/internal/stellar"
	"souk/internal/wire"
)

// chainAccess lets a command sign for itself, with the data folder's keys.
type chainAccess struct {
	funding.Funder
	dir     datadir.Dir
	network wire.Network
	node    *client.Client
}

// useChain works with the data folder's chain. Unlike other work, it is not repeated once it has begun.
func (a *app) useChain(ctx context.Context, role config.Role, do func(context.Context, chainAccess) error) error {
	var result error
	err := a.useFolder(ctx, role, func(ctx context.Context, node *client.Client) error {
		chain, err := a.reachChain(ctx, node)
		if err == nil {
			result = do(ctx, chain)
		}
		return err
	})
	return cmp.Or(err, result)
}

func (a *app) reachChain(ctx context.Context, node *client.Client) (chainAccess, error) {
	chain := chainAccess{node: node}
	var err error
	if chain.network, err = node.Network(ctx); err != nil {
		return chain, err
	}
	if chain.dir, err = a.dataDir(); err != nil {
		return chain, err
	}
	tie, err := chain.dir.Tie()
	if err != nil {
		return chain, err
	}
	cfg := stellar.Config{
		URL: tie.RPCURL, Network: config.Settings{Network: tie.Network}.Stellar(), HTTP: outbound.Trusted(a.settings.Offline),
		MaxInclusionFee: a.settings.MaxInclusionFee,
	}
	if cfg.URL == "" {
		cfg.URL, cfg.HTTP = node.URL+"/rpc", node.HTTP
	}
	chain.Chain, chain.HTTP = stellar.NewClient(cfg), cfg.HTTP
	if chain.FaucetURL, err = chain.Chain.CheckNetwork(ctx); err != nil {
		return chain, err
	}
	chain.Treasury, err = chain.dir.EnsureKey(datadir.ManagerKey)
	return chain, err
}
