package hire

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"time"

	"gorm.io/gorm"

	"souk/internal/chain/registry"
	"souk/internal/payment/buyer"
	"souk/internal/platform/safehttp"
	"souk/internal/platform/store"
)

// reachTimeout is ample for a paywall to state its terms.
const reachTimeout = 3 * time.Second

// Vetting is what trials say of one agent.
type Vetting struct {
	// Passed says that it has passed its trials, and is in good standing.
	Passed bool
	// Exclusion is the reason why it may not be hired now, or "".
	Exclusion string
}

// Vetter lets trials prove agents or exclude them, and tells them of each job. Package trials implements it.
type Vetter interface {
	// Vet returns a function that gives the vetting of any agent in a bucket.
	Vet(db *gorm.DB, capability string) (func(registry.Agent) Vetting, error)
	// NoCandidate runs when no agent at all can be hired for a job, in the transaction that stores that decision.
	NoCandidate(tx *store.Tx, capability string) error
	// Closed runs in the transaction that closes a purchase. handled says that the vetter will record the result in the
	// registry itself, as it does for a trial.
	Closed(tx *store.Tx, purchase buyer.Purchase) (handled bool, err error)
}

// noVetter proves no one, and excludes no one.
type noVetter struct{}

func (noVetter) Vet(*gorm.DB, string) (func(registry.Agent) Vetting, error) {
	return func(registry.Agent) Vetting { return Vetting{} }, nil
}
func (noVetter) NoCandidate(*store.Tx, string) error            { return nil }
func (noVetter) Closed(*store.Tx, buyer.Purchase) (bool, error) { return false, nil }

// Try gives a job to one agent, proven or not, with no ranking, no failover and no exclusions by the Vetter. The agent
// cannot tell it from any other hire. If nothing can be bought, the error is a *Stop.
func (h *Hirer) Try(ctx context.Context, job Job, agentID string) (buyer.Purchase, error) {
	locked, err := h.buyer.Lock(ctx, job.Key)
	if err != nil {
		return buyer.Purchase{}, err
	}
	defer locked.Unlock()
	return h.attempt(ctx, locked, job, nil, func(ctx context.Context, job Job, order buyer.Order, _ []buyer.Purchase) (buyer.Order, error) {
		need, err := h.needOf(ctx, job, nil)
		if err != nil {
			return order, err
		}
		snapshot := h.Snapshot(ctx, maxSnapshotAge)
		eligible, err := h.eligibility(ctx, snapshot, need)
		if err != nil {
			return order, err
		}
		agent, _ := snapshot.Agent(agentID)
		if !agent.Active || agent.Capability != job.Capability {
			return order, &Stop{Reason: "it is no longer listed"}
		}
		if reason := cmp.Or(eligible.barredByUser(agent), eligible.standings.benched[agent.ID], eligible.barredByPrice(agent)); reason != "" {
			return order, &Stop{Reason: reason}
		}
		return withListing(order, agent, need.Units)
	})
}

// Reachable says whether a service answers at an agent's endpoint. It sends the input unpaid, and stores nothing.
func (h *Hirer) Reachable(ctx context.Context, agent registry.Agent, input []byte) bool {
	ctx, cancel := context.WithTimeout(ctx, reachTimeout)
	defer cancel()
	route := h.cfg.Route(buyer.Order{Agent: agent.ID, Endpoint: agent.Endpoint})
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, route.URL, bytes.NewReader(input))
	if err != nil {
		return false
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", safehttp.UserAgent)
	response, err := safehttp.WithoutRedirects(route.Client).Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode != http.StatusNotFound && response.StatusCode < http.StatusInternalServerError
}
