package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"souk/internal/chain/registry"
	"souk/internal/market/operator"
	"souk/internal/model/capability"
	"souk/internal/model/money"
	"souk/internal/model/wire"
	"souk/internal/ops/config"
)

func (a *app) agentCommand() *cobra.Command {
	return group("agent", "List a worker of your own, and look after it",
		a.agentRegisterCommand(), a.agentUpdateCommand(), a.agentRetireCommand(),
		a.agentCheckCommand(), a.agentEarningsCommand(), a.agentWhyCommand())
}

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

// printListing shows a row as the chain has it after the transaction tx, which is "" if nothing had to be written.
func (a *app) printListing(ctx context.Context, chain registryAccess, id, tx string) error {
	row, err := chain.row(ctx, id)
	if err != nil {
		return err
	}
	inspection := a.inspect(chain, row)
	if payee := inspection.CheckPayee(ctx); payee.State == wire.CheckFault && row.Active {
		a.notify("No one can pay %s yet: %s. To fix it, %s.", id, payee.Detail, payee.Fix)
	}
	listed := wire.Listed{Active: row.Active, Tx: tx, Agent: row.Wire()}
	return a.print(listed, func(w io.Writer) {
		if row.Active {
			fmt.Fprintf(w, "%s is listed for %s at %s USDC a job%s\n", id, row.Capability, row.Price(), moneyKind(chain.network))
		} else {
			fmt.Fprintf(w, "%s is retired. To list it again: %s\n", id, chain.dir.Command("agent update", id))
		}
		table := newTable(w)
		table.row("", "endpoint", row.Endpoint)
		table.row("", "payee", row.Payee)
		table.row("", "transaction", cmp.Or(tx, "none; nothing had to change"))
		table.end()
	})
}
