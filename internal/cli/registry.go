package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/internal/chain/registry"
	"souk/internal/model/money"
	"souk/internal/ops/config"
	"souk/internal/ops/datadir"
	"souk/internal/platform/safehttp"
)

// registryAccess is chainAccess for a folder that has a registry.
type registryAccess struct {
	chainAccess
	registry *registry.Contract
}

// useRegistry is useChain for the operator's commands. The folder remembers a --server, for agent why.
func (a *app) useRegistry(ctx context.Context, do func(context.Context, registryAccess) error) error {
	if err := a.dropOwnServer(ctx); err != nil {
		return err
	}
	return a.useChain(ctx, config.Inspect, func(ctx context.Context, chain chainAccess) error {
		contract, err := chain.contract()
		if err != nil {
			return err
		}
		if a.server != "" {
			if err := chain.dir.SaveMarket(a.server); err != nil {
				return err
			}
		}
		return do(ctx, registryAccess{chain, contract})
	})
}

// readRegistry is useRegistry, except that it binds no new folder to --server's chain, which it reaches with no node.
func (a *app) readRegistry(ctx context.Context, do func(context.Context, registryAccess) error) error {
	dir, meta, err := a.dataDirWithMetadata()
	if err != nil {
		return err
	}
	if a.server == "" || meta.Network != "" {
		return a.useRegistry(ctx, do)
	}
	settings, err := a.joinServer(ctx)
	if err != nil {
		return err
	}
	if settings.ContractID == "" {
		return usageError("%s has no registry; set CONTRACT_ID", a.server)
	}
	chain, err := a.reachDirectly(ctx, dir, settings)
	if err != nil {
		return err
	}
	contract, err := chain.contract()
	if err != nil {
		return err
	}
	if err := do(ctx, registryAccess{chain, contract}); err != nil {
		return err
	}
	return dir.SaveMarket(a.server)
}

// writeRegistry is useRegistry, except that it binds a new folder to --server's chain only once the write is done.
func (a *app) writeRegistry(ctx context.Context, do func(context.Context, registryAccess) error) error {
	if err := a.readRegistry(ctx, do); err != nil {
		return err
	}
	if _, meta, err := a.dataDirWithMetadata(); err != nil || meta.Network != "" {
		return err
	}
	return a.useRegistry(ctx, func(context.Context, registryAccess) error { return nil }) // Its node binds the folder.
}

// dropOwnServer forgets a --server that serves the chain in this very folder, which could not join itself.
func (a *app) dropOwnServer(ctx context.Context) error {
	if a.server == "" {
		return nil
	}
	_, meta, err := a.dataDirWithMetadata()
	if err != nil || meta.ContractID == "" || meta.RPCURL != "" {
		return err
	}
	network, err := a.serverClient().Network(ctx)
	if err == nil && network.ContractID == meta.ContractID {
		a.server = ""
	}
	return err
}

// row reads an agent's row, active or retired.
func (r registryAccess) row(ctx context.Context, id string) (registry.Agent, error) {
	row, err := r.registry.Agent(ctx, id)
	if errors.Is(err, registry.ErrNotFound) {
		return row, fmt.Errorf("%w; souk agents lists them, and souk agent register adds one", err)
	}
	return row, err
}

// ownerKey finds the key that may change a row.
func (r registryAccess) ownerKey(row registry.Agent) (*keypair.Full, error) {
	key, err := r.dir.KeyOfAgent(row.ID)
	if errors.Is(err, datadir.ErrNoKey) || err == nil && key.Address() != row.Owner {
		return nil, fmt.Errorf("%s belongs to %s, whose key is not in the data folder %s", row.ID, row.Owner, r.dir.Path)
	}
	return key, err
}

// openAccount sets up the account of a listing's key. It takes no XLM from the manager: where there is no faucet, the
// operator says where that comes from.
func (r registryAccess) openAccount(ctx context.Context, name string, key *keypair.Full, xlm money.Amount) error {
	funder := r.Funder
	funder.Treasury = nil
	if _, err := funder.OpenForUSDC(ctx, key, xlm); err != nil {
		return fmt.Errorf("set up the account of %s: %w", name, err)
	}
	return nil
}

// buyersGuard is the guard with which a node on the network, given the same settings, calls listed endpoints.
func (a *app) buyersGuard(network string) safehttp.Guard {
	settings := a.settings
	settings.Network = network
	return settings.Guard()
}
