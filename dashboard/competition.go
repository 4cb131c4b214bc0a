package dashboard

import (
	"context"
	"net/http"
	"slices"

	"souk/internal/audit/report"
	"souk/internal/chain/registry"
	"souk/internal/market/catalog"
	"souk/internal/model/capability"
	"souk/internal/model/money"
	"souk/internal/model/wire"
)

const (
	bucketsPerPage = 12
	rivalsPerPage  = 25
	bucketTabs     = 10
	// chartChanges is how many of the registry's latest changes a chart covers.
	chartChanges = 600
)

type bucketsView struct {
	Contests []contest
	Pager    pager
	MaySpend bool
}

func (s *site) buckets(r *http.Request) (page, error) {
	ctx, snapshot := r.Context(), s.Catalog.Snapshot()
	capabilities, err := s.busiestFirst(ctx, snapshot)
	if err != nil {
		return page{}, err
	}
	var view bucketsView
	_, view.MaySpend = s.Caller(ctx)
	capabilities, view.Pager = paginate(r, capabilities, bucketsPerPage)
	view.Contests, err = s.contests(ctx, snapshot, capabilities)
	return page{"buckets", "Agent competition", view}, err
}

type competitionView struct {
	contest
	Description string
	Tabs        []string
	Rows        []standing
	Pager       pager
	Chart       chart
	WhatIf      whatIf
	PriceUnit   money.Amount
	MaySpend    bool
	HasTrials   bool
}

// standing is a row of the competition's table.
type standing struct {
	rival
	Rank   int
	Sales  report.Tally
	Trials trialRecord
	// Series is its line in the chart, from 1, or 0 if it has none.
	Series int
}

type trialRecord struct {
	wire.TrialStats
}

// Taken counts the trials that were judged.
func (t trialRecord) Taken() int64 {
	return t.Passed + t.Failed
}

func (s *site) competition(r *http.Request) (page, error) {
	ctx, snapshot, name := r.Context(), s.Catalog.Snapshot(), r.PathValue("name")
	if len(snapshot.Bucket(name)) == 0 {
		return page{}, wire.Errorf(http.StatusNotFound, "no agent is listed for %.60q", name)
	}
	c, err := s.contest(ctx, snapshot, name)
	if err != nil {
		return page{}, err
	}
	spec, _ := capability.Lookup(name)
	view := competitionView{contest: c, Description: spec.Description, PriceUnit: c.ranking.Formula.PriceUnit}
	_, view.MaySpend = s.Caller(ctx)
	if view.Tabs, err = s.tabs(ctx, snapshot, name); err != nil {
		return page{}, err
	}
	var shown []registry.Agent
	shown, view.Pager = paginate(r, c.Agents, rivalsPerPage)
	if view.Rows, err = s.standings(ctx, c, shown); err != nil {
		return page{}, err
	}
	if view.Chart, err = s.bucketChart(ctx, shown[:min(len(shown), maxSeries)]); err != nil {
		return page{}, err
	}
	for i := range view.Rows {
		view.Rows[i].Rank = view.Pager.From + i
		view.HasTrials = view.HasTrials || view.Rows[i].Trials.Standing != ""
	}
	for _, line := range view.Chart.Lines {
		view.Rows[slices.IndexFunc(shown, func(a registry.Agent) bool { return a.ID == line.Agent })].Series = line.Series
	}
	view.WhatIf, err = s.whatIf(r, snapshot, c)
	return page{"competition", name + " · Agent competition", view}, err
}

// tabs are the busiest buckets and the one in view, in an order that a payment does not change.
func (s *site) tabs(ctx context.Context, snapshot *catalog.Snapshot, current string) ([]string, error) {
	all, err := s.busiestFirst(ctx, snapshot)
	tabs := append(all[:min(len(all), bucketTabs)], current)
	slices.Sort(tabs)
	return slices.Compact(tabs), err
}

func (s *site) standings(ctx context.Context, c contest, agents []registry.Agent) ([]standing, error) {
	sales, err := s.Reports.Tallies(ctx, report.OfSeller, idsOf(agents)...)
	if err != nil {
		return nil, err
	}
	trials, err := s.trialRecords(ctx, c.Capability)
	if err != nil {
		return nil, err
	}
	rows := make([]standing, len(agents))
	for i, agent := range agents {
		rows[i] = standing{rival: s.rival(c, agent), Sales: sales[agent.ID], Trials: trials[agent.ID]}
	}
	return rows, nil
}

func (s *site) trialRecords(ctx context.Context, capability string) (map[string]trialRecord, error) {
	stats, err := s.Trials(ctx, capability)
	records := make(map[string]trialRecord, len(stats))
	for _, one := range stats {
		records[one.Agent] = trialRecord{one}
	}
	return records, err
}

// bucketChart takes agents of one capability.
func (s *site) bucketChart(ctx context.Context, agents []registry.Agent) (chart, error) {
	changes, err := s.Reports.BucketHistory(ctx, agents[0].Capability, chartChanges)
	if err != nil || len(changes) == 0 {
		return chart{}, err
	}
	// An agent's line starts from where it stood when the window opens.
	before := map[string]int64{}
	for _, agent := range agents {
		earlier, err := s.Reports.AgentHistory(ctx, agent.ID, changes[len(changes)-1].EventID, 1)
		if err != nil {
			return chart{}, err
		}
		if len(earlier) > 0 {
			before[agent.ID] = earlier[0].Reputation
		}
	}
	return newChart(agents, before, changes), nil
}

func idsOf(agents []registry.Agent) []string {
	ids := make([]string, len(agents))
	for i, agent := range agents {
		ids[i] = agent.ID
	}
	return ids
}
