package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
)

// unsteadyProxy stands between the browser and the node, whose callers then need a key.
type unsteadyProxy struct {
	*httptest.Server
	// While losing is set, a query reaches the node and its reply is lost. While down is set, nothing passes.
	losing, down atomic.Bool
}

func newUnsteadyProxy(t *testing.T, m market) *unsteadyProxy {
	node, _ := url.Parse(m.URL)
	relay := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(node)
		r.SetXForwarded()
		r.Out.Host = r.In.Host
	}}
	p := &unsteadyProxy{}
	p.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case p.down.Load():
			panic(http.ErrAbortHandler)
		case p.losing.Load() && r.URL.Path == "/api/query":
			relay.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		relay.ServeHTTP(w, r)
	}))
	t.Cleanup(func() {
		p.down.Store(true)
		p.CloseClientConnections()
		p.Close()
	})
	return p
}

// enterQuery types a query and presses Enter. The driver's own Enter also types a line, even where the page prevents that.
func (b tab) enterQuery(query string) {
	b.t.Helper()
	b.typeInto("#query", query)
	eval[bool](b, `document.getElementById("query").dispatchEvent(new KeyboardEvent("keydown", {key: "Enter", bubbles: true}))`)
}

func testAsk(t *testing.T, b tab) {
	m := serve(t, "--trials=false")
	proxy := newUnsteadyProxy(t, m)
	wantAsked := func(b tab, query string, times int, headers ...string) {
		b.t.Helper()
		expect.Equal(b.t, "queries for "+query, strings.Count(m.get(b.t, "/ask", headers...).Body, ">"+query+"</a>"), times)
	}

	b.run("dropped files are read, and can be taken off again", func(b tab) {
		b.open(m.URL + "/ask")
		drop := func(name, text string) {
			eval[bool](b, `{const dataTransfer = new DataTransfer();
				dataTransfer.items.add(new File(["`+text+`"], "`+name+`", {lastModified: 1}));
				document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}))}; true`)
		}
		const page = "<h1>Café</h1><p>It serves 10<sup>3</sup> cups a day."
		drop("old.txt", "It serves 5 cups.")
		b.awaitText("#attached", "old.txt")
		drop("page.html", page)
		b.awaitText("#attached", "page.html")
		b.audit("attached files")
		// The second click of a double click falls on the file that has moved up.
		eval[bool](b, `for (const detail of [1, 2]) document.querySelector("#attached button").dispatchEvent(new MouseEvent("click", {detail, bubbles: true})); true`)
		b.enterQuery("how many cups does it serve?")
		b.awaitText(".quote", "With page.html")
		b.click(".quote button")
		b.awaitText("#answer", "“It serves 10³ cups a day.” (under “Café”, paragraph 1)")
		drop("page.html", page)
		b.awaitText("#ask-problem", "A follow-up takes no file")

		b.leave("history.back()")
		b.await(`document.querySelector("#attached button") !== null`)
		b.leave("location.reload()")
		b.awaitText("#attached", "page.html (attach it again)")
		b.click("[value=ask]")
		b.awaitText("#ask-problem", "has not kept page.html")
		b.audit("a file that was lost")
		drop("page.html", page)
		b.await(`!document.getElementById("sent").hidden`)
		b.click("[value=ask]")
		b.awaitText("#answer", "10³ cups")
		wantAsked(b, "how many cups does it serve?", 1)
	})

	b.run("a quote gives its most, which bounds the query, and is paid once", func(b tab) {
		b.open(m.URL + "/ask")
		b.awaitText("#funds", "The wallet holds")
		b.enterQuery("square root of 2")
		b.awaitText(".quote h2", "likely 0.0010 USDC, at most 0.0020")
		eval[bool](b, `{const pay = document.querySelector(".quote button"); pay.click(); pay.click()}; true`)
		b.awaitText("#answer", "1.414")
		b.awaitText(".receipt .total", "Spent, of 0.0020 USDC")
		b.await(`document.querySelector("[name=budget]")?.value === "0.05"`)
		b.leave("history.back()")
		b.await(`!document.getElementById("sent").hidden`)
		b.audit("a query that has been sent")
		b.click("[value=ask]")
		b.awaitText("#answer", "1.414")
		wantAsked(b, "square root of 2", 1)

		b.leave("history.back()")
		b.click("[data-action=forget-sent]")
		b.await(`!document.querySelector("[value=ask]").dispatchEvent(new MouseEvent("click", {bubbles: true, cancelable: true, detail: 2}))`)
		wantAsked(b, "square root of 2", 1)
		b.click("[value=ask]")
		b.awaitText("#answer", "1.414")
		wantAsked(b, "square root of 2", 2)
	})

	b.run("Back restores the whole form, in sight", func(b tab) {
		b.open(m.URL)
		b.click(".ask summary")
		b.typeInto("[name=budget]", "0.02")
		b.typeInto("[name=exclude]", "sum_graph")
		b.typeInto("#text", "The market reopened. Traders were delighted. "+markup)
		b.typeInto("#query", "summarize this in French")
		b.click("[value=ask]")
		b.awaitText("#answer", "French")
		b.leave("history.back()")
		b.leave("location.reload()")
		b.await(`document.getElementById("ask-options").open`)
		eval[string](b, `document.getElementById("query").value = ""`)
		b.enterQuery("summarize this")
		for _, text := range []string{"With your text of 10 words: “The market reopened.", "Excluded: sum_graph", "budget 0.0200", "would go to sum_lead"} {
			b.awaitText(".quote", text)
		}
		b.audit("a quote with a text")
		eval[bool](b, `document.getElementById("text").style.height = "200px"; true`)
		m.ask(b.t, wire.Query{Query: "17 * 23"})
		b.awaitText(".log", "mth_exact")
		eval[bool](b, `import("/assets/live.js").then((live) => live.refresh()).then(() => true)`)
		expect.Equal(b.t, "the text box's height", eval[string](b, `document.getElementById("text").style.height`), "200px")
	})

	b.run("what cannot be done is not offered, and advice names no flag", func(b tab) {
		for query, want := range map[string]string{
			"the price of BTC": "this node is offline", "research Ada Lovelace": "this node is offline", "summarize this": "or attach it",
		} {
			b.open(m.URL + "/ask?for=" + url.QueryEscape(query))
			b.enterQuery(query)
			b.awaitText(".quote", want)
			expect.Equal(b.t, "an offer to pay", eval[bool](b, `document.querySelector("[data-action=accept-quote]") !== null`), false)
		}
		expect.Equal(b.t, "line breaks", eval[string](b, `getComputedStyle(document.querySelector(".quote .muted")).whiteSpace`), "pre-line")
	})

	b.run("a key's caps are shown, and a lost reply is paid once", func(b tab) {
		b.open(proxy.URL + "/ask")
		b.enterQuery("6 * 9")
		key := souktest.JSON[wire.Key](m.operator, "keys", "create", "capped", "--per-query", "0.01", "--per-day", "0.5")
		b.typeInto("#key", key.Secret+kb.Enter)
		b.awaitText("#funds", "0.5000 left of today's 0.5000")
		b.await(`document.querySelector("[name=budget]").placeholder === "0.01"`)
		proxy.losing.Store(true)
		b.click("[value=quote]")
		b.click(".quote button")
		b.awaitText("#ask-problem", "could not be reached")
		proxy.losing.Store(false)
		b.leave("location.reload()")
		b.awaitText("#funds", "0.4990 left")
		b.click("[value=quote]")
		b.click(".quote button")
		b.awaitText("#answer", "54")
		wantAsked(b, "6 * 9", 1, "Authorization", "Bearer "+key.Secret)
	})

	b.run("an error comes into sight on a phone, and goes when the node is back", func(b tab) {
		b.do(chromedp.EmulateViewport(360, 400))
		defer b.do(chromedp.EmulateViewport(1280, 900))
		b.awaitText(".pulse.live", "snapshot")
		proxy.down.Store(true)
		proxy.CloseClientConnections()
		b.awaitText(".pulse", "not live")
		b.click("[data-action=receipt]")
		b.awaitText("#outcome", "could not be reached")
		b.await(`document.getElementById("outcome").getBoundingClientRect().top > -1`)
		proxy.down.Store(false)
		b.await(`document.getElementById("outcome").textContent === ""`)
	})

	b.run("a query is called private only once the key has been tried", func(b tab) {
		eval[bool](b, `sessionStorage.clear(); true`)
		b.leave("location.reload()")
		const visibility = `getComputedStyle(document.querySelector(".private")).visibility`
		b.await(visibility + ` === "visible"`)
		expect.Equal(b.t, "before it is tried", eval[string](b, `document.body.classList.remove("key-tried");`+visibility), "hidden")
	})

	b.run("addresses as people type them", func(b tab) {
		b.open(m.URL + "/ask/")
		b.awaitText("h1", "Ask")
		b.open(m.URL + "/aks")
		b.awaitText("h1", "Nothing here")
		b.audit("a mistyped address")
		expect.Contains(b.t, m.get(b.t, "/aks").Body, "no such route")
		done := m.ask(b.t, wire.Query{Query: "3 + 4"})
		b.open(m.URL + "/payment/" + strings.ToUpper(done.Steps[0].Hires[0].Tx))
		b.awaitText("main", "Protocol trace")
	})

	b.run("a note is shown once", func(b tab) {
		done := m.ask(b.t, wire.Query{Query: "what is 2 + 2, and book me a flight to Paris"})
		if len(done.Notes) == 0 {
			b.t.Fatalf("no note in %+v", done)
		}
		b.open(m.URL + "/query/" + done.ID)
		expect.Equal(b.t, "times shown", strings.Count(eval[string](b, `document.getElementById("main").textContent`), done.Notes[0]), 1)
	})

	b.run("Stop is acknowledged", testStop)
}

func testStop(b tab) {
	// A source of prices that answers only when the test lets it.
	held, release := context.WithCancel(b.t.Context())
	defer release()
	source := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		<-held.Done()
		fmt.Fprint(w, `{"data": {"amount": "50000"}}`)
	}))
	b.t.Cleanup(source.Close)
	m := serve(b.t, "--trials=false", "--source", "coinbase="+source.URL)
	body, _ := json.Marshal(wire.Query{Query: "the price of BTC"})
	id := m.Submit(b.t, string(body))
	b.open(m.URL + "/query/" + id)
	b.awaitText(".node.running", "pending")
	b.click("[data-action=cancel]")
	b.awaitText("#stopped", "Stopping")
	release()
	b.awaitText("#stopped", "You stopped this query")
	if ended := m.Ended(b.t, id); !ended.Stopped || ended.Status == session.Running {
		b.t.Errorf("it ended as %+v", ended)
	}
}
