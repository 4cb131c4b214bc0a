package agents

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"souk/internal/model/capability"
	"souk/internal/payment/acceptance"
	"souk/internal/platform/safehttp"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/sourcestest"
)

// market is the built-in workers over stand-in sources.
type market struct {
	t       *testing.T
	workers []capability.Worker
	*sourcestest.Sources
}

func newMarket(t *testing.T, adjust ...func(*Config)) *market {
	t.Helper()
	m := &market{t: t, Sources: sourcestest.New(t)}
	cfg := Config{HTTP: safehttp.Trusted(true), Sources: m.URLs}
	for _, change := range adjust {
		change(&cfg)
	}
	var err error
	if m.workers, err = Builtin(cfg); err != nil {
		t.Fatal(err)
	}
	return m
}

func offline(cfg *Config) { cfg.Sources = nil }

// try runs a job as a node would, and gives its output or the reason that it was declined.
func (m *market) try(ctx context.Context, id string, input any, hirer capability.Hirer) (output []byte, declined string) {
	w := m.workers[slices.IndexFunc(m.workers, func(w capability.Worker) bool { return w.ID == id })]
	encoded, _ := json.Marshal(input)
	out, err := w.Run(ctx, capability.Job{Input: encoded, Hirer: hirer})
	if refusal, ok := errors.AsType[*capability.Declined](err); ok {
		return nil, refusal.Reason
	}
	output, _ = json.Marshal(out)
	if err := errors.Join(err, acceptance.Check(w.Capability, encoded, output)); err != nil {
		m.t.Errorf("%s failed on %.100s: %v", id, encoded, err)
	}
	return output, ""
}

func run[Out capability.Checked](m *market, id string, input any) Out {
	m.t.Helper()
	output, declined := m.try(m.t.Context(), id, input, &hirer{market: m})
	out, err := capability.Decode[Out](output)
	if err != nil {
		m.t.Fatalf("%s on %.200v: %s (%v)", id, input, declined, err)
	}
	return out
}

func (m *market) wantDecline(id string, input any, cause string) {
	m.t.Helper()
	if output, reason := m.try(m.t.Context(), id, input, &hirer{market: m}); !strings.Contains(reason, cause) {
		m.t.Errorf("%s on %+v: got %s%q, want a refusal with %q", id, input, output, reason, cause)
	}
}

func TestEachCapabilityHasTwoListableWorkers(t *testing.T) {
	m := newMarket(t)
	prices := map[string][]int64{}
	for _, w := range m.workers {
		prices[w.Capability] = append(prices[w.Capability], w.PriceMicro)
		if !regexp.MustCompile(`^[a-z_]+$`).MatchString(w.ID) || len(w.Description) > 100 || w.HiresOthers != (w.Capability == capability.Research) {
			t.Errorf("%s cannot be listed: %+v", w.ID, w)
		}
		m.wantDecline(w.ID, struct{}{}, "missing or empty")
	}
	for _, spec := range capability.Standard() {
		if got := prices[spec.Name]; len(got) != 2 || got[0] >= got[1] {
			t.Errorf("%s is priced %v", spec.Name, got)
		}
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	for cause, cfg := range map[string]Config{
		`unknown source "binance"`: {Sources: map[string]string{"binance": "http://localhost"}},
		`unknown source "all"`:     {AllowSources: []string{"all"}},
		"not an http":              {Sources: map[string]string{"kraken": "localhost:80"}},
		"needs one URL":            {Sources: map[string]string{"rss": ""}},
		"no query":                 {Sources: map[string]string{"gdelt": "http://localhost?a=b"}},
		"printable":                {Contact: "a\r\nb"},
	} {
		if _, err := Builtin(cfg); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

func TestOfflineWorkersSaySoEveryTime(t *testing.T) {
	m := newMarket(t, offline)
	for range 3 { // A rate limit must not take the place of the real cause.
		for _, id := range []string{"prc_spot", "prc_pro"} {
			m.wantDecline(id, capability.PriceInput{Symbol: "BTC"}, "souk is offline)")
		}
		m.wantDecline("new_rss", capability.NewsInput{Topic: "Stellar"}, "souk is offline)")
		m.wantDecline("new_api", capability.NewsInput{Topic: "Stellar"}, "(GDELT, Hacker News: souk is offline)")
	}
}

func TestMainnetKeepsToSourcesThatAllowResale(t *testing.T) {
	m := newMarket(t, func(cfg *Config) { cfg.Mainnet = true })
	m.wantDecline("prc_pro", capability.PriceInput{Symbol: "BTC"}, "forbid resale")
	run[capability.PriceOutput](m, "prc_pro", capability.PriceInput{Symbol: "EUR"})
	if n := len(m.Requests("coinbase")) + len(m.Requests("kraken")) + len(m.Requests("coingecko")); n > 0 {
		t.Errorf("%d requests went to sources that are off", n)
	}

	m = newMarket(t, func(cfg *Config) { cfg.Mainnet, cfg.AllowSources = true, []string{"kraken"} })
	if out := run[capability.PriceOutput](m, "prc_pro", capability.PriceInput{Symbol: "BTC"}); out.Source != "Kraken" {
		t.Errorf("got %+v", out)
	}

	m = newMarket(t, offline, func(cfg *Config) { cfg.Mainnet = true })
	m.wantDecline("new_rss", capability.NewsInput{Topic: "Stellar"}, "(Global Voices: souk is offline)")
	m.wantDecline("new_rss", capability.NewsInput{Topic: "Stellar", Outlet: "the BBC"}, "forbid resale")
}

func TestCheckSources(t *testing.T) {
	sources := sourcestest.New(t)
	sources.Replace("kraken", sourcestest.Reply(http.StatusOK, "<html>"))
	sources.Replace("gdelt", sourcestest.Reply(http.StatusTooManyRequests, ""))
	checks := CheckSources(t.Context(), Config{HTTP: safehttp.Trusted(true), Sources: sources.URLs, Contact: "https://ops.example"})
	fixes := map[string]string{"kraken": "--source kraken=URL", "gdelt": "wait", "newsapi": "optional"}
	for _, check := range checks {
		fix, fails := fixes[check.Name]
		if (check.Err != nil) != fails || !strings.Contains(check.Fix, fix) || check.Off != (check.Name == "newsapi") {
			t.Errorf("got %+v", check)
		}
	}
	if agent := sources.Requests("wikipedia")[0].UserAgent(); len(checks) != len(sources.URLs) || !strings.HasSuffix(agent, " (https://ops.example)") {
		t.Errorf("%d checks, made as %q", len(checks), agent)
	}
}

func TestEvaluationMeetsItsTargets(t *testing.T) {
	scores, err := Evaluate(t.Context(), expect.Data(t))
	if err != nil {
		t.Fatal(err)
	}
	figures := map[string]float64{}
	for _, s := range scores {
		t.Logf("%-45s %5d %6.1f%%", s.Measure, s.Count, 100*s.Figure)
		if figures[s.Measure] = s.Figure; !strings.HasPrefix(s.Measure, "sentiment") && s.Figure != 1 {
			t.Errorf("%s: %v", s.Measure, s.Figure)
		}
	}
	for _, part := range []string{"all", "held-out half"} {
		if ours, vader := figures["sentiment: snt_clause, "+part], figures["sentiment: plain VADER, "+part]; ours <= vader || vader == 0 {
			t.Errorf("%s: %v does not beat VADER's %v", part, ours, vader)
		}
	}
}

func TestEvaluateNamesAMissingFile(t *testing.T) {
	if _, err := Evaluate(t.Context(), t.TempDir()); err == nil || !strings.Contains(err.Error(), "arithmetic.jsonl") {
		t.Errorf("got %v", err)
	}
}

func TestSummariesOfAnyTextAreAccepted(t *testing.T) {
	m := newMarket(t)
	pieces := rapid.SampledFrom(append(strings.Fields(`Sales rose fell. grew! Why? The plant opened. in U.S. Dr. Lee Inc. etc. 2.5 1. - "Go." (yes.) and e.g. … 終わり。`), "\n", "\n\n"))
	rapid.Check(t, func(t *rapid.T) {
		in := capability.SummarizeInput{
			Text: "Costs " + strings.Join(rapid.SliceOfN(pieces, 5, 60).Draw(t, "words"), " "), Sentences: rapid.IntRange(1, 4).Draw(t, "sentences"),
		}
		for _, id := range []string{"sum_lead", "sum_graph"} {
			if _, declined := m.try(t.Context(), id, in, nil); declined != "" {
				t.Fatalf("%s on %q: %s", id, in.Text, declined)
			}
		}
	})
}
