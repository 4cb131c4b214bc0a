package cli

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"souk/internal/model/wire"
	"souk/internal/ops/config"
	"souk/internal/ops/datadir"
)

func (a *app) walletListCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "Show every wallet in the data folder",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.useChain(cmd.Context(), config.Wallet, func(ctx context.Context, chain chainAccess) error {
				names, err := chain.dir.KeyNames()
				if err != nil {
					return err
				}
				wallets, err := chain.wallets(ctx, names)
				if err != nil {
					return err
				}
				return a.print(struct {
					Wallets []wire.Wallet `json:"wallets"`
				}{wallets}, func(w io.Writer) { writeWallets(w, wallets) })
			})
		},
	}
}

func writeWallets(w io.Writer, wallets []wire.Wallet) {
	table := newTable(w, "NAME", "ADDRESS", "USDC", "XLM")
	for _, wallet := range wallets {
		table.row(wallet.Name, wallet.Address, wallet.USDC, wallet.XLM)
	}
	table.end()
}

func (c chainAccess) wallets(ctx context.Context, names []string) ([]wire.Wallet, error) {
	wallets := []wire.Wallet{}
	for _, name := range names {
		key, err := c.dir.Key(name)
		if err != nil {
			return nil, err
		}
		account, err := c.Chain.Account(ctx, key.Address())
		if err != nil {
			return nil, err
		}
		wallets = append(wallets, wire.Wallet{Name: name, Address: key.Address(), USDC: account.USDC, XLM: account.XLM})
	}
	return wallets, nil
}

// sellerWallets reads the wallets that own the folder's listings, other than the built-in workers'. `souk sell` stores
// one key under several names, of which the first is the service's.
func (c chainAccess) sellerWallets(ctx context.Context) ([]wire.Wallet, error) {
	builtin, err := builtinIDs()
	if err != nil {
		return nil, err
	}
	names, err := c.dir.KeyNames()
	if err != nil {
		return nil, err
	}
	var sellers []string
	seen := map[string]bool{}
	for _, name := range names {
		if id, isAgent := strings.CutPrefix(name, datadir.AgentKey("")); !isAgent || slices.Contains(builtin, id) {
			continue
		}
		key, err := c.dir.Key(name)
		if err != nil {
			return nil, err
		}
		if !seen[key.Address()] {
			seen[key.Address()], sellers = true, append(sellers, name)
		}
	}
	return c.wallets(ctx, sellers)
}
