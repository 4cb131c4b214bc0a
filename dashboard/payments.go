package dashboard

import (
	"errors"
	"net/http"
	"strconv"
	"strings"

	"souk/internal/audit/report"
	"souk/internal/games/bridge"
	"souk/internal/model/wire"
)

const (
	paymentsPerPage = 25
	graphFlows      = 20
	shownCandidates = 8
)

type paymentsView struct {
	Filter   report.Filter
	Filtered bool
	Total    report.Tally
	Flows    flowGraph
	Payments []report.Payment
	cursorLinks
}

func (s *site) payments(r *http.Request) (page, error) {
	ctx := r.Context()
	var view paymentsView
	kind, name := report.OfMarket, ""
	switch from, to, capability := r.FormValue("from"), r.FormValue("to"), r.FormValue("capability"); {
	case from != "":
		kind, name, view.Filter.Payer = report.OfPayer, from, report.Party(from)
	case to != "":
		kind, name, view.Filter.Seller = report.OfSeller, to, report.Party(to)
	case capability != "":
		kind, name, view.Filter.Capability = report.OfCapability, capability, capability
	}
	view.Filtered = name != ""
	var err error
	if view.Filter.Before, err = readPosition(r, 0); err != nil {
		return page{}, err
	}
	if view.Total, err = s.reports.Tally(ctx, kind, name); err != nil {
		return page{}, err
	}
	if !view.Filtered {
		if view.Flows, err = s.flowGraph(ctx, graphFlows); err != nil {
			return page{}, err
		}
	}
	found, err := s.reports.Payments(ctx, view.Filter, paymentsPerPage+1)
	found, next := cutPage(found, paymentsPerPage, func(payment report.Payment) string { return strconv.FormatInt(payment.Seq, 10) })
	view.Payments, view.cursorLinks = found, linksFrom(r, "before", next, "#log")
	return page{"payments", "Payments", view}, err
}

type paymentView struct {
	report.Payment
	Stages      []stage
	Decision    report.Decision
	Trial       *wire.Trial
	Transaction transaction
	CityOrder   *bridge.Order
}

// payment takes a payment's id, or the hash of its transaction.
func (s *site) payment(r *http.Request) (page, error) {
	ctx := r.Context()
	payment, err := s.reports.Payment(ctx, strings.ToLower(r.PathValue("name")))
	if errors.Is(err, report.ErrNotFound) {
		return s.transactionPage(r) // It may have settled only a moment ago.
	} else if err != nil {
		return page{}, err
	}
	records, err := s.reports.Records(ctx, payment.ID)
	if err != nil {
		return page{}, err
	}
	view := paymentView{Payment: payment, Stages: stages(payment, records)}
	if view.Decision, err = s.reports.Decision(ctx, payment.ID); err != nil {
		return page{}, err
	}
	if view.Trial, err = s.reports.Trial(ctx, payment); err != nil {
		return page{}, err
	}
	view.Decision.Candidates = view.Decision.Candidates[:min(len(view.Decision.Candidates), shownCandidates)]
	if payment.CashedIn != "" {
		view.Transaction = s.transaction(ctx, payment.CashedIn)
	} else if payment.Tx != "" {
		view.Transaction = s.transaction(ctx, payment.Tx)
		view.CityOrder, err = s.cityOrderOf(ctx, payment.Capability, payment.Tx)
	}
	return page{"payment", "Payment " + short(payment.ID), view}, err
}
