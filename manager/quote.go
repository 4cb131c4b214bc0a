package manager

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"souk/internal/market/catalog"
	"souk/internal/market/hire"
	"souk/internal/model/capability"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/manager/internal/plan"
)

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

// whoWouldSee gives a quote's sentences on who would be sent the user's words and documents.
func whoWouldSee(steps []session.Step, share bool, snapshot *catalog.Snapshot) (sentences []string) {
	var ofDocument, ofRequest, unbound, unchecked []string
	add := func(names *[]string, name string) {
		if !slices.Contains(*names, name) {
			*names = append(*names, name)
		}
	}
	for _, step := range steps {
		if len(step.Hires) == 0 {
			continue
		}
		chosen, readers := step.Candidates[0], &ofRequest
		if step.Document {
			readers = &ofDocument
		}
		add(readers, fmt.Sprintf("%s (%s)", chosen.Agent, describeProof(chosen.Proof)))
		if agent, _ := snapshot.Agent(chosen.Agent); agent.HiresOthers && chosen.Proof != session.Own {
			add(&unbound, chosen.Agent)
		}
		if step.Hires[0].Unchecked {
			add(&unchecked, chosen.Agent)
		}
	}
	say := func(format string, names []string) {
		if len(names) > 0 {
			sentences = append(sentences, fmt.Sprintf(format, strings.Join(names, ", ")))
		}
	}
	if share {
		say("Your document is shared: it would go to %s, and may go to any other worker that is hired for it.", ofDocument)
	} else {
		say("Your document would go to %s. This node gives it only to its own, trusted and pinned workers.", ofDocument)
	}
	say("Parts of your request would go to %s.", ofRequest)
	say("This node cannot bind a stranger that hires others, so %s may pass your text on to anyone.", unbound)
	say("No proven worker can do its job, so the answer of %s would be unchecked.", unchecked)
	return sentences
}

func describeProof(proof session.Proof) string {
	switch proof {
	case session.Own:
		return "this node's own"
	case session.Tested:
		return "passed trials"
	default:
		return string(proof)
	}
}
