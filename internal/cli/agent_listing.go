package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/agents"
	"souk/internal/capability"
	"souk/internal/config"
	"souk/internal/datadir"
	"souk/internal/money"
	"souk/internal/operator"
	"souk/internal/registry"
	"souk/internal/stellar"
	"souk/internal/wire"
)

// agentXLM covers a new agent's reserves and its listing's rent on a network with no faucet.
const agentXLM = 5 * money.Unit

// listingFlags are the parts of a listing that a command was given.
type listingFlags struct {
	given registry.Listing
	price money.Amount
	flags *pflag.FlagSet
}

func addListingFlags(cmd *cobra.Command) *listingFlags {
	f := &listingFlags{flags: cmd.Flags()}
	f.flags.StringVar(&f.given.Capability, "capability", "", "what the agent does: a standard capability, or a `name` of your own")
	f.flags.StringVar(&f.given.Endpoint, "endpoint", "", "the `URL` to which buyers POST jobs: that of your paywall")
	f.flags.Var(positiveAmount(&f.price), "price", "the price of a job, in USDC")
	f.flags.StringVar(&f.given.Role, "role", "", "the role's `name` in plans (default: from the capability)")
	f.flags.StringVar(&f.given.Description, "description", "", "one `line`, by which planners match requests to the agent")
	f.flags.StringVar(&f.given.Payee, "payee", "", "the `account` that buyers pay (default: the agent's own)")
	f.flags.BoolVar(&f.given.HiresOthers, "hires-others", false, "the agent pays other agents out of its fee")
	return f
}

// applyFlags changes a listing by the flags that were given, and checks it against the contract's rules.
func (a *app) applyFlags(f *listingFlags, listing registry.Listing) (registry.Listing, error) {
	if f.flags.Changed("capability") && f.given.Capability != listing.Capability {
		listing.Capability, listing.Role = f.given.Capability, operator.DefaultRole(f.given.Capability)
	}
	if spec, standard := capability.Lookup(listing.Capability); !standard {
		listing.Role = cmp.Or(f.given.Role, listing.Role)
	} else if f.given.Role != "" && f.given.Role != spec.Role {
		a.notify("The role of %s is always %s, so --role is not used.", spec.Name, spec.Role)
	}
	if f.flags.Changed("endpoint") {
		listing.Endpoint = f.given.Endpoint
	}
	if f.flags.Changed("description") {
		listing.Description = f.given.Description
	}
	if f.flags.Changed("payee") {
		listing.Payee = f.given.Payee
	}
	if f.flags.Changed("hires-others") {
		listing.HiresOthers = f.given.HiresOthers
	}
	if f.flags.Changed("price") {
		var err error
		if listing.PriceMicro, err = f.price.ToMicro(); err != nil {
			return listing, usageError("--price: %w", err)
		}
	}
	if err := listing.Validate(); err != nil {
		return listing, usageError("%w", err)
	}
	return listing, nil
}

// vetChange applies souk's own rules to the parts of a listing that are new.
func (a *app) vetChange(network string, before, after registry.Listing) error {
	var err error
	if after.Capability != before.Capability || after.Role != before.Role {
		err = operator.VetCapability(after.Capability, after.Role)
	}
	if err == nil && after.Endpoint != before.Endpoint {
		err = operator.VetEndpoint(after.Endpoint, a.buyersGuard(network), network == config.Pubnet)
	}
	if err != nil {
		return usageError("%w", err)
	}
	return nil
}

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
		listing, err := a.applyFlags(flags, registry.Listing{ID: *id, Payee: stellar.Nobody})
		if err != nil {
			return err
		}
		listing.Payee = flags.given.Payee
		return a.useRegistry(cmd.Context(), func(ctx context.Context, chain registryAccess) error {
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
	funder := chain.Funder
	funder.Treasury = nil // With no faucet, the operator says where the XLM comes from.
	if _, err := funder.OpenForUSDC(ctx, key, agentXLM); err != nil {
		return fmt.Errorf("set up the account of %s: %w", listing.ID, err)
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
	catalog, err := r.node.Agents(ctx, "")
	if err != nil {
		return err
	}
	var listed []string
	for _, agent := range catalog.Agents {
		listed = append(listed, agent.ID)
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
	if listing.Payee = cmp.Or(listing.Payee, key.Address()); listing != row.Listing {
		return fmt.Errorf("%s is already registered, with other values; to change them: souk agent update %[1]s", row.ID)
	}
	var result stellar.Result
	if !row.Active {
		if result, err = chain.registry.Update(ctx, key, listing); err != nil {
			return err
		}
	}
	return a.printListing(ctx, chain, row.ID, result.Hash)
}

// ownerKey finds the key that may change a row.
func (r registryAccess) ownerKey(row registry.Agent) (*keypair.Full, error) {
	key, err := r.dir.Key(datadir.AgentKey(row.ID))
	if errors.Is(err, datadir.ErrNoKey) || err == nil && key.Address() != row.Owner {
		return nil, fmt.Errorf("%s belongs to %s, whose key is not in the data folder %s", row.ID, row.Owner, r.dir.Path)
	}
	return key, err
}

// changeRow makes one write as a row's owner, and prints the row.
func (a *app) changeRow(ctx context.Context, id string, write func(context.Context, registryAccess, registry.Agent, *keypair.Full) (stellar.Result, error)) error {
	return a.useRegistry(ctx, func(ctx context.Context, chain registryAccess) error {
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

func (a *app) agentUpdateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "update ID",
		Short: "Change a listing's price, or any other part of it",
		Long:  "Update changes only what its flags name. It lists a retired agent again, unless it changes only the price.",
		Args:  cobra.ExactArgs(1),
	}
	flags := addListingFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.changeRow(cmd.Context(), args[0], func(ctx context.Context, chain registryAccess, row registry.Agent, key *keypair.Full) (stellar.Result, error) {
			listing, err := a.applyFlags(flags, row.Listing)
			if err == nil {
				err = a.vetChange(chain.network.Network, row.Listing, listing)
			}
			repriced := row.Listing
			repriced.PriceMicro = listing.PriceMicro
			switch {
			case err != nil || listing == row.Listing && row.Active:
				return stellar.Result{}, err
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
			return a.changeRow(cmd.Context(), args[0], func(ctx context.Context, chain registryAccess, row registry.Agent, key *keypair.Full) (stellar.Result, error) {
				if !row.Active {
					return stellar.Result{}, nil
				}
				return chain.registry.Retire(ctx, key, row.ID)
			})
		},
	}
}

// printListing shows a row as the chain has it after the transaction tx, which is "" if nothing had to be written.
func (a *app) printListing(ctx context.Context, chain registryAccess, id, tx string) error {
	row, err := chain.row(ctx, id)
	if err != nil {
		return err
	}
	if payee := chain.checkPayee(ctx, row); payee.State == checkFault && row.Active {
		a.notify("No one can pay %s yet: %s. To fix it, %s.", id, payee.Detail, payee.Fix)
	}
	listed := wire.Listed{Active: row.Active, Tx: tx, Agent: wire.Agent{
		ID: row.ID, Capability: row.Capability, Role: row.Role, Description: row.Description, Endpoint: row.Endpoint,
		Owner: row.Owner, Payee: row.Payee, PriceMicro: row.PriceMicro, Reputation: row.Reputation,
		JobsDone: row.JobsDone, JobsFailed: row.JobsFailed, HiresOthers: row.HiresOthers,
	}}
	return a.print(listed, func(w io.Writer) {
		if row.Active {
			fmt.Fprintf(w, "%s is listed for %s at %s USDC a job%s\n", id, row.Capability, listedPrice(row.PriceMicro), moneyKind(chain.network))
		} else {
			fmt.Fprintf(w, "%s is retired. To list it again: souk agent update %[1]s\n", id)
		}
		table := newTable(w)
		table.row("", "endpoint", row.Endpoint)
		table.row("", "payee", row.Payee)
		table.row("", "transaction", cmp.Or(tx, "none; nothing had to change"))
		table.end()
	})
}

func listedPrice(priceMicro int64) money.Amount {
	return money.Amount(priceMicro) * money.Micro
}
