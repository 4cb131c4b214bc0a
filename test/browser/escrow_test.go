package browser

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
)

func testEscrow(t *testing.T, b tab) {
	m := startDemo(t)
	agree := func(selector string) {
		t.Helper()
		eval[bool](b, "confirm = () => true; true")
		b.press(selector)
	}
	accepted := m.Submit(t, `{"query": "a count", "capability": "count_primes", "input": {"limit": 100}}`)
	table := m.Submit(t, `{"query": "count the primes for each row", "share": true, "budget": "0.08",
		"files": [{"name": "limits.csv", "text": "limit\n10\n20\n30\n40\n"}]}`)

	b.open(m.URL)
	b.press("#long-job")
	b.awaitText(".escrow", "primes so far")
	b.awaitText(".escrow", "comes back unless the worker delivers by")
	b.awaitText("#answer", "1229")
	b.audit("a job under review")
	query := eval[string](b, "location.pathname")
	agree("[data-action=dispute-escrow]")
	b.awaitText(".escrow", "The money is stopped")
	id := souktest.Get[session.Session](t, m.Server, "/api/status/"+filepath.Base(query)).Steps[0].Hires[0].Escrow.ID

	b.open(m.URL + "/query/" + accepted)
	agree("[data-action=accept]")
	b.awaitText(".escrow", "Accepted, and released")
	b.await(`document.querySelector(".escrow button") === null`)

	t.Log("Each row of a table is reviewed by itself, or with all that are not disputed.")
	b.open(m.URL + "/query/" + table)
	b.awaitText("#in-review", "0.0800 USDC for 4 delivered jobs")
	b.awaitText(".title .tag", "done")
	agree(`[data-action=dispute-escrow][data-step="s1/2"]`)
	b.awaitText("#table tr:nth-child(2) .row-escrow", "Stopped by a dispute")
	agree(`[data-action=accept][data-step="s1/1"]`)
	b.awaitText("#table tr:nth-child(1) .row-escrow", "Accepted, and released")
	b.audit("a table under review")
	agree("[data-action=accept-all]")
	b.awaitText("#table tr:nth-child(4) .row-escrow", "Accepted, and released")
	b.awaitText("#in-review", "0.0200 USDC for 1 delivered job")
	agree(`[data-action=accept][data-step="s1/2"]`)
	b.await(`document.querySelector("#in-review, .row-escrow button") === null`)

	t.Log("Once the demo has a key, its disputes are the owner's alone, whose link opens nothing else.")
	key := souktest.JSON[wire.Key](m.operator, "keys", "create", "one").Secret
	link := strings.TrimSpace(m.operator.Must("disputes", "page"))
	_, pass, _ := strings.Cut(link, "#pass=")
	for _, headers := range [][]string{nil, {"X-Api-Key", key}, {wire.DisputesHeader, "guess"}} {
		expect.Contains(t, m.get(t, "/disputes", headers...).Body, "for the node's owner")
		expect.Equal(t, "a stranger's ruling", m.Call(t, http.MethodPost, "/api/owner/disputes/"+id+"/decide", `{"refund":"0"}`, headers...).Status, http.StatusForbidden)
	}
	expect.Equal(t, "the pass on another route", m.Call(t, http.MethodPost, "/api/owner/keys", `{"name":"x"}`, wire.DisputesHeader, pass).Status, http.StatusForbidden)
	expect.Equal(t, "a query with the pass", m.Call(t, http.MethodPost, "/api/query", `{"query":"1+1"}`, wire.DisputesHeader, pass).Status, http.StatusUnauthorized)

	b.do(chromedp.EmulateViewport(360, 740))
	b.open(link)
	card := "#dispute-" + id
	b.awaitText(card, `{"limit":10000}`)
	b.awaitText(card, `{"primes":1229}`)
	b.await(`location.hash === ""`)
	b.audit("the disputes on a phone")
	agree(card + " [data-action=decide]")
	b.awaitText("#outcome", "Type the refund")
	eval[string](b, `document.getElementById("refund-`+id+`").value = "0.005"`)
	agree(card + " [data-action=decide]")
	b.awaitText("#outcome", "0.005 of 0.02 USDC goes back")
	expect.Contains(t, m.get(t, query, "X-Api-Key", m.operator.OwnerToken()).Body, "0.0050 USDC came back")

	m.Await("A refund: demo_slow_counter concedes")
	b.open(m.URL + "/timeline?capability=count_primes")
	b.awaitText(".timeline .dispute", "was disputed")
	b.awaitText(".timeline .refund", "0.005 USDC")
	b.follow("demo_slow_counter conceded", "the payment")
	b.awaitText(".lede", "0.0200 USDC came back from escrow")
	b.awaitText(".trace", "went into the escrow contract")
}
