package browser

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"souk/internal/model/wire"
	"souk/internal/testkit/souktest"
)

func testMarket(t *testing.T, b tab) {
	// A source of prices that has none, and says so only when the test lets it.
	held, release := context.WithCancel(t.Context())
	defer release()
	source := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		<-held.Done()
		http.NotFound(w, r)
	}))
	t.Cleanup(source.Close)
	m := serve(t, "--source", "coinbase="+source.URL)
	stranger := m.listStranger(t)

	b.run("from an example to its transaction", func(b tab) {
		b.open(m.URL)
		for _, example := range [][2]string{{"tip", "MathSolver"}, {"launch", "SentimentAI"}, {"summarize", "after s1"}, {"research", "DeepResearch"}} {
			b.click(`[data-query*="` + example[0] + `"]`)
			b.awaitText(".quote .node", example[1])
		}
		b.audit("a quote")
		b.click(".quote button")
		b.awaitText("#answer", "Report on night market")
		b.awaitText(".node.sub.paid", "sum_lead")
		b.await(`document.querySelectorAll(".edges path").length === document.querySelectorAll(".node").length - 1`)
		b.click(".receipt .hash")
		b.awaitText("#transaction", "0.0120 USDC")
		b.awaitText(".trace", "The registry counted a success")
	})

	b.run("a suggestion is taken with one click, and its answer followed up", func(b tab) {
		b.open(m.URL + "/ask")
		b.typeInto("#query", "summarize in French: The night market reopened on Friday. Traders were delighted with the new roof. Sales doubled in the first week.")
		b.click("[value=quote]")
		b.click(".quote .suggestions button")
		b.awaitText(".quote .node", "sum_lead")
		b.click("[value=ask]")
		b.awaitText("#answer", "French")
		b.audit("a declined query")
		b.click(".suggestions button")
		b.awaitText(".node.done", "sum_lead")
		b.typeInto("#query", "what is the sentiment of it?")
		b.click("[value=quote]")
		b.awaitText(".quote .node", "SentimentAI")
		b.audit("the quote of a follow-up")
		b.click(".quote button")
		b.awaitText("#answer", "positive")
		b.awaitText(".eyebrow", "The query before")
	})

	b.run("a plan fills in as it runs", func(b tab) {
		b.open(m.URL + "/ask")
		b.typeInto("#query", "the price of BTC")
		b.click("[value=ask]")
		b.awaitText(".node.running", "pending")
		b.awaitText(".receipt", "Held for payments in flight")
		b.audit("a running query")
		release()
		b.awaitText(".node.failed", "voided")
		b.awaitText("#answer", "Could not get the price")
	})

	b.run("a page follows the market, and keeps what is being typed", func(b tab) {
		b.open(m.URL)
		b.typeInto("#query", "half a thou")
		m.ask(b.t, wire.Query{Query: "17 * 23"})
		b.awaitText(".log", "mth_exact")
		b.awaitText(".flows", "mth_exact")
		if typed := eval[string](b, "document.activeElement.value"); typed != "half a thou" {
			b.t.Errorf("the focused field has %q", typed)
		}
	})

	b.run("the log holds still under the keyboard", func(b tab) {
		b.open(m.URL + "/payments")
		b.do(chromedp.KeyEvent(kb.Tab), chromedp.Focus(chromedp.CSS(".log tbody a")))
		tx := m.ask(b.t, wire.Query{Query: "2 + 2"}).Steps[0].Hires[0].Tx
		b.await(`fetch("/payments").then((r) => r.text()).then((now) => now.includes(document.querySelector(".lede").textContent))`)
		listed := fmt.Sprintf(`document.querySelector(".log").textContent.includes("%s…")`, tx[:6])
		if eval[bool](b, listed) {
			b.t.Error("the rows moved")
		}
		b.do(chromedp.Focus(chromedp.CSS(".brand")))
		b.await(listed)
	})

	b.run("search, what-if and trials", func(b tab) {
		b.open(m.URL + "/agents")
		b.typeInto("[name=q]", "mth_sci")
		b.await(`location.search === "?q=mth_sci" && document.querySelectorAll("tbody tr").length === 1`)
		b.open(m.URL + "/competition/summarize")
		b.typeInto("[name=price]", "0.000001")
		b.awaitText("#what-if-answer", "would be hired")
		eval[bool](b, `window.said = []; new MutationObserver(() => said.push(outcome.textContent)).observe(outcome, {childList: true}); true`)
		b.click("[data-action=trials]")
		b.awaitText("#outcome", "2 of 2 trials passed")
		b.await(`said[0] === "Running the trials of summarize…"`)
		b.awaitText("#rival-sum_graph", "100%")
		b.audit("a round of trials")
		b.click("#round a[href^='/payment/']")
		b.awaitText("#trial", "passed")
		b.open(m.URL + "/competition/math")
		b.click("[data-action=trials]")
		b.awaitText("#round", "a trial may cost at most")
	})

	b.run("an operator's page says why an agent loses, and what to fix", func(b tab) {
		b.open(m.URL + "/agent/" + stranger)
		b.awaitText("#why", "The next math job would go to mth_exact")
		b.awaitText("#checks", "not 402")
		b.open(m.URL + "/agent/mth_sci")
		b.awaitText("#why li", "It would have won with a price of")
		b.awaitText("#check-outcome", "No fault")
	})

	b.run("a visitor enters a key, asks by keyboard, and disputes the answer", func(b tab) {
		proxy := newUnsteadyProxy(b.t, m)
		b.open(proxy.URL + "/ask")
		b.click(".ask [data-action=key]")
		b.typeInto("#key", "wrong"+kb.Enter)
		b.awaitText("#key-problem", "key")
		b.audit("the key's dialog")
		eval[string](b, `document.getElementById("key").value = ""`)
		b.typeInto("#key", souktest.JSON[wire.Key](m.operator, "keys", "create", "judge").Secret+kb.Enter)
		b.awaitText(".ask button", "Quote")

		b.click(".ask summary")
		b.typeInto("[name=pin]", "nobody")
		b.typeInto("#query", "6 * 7"+kb.Enter)
		b.awaitText("#ask-problem", "nobody")
		eval[string](b, `document.querySelector("[name=pin]").value = "mth_sci"`)
		b.do(chromedp.KeyEvent(kb.Tab + kb.Tab + kb.Tab + kb.Tab + kb.Enter))
		b.awaitText("#answer", "42")
		b.awaitText(".receipt", "mth_sci")

		// The receipt would be saved as a file, which is caught here on its way.
		eval[bool](b, `confirm = () => true; URL.createObjectURL = (file) => (file.text().then((text) => window.saved = text), "#"); true`)
		b.click("[data-action=dispute]")
		b.awaitText(".receipt", "dispute rejected")
		eval[bool](b, "HTMLAnchorElement.prototype.click = () => {}; true")
		b.click("[data-action=receipt]")
		b.await(`window.saved?.includes("mth_sci") === true`)
	})

	hostile := m.ask(t, wire.Query{
		Query: "summarize this", Text: "Open javascript:alert(1) or https://example.com/a now " + markup,
	})
	b.run("strangers' text stays text", func(b tab) {
		b.open(m.URL + "/query/" + hostile.ID)
		b.awaitText("#answer", markup)
		if links := eval[[]string](b, `[...document.querySelectorAll("#answer a")].map((a) => a.href)`); !slices.Equal(links, []string{"https://example.com/a"}) {
			b.t.Errorf("the answer links to %q", links)
		}
	})

	b.run("every page is accessible, in light on a desk and in dark on a phone", func(b tab) {
		tx := hostile.Steps[0].Hires[0].Tx
		for _, path := range []string{
			"/", "/ask", "/query/" + hostile.ID, "/competition", "/competition/math?agent=mth_sci&price=0.0005", "/agents",
			"/agent/mth_sci", "/agent/" + stranger, "/payments", "/payment/" + tx, "/agent/nobody", "/sessions", "/timeline",
		} {
			b.do(chromedp.EmulateViewport(1280, 900))
			b.open(m.URL + path)
			eval[bool](b, `document.querySelectorAll("details").forEach((d) => d.open = true); true`)
			b.audit(path)
			b.do(chromedp.EmulateViewport(360, 740))
			b.click("[data-action=theme]")
			b.await(`getComputedStyle(document.documentElement).colorScheme === "dark"`)
			b.audit(path + " in dark on a phone")
			b.click("[data-action=theme]")
		}
	})

	b.run("a page says when the node has gone", func(b tab) {
		m.Kill()
		b.awaitText(".pulse.behind", "not live")
	})
}
