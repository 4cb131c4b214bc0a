package dashboard

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"souk/internal/games/bridge"
	"souk/internal/market/trials"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/model/wire"
)

type queryView struct {
	session.Session
	Plan []*planStep
	// Columns has the steps by how many come before them.
	Columns [][]*planStep
	Escrows []escrowedHire
	// NextBudget is a follow-up's.
	NextBudget money.Amount
	// Page is nil for a query with no table.
	Page           *tableView
	MayEndDisputes bool
}

type planStep struct {
	session.Step
	// Quoted says that its hires are only expected.
	Quoted   bool
	SubHires []subHire
	// Paid is the hire that gave the output.
	Paid     *session.Hire
	Disputed bool
	// Dispute has no verdict unless the node judged one.
	Dispute   wire.Dispute
	CityOrder *bridge.Order
}

type subHire struct {
	session.Hire
	Hirer string
}

// escrowedHire is a hire whose price has been locked in escrow, with the ids by which it is accepted or disputed.
type escrowedHire struct {
	session.Hire
	SessionID, StepID string
}

// InReview says that the buyer can still accept the job.
func (h escrowedHire) InReview() bool {
	return h.Escrow.Open() && h.Status == session.HirePaid
}

func escrowed(sessionID, stepID string, hires []session.Hire) (found []escrowedHire) {
	for _, hire := range hires {
		if hire.Escrow != nil && hire.Escrow.State != "" {
			found = append(found, escrowedHire{hire, sessionID, stepID})
		}
	}
	return found
}

func (s *site) query(r *http.Request) (page, error) {
	ctx := r.Context()
	found, err := s.API.Session(ctx, strings.ToLower(r.PathValue("name")))
	if err != nil {
		return page{}, err
	}
	events, err := s.Journal.After(ctx, found.ID, 0)
	if err != nil {
		return page{}, err
	}
	view := newQueryView(found, events)
	view.MayEndDisputes = s.API.Caller(ctx).MayEndDisputes
	// A quote's most becomes its query's budget, so the address has the one that the user chose.
	if chosen, err := money.Parse(r.FormValue("budget")); err == nil {
		view.NextBudget = chosen
	}
	if view.Page, err = s.tableOf(r, found); err != nil {
		return page{}, err
	}
	err = s.addOutcomes(ctx, view)
	return page{"query", "Query", view}, err
}

// addOutcomes gives each paid step its dispute and its order in the city, if it has them.
func (s *site) addOutcomes(ctx context.Context, view queryView) error {
	disputes, err := trials.Disputes(s.DB.Read(ctx), view.ID)
	if err != nil {
		return err
	}
	for _, step := range view.Plan {
		if step.Dispute = disputes[step.ID]; step.Paid == nil {
			continue
		}
		name := step.Paid.Tx
		if step.Paid.Channel != nil {
			name = step.Paid.Channel.Job
		}
		payment, _ := s.reports.Payment(ctx, name) // One that is not found has only just been paid, and so is not yet marked.
		step.Disputed = payment.Faulted
		if step.CityOrder, err = s.cityOrderOf(ctx, step.Capability, step.Paid.Tx); err != nil {
			return err
		}
	}
	return nil
}

// newQueryView takes the session's events, which alone tell of sub-hires.
func newQueryView(found session.Session, events []session.Event) queryView {
	view := queryView{Session: found, NextBudget: found.Budget}
	view.Notes = slices.DeleteFunc(slices.Clone(found.Notes), func(note string) bool { return strings.Contains(found.Answer, note) })
	depths := map[string]int{}
	for _, step := range found.Steps { // A step comes after those that it needs.
		depth := 0
		for _, need := range step.Needs {
			depth = max(depth, depths[need]+1)
		}
		for depths[step.ID] = depth; len(view.Columns) <= depth; {
			view.Columns = append(view.Columns, nil)
		}
		shown := &planStep{Step: step, Quoted: found.Status == session.Planned, SubHires: subHires(step.ID, events)}
		shown.Candidates = step.Candidates[:min(len(step.Candidates), shownCandidates)]
		if at := slices.IndexFunc(step.Hires, func(h session.Hire) bool { return h.Status == session.HirePaid }); at >= 0 && step.Rows == nil {
			shown.Paid = &step.Hires[at]
		}
		view.Escrows = append(view.Escrows, escrowed(found.ID, step.ID, step.Hires)...)
		view.Plan, view.Columns[depth] = append(view.Plan, shown), append(view.Columns[depth], shown)
	}
	return view
}

// subHires folds events into hires: an outcome takes the place of the pending hire that it ends.
func subHires(stepID string, events []session.Event) []subHire {
	var hires []subHire
	for _, event := range events {
		if event.Type != session.EventSubHire || event.StepID != stepID {
			continue
		}
		next := subHire{*event.Hire, event.Hirer}
		at := slices.IndexFunc(hires, func(h subHire) bool {
			return h.Status == session.HirePending && h.Agent == next.Agent && h.Hirer == next.Hirer
		})
		if at >= 0 && next.Status != session.HirePending {
			hires[at] = next
		} else {
			hires = append(hires, next)
		}
	}
	return hires
}
