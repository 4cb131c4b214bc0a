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
		Short: "Show the address and balances that pay for queries, and those that your listings earn into",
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
				return a.showWallet(ctx, chain, channels.Locked)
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

// showWallet shows the manager's wallet, and then those of the folder's listings. A folder that only sells has never
// opened the manager's account, which is then neither funded nor shown.
func (a *app) showWallet(ctx context.Context, chain chainAccess, locked money.Amount) error {
	sellers, err := chain.sellerWallets(ctx)
	if err != nil {
		return err
	}
	account, err := chain.Chain.Account(ctx, chain.Treasury.Address())
	onlySells := len(sellers) > 0 && !account.Exists
	if err == nil && !account.Exists && !onlySells && chain.network.Network == config.Local {
		account, err = chain.fund(ctx, chain.Treasury)
	}
	if err != nil {
		return err
	}
	manager := wire.Wallet{Address: chain.Treasury.Address(), USDC: account.USDC, XLM: account.XLM, Locked: locked}
	return a.print(struct {
		wire.Wallet
		Sellers []wire.Wallet `json:"sellers,omitempty"`
	}{manager, sellers}, func(w io.Writer) {
		if !onlySells {
			chain.writeWallet(w, manager, account)
		}
		if len(sellers) > 0 {
			fmt.Fprintf(w, "The wallets of your listings%s:\n", moneyKind(chain.network))
			writeWallets(w, sellers)
			fmt.Fprintln(w, "To draw from one:", chain.dir.Command("wallet send ADDRESS AMOUNT --from NAME"))
		}
		if onlySells {
			fmt.Fprintln(w, "To buy too, open the wallet that pays for queries:", chain.dir.Command("wallet fund"))
		}
	})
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
				wallet := wire.Wallet{Name: name, Address: key.Address(), USDC: account.USDC, XLM: account.XLM}
				return a.print(wallet, func(w io.Writer) { chain.writeWallet(w, wallet, account) })
			})
		},
	}
}

func (c chainAccess) writeWallet(w io.Writer, wallet wire.Wallet, account stellarrpc.Account) {
	fmt.Fprintf(w, "%s\n%s USDC and %s XLM%s\n", wallet.Address, wallet.USDC, wallet.XLM, moneyKind(c.network))
	if wallet.Locked > 0 {
		fmt.Fprintf(w, "Another %s USDC is locked in payment channels. To see them: %s\n", wallet.Locked, c.dir.Command("wallet channels"))
	}
	if advice := c.advise(cmp.Or(wallet.Name, datadir.ManagerKey), account); advice != "" {
		fmt.Fprintln(w, "To pay from it,", advice)
	}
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
