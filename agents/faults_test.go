package agents

import (
	"slices"
	"strings"
	"testing"

	"souk/internal/model/capability"
	"souk/internal/testkit/sourcestest"
)

func withKeys(cfg *Config) { cfg.Getenv = func(string) string { return sourcestest.NewsAPIKey } }

func TestEachKnownErrorIsNamedAndAThrottlePausesItsSource(t *testing.T) {
	jobs := map[string]struct {
		worker string
		input  any
	}{
		"coinbase": {"prc_pro", capability.PriceInput{Symbol: "BTC"}}, "kraken": {"prc_pro", capability.PriceInput{Symbol: "BTC"}},
		"coingecko": {"prc_pro", capability.PriceInput{Symbol: "BTC"}}, "frankfurter": {"prc_pro", capability.PriceInput{Symbol: "EUR"}},
		"hackernews": {"new_api", capability.NewsInput{Topic: "Stellar"}}, "gdelt": {"new_api", capability.NewsInput{Topic: "Stellar"}},
		"newsapi": {"new_api", capability.NewsInput{Topic: "Stellar"}}, "wikipedia": {"res_brief", capability.ResearchInput{Topic: "Stellar"}},
	}
	for _, kind := range []struct {
		faults []sourcestest.Fault
		note   string
		calls  int
	}{
		{sourcestest.Throttles, "rate limit reached", 1}, {sourcestest.SpentKeys, "no calls left", 1}, {sourcestest.Outages, "busy or down", 2},
	} {
		for _, fault := range kind.faults {
			m, job := newMarket(t, withKeys), jobs[fault.Source]
			m.Replace(fault.Source, fault)
			for range 2 {
				if output, declined := m.try(t.Context(), job.worker, job.input, &hirer{market: m}); !strings.Contains(string(output), kind.note) {
					t.Errorf("%v: got %s%s", fault, output, declined)
				}
			}
			if calls := len(m.Requests(fault.Source)); calls != kind.calls {
				t.Errorf("%v: two jobs made %d calls", fault, calls)
			}
		}
	}
}

func TestASlowSourceHoldsUpNoJobThatOthersServe(t *testing.T) {
	for name, notes := range map[string]func(*market) []string{
		"gdelt": func(m *market) []string {
			return run[capability.NewsOutput](m, "new_api", capability.NewsInput{Topic: "Stellar"}).Notes
		},
		"kraken": func(m *market) []string {
			return run[capability.PriceOutput](m, "prc_pro", capability.PriceInput{Symbol: "BTC"}).Notes
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newMarket(t)
			m.Replace(name, sourcestest.Stall(t))
			if got := notes(m); len(got) != 1 || strings.ToLower(got[0]) != name+": too slow to wait for" {
				t.Errorf("got %q", got)
			}
		})
	}
}

func TestGDELTIsSentNothingTooShort(t *testing.T) {
	for topic, want := range map[string]string{
		"ai": `"artificial intelligence"`, "EU tariffs": `"european union" tariffs`, "Windows 11": `"windows 11"`, "oil": "oil", "F1": "",
	} {
		m := newMarket(t)
		_, reason := m.try(t.Context(), "new_api", capability.NewsInput{Topic: topic}, nil)
		var got string
		for _, request := range m.Requests("gdelt") {
			got = strings.TrimSuffix(request.URL.Query().Get("query"), " sourcelang:english")
		}
		if got != want || strings.Contains(reason, "GDELT") != (want == "") {
			t.Errorf("%s: asked for %s, want %s; %s", topic, got, want, reason)
		}
	}
}

func TestNewsAPIGivesOnlyEnglish(t *testing.T) {
	out := run[capability.NewsOutput](newMarket(t, withKeys), "new_api", capability.NewsInput{Topic: "Stellar"})
	if slices.Contains(titles(out), "Neues über stellar") || out.Notes != nil {
		t.Errorf("got %+v", out)
	}
}
