package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/spf13/cobra"
	"github.com/stellar/go-stellar-sdk/strkey"

	"souk/internal/chain/registry"
	"souk/internal/ops/config"
	"souk/internal/ops/datadir"
	"souk/internal/platform/ctxsync"
)

func (a *app) deployCommand() *cobra.Command {
	var add, remove []string
	var upgrade bool
	cmd := &cobra.Command{
		Use:   "deploy",
		Short: "Deploy the registry, or find the one that this data folder has deployed",
		Long: "Deploy puts the registry, escrow and channel contracts on the network, with this data folder's admin key\n" +
			"as the registry's admin and its manager as a recorder. Run again, it changes only what its flags name.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			recorders := map[string]bool{}
			for _, address := range add {
				recorders[address] = true
			}
			for _, address := range remove {
				recorders[address] = false
			}
			for address := range recorders {
				if !strkey.IsValidEd25519PublicKey(address) {
					return usageError("a recorder is a Stellar account (G…), such as the address that souk wallet shows on another node")
				}
			}
			return a.useChain(cmd.Context(), config.Deploy, func(ctx context.Context, chain chainAccess) error {
				if err := chain.setRecorders(ctx, recorders); err != nil {
					return err
				}
				payments, err := chain.paymentContracts(ctx, upgrade)
				if errors.Is(err, registry.ErrNoPaymentContracts) {
					fmt.Fprintf(cmd.ErrOrStderr(), "Note: %v.\n", err)
				} else if err != nil {
					return err
				}
				return a.print(struct {
					Network    string `json:"network"`
					ContractID string `json:"contractId"`
					Escrow     string `json:"escrowContractId,omitempty"`
					Channel    string `json:"channelContractId,omitempty"`
				}{chain.network.Network, chain.network.ContractID, payments.Escrow, payments.Channel}, func(w io.Writer) {
					fmt.Fprintf(w, "CONTRACT_ID=%s\n", chain.network.ContractID)
				})
			})
		},
	}
	cmd.Flags().StringSliceVar(&add, "add-recorder", nil, "let this `account` record jobs' results (repeatable)")
	cmd.Flags().StringSliceVar(&remove, "remove-recorder", nil, "stop this `account` from recording (repeatable)")
	cmd.Flags().BoolVar(&upgrade, "upgrade", false, "bring a deployed registry up to this release, with all its rows")
	return cmd
}

// paymentContracts finds the registry's escrow and channel contracts. If it has none and this folder is its admin, they
// are deployed. The registry's own code is replaced only on request.
func (c chainAccess) paymentContracts(ctx context.Context, upgrade bool) (registry.PaymentContracts, error) {
	contract, err := c.contract()
	if err != nil {
		return registry.PaymentContracts{}, err
	}
	var payments registry.PaymentContracts
	missing := ctxsync.Retry(ctx, c.Chain.Polling(), func() (again bool, err error) {
		payments, err = contract.PaymentContracts(ctx)
		return errors.Is(err, registry.ErrNoRegistry), err // The node has just read it, so this RPC server is behind.
	}, backoff.WithMaxElapsedTime(30*time.Second))
	if !upgrade && (!errors.Is(missing, registry.ErrNoPaymentContracts) || errors.Is(missing, registry.ErrOutdated)) {
		return payments, missing
	}
	admin, err := c.dir.Key(datadir.AdminKey)
	if err != nil {
		err = fmt.Errorf("%w: %w", registry.ErrNotAdmin, err)
	} else {
		payments, err = contract.BringUpToDate(ctx, admin)
	}
	if !upgrade && errors.Is(err, registry.ErrNotAdmin) {
		return payments, missing
	}
	return payments, err
}

func (c chainAccess) setRecorders(ctx context.Context, recorders map[string]bool) error {
	contract, err := c.contract()
	if err != nil {
		return err
	}
	for address, allowed := range recorders {
		admin, err := c.dir.Key(datadir.AdminKey)
		if err != nil {
			return fmt.Errorf("only the registry's admin names its recorders: %w", err)
		}
		if _, err := contract.SetRecorder(ctx, admin, address, allowed); err != nil {
			return fmt.Errorf("change the recorder %s: %w", address, err)
		}
	}
	return nil
}
