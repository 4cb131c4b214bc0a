package browser

import (
	"html"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
)

var (
	ownLink     = regexp.MustCompile(`href="(/[^"#]*)`)
	inlineParts = regexp.MustCompile(`<style|<script>|<[^>]*\s(style|on[a-z]+)="`)
)

func TestPages(t *testing.T) {
	t.Parallel()
	m := serve(t, "--trials=false") // They would move the scores.
	says := func(t *testing.T, reply souktest.Reply, status int, texts ...string) {
		t.Helper()
		for _, text := range texts {
			if reply.Status != status || !strings.Contains(html.UnescapeString(reply.Body), text) {
				t.Errorf("want %d with %q, got %d:\n%s", status, text, reply.Status, reply.Body)
			}
		}
	}
	says(t, m.get(t, "/"), http.StatusOK, "No money has moved yet", "No payments yet", "Local network", "snapshot")

	t.Run("what if", func(t *testing.T) {
		for parameters, want := range map[string]string{
			"agent=mth_sci&price=0.0005":    "would score 3,350 and beat mth_exact's 3,200. It leads at any price up to 0.000999 USDC",
			"agent=mth_sci&price=0.001":     "would score 3,200 and lose to mth_exact's 3,200",
			"agent=mth_sci&price=1e3":       "not a plain decimal",
			"agent=mth_sci&price=0":         "takes prices from 0.000001",
			"agent=mth_sci&price=0.0000001": "more than 6 decimal places",
			"agent=prc_pro&price=1":         "is not listed for math",
		} {
			says(t, m.get(t, "/competition/math?"+parameters), http.StatusOK, want)
		}
	})

	t.Run("the picks part when a dearer agent gains reputation", func(t *testing.T) {
		says(t, m.get(t, "/competition/math"), http.StatusOK, "both pick mth_exact")
		m.ask(t, wire.Query{Query: "6 * 7", Choice: session.Choice{Pin: []string{"mth_sci"}}})
		m.await(t, "/agent/mth_sci", "1 done")
		says(t, m.get(t, "/competition/math"), http.StatusOK, "picks differ", "<mark>3,200<", "<mark>5,048,000<",
			"The contract picks mth_sci for its 50 points more of reputation; the manager picks mth_exact, which is 0.0010 USDC cheaper.")
	})

	m.listStranger(t)
	key := []string{"Authorization", "Bearer " + souktest.JSON[wire.Key](m.operator, "keys", "create", "one").Secret}
	other := []string{"Authorization", "Bearer " + souktest.JSON[wire.Key](m.operator, "keys", "create", "other").Secret}
	// The second query fails offline, and the workers' reasons quote its topic.
	done := m.ask(t, wire.Query{Query: "research zanzibar", Text: "Zanzibar had a fine week. Its market doubled its sales."}, key...)
	failed := m.ask(t, wire.Query{Query: "the news about zanzibar"}, key...)
	tx := done.Steps[0].Hires[0].Tx
	m.await(t, "/payment/"+tx, "The registry counted a success")

	t.Run("a visitor can follow every link, and reads no one's words", func(t *testing.T) {
		seen := map[string]bool{"/": true, "/api/docs": true, "/game/controls/docs": true, "/game/controls/screenshot": true}
		for queue := []string{"/"}; len(queue) > 0; queue = queue[1:] {
			reply := m.get(t, queue[0], visitor...)
			if reply.Status != http.StatusOK {
				t.Errorf("%s: %d", queue[0], reply.Status)
			}
			if strings.HasPrefix(queue[0], "/assets/") {
				continue
			}
			for _, secret := range []string{"zanzibar", done.ID, failed.ID, markup} {
				if strings.Contains(strings.ToLower(reply.Body), secret) {
					t.Errorf("%s shows %q", queue[0], secret)
				}
			}
			if policy := reply.Header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") ||
				strings.Contains(policy, "unsafe") || inlineParts.MatchString(reply.Body) {
				t.Errorf("%s has the policy %q and the inline part %q", queue[0], policy, inlineParts.FindString(reply.Body))
			}
			for _, link := range ownLink.FindAllStringSubmatch(reply.Body, -1) {
				if path := html.UnescapeString(link[1]); !seen[path] {
					seen[path], queue = true, append(queue, path)
				}
			}
		}
		if !seen["/tx/"+tx] {
			t.Error("no path of links leads to the payment's transaction")
		}
	})

	t.Run("a payment has its trace and its transaction", func(t *testing.T) {
		agents := souktest.Get[wire.Agents](t, m.Server, "/api/agents?capability=research").Agents
		says(t, m.get(t, "/payment/"+tx, visitor...), http.StatusOK,
			"402 Payment Required", "Signature", "The facilitator verified", "Settle", "transfer</code> on USDC", "0.0120 USDC", agents[0].Payee)
		says(t, m.get(t, "/payment/"+failed.Steps[0].Hires[0].VoidTx), http.StatusOK, "did not pay", "can never be cashed", "leaves no mark")
		says(t, m.get(t, "/payments?from=res_brief"), http.StatusOK, "0.0025 USDC for 2 jobs")
	})

	t.Run("a query is its asker's alone", func(t *testing.T) {
		says(t, m.get(t, "/query/"+done.ID, key...), http.StatusOK, "research zanzibar", "res_brief hired")
		says(t, m.get(t, "/query/"+done.ID, visitor...), http.StatusUnauthorized, "This query is private")
		says(t, m.get(t, "/query/"+done.ID, other...), http.StatusNotFound, "No such session")
		says(t, m.get(t, "/ask", key...), http.StatusOK, done.ID)
		says(t, m.get(t, "/ask", other...), http.StatusOK, "You have not asked anything yet")
		says(t, m.Call(t, http.MethodPost, "/ask/quote", `{"query": "1 + 1"}`, visitor...), http.StatusUnauthorized, "needs an API key")
	})

	t.Run("only the demo lets a visitor take part", func(t *testing.T) {
		for _, change := range []string{"price", "outage", "liar"} {
			reply := m.Call(t, http.MethodPost, "/api/demo/"+change, `{"agent": "mth_sci", "price": "1"}`, "X-Api-Key", m.operator.OwnerToken())
			says(t, reply, http.StatusForbidden, "only souk demo")
		}
		if page := m.get(t, "/competition/math?agent=mth_sci&price=1").Body + m.get(t, "/").Body; strings.Contains(page, `"demo-`) {
			t.Error("a page has the demo's buttons")
		}
		says(t, m.Call(t, http.MethodPost, "/api/registry/check", `{"agent": "mth_sci"}`, visitor...), http.StatusUnauthorized, "needs an API key")
	})

	t.Run("the timeline is in the API, and a bucket that all have left keeps its page", func(t *testing.T) {
		seller := souktest.New(t)
		seller.Must("agent", "register", "--server", m.URL, "--id", "bard", "--capability", "verse", "--price", "0.1", "--endpoint", m.URL+"/nowhere")
		seller.Must("agent", "retire", "bard")
		m.await(t, "/competition/verse", "bard retired from verse.")
		says(t, m.get(t, "/agents?sort=retired"), http.StatusOK, "/agent/bard")
		events := souktest.Get[wire.Timeline](t, m.Server, "/api/timeline?capability=verse", visitor...).Events
		if len(events) != 2 || events[1].Kind != "listed" {
			t.Fatalf("got %+v", events)
		}
		says(t, m.get(t, events[1].Evidence[0].Path), http.StatusOK, "register")
		expect.Contains(t, seller.Must("timeline", "verse", "--server", m.URL, "--limit", "1"), events[0].Text, m.URL+events[0].Evidence[0].Path, "--before")
		says(t, m.get(t, "/api/timeline?before=x"), http.StatusBadRequest, "not a place in the timeline")
	})

	t.Run("bad addresses", func(t *testing.T) {
		says(t, m.get(t, "/agent/nobody"), http.StatusNotFound, `no agent "nobody"`)
		says(t, m.get(t, "/competition/nothing"), http.StatusNotFound, `No agent is listed for "nothing"`)
		says(t, m.get(t, "/tx/xyz"), http.StatusNotFound, "64 hex digits")
		says(t, m.get(t, "/payment/"+strings.Repeat("0", 64)), http.StatusNotFound, "Nothing is known by this hash")
		says(t, m.get(t, "/payments?before=x"), http.StatusBadRequest, "not a place in the log")
		says(t, m.get(t, "/agents?q=no+such+words&page=99"), http.StatusOK, "No agent matches")
	})

	t.Run("watchers are bounded, and those who do not read hold up nobody", func(t *testing.T) {
		watchers := 0
		for ; watchers < 1000; watchers++ {
			response, err := http.Get(m.URL + "/live")
			if err != nil {
				t.Fatal(err)
			}
			defer response.Body.Close()
			if response.StatusCode == http.StatusTooManyRequests {
				break
			}
		}
		if watchers != 256 {
			t.Errorf("%d streams were opened", watchers)
		}
		m.ask(t, wire.Query{Query: "1 + 1"})
	})
}
