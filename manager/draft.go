package manager

import (
	"context"
	"fmt"
	"math"
	"strings"

	"gorm.io/gorm"

	"souk/internal/market/catalog"
	"souk/internal/market/hire"
	"souk/internal/model/capability"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/payment/budget"
	"souk/internal/platform/store"
	"souk/manager/internal/plan"
)

// draft is a plan that has been priced and checked against the budget, for a quote or a run. It holds no money.
type draft struct {
	plan     plan.Plan
	budget   money.Amount
	snapshot *catalog.Snapshot
	// needs and cheapest have an entry for each step.
	needs    []hire.Need
	cheapest []money.Amount
}

// draft plans a query. A plan that the budget cannot finish is declined whole, before anything is spent.
func (m *Manager) draft(ctx context.Context, row sessionRow) (draft, error) {
	earlier, err := m.earlier(ctx, row.Lineage)
	if err != nil {
		return draft{}, err
	}
	d := draft{budget: row.Budget, snapshot: m.cfg.Hirer.Snapshot(ctx, 0)}
	d.plan = m.planFor(ctx, row, earlier, d.snapshot)
	if d.plan.BudgetCap != nil {
		d.budget = min(d.budget, *d.plan.BudgetCap)
	}
	var least money.Amount
	for _, step := range d.plan.Steps {
		units, err := capability.Units(step.Capability, step.Input)
		if step.Each != nil { // Its price is that of one unit.
			units, err = 1, nil
		}
		if err != nil {
			return d.declined(fmt.Sprintf("The job for %s cannot be priced: %v.", step.Role, err)), nil
		}
		need := hire.Need{
			Capability: step.Capability, Units: units, Funds: math.MaxInt64 / plan.MaxSteps, FundsName: "the budget",
			Terms: termsOf(row.Choice, step), Barred: barredFor(step),
		}
		cheapest, err := m.cfg.Hirer.Cheapest(ctx, d.snapshot, need)
		if err != nil {
			return draft{}, err
		}
		if cheapest == 0 {
			return m.declineForNobody(ctx, d, row.Query, step, need)
		}
		d.needs, d.cheapest, least = append(d.needs, need), append(d.cheapest, cheapest), least+costOfAll(step, cheapest)
	}
	if d.plan.QuoteFor != "" {
		return m.answerWithCost(ctx, d)
	}
	if least > d.budget {
		return d.declined(fmt.Sprintf("The budget of %s USDC is too small: the cheapest way to answer costs %s USDC%s.", d.budget, least, d.leastByRows())), nil
	}
	if len(d.plan.Steps) == 0 {
		return d, ctx.Err()
	}
	if d.plan.IsForRows() {
		d.shareBudget(least)
	}
	shortage, err := m.shortage(m.cfg.DB.Read(ctx), session.Caller{ID: row.Caller, DailyCap: row.CallerCap}, least)
	if shortage != "" {
		return d.declined("This cannot be paid for now: " + shortage + "."), nil
	}
	return d, err
}

// declineForNobody says why no agent can do a step. If only its document stands in the way, it names who would get it.
func (m *Manager) declineForNobody(ctx context.Context, d draft, query string, step plan.Step, need hire.Need) (draft, error) {
	need.Private = false
	ranking, err := m.cfg.Hirer.Rank(ctx, d.snapshot, need)
	if ranking.Winner != nil && step.Document {
		reader := ranking.Winner.ID
		d.plan.Suggestions = []plan.Suggestion{{
			Text: fmt.Sprintf("Share the document with %s, and any other worker that is hired for this query", reader), Query: query, Share: true,
		}}
		return d.declined(fmt.Sprintf("The document would go to %s, which this node does not trust, so it was not sent. To allow that, "+
			"share the document or pin %[1]s, or have the node's owner run: souk trust %[1]s", reader)), err
	}
	return d.declined(nobodyFor(step.Role, ranking.Candidates)), err
}

func nobodyFor(role string, candidates []session.Candidate) string {
	var reasons []string
	for _, candidate := range candidates[:min(len(candidates), 3)] {
		reasons = append(reasons, candidate.Agent+": "+candidate.Reason)
	}
	return fmt.Sprintf("No agent can be hired as %s now (%s).", role, strings.Join(reasons, "; "))
}

// shortage names the daily cap that has no room for a cost, or gives "".
func (m *Manager) shortage(db *gorm.DB, caller session.Caller, cost money.Amount) (string, error) {
	var (
		tightest budget.Limit
		left     money.Amount
		ofFees   string
	)
	err := store.Together(db,
		func(db *gorm.DB) (err error) {
			tightest, left, err = budget.Tightest(db, m.dailyCaps(caller))
			return err
		},
		func(db *gorm.DB) (err error) { ofFees, err = m.cfg.Fees.Shortage(db); return err })
	if err != nil {
		return "", err
	}
	// A node that only quotes may have been given no cap, where one that spends must be.
	if left < cost && tightest.Max != 0 {
		return (&budget.ExceededError{Limit: tightest, Wanted: cost, Left: left}).Error(), nil
	}
	return ofFees, nil
}

func (d draft) declined(why string) draft {
	d.plan.Steps, d.plan.Declined, d.needs, d.cheapest, d.plan.Table = nil, why, nil, nil, nil
	return d
}

// answerWithCost ends a request that only asks what an order would cost. It gives the price of those who would be hired,
// who need not be the cheapest, and suggests the order if the budget covers it.
func (m *Manager) answerWithCost(ctx context.Context, d draft) (draft, error) {
	var total money.Amount
	for i, need := range d.needs {
		ranking, err := m.cfg.Hirer.Rank(ctx, d.snapshot, need)
		if err != nil || ranking.Winner == nil {
			return d.declined(nobodyFor(d.plan.Steps[i].Role, ranking.Candidates)), err
		}
		cost, err := hire.Cost(*ranking.Winner, need.Units)
		if err != nil {
			return draft{}, err
		}
		total += cost
	}
	order := d.plan.QuoteFor
	answer := fmt.Sprintf("To %s would cost %s USDC now, if enough is in stock. Nothing has been bought.", order, total)
	if total > d.budget {
		return d.declined(fmt.Sprintf("%s To order it, raise the budget of %s USDC.", answer, d.budget)), nil
	}
	d.plan.Suggestions = []plan.Suggestion{{Text: fmt.Sprintf("%s, for %s USDC", order, total), Query: order}}
	return d.declined(answer), nil
}
