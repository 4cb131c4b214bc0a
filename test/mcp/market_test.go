package mcp

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/internal/chain/localnet/localnettest"
	"souk/internal/chain/registry"
	"souk/internal/chain/stellarrpc"
	"souk/internal/market/mcpmarket"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/payment/seller/sellertest"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
	"souk/x402"
)

const initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`

// market is one node, and an operator who lists workers on its chain.
type market struct {
	*souktest.Server
	user     *souktest.User
	net      *localnettest.Net
	env      *sellertest.Env
	contract *registry.Contract
	operator *keypair.Full
}

func startMarket(t testing.TB) *market {
	m := &market{user: souktest.New(t)}
	m.Server = m.user.Serve("--trials=false", "--open", "--public-url", "https://souk.example")
	m.net = localnettest.Dial(t, m.URL)
	chain := stellarrpc.NewClient(stellarrpc.Config{URL: m.net.RPCURL, Network: stellarrpc.Testnet})
	m.env, m.operator, m.contract = sellertest.NewEnv(t, m.net), m.net.Account(t), expect.Must(registry.At(chain, m.ContractID))
	return m
}

func TestTheMarketOverMCP(t *testing.T) {
	t.Parallel()
	m := startMarket(t)
	t.Run("both eras on both transports follow the registry", m.followTheRegistry)
	t.Run("a key's caps shape its tools", m.keyCaps)
	t.Run("a direct hire has a receipt", m.receipts)
	t.Run("a cancelled call signs nothing more", m.cancellation)
	t.Run("a repeat waits for the call that is running", m.repeatWhileRunning)
	t.Run("a misspelt field buys nothing", m.misspeltFields)
	t.Run("a suggestion is taken, and followed up", m.suggestionsAndFollowUps)
	t.Run("each caller lists its own sessions", m.history)
	t.Run("a table is asked about, and read by pages", m.table)
	t.Run("a document is shared only when asked", m.sharing)
	t.Run("the HTTP API takes the same job and caps", m.withoutMCP)
	t.Run("a caller pays from its own wallet", m.ownWallet)
	t.Run("other sites are refused", m.otherSites)
	t.Run("many buckets do not flood the list", m.manyBuckets)
	m.user.Must("audit")
}

// list registers a worker at 0.001 USDC.
func (m *market) list(t testing.TB, id, capability, endpoint string) {
	expect.Must(m.contract.Register(t.Context(), m.operator, registry.Listing{
		ID: id, Capability: capability, Role: "Listed", Description: "Tells the " + capability, Endpoint: endpoint,
		Payee: m.operator.Address(), PriceMicro: 1000,
	}))
}

// sell runs an operator's worker behind the paywall.
func (m *market) sell(t *testing.T, handler http.HandlerFunc) (url string) {
	paywall := expect.Must(x402.NewPaywall(x402.PaywallConfig{Facilitator: m.env.Facilitator, Chain: m.env.Chain}))
	schema := `{"type":"object","properties":{"port":{"type":"string","description":"a harbour"}},"required":["port"]}`
	return sellertest.Serve(t, paywall.Protect(x402.Route{
		Offer:      expect.Must(m.env.Chain.Offer(m.operator.Address(), "0.001")),
		Extensions: expect.Must(x402.DescribeInput([]byte(schema), []byte(`{"port":"Oban"}`))),
	}, handler))
}

func (m *market) key(perQuery, perDay string) string {
	return souktest.JSON[wire.Key](m.user, "keys", "create", "agent", "--per-query", perQuery, "--per-day", perDay).Secret
}

func (m *market) followTheRegistry(t *testing.T) {
	url := m.sell(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"text":"High at noon"}`) })
	m.list(t, "old_winds", "winds", url)
	clients := []*client{
		connect(t, overHTTP(m.URL+"/mcp", ""), withSessions), connect(t, overHTTP(m.URL+"/mcp", ""), sessionless),
		connect(t, stdio(t, m.user), withSessions), connect(t, stdio(t, souktest.New(t), "--server", m.URL), sessionless),
	}
	clients[2].tools() // As the folder's owner, it has the node read the registry afresh.
	for _, c := range clients {
		expect.Contains(t, string(expect.Must(json.Marshal(c.tools()["hire_winds"]))), "Price: 0.001", `"required":["port"]`, "Tells the winds")
		c.want(session.Done, "hire_winds", `{"port":"Oban"}`)
		c.tools()
	}
	for _, c := range clients {
		expect.Equal(t, "notifications with no change", c.changes.Load(), 0)
	}
	m.list(t, "new_tides", "tides", url)
	expect.Must(m.contract.Retire(t.Context(), m.operator, "old_winds"))
	for _, c := range clients {
		c.awaitList("hire_tides", "hire_winds")
		expect.Equal(t, "a stale call", c.want(session.Declined, "hire_winds", `{"port":"Oban"}`).Answer, "No agent is listed for winds now.")
	}
	expect.Contains(t, clients[0].want(session.Declined, "hire_tides", `{"harbour":"Oban"}`).Answer, `"port" is missing`)
	expect.Equal(t, "the answer", clients[0].want(session.Done, "hire", `{"capability":"tides","input":{"port":"Oban"}}`).Answer, "High at noon")
	left := clients[0].find(`{}`)
	expect.Equal(t, "a keyless caller's cap for a call", left.PerQuery, mcpmarket.DefaultPerQuery)
	expect.Equal(t, "what it has left", left.LeftToday, mcpmarket.DefaultPerDay-5*money.Unit/1000)
	expect.Must(m.contract.Retire(t.Context(), m.operator, "new_tides"))
}

func (m *market) keyCaps(t *testing.T) {
	stranger := connect(t, overHTTP(m.URL+"/mcp", ""), sessionless)
	price := stranger.want(session.Planned, "quote", `{"query":"what is 6 * 7?"}`).Total.String()
	key := m.key(price, price)
	c := connect(t, overHTTP(m.URL+"/mcp", key), withSessions)
	tools := c.tools()
	expect.Equal(t, "math is offered, and research not", tools["hire_math"] != nil && tools["hire_research"] == nil, true)
	c.want(session.Declined, "hire_research", `{"topic":"tides","max_cost":"5"}`)
	c.want(session.Declined, "hire_math", `{"expression":"6 * 7","max_cost":0.0000001}`)

	const job = `{"expression":"6 * 7","idempotency_key":"once"}`
	bought := c.want(session.Done, "hire_math", job)
	c.awaitList("hire", "hire_math")
	for _, again := range []*client{
		connect(t, overHTTP(m.URL+"/mcp", key), withSessions), connect(t, stdio(t, m.user, "--api-key", key), withSessions),
	} {
		expect.Contains(t, again.want(session.Declined, "ask", `{"query":"what is 1 + 1?"}`).Answer, "this API key's cap for today")
		expect.Equal(t, "the repeat", again.want(session.Done, "hire_math", job).ID, bought.ID)
	}
	expect.Contains(t, c.call("hire_math", `{"expression":"6 * 8","idempotency_key":"once"}`).text, "already used")
	expect.Equal(t, "another caller's session", stranger.call("get_session", `{"session_id":"`+bought.ID+`"}`).text, "no such session")
}

func (m *market) receipts(t *testing.T) {
	c := connect(t, overHTTP(m.URL+"/mcp", ""), sessionless)
	expect.Contains(t, c.want(session.Done, "ask", `{"query":"what is 17.5% of 2,480?"}`).Answer, "434")
	c.want(session.Failed, "hire_math", `{"expression":"1/0"}`)
	id := `{"session_id":"` + c.want(session.Done, "hire_sentiment", `{"text":"I love <it> & you"}`).ID + `"}`
	expect.Contains(t, c.want(session.Done, "get_session", id).Answer, "positive")
	expect.Contains(t, c.call("dispute", id).text, `"verdict":"rejected"`)
	expect.Contains(t, c.call("dispute", id).text, "already been disputed")
	file := filepath.Join(t.TempDir(), "receipt.json")
	expect.Equal(t, "saving", os.WriteFile(file, []byte(c.call("get_receipt", id).text), 0o600), nil)
	m.user.Must("receipt", "verify", file)
	souktest.New(t).Must("receipt", "verify", file, "--server", m.URL) // Whose --public-url leads nowhere.
}

func (m *market) cancellation(t *testing.T) {
	reached, fail := make(chan struct{}), make(chan struct{})
	var recovered atomic.Bool
	url := m.sell(t, func(w http.ResponseWriter, _ *http.Request) {
		if recovered.Load() {
			fmt.Fprint(w, `{"text":"At last"}`)
			return
		}
		reached <- struct{}{}
		<-fail
		w.WriteHeader(http.StatusUnprocessableEntity)
	})
	m.list(t, "slow_one", "slow", url)
	m.list(t, "slow_two", "slow", url)
	db := expect.Must(sql.Open("sqlite", "file:"+filepath.Join(m.user.Dir, "souk.db")+"?mode=ro"))
	defer db.Close()
	for i, c := range []*client{
		connect(t, overHTTP(m.URL+"/mcp", ""), withSessions), connect(t, overHTTP(m.URL+"/mcp", ""), sessionless),
		connect(t, stdio(t, m.user), withSessions),
	} {
		ctx, cancel := context.WithCancel(t.Context())
		job := map[string]any{"port": "Oban", "idempotency_key": fmt.Sprint("slow ", i)}
		go func() {
			_, _ = c.CallTool(ctx, &mcp.CallToolParams{Name: "hire_slow", Arguments: job, Meta: mcp.Meta{"progressToken": "p"}})
		}()
		id := strings.Fields(<-c.progress)[1]
		<-reached
		cancel()
		souktest.Eventually(t, "the node has the cancellation", func() (cancelled bool) {
			return db.QueryRowContext(t.Context(), "SELECT cancelled FROM sessions WHERE id = ?", id).Scan(&cancelled) == nil && cancelled
		})
		fail <- struct{}{}
		var ended session.Session
		souktest.Eventually(t, "the session ends", func() bool {
			ended = souktest.Decode[session.Session](t, c.call("get_session", `{"session_id":"`+id+`"}`).text)
			return ended.Status != session.Running
		})
		expect.Equal(t, "its end", fmt.Sprint(ended.Status, " ", len(ended.Steps[0].Hires), " ", int64(ended.Spent)), "cancelled 1 0")
	}

	// A client's timeout is a cancellation too, and its repeat has to get the job done.
	recovered.Store(true)
	c := connect(t, overHTTP(m.URL+"/mcp", ""), sessionless)
	const repeat = `{"port":"Oban","idempotency_key":"slow 0"}`
	had := m.net.USDC(t, m.operator.Address())
	expect.Equal(t, "a second repeat", c.want(session.Done, "hire_slow", repeat).ID, c.want(session.Done, "hire_slow", repeat).ID)
	expect.Equal(t, "what the worker was paid", money.Amount(m.net.USDC(t, m.operator.Address())-had), money.Unit/1000)
}

func (m *market) misspeltFields(t *testing.T) {
	c := connect(t, overHTTP(m.URL+"/mcp", ""), sessionless)
	expect.Contains(t, c.want(session.Declined, "hire_math", `{"expression":"1","idempotencyKey":"k"}`).Answer, `no field "idempotencyKey"`)
	expect.Contains(t, c.want(session.Declined, "hire", `{"capability":"math","input":{"expression":"1","max_cost":"0"}}`).Answer, `no field "max_cost"`)
}

func (m *market) withoutMCP(t *testing.T) {
	const job = `"query":"a sum","capability":"math","input":{"expression":"2 + 2"}`
	for body, want := range map[string]string{
		`{` + job + `}`: `"status":"planned"`, `{` + job + `,"perDay":"0.0000001"}`: "the allowance for today",
		`{` + job + `,"text":"x"}`: `takes no \"text\"`, `{"query":"q","capability":"math"}`: `"status":"declined"`,
		`{"query":"2 + 2","input":null}`:               `"status":"planned"`,
		`{"query":"q","capability":"math","input":[]}`: "JSON object", `{"query":"2 + 2","input":{}}`: `needs a \"capability\"`,
	} {
		expect.Contains(t, m.Call(t, http.MethodPost, "/api/plan", body).Body, want)
	}
	for search, want := range map[string]string{
		"": `"capability":"math"`, "?affordable=true&perQuery=0.0000001": `"offers":[]`, "?perDay=lots": "perDay", "?limit=101": "limit",
	} {
		expect.Contains(t, m.Call(t, http.MethodGet, "/api/offers"+search, "").Body, want)
	}
	expect.Contains(t, m.Call(t, http.MethodGet, "/api/openapi.json", "").Body, `"/api/offers"`, `"/api/agent/chat"`, `"X-Player-Secret"`, `"game_url"`)
}

func (m *market) repeatWhileRunning(t *testing.T) {
	answer := make(chan struct{})
	m.list(t, "patient_one", "patient", m.sell(t, func(w http.ResponseWriter, _ *http.Request) {
		<-answer
		fmt.Fprint(w, `{"text":"At last"}`)
	}))
	results := make(chan *mcp.CallToolResult)
	for _, era := range []string{withSessions, sessionless} {
		c := connect(t, overHTTP(m.URL+"/mcp", ""), era)
		go func() {
			results <- expect.Must(c.CallTool(t.Context(), &mcp.CallToolParams{
				Name: "hire_patient", Arguments: json.RawMessage(`{"port":"Oban","idempotency_key":"twice"}`), Meta: mcp.Meta{"progressToken": 1},
			}))
		}()
		<-c.progress
	}
	had := m.net.USDC(t, m.operator.Address())
	close(answer)
	first, second := string(expect.Must(json.Marshal((<-results).StructuredContent))), string(expect.Must(json.Marshal((<-results).StructuredContent)))
	expect.Contains(t, first, "At last")
	expect.Equal(t, "the repeat", second, first)
	expect.Equal(t, "what the worker was paid", money.Amount(m.net.USDC(t, m.operator.Address())-had), money.Unit/1000)
}

func (m *market) otherSites(t *testing.T) {
	for _, c := range []struct {
		path, header, value string
		want                int
	}{
		{"/mcp", "Origin", "https://evil.example", http.StatusForbidden},
		{"/mcp", "Host", "evil.example", http.StatusForbidden},
		{"/mcp", "Content-Type", "text/plain", http.StatusUnsupportedMediaType},
		{"/mcp", "Authorization", "Bearer wrong", http.StatusUnauthorized},
		{"/mcp", "Mcp-Session-Id", "from-before-a-restart", http.StatusNotFound},
		{"/mcp?wallet=mine", "Accept", "*/*", http.StatusBadRequest},
		{"/mcp", "Host", "souk.example", http.StatusOK},
		{"/mcp", "Origin", "https://souk.example", http.StatusOK},
	} {
		expect.Equal(t, c.header+": "+c.value, m.Call(t, http.MethodPost, c.path, initialize, c.header, c.value).Status, c.want)
	}
	// From behind a proxy, a caller with no key may not spend the node's money.
	reply := m.Call(t, http.MethodPost, "/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"hire_math","arguments":{"expression":"1"}}}`,
		"X-Forwarded-For", "192.0.2.1")
	expect.Contains(t, reply.Body, `"isError":true`, `"accepts"`)
}

func (m *market) manyBuckets(t *testing.T) {
	if testing.Short() {
		t.Skip("it lists 36 agents on the chain")
	}
	dead := httptest.NewServer(http.NotFoundHandler())
	defer dead.Close()
	names := []string{"ask", "hire", strings.Repeat("x", registry.MaxNameLen)}
	for len(names) < 36 {
		names = append(names, fmt.Sprint("flood_", len(names)))
	}
	for _, name := range names {
		m.list(t, name, name, dead.URL)
	}
	c := connect(t, stdio(t, m.user), sessionless)
	tools := c.tools()
	expect.Equal(t, "tools", len(tools), 40)
	for name := range tools {
		expect.Equal(t, name+" suits model APIs", regexp.MustCompile(`^[a-z0-9_]{1,53}$`).MatchString(name), true)
	}
	for _, name := range []string{"ask", "hire_ask", "hire_hire", "hire_math", "hire_" + names[2]} {
		expect.Equal(t, name+" is listed", tools[name] != nil, true)
	}
	expect.Equal(t, "the newest is listed", tools["hire_flood_35"] != nil, false)
	expect.Equal(t, "a search", fmt.Sprint(c.find(`{"words":"TELLS flood_35"}`).Capabilities), "[{flood_35 "+(money.Unit/1000).String()+"}]")
	price := c.find(`{"words":"dogecoin price"}`).Capabilities
	expect.Equal(t, "a search with a word that no listing has finds price", len(price) > 0 && price[0].Capability == "price", true)
	expect.Equal(t, "a search with only such words", len(c.find(`{"words":"dogecoin xyzzy"}`).Capabilities), 0)
	page := c.find(`{"words":"flood"}`)
	expect.Equal(t, "all pages", len(page.Capabilities)+len(c.find(fmt.Sprintf(`{"words":"flood","skip":%d}`, page.NextSkip)).Capabilities), 33)
}
