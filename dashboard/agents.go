package dashboard

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"souk/internal/audit/report"
	"souk/internal/chain/registry"
	"souk/internal/market/operator"
	"souk/internal/market/schemas"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/platform/plaintext"
)

const (
	agentsPerPage  = 50
	changesPerPage = 10
	agentPayments  = 8
	agentTrials    = 5
	lostHires      = 5
	// whyDecisions is fewer than agent why reads, since a decision has up to 100 candidates and the page is live.
	whyDecisions   = 20
	maxSearchRunes = 200
)

type agentsView struct {
	Search, Sort string
	Rows         []agentRow
	Pager        pager
}

type agentRow struct {
	registry.Agent
	Sales report.Tally
}

func (s *site) agents(r *http.Request) (page, error) {
	view := agentsView{Search: plaintext.Line(r.FormValue("q"), maxSearchRunes), Sort: r.FormValue("sort")}
	words := strings.Fields(strings.ToLower(view.Search))
	found := slices.DeleteFunc(s.Catalog.Snapshot().Rows(), func(agent registry.Agent) bool {
		if view.Sort == "retired" {
			return agent.Active || !matches(agent, words)
		}
		return !agent.Active && len(words) == 0 || !matches(agent, words)
	})
	slices.SortStableFunc(found, func(a, b registry.Agent) int {
		switch {
		case a.Active && !b.Active: // A search finds the retired too, after the others.
			return -1
		case b.Active && !a.Active:
			return 1
		case view.Sort == "price":
			return cmp.Compare(a.PriceMicro, b.PriceMicro)
		case view.Sort == "jobs":
			return cmp.Compare(b.JobsDone, a.JobsDone)
		case view.Sort == "newest", view.Sort == "retired":
			return cmp.Compare(b.Number, a.Number)
		}
		return cmp.Compare(b.Reputation, a.Reputation)
	})
	found, view.Pager = paginate(r, found, agentsPerPage)
	sales, err := s.reports.Tallies(r.Context(), report.OfSeller, idsOf(found)...)
	for _, agent := range found {
		view.Rows = append(view.Rows, agentRow{agent, sales[agent.ID]})
	}
	return page{"agents", "Agents", view}, err
}

// matches says whether an agent's listing has all the words, which are in lower case.
func matches(agent registry.Agent, words []string) bool {
	text := strings.ToLower(strings.Join([]string{agent.ID, agent.Capability, agent.Role, agent.Description}, " "))
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

type agentView struct {
	registry.Agent
	Sales, Purchases report.Tally
	Trials           trialRecord
	LatestTrials     []wire.Trial
	Why              wire.LostHires
	MaySpend         bool
	Examples         []string
	SitsOut          string
	Proof            session.Proof
	Leads            bool
	Chart            chart
	Payments         []report.Payment
	History          []report.Change
	cursorLinks
}

func (s *site) agent(r *http.Request) (page, error) {
	ctx, snapshot := r.Context(), s.Catalog.Snapshot()
	agent, ok := snapshot.Agent(r.PathValue("name"))
	if !ok {
		return page{}, wire.Errorf(http.StatusNotFound, "the registry has no agent %.60q", r.PathValue("name"))
	}
	view := agentView{Agent: agent, MaySpend: s.maySpend(r)}
	ranking, err := s.Hirer.Rank(ctx, snapshot, anyJob(agent.Capability))
	if err != nil {
		return page{}, err
	}
	if agent.Active {
		view.Leads = ranking.Winner != nil && ranking.Winner.ID == agent.ID
		view.Proof, view.SitsOut = ranking.Proof(agent), ranking.SitsOut(agent)
	}
	if view.Trials.TrialStats, view.LatestTrials, err = s.Trials.History(ctx, agent, agentTrials); err != nil {
		return page{}, err
	}
	market := operator.Market{DB: s.DB, Hirer: s.Hirer, Snapshot: snapshot, Decisions: whyDecisions}
	if view.Why, err = market.Why(ctx, agent, lostHires); err != nil {
		return page{}, err
	}
	if view.Examples, err = (schemas.Cache{DB: s.DB}).Examples(ctx, agent); err != nil {
		return page{}, err
	}
	if view.Sales, err = s.reports.Tally(ctx, report.OfSeller, agent.ID); err != nil {
		return page{}, err
	}
	if view.Purchases, err = s.reports.Tally(ctx, report.OfPayer, agent.ID); err != nil {
		return page{}, err
	}
	if view.Payments, err = s.reports.Payments(ctx, report.Filter{Seller: report.Party(agent.ID)}, agentPayments); err != nil {
		return page{}, err
	}
	err = s.addHistory(r, &view)
	return page{"agent", agent.ID + " · Agents", view}, err
}

// addHistory fills in the chart and the list, which both end at the event that the request names.
func (s *site) addHistory(r *http.Request, view *agentView) error {
	changes, err := s.reports.AgentHistory(r.Context(), view.ID, r.FormValue("before"), chartChanges)
	view.Chart = newChart([]registry.Agent{view.Agent}, nil, changes, nil)
	latest, next := cutPage(changes, changesPerPage, func(change report.Change) string { return change.EventID })
	view.History, view.cursorLinks = latest, linksFrom(r, "before", next, "#history")
	return err
}
