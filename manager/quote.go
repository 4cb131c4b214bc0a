package manager

import (
	"context"
	"fmt"
	"math"
	"slices"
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

// Quote says what Submit would do with a checked request. It stores and spends nothing.
func (m *Manager) Quote(ctx context.Context, request session.Request) (session.Session, error) {
	row, err := m.newRow(ctx, request)
	if err != nil {
		return session.Session{}, err
	}
	d, err := m.draft(ctx, row)
	if err != nil {
		return session.Session{}, err
	}
	quote := session.Session{
		ID: row.ID, Query: row.Query, After: request.After, Status: session.Planned, Planner: d.plan.Planner, Budget: d.budget,
		Notes: d.plan.Notes, Steps: plannedSteps(d.plan), Documents: row.documents(),
	}
	if len(quote.Steps) == 0 {
		quote.Status, quote.Answer = session.Declined, d.plan.Declined
		quote.Suggestions = suggestions(d.plan, row, request)
		return quote, nil
	}
	if l, ok := layoutOf(row.ID, &d.plan, nil); ok {
		quote.Table = &l.Table
	}
	var forLater money.Amount
	for _, cheapest := range d.cheapest {
		forLater += cheapest
	}
	var roles []string
	for i, need := range d.needs {
		forLater -= d.cheapest[i]
		need.Funds = d.budget.Minus(quote.Total + forLater)
		ranking, err := m.cfg.Hirer.Rank(ctx, d.snapshot, need)
		if err != nil {
			return session.Session{}, err
		}
		step := &quote.Steps[i]
		step.Candidates, step.Ledger, roles = ranking.Candidates, d.snapshot.Ledger, append(roles, step.Role)
		step.PriceUnit = ranking.Formula.PriceUnit
		if ranking.Winner == nil {
			step.Error = "no agent can be hired for it now"
			continue
		}
		price, err := hire.Cost(*ranking.Winner, need.Units)
		if err != nil {
			return session.Session{}, err
		}
		planned, most, jobs := d.plan.Steps[i], max(price, dearest(step.Candidates, need.Units, d.snapshot)), 0
		if planned.Each != nil {
			step.Rows.Price, jobs, roles[i] = price, planned.Each.Jobs, fmt.Sprintf("%s (%s)", step.Role, rowsTimes(planned, price))
			price, most = costOfAll(planned, price), costOfAll(planned, most)
		}
		step.Hires = append(step.Hires, session.Hire{
			Agent: ranking.Winner.ID, Capability: step.Capability, Price: price, Count: jobs, Status: session.HirePending,
			Unchecked: capability.IsUnchecked(step.Capability, ranking.Candidates[0].Proof),
		})
		quote.Total += price
		quote.Most = min(quote.Most+most, d.budget)
		if m.cfg.NoSources && needsOwnSources(*step) {
			step.Error = "this node is offline, and the job needs a network"
		}
	}
	cost := fmt.Sprintf("%s USDC in all", quote.Total)
	if quote.Most > quote.Total {
		cost += fmt.Sprintf(", or up to %s if dearer workers have to step in", quote.Most)
	}
	quote.Answer = fmt.Sprintf("This would hire %s, for %s. Nothing has been spent.", strings.Join(roles, ", "), cost)
	quote.Answer = strings.Join(append([]string{quote.Answer}, whoWouldSee(quote.Steps, row.Choice.Share, d.snapshot)...), " ")
	return quote, nil
}

// dearest is the most that a candidate who could be hired would charge.
func dearest(candidates []session.Candidate, units int64, snapshot *catalog.Snapshot) (most money.Amount) {
	for _, candidate := range candidates {
		agent, _ := snapshot.Agent(candidate.Agent)
		if cost, err := hire.Cost(agent, units); err == nil && !candidate.Barred {
			most = max(most, cost)
		}
	}
	return most
}

// needsOwnSources says that a step takes outside data, and that only this node's own workers could be hired to get it.
func needsOwnSources(step session.Step) bool {
	if slices.ContainsFunc(step.Candidates, func(c session.Candidate) bool { return !c.Barred && c.Proof != session.Own }) {
		return false
	}
	if step.Capability == capability.Research {
		in, err := capability.Decode[capability.ResearchInput](step.Input)
		return err == nil && in.Text == "" && !step.Document && len(step.Needs) == 0
	}
	return step.Capability == capability.Price || step.Capability == capability.News
}

func plannedSteps(p plan.Plan) []session.Step {
	steps := make([]session.Step, len(p.Steps))
	for i, step := range p.Steps {
		steps[i] = session.Step{
			ID: step.ID, Role: step.Role, Capability: step.Capability, Needs: append([]string{}, step.Needs...),
			Status: session.StepPlanned, Input: step.Input, Document: step.Document, Rows: plannedRows(step.Each),
			Candidates: []session.Candidate{}, Hires: []session.Hire{},
		}
	}
	return steps
}
