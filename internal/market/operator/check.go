package operator

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/stellar/go-stellar-sdk/strkey"

	"souk/internal/chain/registry"
	"souk/internal/chain/stellarrpc"
	"souk/internal/market/hire"
	"souk/internal/market/schemas"
	"souk/internal/model/capability"
	"souk/internal/model/money"
	"souk/internal/model/wire"
	"souk/internal/payment/buyer"
	"souk/internal/platform/safehttp"
	"souk/x402"
	"souk/x402/escrow"
)

const probeTimeout = 10 * time.Second

// Inspection tries an agent as a buyer would, up to the payment.
type Inspection struct {
	Agent   registry.Agent
	Chain   *stellarrpc.Client
	Network wire.Network
	// HTTP calls the endpoint. A stranger chose that, so it must guard addresses.
	HTTP *http.Client
	// Command words a command of souk's for the one who reads a fix.
	Command func(words ...string) string
	// Input is the job to try. Unless the operator has Chosen it, Unpaid picks one.
	Input  []byte
	Chosen bool
	// Escrowed is set by Unpaid if the listed terms are offered under escrow.
	Escrowed bool
}

// Price is what the listing says that the job costs.
func (in *Inspection) Price() (money.Amount, error) {
	units, err := capability.Units(in.Agent.Capability, in.Input)
	if err != nil {
		return 0, err
	}
	return hire.Cost(in.Agent, units)
}

// Unpaid makes the checks that cost nothing, and says whether the endpoint asked for payment.
func (in *Inspection) Unpaid(ctx context.Context) (checks []wire.Check, reached bool) {
	if spec, standard := capability.Lookup(in.Agent.Capability); standard && !in.Chosen {
		in.Input = spec.Example
	} else if !in.Chosen {
		in.Input = []byte("{}") // As a planner asks for the schema.
	}
	challenge, endpoint := in.checkEndpoint(ctx)
	checks = []wire.Check{in.checkListing(), in.CheckPayee(ctx), endpoint}
	if endpoint.State == wire.CheckFault {
		return checks, false
	}
	return append(checks, in.checkTerms(challenge), in.checkSchema(challenge)), true
}

func (in *Inspection) checkListing() wire.Check {
	const name = "listing"
	if !in.Agent.Active {
		return wire.Faulty(name, in.Agent.ID+" is retired", "list it again with: "+in.Command("agent update", in.Agent.ID))
	}
	return wire.Passed(name, "%s sells %s at %s USDC, with a reputation of %d", in.Agent.ID, in.Agent.Capability, in.Agent.Price(), in.Agent.Reputation)
}

func (in *Inspection) checkEndpoint(ctx context.Context) (x402.Challenge, wire.Check) {
	const name = "endpoint"
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	challenge, err := schemas.Probe(ctx, in.HTTP, in.Agent.Endpoint, in.Input)
	if err == nil {
		return challenge, wire.Passed(name, "%s asks for payment", in.Agent.Endpoint)
	}
	move := in.Command("agent update", in.Agent.ID, "--endpoint URL")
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
	return challenge, wire.Faulty(name, fmt.Sprintf("%s: %v", in.Agent.Endpoint, err), fix)
}

// checkTerms passes if any one offer is the listing's, and else says how the nearest differs.
func (in *Inspection) checkTerms(challenge x402.Challenge) wire.Check {
	const name = "terms"
	price, _ := in.Price() // The input was checked.
	nearest := []string{"it makes no offer"}
	for i, offer := range challenge.Accepts {
		differences := in.Differences(offer, price)
		if in.Escrowed = len(differences) == 0 && offer.Scheme == escrow.Scheme; in.Escrowed {
			return wire.Passed(name, "its 402 asks %s USDC for the listed payee, under escrow", price)
		} else if len(differences) == 0 {
			return wire.Passed(name, "its 402 asks %s USDC for the listed payee", price)
		}
		if i == 0 || len(differences) < len(nearest) {
			nearest = differences
		}
	}
	return wire.Faulty(name, "the 402 differs from the listing: "+strings.Join(nearest, "; "),
		"buyers pay only the listed terms; change the service, or the listing with: "+in.Command("agent update", in.Agent.ID))
}

// Differences lists the ways in which an offer is not the listing's.
func (in *Inspection) Differences(offer x402.Offer, price money.Amount) (found []string) {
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
	differ("payee", offer.PayTo, in.Agent.Payee)
	if offer.Scheme != escrow.Scheme {
		differ("scheme", offer.Scheme, "exact")
	}
	differ("network", offer.Network, in.Network.X402Network)
	differ("asset", offer.Asset, in.Network.Asset)
	if offer.Scheme != escrow.Scheme && !offer.PaysAfterWork() {
		found = append(found, "it wants to be paid before the work")
	}
	if offer.MaxTimeoutSeconds < buyer.ShortestLifeSeconds {
		found = append(found, fmt.Sprintf("its maxTimeoutSeconds is under %d", buyer.ShortestLifeSeconds))
	}
	return found
}

// checkSchema also picks the job to try, unless there is one.
func (in *Inspection) checkSchema(challenge x402.Challenge) wire.Check {
	const name = "input"
	if _, standard := capability.Lookup(in.Agent.Capability); standard {
		return wire.Passed(name, "buyers send the standard input of %s", in.Agent.Capability)
	}
	schema, err := schemas.Published(challenge)
	switch {
	case err != nil:
		return wire.Faulty(name, "planners cannot use the schema in its 402: "+err.Error(), "publish a smaller or a valid one")
	case schema == nil && !in.Chosen:
		in.Input = []byte(`{"query":"a test"}`)
		fallthrough
	case schema == nil:
		return wire.Passed(name, `its 402 has no schema, so planners send {"query": …}`)
	case !in.Chosen:
		if in.Input = publishedExample(challenge); schema.Check(in.Input) != nil {
			in.Input = schema.Example()
		}
	}
	return wire.Passed(name, "planners fill in the schema in its 402")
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

// CheckPayee says whether the listing's payee can receive USDC.
func (in *Inspection) CheckPayee(ctx context.Context) wire.Check {
	const name = "payee"
	row := in.Agent
	if strkey.IsValidContractAddress(row.Payee) {
		return wire.Passed(name, "%s is a contract, which needs no trustline", row.Payee)
	}
	fix := "add a USDC trustline with the payee's own wallet, or name another with: " + in.Command("agent update", row.ID, "--payee G…")
	if row.Payee == row.Owner {
		fix = "run: " + in.Command("wallet fund", row.ID)
	}
	switch account, err := in.Chain.Account(ctx, row.Payee); {
	case err != nil: // Its text may have the RPC server's URL, and so a provider's key.
		return wire.Faulty(name, "the chain could not be read", "check --rpc-url")
	case !account.Exists:
		return wire.Faulty(name, "the account "+row.Payee+" does not exist, and so has no trustline for USDC", fix)
	case !account.TrustsUSDC:
		return wire.Faulty(name, row.Payee+" has no trustline for USDC", fix)
	default:
		return wire.Passed(name, "%s can receive USDC, and has %s", row.Payee, account.USDC)
	}
}
