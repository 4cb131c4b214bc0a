package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"github.com/stellar/go-stellar-sdk/keypair"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"souk/internal/audit/receipt"
	"souk/internal/chain/stellarrpc"
	"souk/internal/model/session"
	"souk/internal/ops/config"
	"souk/internal/ops/datadir"
	"souk/internal/platform/plaintext"
	"souk/internal/platform/safehttp"
)

// receiptVerdict is what receipt verify prints.
type receiptVerdict struct {
	// Valid says that every check that was made passed.
	Valid bool `json:"valid"`
	// Signer is set, with the facts below it, only if the signature holds.
	Signer    string          `json:"signer,omitempty"`
	OwnSigner bool            `json:"signedByThisFolder"`
	SessionID string          `json:"sessionId,omitempty"`
	After     string          `json:"after,omitempty"`
	Network   string          `json:"network,omitempty"`
	Totals    *receipt.Totals `json:"totals,omitempty"`
	// Files are those that the receipt names. FilesChecked says that they were looked for in a folder.
	Files        []session.File `json:"files,omitempty"`
	FilesChecked bool           `json:"filesChecked,omitempty"`
	// Chain is nil if only the offline checks were made, and WhyOffline then says why.
	Chain      *receipt.ChainCheck `json:"chain"`
	WhyOffline string              `json:"whyOffline,omitempty"`
	Faults     []string            `json:"faults"`
}

func (a *app) verifyReceiptCommand() *cobra.Command {
	var signer, folder string
	cmd := &cobra.Command{
		Use:   "verify FILE",
		Short: "Check a receipt's signature and logic, and its payments where the chain is at hand",
		Long: "Check a receipt's signature and logic, which needs no network. FILE may be - for standard input.\n\n" +
			"Its transfers and voids are also looked up on the chain of --rpc-url or --server, or else of the data folder.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, err := keypair.ParseAddress(signer); signer != "" && err != nil {
				return usageError("--signer is the address of a Stellar account (G…)")
			}
			file, err := a.readReceipt(args[0])
			if err != nil {
				return fmt.Errorf("cannot read %s: %w", args[0], err)
			}
			return a.verifyReceipt(cmd.Context(), file, signer, folder)
		},
	}
	cmd.Flags().StringVar(&signer, "signer", "", "fail unless this `address` signed it")
	cmd.Flags().StringVar(&folder, "files", "", "fail unless this `folder` holds each file that the receipt names, unchanged")
	return cmd
}

func (a *app) readReceipt(path string) ([]byte, error) {
	data, err := a.readFile(path, receipt.MaxBytes)
	if err != nil {
		return nil, err
	}
	// PowerShell redirects to UTF-16. Nothing else is repaired, since that could hide a change.
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return data, err
}

func (a *app) verifyReceipt(ctx context.Context, file []byte, wantedSigner, folder string) error {
	verdict := receiptVerdict{Faults: []string{}}
	var unreached error
	if r, err := receipt.Open(file); err != nil {
		verdict.Faults = append(verdict.Faults, err.Error())
	} else {
		verdict.Signer, verdict.SessionID, verdict.Network, verdict.Totals = r.Signer, r.SessionID, r.Market.Network, &r.Totals
		verdict.After = r.After
		verdict.OwnSigner = a.isOwnManager(r.Signer)
		if wantedSigner != "" && wantedSigner != r.Signer {
			verdict.Faults = append(verdict.Faults, "it is not signed by "+wantedSigner)
		}
		verdict.Faults = append(verdict.Faults, r.Faults()...)
		if verdict.Files, verdict.FilesChecked = r.Files(), folder != ""; verdict.FilesChecked {
			missing, err := r.MissingFiles(os.DirFS(folder))
			if err != nil {
				return usageError("--files %.200s: %w", folder, err)
			}
			verdict.Faults = append(verdict.Faults, missing...)
		}
		if check, err := a.checkReceiptOnChain(ctx, r); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			verdict.WhyOffline, unreached = err.Error(), err
		} else {
			verdict.Chain, verdict.Faults = &check, append(verdict.Faults, check.Faults...)
		}
	}
	if unreached != nil && (a.server != "" || a.settings.RPCURL != "") {
		verdict.Faults = append(verdict.Faults, "it could not be checked against the chain that you named")
	}
	verdict.Valid = len(verdict.Faults) == 0
	return a.printVerdict(verdict.Valid, verdict, verdict.write)
}

func (a *app) isOwnManager(address string) bool {
	dir, err := a.namedDataDir()
	if err != nil {
		return false
	}
	key, err := dir.Key(datadir.ManagerKey)
	return err == nil && key.Address() == address
}

// checkReceiptOnChain uses only a chain that the user chose. An error says why there is none.
func (a *app) checkReceiptOnChain(ctx context.Context, r receipt.Receipt) (check receipt.ChainCheck, err error) {
	at := func(rpcURL string, fallbacks ...string) (receipt.ChainCheck, error) {
		chain := stellarrpc.NewClient(stellarrpc.Config{URL: rpcURL, Fallbacks: fallbacks, Network: r.Market.Stellar(), HTTP: safehttp.Trusted(a.settings.Offline)})
		return r.CheckChain(ctx, chain)
	}
	if a.settings.RPCURL != "" {
		return at(a.settings.RPCURL, a.settings.FallbackRPCURLs...)
	}
	if a.server != "" {
		network, err := a.serverNetwork(ctx)
		if err != nil {
			return check, err
		}
		if config.CheckURL(network.RPCURL) != nil {
			return check, fmt.Errorf("%s does not say which chain it uses; give --rpc-url", a.server)
		}
		return at(network.RPCURL)
	}
	dir, err := a.namedDataDir()
	if err != nil {
		return check, err
	}
	switch meta, err := dir.Metadata(); {
	case err != nil:
		return check, err
	case meta.Network == r.Market.Network && meta.RPCURL != "":
		return at(meta.RPCURL, meta.FallbackRPCURLs...)
	case meta.Network != r.Market.Network || meta.ContractID != r.Market.Registry:
		return check, errors.New("the data folder is not on the receipt's chain; name that with --rpc-url or --server")
	}
	err = a.useChain(ctx, config.Wallet, func(ctx context.Context, folder chainAccess) (err error) {
		check, err = r.CheckChain(ctx, folder.Chain)
		return err
	})
	return check, err
}

func (v receiptVerdict) write(w io.Writer) {
	// A receipt's own words are in these lines, and must not pass for lines of ours.
	line := func(format string, args ...any) { fmt.Fprintln(w, plaintext.Line(fmt.Sprintf(format, args...), 500)) }
	switch {
	case !v.Valid:
		line("The receipt FAILED the check.")
	case v.Chain == nil:
		line("The receipt is valid offline: its signature and its logic hold.")
	default:
		line("The receipt is valid: its signature and its logic hold.")
	}
	for _, fault := range v.Faults {
		line("Fault: %s", fault)
	}
	if v.Signer == "" {
		return
	}
	if v.OwnSigner {
		line("Signed by %s, this data folder's manager.", v.Signer)
	} else {
		line("Signed by %s. Anyone can make a key: see that this is the manager you used.", v.Signer)
	}
	unit := "test USDC"
	if v.Network == config.Pubnet {
		unit = "USDC"
	}
	line("Session %.64s spent %s of %s %s on the %.20s network.", v.SessionID, v.Totals.Spent, v.Totals.Budget, unit, v.Network)
	if v.After != "" {
		line("It follows up session %.64s, which has a receipt of its own.", v.After)
	}
	if len(v.Files) > 0 && v.FilesChecked {
		line("Files that it names, and that were looked for by their hashes: %d.", len(v.Files))
	} else if len(v.Files) > 0 {
		line("Files that it names: %d. To check your copies, add --files FOLDER.", len(v.Files))
	}
	if v.Chain == nil {
		line("Not checked against the chain: %s.", v.WhyOffline)
		return
	}
	line("Checked against the chain. Transfers confirmed: %d. Voids confirmed: %d.", v.Chain.Transfers, v.Chain.Voids)
	if v.Chain.Escrows > 0 {
		line("Escrows confirmed: %d.", v.Chain.Escrows)
	}
	if v.Chain.Vouchers > 0 {
		line("Signed totals confirmed: %d. Not cashed yet: %d.", v.Chain.Vouchers, v.Chain.Uncashed)
	}
	for _, tx := range v.Chain.CashedIn {
		line("Cashed in transaction %s.", tx)
	}
	if v.Chain.Records > 0 {
		line("Records proved in the registry's summaries: %d.", v.Chain.Records)
	}
	for _, unchecked := range v.Chain.Unchecked {
		line("Not checked: %s.", unchecked)
	}
}
