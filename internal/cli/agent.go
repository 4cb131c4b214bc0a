package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"souk/internal/chain/registry"
	"souk/internal/ops/config"
	"souk/internal/platform/safehttp"
)

func (a *app) agentCommand() *cobra.Command {
	return group("agent", "List a worker of your own, and look after it",
		a.agentRegisterCommand(), a.agentUpdateCommand(), a.agentRetireCommand(),
		a.agentCheckCommand(), a.agentEarningsCommand(), a.agentWhyCommand())
}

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

// readRegistry is useRegistry, except that it ties no new folder to --server's chain.
func (a *app) readRegistry(ctx context.Context, do func(context.Context, registryAccess) error) error {
	_, err := a.visitRegistry(ctx, do)
	return err
}

// writeRegistry is useRegistry, except that it ties a new folder to --server's chain only once the write is done.
func (a *app) writeRegistry(ctx context.Context, do func(context.Context, registryAccess) error) error {
	if visited, err := a.visitRegistry(ctx, do); err != nil || !visited {
		return err
	}
	return a.useRegistry(ctx, func(context.Context, registryAccess) error { return nil })
}

// visitRegistry reaches --server's chain with no node if the folder belongs to no network yet, and says whether it did.
func (a *app) visitRegistry(ctx context.Context, do func(context.Context, registryAccess) error) (visited bool, err error) {
	dir, meta, err := a.dataDirWithMetadata()
	if err != nil {
		return false, err
	}
	if a.server == "" || meta.Network != "" {
		return false, a.useRegistry(ctx, do)
	}
	settings, err := a.joinServer(ctx)
	if err != nil {
		return true, err
	}
	if settings.ContractID == "" {
		return true, usageError("%s has no registry; set CONTRACT_ID", a.server)
	}
	chain, err := a.reachDirectly(ctx, dir, settings)
	if err != nil {
		return true, err
	}
	contract, err := chain.contract()
	if err == nil {
		err = do(ctx, registryAccess{chain, contract})
	}
	if err != nil {
		return true, err
	}
	return true, dir.SaveMarket(a.server)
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

// buyersGuard is the guard with which a node on the network, given the same settings, calls listed endpoints.
func (a *app) buyersGuard(network string) safehttp.Guard {
	settings := a.settings
	settings.Network = network
	return settings.Guard()
}
