package dashboard

import (
	"net/http"

	"souk/internal/audit/report"
	"souk/internal/model/wire"
)

const (
	overviewBuckets  = 6
	overviewFlows    = 9
	overviewPayments = 6
)

type overviewView struct {
	Form            askForm
	Agents, Buckets int
	Market          report.Tally
	Flows           flowGraph
	Contests        []contest
	Payments        []report.Payment
	Timeline        wire.Timeline
	Demo            demoControls
}

func (s *site) overview(r *http.Request) (page, error) {
	ctx, snapshot := r.Context(), s.Catalog.Snapshot()
	capabilities, err := s.busiestFirst(ctx, snapshot)
	if err != nil {
		return page{}, err
	}
	view := overviewView{Agents: len(snapshot.All()), Buckets: len(capabilities), Demo: s.demoControls(r, "")}
	if view.Form, err = s.askForm(ctx); err != nil {
		return page{}, err
	}
	if view.Market, err = s.reports.Tally(ctx, report.OfMarket, ""); err != nil {
		return page{}, err
	}
	if view.Flows, err = s.flowGraph(ctx, overviewFlows); err != nil {
		return page{}, err
	}
	if view.Contests, err = s.contests(ctx, snapshot, capabilities[:min(len(capabilities), overviewBuckets)]); err != nil {
		return page{}, err
	}
	if view.Timeline, err = s.reports.Timeline(ctx, "", "", latestEvents); err != nil {
		return page{}, err
	}
	view.Payments, err = s.reports.Payments(ctx, report.Filter{}, overviewPayments)
	return page{"overview", "A market for software agents", view}, err
}
