package agents

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"souk/internal/model/capability"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/testkit/sourcestest"
)

// hirer runs the other built-in workers, cheapest first, and keeps the bill.
type hirer struct {
	market *market
	// broken names a capability that the node cannot hire, and dearest hires the dearer worker first.
	broken  string
	dearest bool

	mu    sync.Mutex
	names []string
	hires []session.Hire
	spent int64
}

func (h *hirer) Hire(ctx context.Context, name, capability string, input any) (session.Step, error) {
	step := session.Step{Status: session.StepFailed}
	if capability == h.broken {
		return step, errors.New("database is locked")
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if slices.Contains(h.names, name) {
		h.market.t.Errorf("two sub-jobs are named %q", name)
	}
	workers := slices.Clone(h.market.workers)
	if h.dearest {
		slices.Reverse(workers)
	}
	for _, w := range workers {
		if w.Capability != capability || step.Status == session.StepDone {
			continue
		}
		hire := session.Hire{Agent: w.ID, Price: money.Amount(w.PriceMicro) * money.Micro, Status: session.HireDeclined}
		if step.Output, hire.Reason = h.market.try(ctx, w.ID, input, nil); hire.Reason == "" {
			hire.Status, step.Status, h.spent = session.HirePaid, session.StepDone, h.spent+w.PriceMicro
		}
		step.Hires = append(step.Hires, hire)
	}
	h.names, h.hires = append(h.names, name), append(h.hires, step.Hires...)
	return step, nil
}

func (h *hirer) research(id string, in capability.ResearchInput) capability.ResearchOutput {
	t := h.market.t
	t.Helper()
	output, declined := h.market.try(t.Context(), id, in, h)
	out, err := capability.Decode[capability.ResearchOutput](output)
	if err != nil {
		t.Fatalf("%s: %s (%v)", id, declined, err)
	}
	if len(out.Hires) != len(h.hires) {
		t.Errorf("%s lists %d of its %d hires", id, len(out.Hires), len(h.hires))
	}
	return out
}

func paidFor(out capability.ResearchOutput) string {
	var paid []string
	for _, hire := range out.Hires {
		if hire.Status == session.HirePaid {
			paid = append(paid, hire.Capability)
		}
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(paid))), " ")
}

// citedBy gives the source that the line with a claim cites first.
func citedBy(out capability.ResearchOutput, claim string) capability.Source {
	match := regexp.MustCompile(regexp.QuoteMeta(claim) + `.*?\[(\d+)\]`).FindStringSubmatch(out.Report)
	if match == nil {
		return capability.Source{}
	}
	n, _ := strconv.Atoi(match[1])
	return out.Sources[n-1]
}

var researchers = []string{"res_brief", "res_dossier"}

const memo = "Our Stellar pilot was a disappointment. Transfers failed on two days, and support was slow. " +
	"The team recommends a second trial in March. Lunch is at noon."

func TestResearchCitesEachClaim(t *testing.T) {
	for _, id := range researchers {
		out := (&hirer{market: newMarket(t)}).research(id, capability.ResearchInput{Topic: "Stellar"})
		if got := paidFor(out); got != "news price sentiment summarize" || out.Missing != nil || strings.Contains(out.Report, "a star") {
			t.Errorf("%s paid for %s, and missed %q", id, got, out.Missing)
		}
		for claim, want := range map[string]string{
			"Stellar is an open payment network":    "CC BY-SA 4.0",
			"Stellar payments surge":                "https://ledger.example/story/1",
			"1 XLM = 0.25 USD":                      "Coinbase",
			"The mood of the headlines is positive": ".example/story/",
		} {
			if source := citedBy(out, claim); !strings.Contains(source.Title+source.URL, want) {
				t.Errorf("%s: %q cites %+v", id, claim, source)
			}
		}
	}
}

func TestTheFeeCoversTheDearestHires(t *testing.T) {
	m := newMarket(t)
	for _, w := range m.workers {
		if w.HiresOthers {
			h := &hirer{market: m, dearest: true}
			if out := h.research(w.ID, capability.ResearchInput{Topic: "Stellar", Text: memo}); h.spent >= w.PriceMicro || out.Missing != nil {
				t.Errorf("%s spent %d of %d, and missed %q", w.ID, h.spent, w.PriceMicro, out.Missing)
			}
		}
	}
}

func TestTheDossierComparesMoods(t *testing.T) {
	out := (&hirer{market: newMarket(t)}).research("res_dossier", capability.ResearchInput{Topic: "Stellar", Text: memo})
	if !strings.Contains(out.Report, "text is negative") || !strings.Contains(out.Report, "differ in mood") {
		t.Error("the moods are not compared")
	}
}

func TestResearchWorksOfflineOnAText(t *testing.T) {
	for _, id := range researchers {
		out := (&hirer{market: newMarket(t, offline)}).research(id, capability.ResearchInput{Topic: "Stellar", Text: memo})
		if paidFor(out) != "sentiment summarize" || citedBy(out, "Our Stellar pilot").Title != "The supplied text" || len(out.Missing) != 3 {
			t.Errorf("%s: got %+v", id, out)
		}
		m := newMarket(t)
		out = (&hirer{market: m}).research(id, capability.ResearchInput{Topic: "this document", Text: memo})
		if paidFor(out) != "sentiment summarize" || out.Missing != nil || len(m.Requests("wikipedia")) > 0 {
			t.Errorf("%s looked beyond the document: %+v", id, out)
		}
	}
}

func TestResearchSaysWhatItCouldNotGet(t *testing.T) {
	for _, id := range researchers {
		m := newMarket(t)
		out := (&hirer{market: m}).research(id, capability.ResearchInput{Topic: "Ada Lovelace"})
		if paidFor(out) != "summarize" || !strings.Contains(strings.Join(out.Missing, "\n"), "news: no recent headlines") {
			t.Errorf("%s: got %+v", id, out)
		}
		m.Replace("wikipedia", sourcestest.Reply(http.StatusServiceUnavailable, ""))
		out = (&hirer{market: m, broken: capability.Summarize}).research(id, capability.ResearchInput{Topic: "BTC"})
		want := []string{"background: Wikipedia: unexpected reply: HTTP 503", "summary: the hire could not be completed"}
		if !slices.Equal(out.Missing, want) || !strings.Contains(out.Report, "Bitcoin plunges") {
			t.Errorf("%s: got %+v", id, out)
		}
	}
}

func TestResearchThatFindsNothingSpendsNothing(t *testing.T) {
	for _, id := range researchers {
		for cause, m := range map[string]*market{"souk is offline": newMarket(t, offline), "not found": newMarket(t)} {
			h := &hirer{market: m}
			if _, reason := m.try(t.Context(), id, capability.ResearchInput{Topic: "Solana"}, h); !strings.Contains(reason, cause) || h.spent != 0 {
				t.Errorf("%s spent %d, and said %q", id, h.spent, reason)
			}
		}
	}
}

func TestResearchFollowsAliasesAndReadsNoDisambiguation(t *testing.T) {
	for topic, want := range map[string]string{"WW2": "a global conflict", "Mercury": "nearest to the Sun"} {
		m := newMarket(t)
		out := (&hirer{market: m}).research("res_brief", capability.ResearchInput{Topic: topic})
		if calls := len(m.Requests("wikipedia")); !strings.Contains(out.Report, want) || calls != 2 {
			t.Errorf("%s took %d calls: %s", topic, calls, out.Report)
		}
	}
}
