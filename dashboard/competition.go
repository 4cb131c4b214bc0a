package dashboard

import (
	"context"
	"net/http"
	"slices"

	"souk/internal/audit/report"
	"souk/internal/chain/registry"
	"souk/internal/market/catalog"
	"souk/internal/market/trials/exam"
	"souk/internal/model/capability"
	"souk/internal/model/wire"
)

const (
	bucketsPerPage = 12
	rivalsPerPage  = 25
	bucketTabs     = 10
	// chartChanges is how many of the registry's latest changes a chart covers.
	chartChanges = 600
	// chartLeads is how many changes of leader it marks.
	chartLeads = 12
)

type bucketsView struct {
	Contests []contest
	Pager    pager
	MaySpend bool
	// Examined are the capabilities that have trials.
	Examined []string
}

func (s *site) buckets(r *http.Request) (page, error) {
	ctx, snapshot := r.Context(), s.Catalog.Snapshot()
	capabilities, err := s.busiestFirst(ctx, snapshot)
	if err != nil {
		return page{}, err
	}
	view := bucketsView{Examined: exam.Capabilities(), MaySpend: s.maySpend(r)}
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
	Timeline    wire.Timeline
	Demo        demoControls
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
		return s.emptyBucket(r, snapshot, name)
	}
	c, err := s.contest(ctx, snapshot, name)
	if err != nil {
		return page{}, err
	}
	spec, _ := capability.Lookup(name)
	view := competitionView{contest: c, Description: spec.Description, Demo: s.demoControls(r, name), MaySpend: s.maySpend(r)}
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
	if view.Timeline, err = s.reports.Timeline(ctx, name, "", latestEvents); err != nil {
		return page{}, err
	}
	view.WhatIf, err = s.whatIf(r, snapshot, c, idsOf(shown))
	return page{"competition", name + " · Agent competition", view}, err
}

type emptyBucketView struct {
	Capability string
	Retired    []registry.Agent
	Timeline   wire.Timeline
}

// emptyBucket is the page of a capability that agents have left, to which their payments and listings still link.
func (s *site) emptyBucket(r *http.Request, snapshot *catalog.Snapshot, name string) (_ page, err error) {
	view := emptyBucketView{Capability: name}
	view.Retired = slices.DeleteFunc(snapshot.Rows(), func(agent registry.Agent) bool { return agent.Capability != name })
	view.Retired = view.Retired[max(len(view.Retired)-rivalsPerPage, 0):]
	if view.Timeline, err = s.reports.Timeline(r.Context(), name, "", latestEvents); err != nil {
		return page{}, err
	}
	hires, err := s.reports.Tally(r.Context(), report.OfCapability, name)
	if err == nil && len(view.Retired) == 0 && len(view.Timeline.Events) == 0 && hires.Hires == 0 {
		err = wire.Errorf(http.StatusNotFound, "no agent is listed for %.60q", name)
	}
	return page{"empty-bucket", name + " · Agent competition", view}, err
}

// tabs are the busiest buckets and the one in view, in an order that a payment does not change.
func (s *site) tabs(ctx context.Context, snapshot *catalog.Snapshot, current string) ([]string, error) {
	all, err := s.busiestFirst(ctx, snapshot)
	tabs := append(all[:min(len(all), bucketTabs)], current)
	slices.Sort(tabs)
	return slices.Compact(tabs), err
}

func (s *site) standings(ctx context.Context, c contest, agents []registry.Agent) ([]standing, error) {
	sales, err := s.reports.Tallies(ctx, report.OfSeller, idsOf(agents)...)
	if err != nil {
		return nil, err
	}
	stats, err := s.Trials.Stats(ctx, c.Capability)
	if err != nil {
		return nil, err
	}
	trials := make(map[string]trialRecord, len(stats))
	for _, one := range stats {
		trials[one.Agent] = trialRecord{one}
	}
	rows := make([]standing, len(agents))
	for i, agent := range agents {
		rows[i] = standing{rival: s.rival(c, agent), Sales: sales[agent.ID], Trials: trials[agent.ID]}
	}
	return rows, nil
}

// bucketChart takes agents of one capability.
func (s *site) bucketChart(ctx context.Context, agents []registry.Agent) (chart, error) {
	changes, err := s.reports.BucketHistory(ctx, agents[0].Capability, chartChanges)
	if err != nil || len(changes) == 0 {
		return chart{}, err
	}
	// An agent's line starts from where it stood when the window opens.
	before := map[string]int64{}
	for _, agent := range agents {
		earlier, err := s.reports.AgentHistory(ctx, agent.ID, changes[len(changes)-1].EventID, 1)
		if err != nil {
			return chart{}, err
		}
		if len(earlier) > 0 {
			before[agent.ID] = earlier[0].Reputation
		}
	}
	leads, err := s.reports.Leads(ctx, agents[0].Capability, chartLeads)
	return newChart(agents, before, changes, leads), err
}

func idsOf(agents []registry.Agent) []string {
	ids := make([]string, len(agents))
	for i, agent := range agents {
		ids[i] = agent.ID
	}
	return ids
}
