package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"souk/agents"
	"souk/internal/chain/registry"
	"souk/internal/chain/stellarrpc"
	"souk/internal/market/operator"
	"souk/internal/model/money"
	"souk/internal/ops/datadir"
)

// agentXLM covers a new agent's reserves and its listing's rent on a network with no faucet.
const agentXLM = 5 * money.Unit

func (a *app) agentRegisterCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "register",
		Short: "List a worker in the registry",
		Long: "Register lists a worker under a key of its own, which it makes in the data folder and funds where the\n" +
			"network has a faucet. Run again with the same values, it changes nothing.",
		Example: "  souk agent register --id acme_weather --capability weather --endpoint http://127.0.0.1:9402 --price 0.002",
		Args:    cobra.NoArgs,
	}
	flags := addListingFlags(cmd)
	id := cmd.Flags().String("id", "", "the agent's `id`: lowercase letters, digits and _")
	for _, name := range []string{"id", "capability", "endpoint", "price"} {
		_ = cmd.MarkFlagRequired(name) // Each was just defined.
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		// The payee stands in for the agent's key, which is not made for a listing that is refused.
		listing, err := a.applyFlags(flags, registry.Listing{ID: *id, Payee: stellarrpc.Nobody})
		if err != nil {
			return err
		}
		listing.Payee = flags.given.Payee
		return a.writeRegistry(cmd.Context(), func(ctx context.Context, chain registryAccess) error {
			row, err := chain.registry.Agent(ctx, listing.ID)
			if errors.Is(err, registry.ErrNotFound) {
				return a.register(ctx, chain, listing)
			} else if err != nil {
				return err
			}
			return a.registerAgain(ctx, chain, row, listing)
		})
	}
	return cmd
}

func (a *app) register(ctx context.Context, chain registryAccess, listing registry.Listing) error {
	if err := a.vetChange(chain.network.Network, registry.Listing{}, listing); err != nil {
		return err
	}
	if err := chain.vetID(ctx, listing.ID); err != nil {
		return err
	}
	key, err := chain.dir.EnsureKey(datadir.AgentKey(listing.ID))
	if err != nil {
		return err
	}
	if err := chain.openAccount(ctx, listing.ID, key, agentXLM); err != nil {
		return err
	}
	listing.Payee = cmp.Or(listing.Payee, key.Address())
	result, err := chain.registry.Register(ctx, key, listing)
	if err != nil {
		return err
	}
	return a.printListing(ctx, chain, listing.ID, result.Hash)
}

func (r registryAccess) vetID(ctx context.Context, id string) error {
	builtin, err := builtinIDs()
	if err != nil {
		return err
	}
	rows, err := r.registry.List(ctx)
	if err != nil {
		return err
	}
	var listed []string
	for _, agent := range rows {
		if agent.Active {
			listed = append(listed, agent.ID)
		}
	}
	if err := operator.VetID(id, builtin, listed); err != nil {
		return usageError("%w", err)
	}
	return nil
}

func builtinIDs() ([]string, error) {
	workers, err := agents.Builtin(agents.Config{})
	var ids []string
	for _, w := range workers {
		ids = append(ids, w.ID)
	}
	return ids, err
}

// registerAgain lets a script be run twice, and puts a retired agent back on the market.
func (a *app) registerAgain(ctx context.Context, chain registryAccess, row registry.Agent, listing registry.Listing) error {
	builtin, err := builtinIDs()
	if err != nil {
		return err
	}
	if slices.Contains(builtin, row.ID) {
		return usageError("%w", operator.VetID(row.ID, builtin, nil))
	}
	key, err := chain.ownerKey(row)
	if err != nil {
		return fmt.Errorf("%w: %w", registry.ErrIDTaken, err)
	}
	listing.Payee = cmp.Or(listing.Payee, key.Address())
	if listing != row.Listing {
		return fmt.Errorf("%s is already registered, with other values; to change them: %s", row.ID, chain.dir.Command("agent update", row.ID))
	}
	var result stellarrpc.Result
	if !row.Active {
		if result, err = chain.registry.Update(ctx, key, listing); err != nil {
			return err
		}
	}
	return a.printListing(ctx, chain, row.ID, result.Hash)
}
