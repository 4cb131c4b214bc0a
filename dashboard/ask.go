package dashboard

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/payment/budget"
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
	Caller
	// LeftToday is what the key's daily cap has left.
	LeftToday money.Amount
	// Balance is the wallet's. It is nil where a key's daily cap is shown in its place, or the chain did not answer.
	Balance *money.Amount
}

func (s *site) askForm(ctx context.Context) (form askForm, err error) {
	form = askForm{Examples: examples, Caller: s.API.Caller(ctx)}
	form.Budget = session.LowerCap(session.DefaultBudget, form.PerQuery)
	if form.PerDay != 0 {
		_, form.LeftToday, err = budget.Tightest(s.DB.Read(ctx), budget.OfCaller(form.KeyID, form.PerDay))
	} else if form.MaySpend {
		form.Balance = s.chain.balance(ctx, s.Wallet, readAt{s.Catalog.Snapshot().Ledger, s.Version()})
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
	if view.Form.MaySpend {
		view.Recent, err = s.API.Sessions(r.Context(), wire.SessionSearch{Limit: recentQueries})
	}
	return page{"ask", "Ask", view}, err
}

// quote answers the form's script with a part of a page, or with the API's kind of refusal.
func (s *site) quote(w http.ResponseWriter, r *http.Request) {
	var request wire.Query
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil { // The listener has bounded the body.
		wire.Errorf(http.StatusBadRequest, "bad request: %v", err).Write(w)
		return
	}
	quoted, err := s.API.Quote(r.Context(), request)
	if err != nil {
		s.API.Explain(r.Context(), err).Write(w)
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
