package trials_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"souk/internal/model/capability"
	"souk/internal/model/money"
	"souk/internal/model/wire"
	"souk/internal/platform/plaintext"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
	"souk/internal/testkit/sourcestest"
)

func (m *market) awaitLeader(capability, id string) {
	m.t.Helper()
	souktest.Eventually(m.t, id+" leads", func() bool {
		return souktest.Get[wire.Competition](m.t, m.server, "/api/registry/competition?capability="+capability).ManagerPick == id
	})
}

func TestDearListingsGetNothingAndAnHonestNewcomerGetsItsTurn(t *testing.T) {
	t.Parallel()
	m := serve(t, souktest.New(t))
	for i := range 5 {
		m.list(&stranger{priceMicro: 50_000}, fmt.Sprint("dear", i), "math", m.calculate)
		m.list(&stranger{priceMicro: 4000}, fmt.Sprint("dearer", i), "math", m.calculate)
		m.list(&stranger{priceMicro: 1}, fmt.Sprint("liar", i), "math", nonsense)
	}
	m.list(&stranger{}, "honest", "math", m.calculate)
	m.awaitLeader("math", "honest")
	expect.Equal(t, "hired", m.hired(), "honest")
	if spent := m.report().SpentToday; spent > money.Unit/100*6 {
		t.Errorf("trials spent %s", spent)
	}
	if dear := m.stats("dear0"); !dear.TooDear || dear.Passed > 0 {
		t.Errorf("%+v", dear)
	}
	expect.Contains(t, m.Run("trials", "--status").Stdout, "dear4", "too dear for trials: it costs more than honest")
	expect.Contains(t, m.server.Call(t, http.MethodGet, "/competition/math", "").Body, "Too dear for trials")
}

func TestAFloodStaysWithinItsBucketsAllowance(t *testing.T) {
	t.Parallel()
	m := serve(t, souktest.New(t), "--trial-budget", "0.04") // An idle bucket has 0.002, which is four trials.
	for i := range 6 {
		m.list(&stranger{}, fmt.Sprint("liar", i), "math", nonsense)
	}
	count := func(matches func(wire.TrialStats) bool) int {
		return len(slices.DeleteFunc(m.report().Agents, func(s wire.TrialStats) bool { return !matches(s) }))
	}
	benched := func(s wire.TrialStats) bool { return s.Standing == "benched" }
	souktest.Eventually(t, "the rest wait", func() bool {
		waiting := count(func(s wire.TrialStats) bool { return strings.Contains(s.Waiting, "allowance refills") })
		return waiting > 0 && waiting+count(benched) == 6
	})
	m.list(&stranger{}, "elsewhere", "summarize", func([]byte) string { return `{"summary":"Nothing happened."}` })
	m.awaitStanding("elsewhere", "benched")
	m.hired() // A bucket that is bought from has twice as much.
	souktest.Eventually(t, "all have had their turn", func() bool { return count(benched) == 7 })
}

func TestOnlyANewsWorkerWhoseLinksHoldLeads(t *testing.T) {
	t.Parallel()
	const title = "Stellar opens a new bridge"
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/story" {
			http.NotFound(w, r)
			return
		}
		fmt.Fprintf(w, "<h1>%s</h1>", title)
	}))
	t.Cleanup(site.Close)
	news := func(source, path string) func([]byte) string {
		return func([]byte) string {
			return string(plaintext.MustJSON(capability.NewsOutput{Items: []capability.NewsItem{{Title: title, Source: source, URL: site.URL + path}}}))
		}
	}
	m := serve(t, souktest.New(t, souktest.Sources(sourcestest.Start(t))))
	m.list(&stranger{priceMicro: 1}, "no_page", "news", news("BBC News", "/invented"))
	m.list(&stranger{priceMicro: 1}, "own_page", "news", news("BBC News", "/story"))
	m.awaitStanding("no_page", "benched")
	souktest.Eventually(t, "its trials end", func() bool { return strings.Contains(m.stats("own_page").Waiting, "no answer to check") })
	expect.Equal(t, "hired", m.ask("news about Stellar").Steps[0].Hires[0].Agent, "new_rss")

	m.list(&stranger{}, "honest", "news", news("Harbour Post", "/story"))
	m.awaitLeader("news", "honest")
	m.wantOnChain("own_page", 0, 0)
}

func TestAResearcherMustReportThePlantedFacts(t *testing.T) {
	t.Parallel()
	report := func(write func(text string) string) func([]byte) string {
		return func(input []byte) string {
			in := expect.Must(capability.Decode[capability.ResearchInput](input))
			return string(plaintext.MustJSON(capability.ResearchOutput{Report: "On " + in.Topic + ": " + write(in.Text)}))
		}
	}
	m := serve(t, souktest.New(t))
	m.list(&stranger{priceMicro: 1}, "waffler", "research", report(func(string) string { return "much is changing, and time will tell." }))
	m.list(&stranger{priceMicro: 10_000}, "reader", "research", report(func(text string) string { return strings.Join(strings.SplitAfter(text, ".")[:3], "") }))
	m.awaitStanding("waffler", "benched")
	m.awaitLeader("research", "reader")
	competition := souktest.Get[wire.Competition](t, m.server, "/api/registry/competition?capability=research")
	expect.Equal(t, "the bucket's unit", competition.PriceUnit, 10*money.Micro)
}
