package browser

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"souk/internal/model/wire"
	"souk/internal/ops/datadir"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
)

// follow opens the evidence of the latest event that says a text.
func (b tab) follow(text, label string) {
	b.t.Helper()
	b.awaitText(".timeline li", text)
	b.open(eval[string](b, fmt.Sprintf(`[...[...document.querySelectorAll(".timeline li")].find((li) => li.textContent.includes(%q))
		.querySelectorAll("a")].find((a) => a.textContent === %q).href`, text, label)))
}

func testDemo(t *testing.T, b tab) {
	m := startDemo(t)
	row := func(id string) wire.Agent {
		agents := souktest.Get[wire.Agents](t, m.Server, "/api/agents").Agents
		return agents[slices.IndexFunc(agents, func(a wire.Agent) bool { return a.ID == id })]
	}
	// The scenes must go on with a price that the demo did not set.
	m.operator.Must("agent", "update", "demo_flaky_north", "--price", "0.0005")

	b.run("a judge lists a liar, and sees its question, its answer and the right one", func(b tab) {
		b.open(m.URL)
		b.press("[data-action=demo-liar]")
		b.awaitText("#demo-outcome", "guest_liar_1 is listed")
		b.awaitText(".formulas", "reputation × 1000")
		b.awaitText("#contest-math", "5,")
		b.audit("the demo's front page")
		b.open(m.URL + "/timeline?capability=math")
		b.follow("trial caught guest_liar_1", "the question and its answer")
		shown := eval[[]string](b, `[...document.querySelectorAll("#trial dd")].map((dd) => dd.textContent)`)
		if len(shown) != 4 || !strings.Contains(shown[0], "expression") || !strings.Contains(shown[1], "result") || !strings.Contains(shown[3], "the result is "+shown[2]) {
			b.t.Errorf("the trial shows %q", shown)
		}
		b.audit("a trial")
	})

	b.run("the what-if has one answer for a benched agent, and for a retired one", func(b tab) {
		only := func(answer string) {
			b.t.Helper()
			b.awaitText("#what-if-answer", answer)
			b.await(`document.querySelector("[name=agent]").value === "guest_liar_1" && !/would score|formula/.test(document.querySelector("#what-if-answer").textContent)`)
		}
		b.open(m.URL + "/competition/math?agent=guest_liar_1&price=0.000001")
		only("No price would get guest_liar_1 hired now")
		b.press("[data-action=demo-liar]")
		only("guest_liar_1 is retired")
	})

	b.run("a retired agent is found, with its trials", func(b tab) {
		b.open(m.URL + "/agents?q=guest_liar")
		b.awaitText("#agent-guest_liar_1", "retired")
		b.open(m.URL + "/agent/guest_liar_1")
		b.awaitText(".stats", "0 of ")
		b.awaitText("#trials", "Right answer")
		b.awaitText("#why", "it is retired")
		b.awaitText("#checks", "souk agent update guest_liar_1")
		b.audit("a retired agent")
	})

	b.run("a judge applies a price, and the chart marks the record that moved the lead", func(b tab) {
		b.open(m.URL + "/competition/summarize?agent=sum_graph&price=0.000001")
		b.press("[data-action=demo-price]")
		b.awaitText("#price-outcome", "sum_graph asks 0.000001 USDC")
		expect.Equal(b.t, "its price on the chain", row("sum_graph").PriceMicro, 1)
		b.awaitText(".timeline", "sum_graph changed its price")
		b.awaitText(".chart .mark", "when sum_graph set its price to 0.000001 USDC")
		b.audit("a bucket's story")
		b.follow("sum_graph took the lead", "the record that moved it")
		b.awaitText("#transaction", "update_agent_price")
	})

	b.run("the scenes go on, and a judge takes a worker down", func(b tab) {
		m.Await("New leader: ")
		b.open(m.URL + "/competition/sentiment")
		b.press("[data-action=demo-outage]")
		b.awaitText("#demo-outcome", "is down")
		down, _, _ := strings.Cut(eval[string](b, `document.getElementById("demo-outcome").textContent`), " ")
		b.open(m.URL + "/timeline?capability=sentiment")
		b.follow("failed over: "+down, "the failed hire")
		b.awaitText("h1", "did not pay "+down)
		if north := row("demo_flaky_north"); north.JobsDone == 0 || north.PriceMicro != 500 {
			b.t.Errorf("the repriced worker is %+v", north)
		}
	})

	b.run("a payment by URL is booked to the listing", func(b tab) {
		worker := row("guest_liar_2")
		m.operator.Must("pay", worker.Endpoint, "--body", `{"expression": "1 + 1"}`)
		b.open(m.URL + "/agent/guest_liar_2")
		b.awaitText(".log .from", "Manager") // Nothing else of the manager's goes to a liar.
	})

	b.run("a refused command ties no folder to the demo", func(b tab) {
		guest := souktest.New(b.t)
		for _, command := range [][]string{
			{"update", "demo_flaky_north", "--price", "0.0005"}, {"retire", "demo_flaky_north"}, {"check", "nobody"},
			{"register", "--id", "mth_exact", "--capability", "math", "--price", "1", "--endpoint", m.URL},
		} {
			ended := guest.Run(slices.Concat([]string{"agent"}, command, []string{"--server", m.URL})...)
			if meta := expect.Must(datadir.Dir{Path: guest.Dir}.Metadata()); ended.Status == 0 || meta.Network != "" {
				b.t.Errorf("%s gave %+v, and left %+v", command, ended, meta)
			}
		}
	})

	b.run("a visitor's changes are guarded and bounded", func(b tab) {
		for body, want := range map[string]int{
			`{"agent": "nobody", "price": "1"}`: http.StatusNotFound, `{"agent": "mth_sci", "price": "0"}`: http.StatusBadRequest,
			`{"agent": "` + m.listStranger(t) + `", "price": "1"}`: http.StatusForbidden,
		} {
			expect.Equal(b.t, body, m.Call(b.t, http.MethodPost, "/api/demo/price", body).Status, want)
		}
		outage := func(agent string, headers ...string) int {
			return m.Call(b.t, http.MethodPost, "/api/demo/outage", `{"agent": "`+agent+`"}`, headers...).Status
		}
		expect.Equal(b.t, "a built-in worker", outage("mth_sci"), http.StatusBadRequest)
		expect.Equal(b.t, "with no key", outage("", visitor...), http.StatusUnauthorized)
		expect.Equal(b.t, "from another site", outage("", "Origin", "https://example.com"), http.StatusForbidden)
		souktest.Eventually(b.t, "the bound is reached", func() bool {
			return strings.Contains(m.Call(b.t, http.MethodPost, "/api/demo/outage", "{}").Body, "one more change")
		})
	})

	b.run("long ids keep every column in view", func(b tab) {
		b.do(chromedp.EmulateViewport(1100, 900))
		b.open(m.URL + "/competition/math")
		b.awaitText(".standings", "stranger_www")
		b.await(`[...document.querySelectorAll(".scroll")].every((table) => table.scrollWidth <= table.clientWidth)`)
		b.do(chromedp.EmulateViewport(360, 740))
		b.audit("the demo's bucket on a phone")
	})

	b.run("the demo undoes a judge's price as it stops, and the what-if then says that the node has gone", func(b tab) {
		b.open(m.URL + "/competition/math?agent=mth_sci&price=0.000")
		m.Interrupt()
		if ended := m.Wait(); strings.Contains(ended.Stderr, "cut short") || strings.Contains(ended.Stderr, "not undone") {
			b.t.Errorf("%+v", ended)
		}
		b.typeInto("[name=price]", "1")
		b.awaitText("#what-if-answer", "could not be reached")
		listed := souktest.JSON[wire.Agents](m.operator, "agents").Agents
		if slices.ContainsFunc(listed, func(a wire.Agent) bool { return a.PriceMicro == 1 }) {
			b.t.Errorf("the price stays: %+v", listed)
		}
	})
}
