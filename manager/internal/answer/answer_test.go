package answer

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"souk/internal/model/capability"
	"souk/internal/model/session"
	"souk/internal/platform/llm"
	"souk/manager/internal/plan"
)

func done(name, input, output string, needs ...string) session.Step {
	return session.Step{Capability: name, Status: session.StepDone, Input: json.RawMessage(input), Output: json.RawMessage(output), Needs: needs}
}

func sessionOf(steps ...session.Step) session.Session {
	for i := range steps {
		steps[i].ID = fmt.Sprint("s", i+1)
	}
	return session.Session{Query: "a question", Steps: steps}
}

var (
	sum   = done("math", `{"expression": "17 * 23"}`, `{"result": "391"}`)
	price = done("price", `{"symbol": "XLM", "amount": "250"}`,
		`{"symbol": "XLM", "currency": "EUR", "price": "0.4", "value": "7", "source": "Kraken", "asOf": "2026-03-01T13:05:00+01:00"}`)
	news = done("news", `{"topic": "Mars"}`, `{"items": [{"title": "Rover\n\u001b[2Jlands", "url": "https://example.com/r", "source": "Wire"}], "via": "RSS"}`)
)

func TestCompose(t *testing.T) {
	const priced = "250 XLM = 100 EUR, at 1 XLM = 0.4 EUR (Kraken, 1 Mar 2026 12:05 UTC)"
	for want, s := range map[string]session.Session{
		"17 * 23 = 391":                           sessionOf(sum),
		"1 / 3 ≈ 0.333 (rounded; exactly 1/3)":    sessionOf(done("math", `{"expression": "1 / 3"}`, `{"result": "0.333", "rounded": true, "fraction": "1/3"}`)),
		priced + "\n250 * 0.4 * 2 = 200":          sessionOf(price, done("math", `{"expression": "250 * 0.4 * 2"}`, `{"result": "200"}`, "s1")),
		"Bonjour":                                 sessionOf(done("translate", `{}`, `{"text": "Bon\u0007jour", "n": 1}`)),
		"weather:\n  days 1 c: 21.50\n  ok: true": sessionOf(done("weather", `{}`, `{"ok": true, "days": [{"c": 21.50}]}`)),
		"It met.": sessionOf(done("summarize", `{"text": "It met. It left."}`, `{"summary": "It met."}`)),

		`The sentiment of "Great" is positive (score 0.62, from -1 to 1).`: sessionOf(
			done("sentiment", `{"text": "Great"}`, `{"label": "positive", "score": 0.6249}`)),
		"News on Mars:\n1. Rover [2Jlands (Wire)\n   https://example.com/r\nFound through RSS.\n\n" +
			"The sentiment of the news on Mars is neutral (score 0.00, from -1 to 1).": sessionOf(
			news, done("sentiment", `{"text": "x"}`, `{"label": "neutral", "score": 0}`, "s1")),
		"Red [1].\n\nSources:\n[1] Mars https://example.com/m\n\nMissing from this report:\n- news: souk is offline\n- mood: no headlines": sessionOf(done("research", `{"topic": "Mars"}`,
			`{"report": "Red [1].", "sources": [{"title": "Mars", "url": "https://example.com/m"}], "missing": ["news: no headlines (GDELT: souk is offline)", "mood: no headlines"]}`)),
		"17 * 23 = 391\n\nCould not get the news on Mars: souk is offline.\nWithout that, there was no way to summarize the text.\n" + offlineAdvice: sessionOf(sum,
			session.Step{Capability: "news", Status: session.StepFailed, Input: news.Input, Error: "souk is offline"},
			session.Step{Capability: "summarize", Status: session.StepSkipped, Needs: []string{"s2"}}),
		"17 * 23 = 391\n\nNote: Left out: x.": {Steps: []session.Step{sum}, Notes: []string{"Left out: x."}},
	} {
		if got := Compose(t.Context(), nil, s); got != want {
			t.Errorf("got:\n%s\nwant:\n%s", got, want)
		}
	}
}

func TestFailuresReadAsSentences(t *testing.T) {
	const offline, cutOff = "no price (Kraken: souk is offline)", "no price (Kraken: cannot be reached)"
	for _, c := range []struct {
		first      session.HireStatus
		why, after string
		want       string
	}{
		{session.HireDeclined, "no such coin", "", "no such coin."},
		{session.HireDeclined, "no such coin", "; the budget is spent", "no such coin; the budget is spent."},
		{session.HireDeclined, offline, "", "souk is offline.\n" + offlineAdvice},
		{session.HireDeclined, cutOff, "", cutOff + ".\n" + offlineAdvice},
		{session.HireLost, "no such coin", "", "a lost: busy; b declined: no such coin."},
	} {
		step := session.Step{
			Capability: "price", Status: session.StepFailed, Input: price.Input,
			Error: fmt.Sprintf("a %s: busy; b declined: %s%s", c.first, c.why, c.after),
			Hires: []session.Hire{{Status: c.first, Reason: "busy"}, {Status: session.HireDeclined, Reason: c.why}},
		}
		if got := Compose(t.Context(), nil, sessionOf(step)); got != "Could not get the price of XLM: "+c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestTheFigureComesFirst(t *testing.T) {
	math := func(result string, rounded bool) session.Session {
		return sessionOf(done("math", `{"expression": "x"}`, fmt.Sprintf(`{"result": %q, "rounded": %v}`, result, rounded)))
	}
	for _, c := range []struct {
		s      session.Session
		figure plan.Figure
		want   string
	}{
		{math("391", false), plan.Figure{}, "x = 391"},
		{math("2400", false), plan.Figure{Label: "Profit", Unit: "USD", Form: plan.FormCash}, "2400 USD (Profit)\n\nx = 2400"},
		{math("-25.5", false), plan.Figure{Unit: "USD", Form: plan.FormCash}, "-25.50 USD\n\nx = -25.50"},
		{math("16288.946267774", false), plan.Figure{Unit: "USD", Form: plan.FormCash}, "≈ 16288.95 USD\n\nx ≈ 16288.95 (rounded)"},
		{math("0.5999999999999", false), plan.Figure{Unit: "BTC"}, "≈ 0.6 BTC\n\nx ≈ 0.6 (rounded)"},
		{math("83.3333333333333", true), plan.Figure{Unit: "%"}, "≈ 83.33%\n"},
		{math("8.04672", false), plan.Figure{Unit: "km"}, "8.04672 km\n"},
		{math("250", false), plan.Figure{Unit: "minutes", Form: plan.FormDuration}, "250 minutes (4 h 10 min)\n"},
		{math("20513", false), plan.Figure{Form: plan.FormDate}, "Sunday 1 March 2026\n"},
		{math("6", false), plan.Figure{Form: plan.FormRemainder}, "No: the remainder is 6.\n"},
		{sessionOf(price), plan.Figure{Label: "250 XLM", Unit: "EUR", Form: plan.FormAbove, Limit: "99"}, "Yes: 250 XLM is above 99 EUR.\n\n250 XLM = 100 EUR"},
		{sessionOf(price), plan.Figure{Label: "250 XLM", Unit: "EUR", Form: plan.FormBelow, Limit: "100"}, "No: 250 XLM is exactly 100 EUR.\n"},
	} {
		c.figure.Step = "s1"
		if got := Compose(t.Context(), nil, c.s, c.figure); !strings.HasPrefix(got, c.want) {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestMultiply(t *testing.T) {
	for _, c := range []struct {
		amount, price, want string
		exact               bool
	}{
		{"100", "1.5", "150", true},
		{"3", "91234.5678", "273703.70", false},
		{"100", "0.0000109876543", "0.00109877", false},
	} {
		if got, exact, _ := multiply(capability.Decimal(c.amount), capability.Decimal(c.price)); got != c.want || exact != c.exact {
			t.Errorf("%s × %s: got %s, %v", c.amount, c.price, got, exact)
		}
	}
}

func TestComposeWithAModel(t *testing.T) {
	s := sessionOf(sum, price, news, session.Step{Capability: "summarize", Status: session.StepFailed, Error: "it timed out"})
	const faithful = "It is 391. Your 250 XLM are worth 100.00 EUR, and a rover has landed."
	for reply, want := range map[string]string{
		faithful: faithful + "\n\nSources:\n- XLM in EUR: Kraken, 1 Mar 2026 12:05 UTC\n- Rover [2Jlands https://example.com/r\n" +
			"- Found through RSS\n\nCould not summarize the text: it timed out.",
		"":                                     "did not write this answer: the reply holds no answer",
		`{"answer": 391}`:                      "code, not prose",
		"It is 392, and 100 EUR.":              "the figure 392",
		"It is 391.":                           "left out the result 100",
		faithful + " See https://example.net/": "a link that no worker did",
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{"choices": [{"message": {"content": %q}}]}`, reply)
		}))
		model, err := llm.FromEnv(func(name string) string { return map[string]string{"LLM_BASE_URL": server.URL}[name] }, server.Client())
		if err != nil {
			t.Fatal(err)
		}
		got := Compose(t.Context(), model, s)
		server.Close()
		if !strings.Contains(got, want) || strings.HasPrefix(got, "17 * 23 = 391") == (reply == faithful) {
			t.Errorf("%s\ngot:\n%s\nwant:\n%s", reply, got, want)
		}
	}
}
