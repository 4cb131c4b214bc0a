package hire

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm/clause"

	"souk/internal/chain/registry"
	"souk/internal/market/catalog"
	"souk/internal/market/journal"
	"souk/internal/model/capability"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/payment/budget"
	"souk/internal/payment/buyer"
	"souk/internal/platform/store"
)

// A decision syncs a catalog that is older than maxSnapshotAge. Others wait for that only if it is older than maxStaleness.
const maxSnapshotAge, maxStaleness = time.Second, time.Minute

// Timeout is how long an agent has to answer.
func Timeout(agent registry.Agent) time.Duration {
	if agent.HiresOthers {
		return hiringTimeout
	}
	return plainTimeout
}

// Decision is the stored ranking behind one attempt.
type Decision struct {
	Job        string `gorm:"primaryKey"`
	Attempt    int    `gorm:"primaryKey;autoIncrement:false"`
	SessionID  string
	Capability string
	Ledger     uint32
	PriceUnit  money.Amount
	// Chosen is "" if no one could be hired.
	Chosen     string
	Candidates []session.Candidate `gorm:"serializer:json"`
	// Private and Excluded are the job's terms.
	Private  bool
	Excluded []string `gorm:"serializer:json"`
	Created  store.Millis
}

// Rank orders a bucket for a job: by who may do it (eligibility.go), and then by score. It stores nothing.
func (h *Hirer) Rank(ctx context.Context, snapshot *catalog.Snapshot, need Need) (Ranking, error) {
	eligible, err := h.eligibility(ctx, snapshot, need)
	if err != nil {
		return Ranking{}, err
	}
	formula, err := h.Formula(ctx, need.Capability)
	if err != nil {
		return Ranking{}, err
	}
	return formula.rankSorted(eligible.withoutSurplus(snapshot.Sorted(need.Capability, formula)), eligible.place), nil
}

// Cheapest is the least for which a job could be done, or 0 if no one can do it. An unproven worker's price does not count
// if a proven one would be hired before it, so a small budget buys no unchecked answer.
func (h *Hirer) Cheapest(ctx context.Context, snapshot *catalog.Snapshot, need Need) (money.Amount, error) {
	eligible, err := h.eligibility(ctx, snapshot, need)
	if err != nil {
		return 0, err
	}
	var fallback *registry.Agent
	for agent := range snapshot.Sorted(need.Capability, byPrice{}) {
		switch p := eligible.place(agent); {
		case p.barred == "" && p.tier.group == first:
			return Cost(agent, need.Units)
		case p.barred == "" && fallback == nil:
			fallback = new(agent)
		}
	}
	if fallback == nil {
		return 0, nil
	}
	return Cost(*fallback, need.Units)
}

type byPrice struct{}

func (byPrice) Compare(a, b registry.Agent) int {
	return cmp.Or(cmp.Compare(a.PriceMicro, b.PriceMicro), cmp.Compare(a.Number, b.Number))
}

// decide fills in the order from the best agent that can be hired, and stores why. With none, it gives a *Stop.
func (h *Hirer) decide(ctx context.Context, job Job, order buyer.Order, earlier []buyer.Purchase) (buyer.Order, error) {
	need, err := h.needOf(ctx, job, earlier)
	if err != nil {
		return order, err
	}
	snapshot := h.recentSnapshot(ctx)
	ranking, err := h.Rank(ctx, snapshot, need)
	if err != nil {
		return order, err
	}
	decision := Decision{
		Job: job.Key, Attempt: order.Attempt, SessionID: job.SessionID, Capability: job.Capability, Ledger: snapshot.Ledger,
		PriceUnit: ranking.Formula.PriceUnit, Candidates: ranking.Candidates, Private: job.Private, Excluded: job.Exclude,
		Created: store.Now(),
	}
	if ranking.Winner != nil {
		decision.Chosen = ranking.Winner.ID
	}
	if err := h.storeDecision(ctx, job, decision); err != nil {
		return order, err
	}
	if ranking.Winner == nil {
		return order, &Stop{Reason: whyNobody(job.Capability, ranking, earlier)}
	}
	order.Proof = ranking.Candidates[0].Proof
	return withListing(order, *ranking.Winner, need.Units)
}

func withListing(order buyer.Order, agent registry.Agent, units int64) (_ buyer.Order, err error) {
	order.Agent, order.Endpoint, order.Payee, order.Timeout = agent.ID, agent.Endpoint, agent.Payee, Timeout(agent)
	order.Price, err = Cost(agent, units)
	return order, err
}

func (h *Hirer) needOf(ctx context.Context, job Job, earlier []buyer.Purchase) (Need, error) {
	units, err := capability.Units(job.Capability, job.Input)
	if err != nil {
		return Need{}, &Stop{Reason: err.Error()}
	}
	limits, err := h.limits(job)(h.cfg.DB.Read(ctx))
	if err != nil {
		return Need{}, err
	}
	tightest, funds, err := budget.Tightest(h.cfg.DB.Read(ctx), limits)
	return Need{
		Capability: job.Capability, Units: units, Terms: job.Terms, Funds: funds, FundsName: tightest.Name, earlier: earlier,
		Barred: func(agent registry.Agent) string {
			switch {
			case slices.Contains(job.Hirers, agent.ID):
				return "it is one of this job's hirers"
			case agent.HiresOthers && len(job.Hirers) >= MaxDepth:
				return "it hires others, and the chain of hirers is at its limit"
			case job.Barred != nil:
				return job.Barred(agent)
			}
			return ""
		},
	}, err
}

func (h *Hirer) storeDecision(ctx context.Context, job Job, decision Decision) error {
	return h.cfg.DB.Write(ctx, func(tx *store.Tx) error {
		if job.Deciding != nil {
			if err := job.Deciding(tx); err != nil {
				return err
			}
		}
		if decision.Attempt == 1 && decision.Chosen == "" {
			if err := journal.Lock(tx.DB, job.SessionID); err != nil {
				return err
			}
			if err := h.cfg.Vetter.NoCandidate(tx, job.Capability); err != nil {
				return err
			}
		}
		if err := tx.Later().Clauses(clause.OnConflict{UpdateAll: true}).Create(&decision).Error; err != nil || !hasEvents(job.SessionID, job.StepID) {
			return err
		}
		return h.cfg.Journal.Append(tx, job.SessionID,
			session.Event{Type: session.EventDecision, StepID: job.StepID, Candidates: decision.Candidates})
	})
}

// whyNobody names the first few agents that were not tried. It is "" if all were.
func whyNobody(name string, ranking Ranking, earlier []buyer.Purchase) string {
	if len(ranking.Candidates) == 0 {
		return "no agent is listed for " + name
	}
	var reasons []string
	for _, candidate := range ranking.Candidates {
		if !alreadyTried(candidate.Agent, earlier) && len(reasons) < 3 {
			reasons = append(reasons, fmt.Sprintf("%s was passed over: %s", candidate.Agent, candidate.Reason))
		}
	}
	return strings.Join(reasons, "; ")
}

// Snapshot gives the catalog, synced first if it is older than maxAge. If the chain cannot be read, an old one will do:
// a seller's terms are checked again before anything is signed.
func (h *Hirer) Snapshot(ctx context.Context, maxAge time.Duration) *catalog.Snapshot {
	if time.Since(h.cfg.Catalog.Snapshot().SyncedAt) >= maxAge {
		if err := h.cfg.Catalog.Sync(ctx); err != nil && ctx.Err() == nil {
			h.cfg.Log.WarnContext(ctx, "the catalog could not be synced", "error", err)
		}
	}
	return h.cfg.Catalog.Snapshot()
}

// recentSnapshot has one decision wait for a sync while the others go on, so a slow RPC server does not hold up the hires
// that need no chain.
func (h *Hirer) recentSnapshot(ctx context.Context) *catalog.Snapshot {
	last := h.cfg.Catalog.Snapshot()
	if h.syncing.TryLock() {
		defer h.syncing.Unlock()
	} else if time.Since(last.SyncedAt) < maxStaleness {
		return last
	}
	return h.Snapshot(ctx, maxSnapshotAge)
}
