package dashboard

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"souk/internal/games/bridge"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/manager"
)

const recentQueries = 15

// example is a query that needs no outside source.
type example struct {
	Label, Query, Text string
}

var examples = []example{
	{Label: "Split a bill", Query: "20% tip on $84.50 split between 4 people"},
	{Label: "Read a mood", Query: `is "the launch went brilliantly" positive?`},
	{Label: "Two steps", Query: "summarize this in two sentences, then tell me the mood of the summary", Text: exampleText},
	{Label: "An agent that hires", Query: "research the night market", Text: exampleText},
}

const exampleText = "The night market reopened on Friday after a year of repairs. Traders were delighted with the new roof. " +
	"Sales at the market doubled in the first week. A second hall will open in spring."

type askForm struct {
	Examples []example
	Budget   money.Amount
	MaySpend bool
	Caps     Caps
	// Balance is the wallet's. It is nil where a key's daily cap is shown in its place, or the chain did not answer.
	Balance *money.Amount
}

// Caps are the limits of an API key. Zero is no cap.
type Caps struct {
	PerQuery, PerDay, LeftToday money.Amount
}

func (s *site) askForm(ctx context.Context) (form askForm, err error) {
	form = askForm{Examples: examples, Budget: session.DefaultBudget}
	if _, form.MaySpend = s.Caller(ctx); !form.MaySpend {
		return form, nil
	}
	form.Caps, err = s.Caps(ctx)
	form.Budget = session.LowerCap(form.Budget, form.Caps.PerQuery)
	if form.Caps.PerDay == 0 {
		form.Balance = s.chain.balance(ctx, s.Wallet, moment{s.Catalog.Snapshot().Ledger, s.Version()})
	}
	return form, err
}

type askView struct {
	Form   askForm
	Recent wire.Sessions
}

func (s *site) ask(r *http.Request) (_ page, err error) {
	var view askView
	if view.Form, err = s.askForm(r.Context()); err != nil {
		return page{}, err
	}
	if caller, maySpend := s.Caller(r.Context()); maySpend {
		view.Recent, err = manager.Search(r.Context(), s.Reports.DB, caller, wire.SessionSearch{Limit: recentQueries})
	}
	return page{"ask", "Ask", view}, err
}

// quote answers the form's script with a part of a page, or with the API's kind of refusal.
func (s *site) quote(w http.ResponseWriter, r *http.Request) {
	request, quoted, err := s.Quote(r)
	if err != nil {
		s.Explain(r.Context(), err).Write(w)
		return
	}
	s.write(w, r, http.StatusOK, "quote", quoteView{newQueryView(quoted, nil), request})
}

type quoteView struct {
	queryView
	Request wire.Query
}

// Obstacle says why a step is sure to fail, or gives "".
func (v quoteView) Obstacle() string {
	for _, step := range v.Steps {
		if step.Error != "" {
			return step.Role + " cannot be hired: " + step.Error
		}
	}
	return ""
}

// TextWords counts the words of the attached text.
func (v quoteView) TextWords() int { return len(strings.Fields(v.Request.Text)) }

func (s *site) query(r *http.Request) (page, error) {
	found, err := s.Session(r.Context(), strings.ToLower(r.PathValue("name")))
	if err != nil {
		return page{}, err
	}
	events, err := s.Journal.After(r.Context(), found.ID, 0)
	if err != nil {
		return page{}, err
	}
	disputes, err := s.Disputes(r.Context(), found.ID)
	if err != nil {
		return page{}, err
	}
	view := newQueryView(found, events)
	view.EndsDisputes = s.MayEndDisputes(r.Context())
	if view.Sheet, err = s.tableOf(r, found); err != nil {
		return page{}, err
	}
	// A quote's most becomes its query's budget, so the address has the one that the user chose.
	if chosen, err := money.Parse(r.FormValue("budget")); err == nil {
		view.NextBudget = chosen
	}
	for _, step := range view.Plan {
		step.Dispute = disputes[step.ID]
		if step.Paid != nil {
			// One that is not found has only just been paid, and so is not yet marked.
			name := step.Paid.Tx
			if step.Paid.Channel != nil {
				name = step.Paid.Channel.Job
			}
			payment, _ := s.Reports.Payment(r.Context(), name)
			step.Disputed = payment.Faulted
			if step.CityOrder, err = s.cityOrderOf(r.Context(), step.Capability, step.Paid.Tx); err != nil {
				return page{}, err
			}
		}
	}
	return page{"query", "Query", view}, nil
}

type queryView struct {
	session.Session
	Plan []*planStep
	// Columns has the steps by how many come before them.
	Columns [][]*planStep
	// NextBudget is a follow-up's.
	NextBudget   money.Amount
	Sheet        *tableView
	EndsDisputes bool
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
