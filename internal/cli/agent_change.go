package cli

import (
	"context"

	"github.com/spf13/cobra"
	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/internal/chain/registry"
	"souk/internal/chain/stellarrpc"
)

func (a *app) agentUpdateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "update ID",
		Short: "Change a listing's price, or any other part of it",
		Long:  "Update changes only what its flags name. It lists a retired agent again, unless it changes only the price.",
		Args:  cobra.ExactArgs(1),
	}
	flags := addListingFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.changeRow(cmd.Context(), args[0], func(ctx context.Context, chain registryAccess, row registry.Agent, key *keypair.Full) (stellarrpc.Result, error) {
			listing, err := a.applyFlags(flags, row.Listing)
			if err == nil {
				err = a.vetChange(chain.network.Network, row.Listing, listing)
			}
			repriced := row.Listing
			repriced.PriceMicro = listing.PriceMicro
			switch {
			case err != nil || listing == row.Listing && row.Active:
				return stellarrpc.Result{}, err
			case listing != row.Listing && listing == repriced:
				return chain.registry.UpdatePrice(ctx, key, row.ID, listing.PriceMicro)
			}
			return chain.registry.Update(ctx, key, listing)
		})
	}
	return cmd
}

func (a *app) agentRetireCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "retire ID",
		Short: "Take an agent off the market; it keeps its id, its reputation and its money",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.changeRow(cmd.Context(), args[0], func(ctx context.Context, chain registryAccess, row registry.Agent, key *keypair.Full) (stellarrpc.Result, error) {
				if !row.Active {
					return stellarrpc.Result{}, nil
				}
				return chain.registry.Retire(ctx, key, row.ID)
			})
		},
	}
}

type rowWrite func(context.Context, registryAccess, registry.Agent, *keypair.Full) (stellarrpc.Result, error)

// changeRow makes one write as a row's owner, and prints the row.
func (a *app) changeRow(ctx context.Context, id string, write rowWrite) error {
	return a.writeRegistry(ctx, func(ctx context.Context, chain registryAccess) error {
		row, err := chain.row(ctx, id)
		if err != nil {
			return err
		}
		key, err := chain.ownerKey(row)
		if err != nil {
			return err
		}
		result, err := write(ctx, chain, row, key)
		if err != nil {
			return err
		}
		return a.printListing(ctx, chain, id, result.Hash)
	})
}
