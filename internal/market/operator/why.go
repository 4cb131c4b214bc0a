package operator

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sort"
	"strings"

	"gorm.io/gorm"

	"souk/internal/chain/registry"
	"souk/internal/market/catalog"
	"souk/internal/market/hire"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/payment/buyer"
	"souk/internal/platform/store"
)

const (
	// maxDecisions bounds what one call of a public route reads.
	maxDecisions = 300
	// topReputation is the end of the contract's scale.
	topReputation = 10_000
)

// Market is the node whose decisions are explained.
type Market struct {
	DB       *store.DB
	Hirer    *hire.Hirer
	Snapshot *catalog.Snapshot
	// Decisions, if set, is how many of the latest to read.
	Decisions int
}

// Why explains up to limit of the hires that an agent has lost.
func (m Market) Why(ctx context.Context, agent registry.Agent, limit int) (wire.LostHires, error) {
	report := wire.LostHires{Agent: agent.ID, Capability: agent.Capability, Lost: []wire.LostHire{}}
	var err error
	if report.Now, err = m.now(ctx, agent); err != nil {
		return report, err
	}
	jobs, err := endedJobs(m.DB.Read(ctx), agent.Capability, cmp.Or(m.Decisions, maxDecisions))
	for _, attempts := range jobs {
		decisive := attempts[0]
		if at := slices.IndexFunc(attempts, func(a hire.Attempt) bool { return a.Chosen == agent.ID }); at >= 0 {
			decisive = attempts[at]
		}
		lost, wasCandidate := m.explain(decisive.Decision, agent)
		if !wasCandidate {
			continue
		}
		report.Jobs++
		if slices.ContainsFunc(attempts, func(a hire.Attempt) bool { return a.Chosen == agent.ID && a.Purchase.Verdict == buyer.Delivered }) {
			report.Won++
		} else if len(report.Lost) < limit {
			lost.Reason = cmp.Or(lost.Reason, describeFailure(decisive.Purchase.Verdict))
			report.Lost = append(report.Lost, lost)
		}
	}
	return report, err
}

// endedJobs gives the attempts of users' latest jobs, the newest job first. It has no trials, and no attempt that is
// still open, by whose presence a worker could tell a real job from a trial.
func endedJobs(db *gorm.DB, capability string, decisions int) ([][]hire.Attempt, error) {
	attempts, err := hire.LatestAttempts(db, capability, decisions)
	attempts = slices.DeleteFunc(attempts, func(a hire.Attempt) bool {
		return a.Purchase.Closed == 0 && (a.Chosen != "" || a.SessionID == "")
	})
	var jobs [][]hire.Attempt
	place := map[string]int{}
	for _, a := range attempts {
		if _, seen := place[a.Job]; !seen {
			place[a.Job], jobs = len(jobs), append(jobs, nil)
		}
		jobs[place[a.Job]] = slices.Insert(jobs[place[a.Job]], 0, a)
	}
	return jobs, err
}

// describeFailure leaves out the worker's own words, which may repeat a user's.
func describeFailure(verdict buyer.Verdict) string {
	switch verdict {
	case buyer.Declined:
		return "it was hired, and declined the job"
	case buyer.Unusable:
		return "it was chosen, but its endpoint is out of bounds or its payee cannot be paid; see souk agent check"
	case buyer.Interrupted:
		return "it was hired, and the market's own trouble ended the job"
	}
	return "it was hired, and failed; see souk agent check"
}

func (m Market) now(ctx context.Context, agent registry.Agent) (*wire.LostHire, error) {
	ranking, err := m.Hirer.Rank(ctx, m.Snapshot, hire.Need{Capability: agent.Capability, Units: 1, Funds: math.MaxInt64})
	if err != nil || ranking.Winner != nil && ranking.Winner.ID == agent.ID {
		return nil, err
	}
	formula := ranking.Formula
	decision := hire.Decision{Ledger: m.Snapshot.Ledger, PriceUnit: formula.PriceUnit, Created: store.Now()}
	// The agent is added last, in case it is not among the candidates that a ranking keeps.
	own := session.Candidate{
		Agent: agent.ID, Reputation: agent.Reputation, PriceMicro: agent.PriceMicro, Score: formula.Score(agent),
		Proof: ranking.Proof(agent), Reason: "it cannot be hired now",
	}
	if ranking.Winner != nil {
		decision.Chosen, own.Reason = ranking.Winner.ID, cmp.Or(reasonByScore(formula, agent, *ranking.Winner), own.Reason)
	}
	own.Reason = cmp.Or(ranking.SitsOut(agent), own.Reason)
	if !agent.Active {
		own.Reason, own.Proof = "it is retired", ""
	}
	decision.Candidates = append(ranking.Candidates, own)
	lost, _ := m.explain(decision, agent)
	return &lost, nil
}

// explain works from the numbers that the decision was made with, not today's.
func (m Market) explain(decision hire.Decision, agent registry.Agent) (lost wire.LostHire, wasCandidate bool) {
	at := slices.IndexFunc(decision.Candidates, func(c session.Candidate) bool { return c.Agent == agent.ID })
	if at < 0 {
		return lost, false
	}
	own, first := decision.Candidates[at], decision.Candidates[0]
	lost = wire.LostHire{
		At: decision.Created.Time().UTC(), Ledger: decision.Ledger, Reason: own.Reason,
		Reputation: own.Reputation, PriceMicro: own.PriceMicro, Score: own.Score, PriceUnit: decision.PriceUnit, Proof: own.Proof,
	}
	tooCostly := strings.HasPrefix(own.Reason, hire.OverBudget)
	if tooCostly {
		lost.Reason = "it cost more than the job's budget had left" // How much that was is the buyer's business.
	}
	if own.Reason == session.Excluded || own.Reason == session.NotPinned {
		lost.Reason = "the buyer chose among the agents"
	}
	if decision.Chosen == "" || decision.Chosen == agent.ID {
		return lost, true
	}
	lost.Winner, lost.WinnerScore = first.Agent, first.Score
	formula, loser, winner := hire.Formula{PriceUnit: decision.PriceUnit}, m.asItWas(own), m.asItWas(first)
	switch {
	case tooCostly: // The winner's price is known to have fitted.
		lost.WinningPriceMicro = min(formula.WinningPrice(loser, winner), winner.PriceMicro)
	case own.Reason == reasonByScore(formula, loser, winner): // Any other bar holds at any price.
		lost.WinningPriceMicro, lost.WinningReputation = formula.WinningPrice(loser, winner), winningReputation(formula, loser, winner)
		lost.JobsToReach = jobsToReach(loser.Reputation, lost.WinningReputation)
	}
	return lost, true
}

func (m Market) asItWas(candidate session.Candidate) registry.Agent {
	agent, _ := m.Snapshot.Agent(candidate.Agent) // For its place in the order of registration, which breaks ties.
	agent.ID, agent.Reputation, agent.PriceMicro = candidate.Agent, candidate.Reputation, candidate.PriceMicro
	return agent
}

// reasonByScore is what a ranking says of an agent that nothing bars. It is "" if the agent has the better score.
func reasonByScore(formula hire.Formula, agent, winner registry.Agent) string {
	ranking := formula.Rank([]registry.Agent{agent, winner}, func(registry.Agent) string { return "" })
	if ranking.Winner.ID == agent.ID {
		return ""
	}
	return ranking.Candidates[1].Reason
}

// winningReputation is the lowest reputation with which an agent that is behind beats the rival. It is 0 if none does.
func winningReputation(formula hire.Formula, agent, rival registry.Agent) int64 {
	least := sort.Search(topReputation+1, func(reputation int) bool {
		agent.Reputation = int64(reputation)
		return formula.Compare(agent, rival) < 0
	})
	if least > topReputation {
		return 0
	}
	return int64(least)
}

// jobsToReach is 0 for a reputation above the level at which successes stop adding to it.
func jobsToReach(from, to int64) (jobs int) {
	for ; from < to; jobs++ {
		next := registry.NextReputation(from, registry.Success)
		if next == from {
			return 0
		}
		from = next
	}
	return jobs
}
