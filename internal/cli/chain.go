package cli

import (
	"cmp"
	"context"
	"slices"

	"souk/internal/chain/funding"
	"souk/internal/chain/registry"
	"souk/internal/chain/stellarrpc"
	"souk/internal/cli/client"
	"souk/internal/model/wire"
	"souk/internal/ops/config"
	"souk/internal/ops/datadir"
	"souk/internal/platform/safehttp"
)

// chainAccess lets a command sign for itself, with the data folder's keys.
type chainAccess struct {
	funding.Funder
	dir     datadir.Dir
	network wire.Network
	// node is nil if the chain was reached directly.
	node *client.Client
}

// useChain works with the data folder's chain. Unlike other work, it is not repeated once it has begun.
func (a *app) useChain(ctx context.Context, role config.Role, do func(context.Context, chainAccess) error) error {
	if chain, direct, err := a.reachBoundChain(ctx, role); err != nil {
		return err
	} else if direct {
		return do(ctx, chain)
	}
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

// reachBoundChain needs no node, and so no lock: a wallet can be looked at and funded while a node waits for its money.
func (a *app) reachBoundChain(ctx context.Context, role config.Role) (chain chainAccess, direct bool, err error) {
	var meta datadir.Metadata
	chain.dir, meta, err = a.dataDirWithMetadata()
	if err != nil || role != config.Wallet || meta.RPCURL == "" || a.server != "" {
		return chain, false, err
	}
	s, err := a.settings.Resolve(meta)
	if err != nil || s.RPCURL != meta.RPCURL || !slices.Equal(s.FallbackRPCURLs, meta.FallbackRPCURLs) || s.ContractID != meta.ContractID {
		return chain, false, nil // Starting a node checks the new settings.
	}
	chain, err = a.reachDirectly(ctx, chain.dir, s)
	return chain, true, err
}

// reachDirectly takes settings that name an RPC server.
func (a *app) reachDirectly(ctx context.Context, dir datadir.Dir, s config.Settings) (chainAccess, error) {
	network := wire.Network{Network: s.Network, RPCURL: s.RPCURL, ContractID: s.ContractID, Asset: s.Stellar().USDC, X402Network: s.Stellar().ID}
	return a.connect(ctx, chainAccess{dir: dir, network: network}, datadir.Metadata{Network: s.Network, RPCURL: s.RPCURL, FallbackRPCURLs: s.FallbackRPCURLs})
}

func (a *app) reachChain(ctx context.Context, node *client.Client) (chainAccess, error) {
	chain := chainAccess{node: node}
	var err error
	if chain.network, err = node.Network(ctx); err != nil {
		return chain, err
	}
	var meta datadir.Metadata
	if chain.dir, meta, err = a.dataDirWithMetadata(); err != nil {
		return chain, err
	}
	return a.connect(ctx, chain, meta)
}

func (a *app) connect(ctx context.Context, chain chainAccess, meta datadir.Metadata) (_ chainAccess, err error) {
	cfg := stellarrpc.Config{
		URL: meta.RPCURL, Network: config.Settings{Network: meta.Network}.Stellar(), HTTP: safehttp.Trusted(a.settings.Offline),
		Fallbacks: meta.FallbackRPCURLs, MaxInclusionFee: a.settings.MaxInclusionFee,
	}
	if cfg.URL == "" {
		cfg.URL, cfg.HTTP = chain.node.URL+"/rpc", chain.node.HTTP
	}
	chain.Chain, chain.HTTP = stellarrpc.NewClient(cfg), cfg.HTTP
	if chain.FaucetURL, err = chain.Chain.CheckNetwork(ctx); err != nil {
		return chain, err
	}
	chain.Treasury, err = chain.dir.EnsureKey(datadir.ManagerKey)
	return chain, err
}

func (c chainAccess) contract() (*registry.Contract, error) {
	return registry.At(c.Chain, c.network.ContractID)
}
