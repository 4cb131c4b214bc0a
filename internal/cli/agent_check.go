package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/stellar/go-stellar-sdk/strkey"

	"souk/internal/chain/registry"
	"souk/internal/market/hire"
	"souk/internal/market/schemas"
	"souk/internal/model/capability"
	"souk/internal/model/money"
	"souk/internal/platform/safehttp"
	"souk/x402"
)

const (
	probeTimeout = 10 * time.Second
	// shortestPaymentLife is the least maxTimeoutSeconds that souk's buyers take.
	shortestPaymentLife = 15
)

// inspection is one run of agent check.
type inspection struct {
	*app
	chain registryAccess
	row   registry.Agent
	http  *http.Client
	// input is the job to try, and chosen says that the operator gave it.
	input  []byte
	chosen bool
	pay    bool
}

func (a *app) agentCheckCommand() *cobra.Command {
	in := inspection{app: a}
	var input string
	cmd := &cobra.Command{
		Use:   "check ID",
		Short: "Try an agent as a buyer would, and say what to fix",
		Long: "Check tries the listing, the payee, the endpoint and its 402's terms. On the local network, or with --pay, it\n" +
			"then buys one job and checks the output. That job does not count towards the agent's reputation.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			in.chosen = input != ""
			if in.chosen {
				if in.input, err = a.readJSON(input); err != nil {
					return usageError("--input: %w", err)
				}
			}
			return a.useRegistry(cmd.Context(), func(ctx context.Context, chain registryAccess) error {
				if in.row, err = chain.row(ctx, args[0]); err != nil {
					return err
				}
				if err := in.checkInput(); err != nil {
					return usageError("--input: %w", err)
				}
				in.chain, in.http = chain, safehttp.Guarded(a.buyersGuard(chain.network.Network))
				return a.printChecks(in.run(ctx))
			})
		},
	}
	cmd.Flags().StringVar(&input, "input", "", "the job to try, as `JSON` or a file (default: the 402's example)")
	cmd.Flags().BoolVar(&in.pay, "pay", false, "buy a job on testnet or pubnet too, from the wallet named "+testerKey)
	return cmd
}

func (in *inspection) checkInput() error {
	if !in.chosen {
		return nil
	}
	_, err := in.price()
	return cmp.Or(capability.CheckInput(in.row.Capability, in.input), err)
}

// price is what the listing says that the job costs.
func (in *inspection) price() (money.Amount, error) {
	units, err := capability.Units(in.row.Capability, in.input)
	if err != nil {
		return 0, err
	}
	return hire.Cost(in.row, units)
}

func (in *inspection) run(ctx context.Context) []check {
	checks := []check{in.checkListing(), in.chain.checkPayee(ctx, in.row)}
	if spec, standard := capability.Lookup(in.row.Capability); standard && !in.chosen {
		in.input = spec.Example
	} else if !in.chosen {
		in.input = []byte("{}") // As a planner asks for the schema.
	}
	challenge, reached := in.checkEndpoint(ctx)
	checks = append(checks, reached)
	if reached.State == checkFault {
		return checks
	}
	checks = append(checks, in.checkTerms(challenge), in.checkSchema(challenge))
	if slices.ContainsFunc(checks, func(c check) bool { return c.State == checkFault }) {
		return append(checks, check{Name: "output", State: checkOff, Detail: "no job is bought until the faults above are fixed"})
	}
	return append(checks, in.checkOutput(ctx))
}

func (in *inspection) checkListing() check {
	const name = "listing"
	if !in.row.Active {
		return faulty(name, in.row.ID+" is retired", "list it again with: "+in.chain.dir.Command("agent update", in.row.ID))
	}
	return passed(name, "%s sells %s at %s USDC, with a reputation of %d", in.row.ID, in.row.Capability, in.row.Price(), in.row.Reputation)
}

func (in *inspection) checkEndpoint(ctx context.Context) (x402.Challenge, check) {
	const name = "endpoint"
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	challenge, err := schemas.Probe(ctx, in.http, in.row.Endpoint, in.input)
	if err == nil {
		return challenge, passed(name, "%s asks for payment", in.row.Endpoint)
	}
	move := in.chain.dir.Command("agent update", in.row.ID, "--endpoint URL")
	fix := "start its paywall, or list the right address with: " + move
	answered, _ := errors.AsType[*schemas.StatusError](err)
	switch {
	case errors.Is(err, safehttp.ErrOffline):
		fix = "check it without --offline"
	case errors.Is(err, safehttp.ErrPrivateAddress):
		fix = "buyers call a private address only with --allow-address; list a public one with: " + move
	case errors.Is(err, x402.ErrNoHeader):
		fix = "speak x402 version 2, in which the terms are in the " + x402.HeaderChallenge + " header"
	case answered != nil && answered.Status < http.StatusInternalServerError:
		fix = "list the paywall's own URL, not the service's or one that redirects: " + move
	}
	return challenge, faulty(name, fmt.Sprintf("%s: %v", in.row.Endpoint, err), fix)
}

// checkTerms passes if any one offer is the listing's, and else says how the nearest differs.
func (in *inspection) checkTerms(challenge x402.Challenge) check {
	const name = "terms"
	price, _ := in.price() // The input was checked.
	nearest := []string{"it makes no offer"}
	for i, offer := range challenge.Accepts {
		differences := in.differences(offer, price)
		if len(differences) == 0 {
			return passed(name, "its 402 asks %s USDC for the listed payee", price)
		}
		if i == 0 || len(differences) < len(nearest) {
			nearest = differences
		}
	}
	return faulty(name, "the 402 differs from the listing: "+strings.Join(nearest, "; "),
		"buyers pay only the listed terms; change the service, or the listing with: "+in.chain.dir.Command("agent update", in.row.ID))
}

func (in *inspection) differences(offer x402.Offer, price money.Amount) (found []string) {
	differ := func(what, asked, listed string) {
		if asked != listed {
			found = append(found, fmt.Sprintf("its %s is %.60s, not %s", what, asked, listed))
		}
	}
	asked := offer.Amount
	if units, err := offer.Units(); err == nil {
		asked = money.Amount(units).String() + " USDC"
	}
	differ("price", asked, price.String()+" USDC")
	differ("payee", offer.PayTo, in.row.Payee)
	differ("scheme", offer.Scheme, "exact")
	differ("network", offer.Network, in.chain.network.X402Network)
	differ("asset", offer.Asset, in.chain.network.Asset)
	if !offer.PaysAfterWork() {
		found = append(found, "it wants to be paid before the work")
	}
	if offer.MaxTimeoutSeconds < shortestPaymentLife {
		found = append(found, fmt.Sprintf("its maxTimeoutSeconds is under %d", shortestPaymentLife))
	}
	return found
}

// checkSchema also picks the job to try, unless there is one.
func (in *inspection) checkSchema(challenge x402.Challenge) check {
	const name = "input"
	if _, standard := capability.Lookup(in.row.Capability); standard {
		return passed(name, "buyers send the standard input of %s", in.row.Capability)
	}
	schema, err := schemas.Published(challenge)
	switch {
	case err != nil:
		return faulty(name, "planners cannot use the schema in its 402: "+err.Error(), "publish a smaller or a valid one")
	case schema == nil && !in.chosen:
		in.input = []byte(`{"query":"a test"}`)
		fallthrough
	case schema == nil:
		return passed(name, `its 402 has no schema, so planners send {"query": …}`)
	case !in.chosen:
		if in.input = publishedExample(challenge); schema.Check(in.input) != nil {
			in.input = schema.Example()
		}
	}
	return passed(name, "planners fill in the schema in its 402")
}

func publishedExample(challenge x402.Challenge) json.RawMessage {
	var bazaar struct {
		Info struct {
			Input struct{ Body json.RawMessage }
		}
	}
	_ = json.Unmarshal(challenge.Extensions["bazaar"], &bazaar) // With none, one is made up.
	return bazaar.Info.Input.Body
}

func (r registryAccess) checkPayee(ctx context.Context, row registry.Agent) check {
	const name = "payee"
	if strkey.IsValidContractAddress(row.Payee) {
		return passed(name, "%s is a contract, which needs no trustline", row.Payee)
	}
	fix := "add a USDC trustline with the payee's own wallet, or name another with: " + r.dir.Command("agent update", row.ID, "--payee G…")
	if row.Payee == row.Owner {
		fix = "run: " + r.dir.Command("wallet fund", row.ID)
	}
	switch account, err := r.Chain.Account(ctx, row.Payee); {
	case err != nil:
		return faulty(name, err, "check --rpc-url")
	case !account.Exists:
		return faulty(name, "the account "+row.Payee+" does not exist, and so has no trustline for USDC", fix)
	case !account.TrustsUSDC:
		return faulty(name, row.Payee+" has no trustline for USDC", fix)
	default:
		return passed(name, "%s can receive USDC, and has %s", row.Payee, account.USDC)
	}
}
