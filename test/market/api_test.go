package market

import (
	"net/http"
	"strconv"
	"strings"
	"testing"

	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
	"souk/x402"
)

func TestServe(t *testing.T) {
	t.Parallel()
	user := souktest.New(t)
	server := user.Serve()
	get, post := http.MethodGet, http.MethodPost

	t.Run("a query and its events", func(t *testing.T) {
		id := server.Submit(t, `{"query":"what is 17 * 23?","budget":0.01}`)
		all := server.Events(t, id)
		var types []string
		for _, event := range all {
			types = append(types, string(event.Type))
		}
		expect.Equal(t, "events", strings.Join(types, " "), "accepted planned step decision hire hire step complete")
		expect.Equal(t, "events after the fifth", len(server.Events(t, id, "Last-Event-ID", "5")), 3)
		expect.Equal(t, "events after the last", server.Call(t, get, "/api/events/"+id, "", "Last-Event-ID", "8").Status, http.StatusNoContent)
		s := souktest.Get[session.Session](t, server, "/api/status/"+id)
		expect.Equal(t, "answer", s.Answer, "17 * 23 = 391")
		expect.Equal(t, "budget", s.Budget, usdc("0.01"))
		expect.Equal(t, "the payee's gain", server.Balance(t, agent(t, user, "mth_exact").Payee), usdc("0.001"))
	})

	t.Run("commands go through the server", func(t *testing.T) {
		for _, s := range []session.Session{
			souktest.JSON[session.Session](user, "ask", "2+2"),
			souktest.JSON[session.Session](souktest.New(t), "ask", "2+2", "--server", server.URL),
		} {
			expect.Equal(t, "status", souktest.Get[session.Session](t, server, "/api/status/"+s.ID).Status, session.Done)
		}
		expect.Contains(t, user.Run("ask", "2+2", "--daily-cap", "1").Stderr, "would not keep your --daily-cap")
		expect.Contains(t, user.Run("trials", "--trial-budget", "0.1").Stderr, "would not keep your --trial-budget")
		expect.Contains(t, user.Run("ask", "2+2", "--api-key", "guess").Stderr, "unknown or revoked")
		expect.Contains(t, user.Run("serve", "--listen", "127.0.0.1:0").Stderr, "serving at "+server.URL)
		expect.Contains(t, souktest.New(t).Run("serve", "--listen", strings.TrimPrefix(server.URL, "http://")).Stderr, "already in use")
	})

	t.Run("an idempotency key", func(t *testing.T) {
		first := server.Submit(t, `{"query":"3+3"}`, "Idempotency-Key", "once")
		server.Ended(t, first)
		before := spentOnChain(user)
		expect.Equal(t, "a repeat", server.Submit(t, `{"query":"3+3"}`, "Idempotency-Key", "once"), first)
		expect.Equal(t, "a repeat by command", souktest.JSON[session.Session](user, "ask", "3+3", "--id", "once").ID, first)
		expect.Equal(t, "another query", server.Call(t, post, "/api/query", `{"query":"4+4"}`, "Idempotency-Key", "once").Status, http.StatusConflict)
		expect.Equal(t, "the wallet's loss", spentOnChain(user), before)
	})

	t.Run("the catalog", func(t *testing.T) {
		var ids []string
		for path := "/api/agents?limit=5"; path != ""; {
			page := souktest.Get[wire.Agents](t, server, path)
			for _, row := range page.Agents {
				ids = append(ids, row.ID)
				expect.Equal(t, "endpoint", row.Endpoint, server.URL+"/agents/"+row.Capability+"/"+row.ID)
			}
			if path = ""; page.Next != "" {
				path = "/api/agents?limit=5&after=" + page.Next
			}
		}
		expect.Equal(t, "agents", len(ids), 12)
		expect.Contains(t, strings.Join(ids, " "), "prc_pro", "new_api")
		competition := souktest.Get[wire.Competition](t, server, "/api/registry/competition?capability=price")
		expect.Equal(t, "picks", competition.ManagerPick+" "+competition.ChainPick, "prc_spot prc_spot")
		expect.Equal(t, "candidates", len(competition.Candidates), 2)
		expect.Equal(t, "RPC", souktest.Get[wire.Network](t, server, "/api/network").RPCURL, server.URL+"/rpc")
	})

	t.Run("workers behind the paywall", func(t *testing.T) {
		unpaid := server.Call(t, post, "/agents/sentiment", `{}`)
		challenge, err := x402.ReadChallenge(unpaid.Header)
		if unpaid.Status != http.StatusPaymentRequired || err != nil {
			t.Fatalf("%d, %v", unpaid.Status, err)
		}
		expect.Equal(t, "price", challenge.Accepts[0].Amount, "10000")
		for _, path := range []string{"//agents/math", "/agents/%6dath", "/agents/math/", "/agents/math/snt_clause"} {
			for _, method := range []string{post, get, http.MethodHead} {
				if reply := server.Call(t, method, path, `{"expression":"1+1"}`); reply.Status < 400 {
					t.Errorf("%s %s, unpaid: %d", method, path, reply.Status)
				}
			}
		}
		stranger := souktest.New(t, "SOUK_SERVER="+server.URL)
		for range 2 {
			expect.Contains(t, stranger.Must("pay", server.URL+"/agents/math/mth_sci", "--body", `{"expression":"6*7"}`, "--id", "once"), `"result":"42"`)
		}
		expect.Contains(t, stranger.Run("pay", server.URL+"/agents/math/mth_sci", "--id", "once").Stderr, "already used")
		expect.Contains(t, stranger.Run("pay", server.URL+"/agents/math", "--max", "0.0005").Stderr, "most allowed is 0.0005")
		expect.Contains(t, stranger.Run("pay", server.URL+"/agents/math", "--body", `{"expression":"1/0"}`).Stderr, "nothing was paid")
		expect.Equal(t, "the stranger's loss", spentOnChain(stranger), usdc("0.002"))
	})

	t.Run("refusals", func(t *testing.T) {
		before := spentOnChain(user)
		for _, c := range []struct {
			method, path, body string
			headers            []string
			status             int
			want               string
		}{
			{post, "/api/query", `{"query":`, nil, 400, "JSON"},
			{post, "/api/query", `{}`, nil, 400, "query"},
			{post, "/api/query", `{"query":" "}`, nil, 400, "empty"},
			{post, "/api/query", `{"query":"2+2","budjet":"1"}`, nil, 400, "budjet"},
			{post, "/api/query", `{"query":"2+2","budget":"-1"}`, nil, 400, "negative"},
			{post, "/api/query", `{"query":"2+2","budget":1e-7}`, nil, 400, "plain decimal"},
			{post, "/api/plan", `{"query":` + strconv.Quote(strings.Repeat("a", 9000)) + `}`, nil, 400, "limit"},
			{post, "/api/query", `{"query":"2+2","text":"` + strings.Repeat("a", 6<<20) + `"}`, nil, 400, "limit"},
			{post, "/api/query", `{"query":"2+2","text":"` + strings.Repeat("a", 16<<20) + `"}`, nil, 413, "over 16 MiB"},
			{post, "/api/query", `{"query":"2+2"}`, []string{"Content-Type", "text/plain"}, 415, "application/json"},
			{post, "/api/query", `{"query":"2+2"}`, []string{"Origin", "https://elsewhere.example"}, 403, "--allow-origin"},
			{post, "/api/query", `{"query":"2+2"}`, []string{"Origin", "null"}, 403, "--allow-origin"},
			{post, "/api/query", `{"query":"2+2"}`, []string{"Host", "rebound.example"}, 403, "--allow-host"},
			{post, "/api/query", `{"query":"2+2"}`, []string{"X-Forwarded-For", "203.0.113.9"}, 401, "API key"},
			{post, "/api/query", `{"query":"2+2"}`, []string{"Authorization", "Bearer guess"}, 401, "unknown"},
			{post, "/api/owner/keys", `{"name":"x","perQuery":"1","perDay":"1"}`, nil, 403, "data folder"},
			{post, "/facilitator/settle", `{}`, []string{"Origin", "https://elsewhere.example"}, 403, "--allow-origin"},
			{get, "/api/status/nothing", "", nil, 404, "no such session"},
			{get, "/api/events/nothing", "", nil, 404, "no such session"},
			{get, "/api/registry/competition", "", nil, 400, "capability"},
			{get, "/api/query", "", nil, 405, "method"},
		} {
			reply := server.Call(t, c.method, c.path, c.body, c.headers...)
			expect.Equal(t, c.want+": status", reply.Status, c.status)
			expect.Contains(t, souktest.Decode[wire.Error](t, reply.Body).Message, c.want)
		}
		expect.Equal(t, "the wallet's loss", spentOnChain(user), before)
	})

	t.Run("its own description", func(t *testing.T) {
		expect.Contains(t, server.Call(t, get, "/healthz", "").Body, "ok")
		expect.Contains(t, server.Call(t, get, "/api/openapi.json", "").Body, `"/api/query"`, `"/api/events/{sessionId}"`)
		expect.Contains(t, server.Call(t, get, "/api/docs", "").Body, "/api/openapi.json")
		expect.Contains(t, server.Call(t, get, "/facilitator/supported", "").Body, `"areFeesSponsored":true`)
	})

	server.Interrupt()
	expect.Equal(t, "exit status after Ctrl-C", server.Wait().Status, 0)
	expect.Equal(t, "a lone ask after the server has gone", hires(souktest.JSON[session.Session](user, "ask", "2+2")), "mth_exact paid")
}

func TestRateLimit(t *testing.T) {
	t.Parallel()
	user := souktest.New(t)
	server := user.Serve("--rate-limit", "1", "--public-url", "https://market.example").As(souktest.JSON[wire.Key](user, "keys", "create", "one").Secret)
	statuses := map[int]int{}
	for range 30 {
		statuses[server.Call(t, http.MethodPost, "/api/plan", `{"query":"2+2"}`, "Host", "market.example", "Origin", "https://market.example").Status]++
	}
	if statuses[http.StatusOK] < 2 || statuses[http.StatusTooManyRequests] == 0 || len(statuses) != 2 {
		t.Errorf("statuses: %v", statuses)
	}
}
