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
