package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/internal/chain/stellarrpc"
	"souk/internal/cli/client"
	"souk/internal/model/money"
	"souk/internal/model/wire"
	"souk/internal/ops/config"
	"souk/internal/ops/datadir"
)

// newWalletXLM covers a new wallet's reserves and fees on a network with no faucet.
const newWalletXLM = 3 * money.Unit

func (a *app) walletCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "wallet",
		Short: "Show the manager's address and balances",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			role := config.Wallet
			if _, meta, err := a.dataDirWithMetadata(); err != nil {
				return err
			} else if meta.Deposits && a.server == "" {
				role = config.Inspect // Only the books know the channels.
			}
			return a.useChain(cmd.Context(), role, func(ctx context.Context, chain chainAccess) (err error) {
				var channels wire.Channels
				if role == config.Inspect {
					if channels, err = client.Get[wire.Channels](ctx, chain.node, channelsPath); err != nil {
						return err
					}
				}
				account, err := chain.Chain.Account(ctx, chain.Treasury.Address())
				if err == nil && !account.Exists && chain.network.Network == config.Local {
					account, err = chain.fund(ctx, chain.Treasury)
				}
				if err != nil {
					return err
				}
				return a.printWallet(chain, "", chain.Treasury, account, channels.Locked)
			})
		},
	}
	cmd.AddCommand(
		a.walletFundCommand("new NAME", "Make another wallet, and fund it where the network has a faucet", cobra.ExactArgs(1), chainAccess.newKey),
		a.walletFundCommand("fund [NAME]", "Open a wallet's account for USDC, and on the local network give it more", cobra.MaximumNArgs(1), chainAccess.key),
		a.walletListCommand(),
		a.walletSendCommand(),
		a.walletChannelsCommand(),
		a.walletCloseCommand(),
	)
	return cmd
}

// key finds a wallet by its name, or by the id of the agent that owns it.
func (c chainAccess) key(name string) (*keypair.Full, error) {
	key, err := c.dir.Key(cmp.Or(name, datadir.ManagerKey))
	if errors.Is(err, datadir.ErrNoKey) {
		if key, agentErr := c.dir.KeyOfAgent(name); agentErr == nil {
			return key, nil
		}
	}
	return key, err
}

func (c chainAccess) newKey(name string) (*keypair.Full, error) {
	if _, err := c.dir.Key(name); err == nil {
		return nil, fmt.Errorf("there is already a wallet named %s; to fund it: %s", name, c.dir.Command("wallet fund", name))
	}
	return c.dir.EnsureKey(name)
}

func (c chainAccess) fund(ctx context.Context, key *keypair.Full) (stellarrpc.Account, error) {
	account, err := c.OpenForUSDC(ctx, key, newWalletXLM)
	if err != nil || c.network.Network != config.Local {
		return account, err
	}
	return c.GiveUSDC(ctx, key.Address(), account.USDC)
}

func (a *app) walletFundCommand(use, short string, args cobra.PositionalArgs, find func(chainAccess, string) (*keypair.Full, error)) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: args,
		RunE: func(cmd *cobra.Command, args []string) error {
			name := strings.Join(args, "")
			return a.useChain(cmd.Context(), config.Wallet, func(ctx context.Context, chain chainAccess) error {
				key, err := find(chain, name)
				if err != nil {
					return err
				}
				account, err := chain.fund(ctx, key)
				if err != nil {
					return err
				}
				return a.printWallet(chain, name, key, account, 0)
			})
		},
	}
}

func (a *app) printWallet(chain chainAccess, name string, key *keypair.Full, account stellarrpc.Account, locked money.Amount) error {
	wallet := wire.Wallet{Name: name, Address: key.Address(), USDC: account.USDC, XLM: account.XLM, Locked: locked}
	return a.print(wallet, func(w io.Writer) {
		fmt.Fprintf(w, "%s\n%s USDC and %s XLM%s\n", wallet.Address, wallet.USDC, wallet.XLM, moneyKind(chain.network))
		if locked > 0 {
			fmt.Fprintf(w, "Another %s USDC is locked in payment channels. To see them: %s\n", locked, chain.dir.Command("wallet channels"))
		}
		if advice := chain.advise(cmp.Or(name, datadir.ManagerKey), account); advice != "" {
			fmt.Fprintln(w, "To pay from it,", advice)
		}
	})
}

// advise says what a wallet's account still needs before it can pay, or gives "".
func (c chainAccess) advise(name string, account stellarrpc.Account) string {
	switch network := c.network.Network; {
	case account.USDC > 0:
		return ""
	case network == config.Pubnet && !account.Exists:
		return "send it XLM, then run: " + c.dir.Command("wallet fund", name)
	case network == config.Local || !account.TrustsUSDC:
		return "run: " + c.dir.Command("wallet fund", name)
	case network == config.Testnet:
		return "send it test USDC from " + config.TestUSDCPage
	}
	return "send it USDC"
}

func (a *app) walletListCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "Show every wallet in the data folder",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.useChain(cmd.Context(), config.Wallet, func(ctx context.Context, chain chainAccess) error {
				wallets, err := chain.wallets(ctx)
				if err != nil {
					return err
				}
				return a.print(struct {
					Wallets []wire.Wallet `json:"wallets"`
				}{wallets}, func(w io.Writer) {
					table := newTable(w, "NAME", "ADDRESS", "USDC", "XLM")
					for _, wallet := range wallets {
						table.row(wallet.Name, wallet.Address, wallet.USDC, wallet.XLM)
					}
					table.end()
				})
			})
		},
	}
}

func (c chainAccess) wallets(ctx context.Context) ([]wire.Wallet, error) {
	names, err := c.dir.KeyNames()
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
	return wallets, err
}
