package disputes

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"time"

	"souk/internal/chain/registry"
	"souk/internal/model/capability"
	"souk/internal/model/wire"
	"souk/internal/payment/acceptance"
	"souk/internal/platform/safehttp"
	"souk/x402/escrow"
)

const (
	// How much of an input and of an output a list has, and how much one dispute has.
	listedBytes, shownBytes = 16 << 10, 1 << 20
	// examineTimeout bounds the asking of all of one seller's listings.
	examineTimeout = time.Minute
)

// finding is what came of asking a seller for its output. A later one outweighs an earlier.
type finding int

const (
	// unreachable includes a 404, which a proxy may give while the seller is down.
	unreachable finding = iota
	// notAsked is a failure on our side, which shows nothing.
	notAsked
	invalid
	valid
)

// evidence is what a seller shows of a job.
type evidence struct {
	finding              finding
	agent, problem       string
	input, output, reply []byte
}

// examine asks the seller at each of its listings, since the chain does not say which one a job was bought from.
// No one else is asked, since a poll's signature opens the job to whoever gets it.
func (s *Service) examine(ctx context.Context, d dispute) evidence {
	if err := s.cfg.Catalog.Sync(ctx); err != nil {
		return evidence{finding: notAsked, problem: "the registry could not be read"}
	}
	listings := s.cfg.Catalog.Snapshot().OwnedBy(d.Terms.Seller)
	// The likeliest come first, since a seller may have many.
	slices.SortStableFunc(listings, func(a, b registry.Agent) int { return cmp.Compare(d.distance(a), d.distance(b)) })
	ctx, cancel := context.WithTimeout(ctx, examineTimeout)
	defer cancel()
	best := evidence{finding: unreachable, problem: "its seller has no listing at which to ask for it"}
	for i, agent := range listings {
		if found := s.ask(ctx, d, agent); i == 0 || found.finding > best.finding {
			best = found
		}
		if best.finding == valid || ctx.Err() != nil {
			break
		}
	}
	return best
}

func (d dispute) distance(agent registry.Agent) int {
	if agent.Payee == d.Terms.Payee && int64(agent.Price()) == d.Terms.Amount {
		return 0
	}
	return 1
}

func (s *Service) ask(ctx context.Context, d dispute, agent registry.Agent) evidence {
	key := cmp.Or(d.arbiter, d.seller, d.buyer)
	contract, err := s.as(key)
	if err != nil {
		return evidence{finding: notAsked, problem: err.Error()}
	}
	status, err := contract.Poll(ctx, s.cfg.HTTP, key, http.MethodPost, agent.Endpoint, d.ID, capability.MaxReplyBytes(agent.Capability))
	lookup, isLookup := errors.AsType[*net.DNSError](err)
	switch {
	case status.State == "" && ctx.Err() == nil:
		return evidence{finding: notAsked, problem: "the chain could not be read"}
	case errors.Is(err, safehttp.ErrOffline), errors.Is(err, safehttp.ErrPrivateAddress), errors.Is(err, syscall.ENETUNREACH), isLookup && !lookup.IsNotFound:
		return evidence{finding: notAsked, problem: "this node cannot reach the seller: " + err.Error()}
	case errors.Is(err, escrow.ErrUnknownJob):
		return evidence{finding: unreachable, problem: "the seller does not know the job"}
	case errors.Is(err, escrow.ErrWrongResult):
		return evidence{finding: invalid, agent: agent.ID, input: status.Request, problem: "what the seller shows has another hash"}
	case err != nil:
		return evidence{finding: unreachable, problem: "the seller did not answer: " + err.Error()}
	case status.Reply == nil:
		return evidence{finding: invalid, agent: agent.ID, input: status.Request, problem: "the seller shows none"}
	}
	found := evidence{finding: valid, agent: agent.ID, input: status.Request, output: status.Reply.Body, reply: status.Reply.Body}
	// With files, the output that can be read is the one that names them.
	result, err := acceptance.Open(agent.Capability, status.Request, capability.ReadReply(status.Reply.Header, status.Reply.Body))
	if err != nil {
		found.finding, found.problem = invalid, err.Error()
	} else {
		found.output = result.Output
	}
	return found
}

func (e evidence) addTo(shown *wire.EscrowDispute, limit int) {
	text := func(data []byte) string { return strings.ToValidUTF8(string(data[:min(len(data), limit)]), "\uFFFD") }
	shown.Agent, shown.Problem, shown.Input, shown.Output = e.agent, e.problem, text(e.input), text(e.output)
	shown.Truncated = max(len(e.input), len(e.output)) > limit
}
