package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"souk/agents"
	"souk/backend"
	"souk/internal/model/money"
	"souk/internal/model/wire"
	"souk/internal/ops/config"
	"souk/internal/ops/datadir"
	"souk/internal/platform/safehttp"
	"souk/x402"
)

// lowXLM is where an account's balance is little more than its reserve.
const lowXLM = 2 * money.Unit

func (a *app) doctorCommand() *cobra.Command {
	var pay bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Try the chain, the wallet, the model and each live source, and say what to fix",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, settings := cmd.Context(), a.settings
			var checks, roundTrip []wire.Check
			if pay { // First, since it sets up what the other checks look at.
				roundTrip = a.checkRoundTrip(ctx)
			}
			err := a.tryChain(ctx, func(ctx context.Context, chain chainAccess, scratch bool) error {
				settings.Network = chain.network.Network
				checks = a.checkChain(ctx, chain, scratch)
				return nil
			})
			if err != nil {
				checks = append(checks, wire.Faulty("chain", err, "check --data, --network and --rpc-url, and that this machine can reach that server"))
			}
			checks = slices.Concat(checks, a.checkFacilitator(ctx, settings), []wire.Check{a.checkModel(ctx)}, checkSources(ctx, settings), roundTrip)
			return a.printChecks(checks)
		},
	}
	cmd.Flags().BoolVar(&pay, "pay", false, "also set the node up and buy one sum, for at most 0.01 USDC, and name the step that fails")
	return cmd
}

// tryChain tries the settings on a scratch folder if the data folder is new, so that the check does not bind it to a network.
func (a *app) tryChain(ctx context.Context, look func(ctx context.Context, chain chainAccess, scratch bool) error) error {
	dir, meta, err := a.dataDirWithMetadata()
	if err != nil {
		return err
	}
	run, scratch := a, meta.Network == ""
	if scratch {
		path, err := os.MkdirTemp(dir.Path, "doctor-")
		if err != nil {
			return fmt.Errorf("cannot use the data folder %s: %w", dir.Path, err)
		}
		defer os.RemoveAll(path)
		run = &app{dataPath: path, server: a.server, apiKey: a.apiKey, settings: a.settings, log: a.log, stderr: io.Discard}
	}
	return run.useChain(ctx, config.Wallet, func(ctx context.Context, chain chainAccess) error { return look(ctx, chain, scratch) })
}

func (a *app) checkChain(ctx context.Context, chain chainAccess, scratch bool) []wire.Check {
	health, err := chain.Chain.Health(ctx)
	if err != nil {
		return []wire.Check{wire.Faulty("chain", err, "check --rpc-url, or try another RPC server")}
	}
	checks := []wire.Check{
		wire.Passed("chain", "the %s network is at ledger %d", chain.network.Network, health.LatestLedger),
		a.checkRegistry(ctx, chain),
	}
	if scratch {
		return append(checks, wire.Check{Name: "wallet", State: wire.CheckOff, Detail: "none yet; souk wallet, or the first ask, makes one"})
	}
	checks = append(checks, checkWallet(ctx, chain))
	if sponsor, err := chain.dir.Key(datadir.FacilitatorKey); err == nil {
		if account, err := chain.Chain.Account(ctx, sponsor.Address()); err == nil && account.XLM < lowXLM {
			checks = append(checks, wire.Faulty("fees", fmt.Sprintf("the account that pays network fees has %s XLM", account.XLM),
				"send XLM to "+sponsor.Address()))
		}
	}
	return checks
}

func (a *app) checkRegistry(ctx context.Context, chain chainAccess) wire.Check {
	const name = "registry"
	if chain.network.ContractID == "" && chain.network.Network == config.Pubnet {
		return wire.Faulty(name, "this data folder has none", "set CONTRACT_ID, or run: "+a.folderCommand("deploy"))
	} else if chain.network.ContractID == "" {
		return wire.Check{Name: name, State: wire.CheckOff, Detail: "none yet; the first ask deploys one, unless CONTRACT_ID is set"}
	}
	contract, err := chain.contract()
	var records bool
	if err == nil {
		records, err = contract.IsRecorder(ctx, chain.Treasury.Address())
	}
	switch {
	case err != nil:
		return wire.Faulty(name, err, "check CONTRACT_ID; after a reset of testnet, start with a new --data folder")
	case !records:
		return wire.Passed(name, "%s; this node is not one of its recorders, so its results stay local", contract.ID())
	}
	return wire.Passed(name, "%s", contract.ID())
}

func checkWallet(ctx context.Context, chain chainAccess) wire.Check {
	const name = "wallet"
	address := chain.Treasury.Address()
	account, err := chain.Chain.Account(ctx, address)
	has := fmt.Sprintf("%s has %s USDC and %s XLM", address, account.USDC, account.XLM)
	switch {
	case err != nil:
		return wire.Faulty(name, err, "check --rpc-url")
	case !account.Exists && chain.network.Network == config.Local:
		return wire.Passed(name, "%s gets its test money at the first ask", address)
	case account.USDC == 0:
		return wire.Faulty(name, has, chain.advise(datadir.ManagerKey, account))
	case account.XLM < lowXLM:
		return wire.Faulty(name, has, "send it XLM, with which it records results")
	}
	return wire.Passed(name, "%s", has)
}

func (a *app) checkFacilitator(ctx context.Context, settings config.Settings) []wire.Check {
	const name = "facilitator"
	if settings.FacilitatorURL == "" {
		return nil
	}
	remote := x402.RemoteFacilitator{URL: settings.FacilitatorURL, APIKey: settings.FacilitatorKey, Client: safehttp.Trusted(settings.Offline)}
	network := settings.Stellar().ID
	if err := checkSettles(ctx, &remote, network); err != nil {
		return []wire.Check{wire.Faulty(name, err, "check --facilitator-url and --facilitator-key, or leave them out")}
	}
	return []wire.Check{wire.Passed(name, "it settles exact payments on %s", network)}
}

func (a *app) checkModel(ctx context.Context) wire.Check {
	const name, fix = "model", "check LLM_BASE_URL, LLM_MODEL, LLM_API_KEY and LLM_PROVIDER"
	model, err := a.model()
	if err != nil {
		return wire.Faulty(name, err, fix)
	}
	if model == nil {
		return wire.Check{Name: name, State: wire.CheckOff, Detail: "none is set, so queries are planned by rules"}
	}
	if _, err := model.Complete(ctx, "Reply with one word.", "Are you there?"); err != nil {
		return wire.Faulty(name, err, fix)
	}
	return wire.Passed(name, "%s answers", model.Name())
}

func checkSources(ctx context.Context, settings config.Settings) []wire.Check {
	var checks []wire.Check
	for _, source := range agents.CheckSources(ctx, backend.WorkerConfig(settings)) {
		result := wire.Passed(source.Name, "it answers")
		if source.Err != nil {
			result = wire.Faulty(source.Name, source.Err, source.Fix)
		}
		if source.Off {
			result.State = wire.CheckOff
		}
		checks = append(checks, result)
	}
	return checks
}
