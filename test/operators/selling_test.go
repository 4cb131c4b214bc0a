package operators

import (
	"encoding/csv"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/internal/market/operator"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/ops/datadir"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
	"souk/x402"
	"souk/x402/stellar"
)

func TestOperatorsAtOneMarket(t *testing.T) {
	t.Parallel()
	user := souktest.New(t)
	market := user.Serve("--allow-origin", shopSite)
	for name, test := range map[string]func(*testing.T, *souktest.User, *souktest.Server){
		"a keyed GET service earns":     keyedServiceEarns,
		"the price is per unit":         priceIsPerUnit,
		"a paid reply survives a crash": paidReplySurvivesACrash,
		"allowed pages may buy":         allowedPagesMayBuy,
		"check names each fault":        checkNamesEachFault,
		"a dry run shows what would go": dryRunShowsWhatWouldBeRetired,
		"bad listings are refused":      badListingsAreRefused,
	} {
		t.Run(name, func(t *testing.T) { test(t, user, market) })
	}
	// This goes last, since a market that has made a key asks every caller for one.
	t.Run("a facilitator may need a key", func(t *testing.T) { facilitatorNeedsAKey(t, user, market) })
}

const shopSite = "https://shop.example"

func allowedPagesMayBuy(t *testing.T, _ *souktest.User, market *souktest.Server) {
	paywall := weatherPaywall(t, souktest.New(t), "page_weather", "--server", market.URL, "--allow-origin", shopSite)
	for path, seller := range map[string]*souktest.Server{"/agents/math": market, "/agents/math/mth_exact": market, "/": paywall} {
		for site, want := range map[string]string{shopSite: shopSite, "https://elsewhere.example": ""} {
			preflight := seller.Call(t, http.MethodOptions, path, "", "Origin", site, "Access-Control-Request-Method", http.MethodPost)
			terms := seller.Call(t, http.MethodPost, path, `{"expression":"2+2"}`, "Origin", site)
			const allowed = "Access-Control-Allow-Origin"
			if (preflight.Status == http.StatusNoContent) != (want != "") || preflight.Header.Get(allowed) != want || terms.Header.Get(allowed) != want {
				t.Errorf("%s, asked from %s, gives %+v and %+v", path, site, preflight, terms)
			}
		}
		if got := seller.Call(t, http.MethodOptions, path, "{}"); got.Status != http.StatusMethodNotAllowed {
			t.Errorf("OPTIONS %s, which is no preflight, gives %d", path, got.Status)
		}
	}
}

func keyedServiceEarns(t *testing.T, user *souktest.User, market *souktest.Server) {
	acme, rival := souktest.New(t), souktest.New(t, "CONTRACT_ID="+market.ContractID)
	paywall := weatherPaywall(t, acme, "acme_weather", "--server", market.URL, "--verbose", "--example-request", "will it rain in Bergen?")
	if got := paywall.Call(t, http.MethodPost, "/", "{}"); got.Status != http.StatusServiceUnavailable {
		t.Errorf("before it is listed: %d %s", got.Status, got.Body)
	}
	listed := register(acme, "acme_weather", "weather", paywall.URL+"/any/path", "0.002")
	if again := register(acme, "acme_weather", "weather", paywall.URL+"/any/path", "0.002"); again.Tx != "" || listed.Role != "Weather" {
		t.Errorf("listed as %+v, and again as %+v", listed, again)
	}

	first := ask(t, user, "weather in Lisbon")
	wantHires(t, first, "acme_weather paid 0.002")
	if input := compact(t, first.Steps[0].Input); input != `{"city":"Lisbon"}` || first.Answer != "Sunny in Lisbon" {
		t.Errorf("input %s, answer %q", input, first.Answer)
	}
	if plan := user.Must("plan", "will it rain in Oslo?"); !strings.Contains(plan, "acme_weather") {
		t.Errorf("the example request was not heeded:\n%s", plan)
	}
	for _, path := range []string{"/agent/acme_weather", "/api/offers", "/facilitator/discovery/resources?capability=weather"} {
		if page := market.Call(t, http.MethodGet, path, "").Body; !strings.Contains(page, "will it rain in Bergen?") {
			t.Errorf("%s lacks the example request:\n%s", path, page)
		}
	}
	declined, failed := ask(t, user, "weather in Atlantis"), ask(t, user, "weather in Pompeii")
	wantHires(t, declined, "acme_weather declined 0.002")
	wantHires(t, failed, "acme_weather failed 0.002")
	seen := compact(t, declined) + compact(t, failed) + paywall.Output() + paywall.Call(t, http.MethodPost, "/", "{}").Body
	if strings.Contains(seen, weatherKey) {
		t.Errorf("the key got out:\n%s", seen)
	}

	// The rival knows only the chain, so it settles by itself. It is paid into the same account.
	rivalsPaywall := weatherPaywall(t, rival, "cheap_weather", "--rpc-url", market.URL+"/rpc")
	if said := rivalsPaywall.Output(); !strings.Contains(said, "will settle its own payments") || strings.Contains(said, "facilitator now belongs") {
		t.Errorf("the paywall said %q", said)
	}
	register(rival, "cheap_weather", "weather", rivalsPaywall.URL, "0.001", "--payee", listed.Payee)
	lost := ask(t, user, "weather in São Paulo")
	wantHires(t, lost, "cheap_weather paid 0.001")
	souktest.Eventually(t, "the rival's job is recorded", func() bool {
		return souktest.Get[wire.Agents](t, market, "/api/agents?capability=weather").Agents[1].JobsDone == 1
	})

	why := souktest.JSON[wire.LostHires](acme, "agent", "why", "acme_weather")
	if why.Jobs != 4 || why.Won != 1 || len(why.Lost) != 3 || why.Lost[0].Winner != "cheap_weather" ||
		!strings.Contains(why.Lost[1].Reason, "failed") || !strings.Contains(why.Lost[2].Reason, "declined") {
		t.Fatalf("%s", compact(t, why))
	}
	public := market.Call(t, http.MethodGet, "/api/registry/lost-hires?agent=acme_weather", "").Body
	for _, private := range []string{"Paulo", "Atlantis", lost.ID, declined.ID} {
		if strings.Contains(public, private) {
			t.Errorf("%q is in %s", private, public)
		}
	}
	for _, try := range []struct {
		above  int64
		winner string
	}{{1, "cheap_weather"}, {0, "acme_weather"}} {
		acme.Must("agent", "update", "acme_weather", "--price", fmt.Sprintf("0.%06d", why.Now.WinningPriceMicro+try.above))
		if plan := user.Must("plan", "weather in Oslo", "--json"); souktest.Decode[session.Session](t, plan).Steps[0].Hires[0].Agent != try.winner {
			t.Errorf("%d above the price that would win: %s", try.above, plan)
		}
	}
	repriced := ask(t, user, "weather in Oslo")
	if repriced.Answer != "Sunny in Oslo" || len(repriced.Steps[0].Hires) != 1 {
		t.Fatalf("after a change of price: %s", compact(t, repriced))
	}

	// Neither a gift nor a check is a job.
	user.Must("wallet", "send", listed.Payee, "1")
	acme.Must("agent", "check", "acme_weather")
	earnings := souktest.JSON[operator.Earnings](acme, "agent", "earnings", "acme_weather")
	if earnings.Count != 2 || earnings.Total != first.Spent+repriced.Spent || earnings.Unassigned != 0 {
		t.Errorf("%s", compact(t, earnings))
	}
	rows, err := csv.NewReader(strings.NewReader(acme.Must("agent", "earnings", "acme_weather", "--csv"))).ReadAll()
	if err != nil || len(rows) != 3 || !strings.Contains(fmt.Sprint(rows), first.Steps[0].Hires[0].Tx) {
		t.Errorf("%v: %q", err, rows)
	}
	wallets := souktest.JSON[struct {
		wire.Wallet
		Sellers []wire.Wallet
	}](acme, "wallet")
	if shown := acme.Must("wallet"); len(wallets.Sellers) != 1 || !strings.Contains(shown, listed.Payee) || strings.Contains(shown, wallets.Address) {
		t.Errorf("a seller's wallet is %s, and is shown as:\n%s", compact(t, wallets), shown)
	}
	acme.Must("wallet", "send", souktest.JSON[wire.Wallet](user, "wallet").Address, earnings.Total.String(), "--from", "acme_weather")

	wantDiscovery(t, market, listed.Payee)
	acme.Must("agent", "retire", "acme_weather")
	if got := paywall.Call(t, http.MethodPost, "/", "{}"); got.Status != http.StatusServiceUnavailable {
		t.Errorf("once it is retired: %d %s", got.Status, got.Body)
	}
	wantExit(t, rival.Run("agent", "update", "acme_weather", "--price", "5"), 1, "whose key is not in the data folder")
	if relisted := souktest.JSON[wire.Listed](acme, "agent", "update", "acme_weather"); !relisted.Active {
		t.Errorf("%+v", relisted)
	}
}

type discovered struct {
	X402Version int
	Items       []struct {
		Resource, Type string
		LastUpdated    time.Time
		Accepts        []x402.Offer
		Extensions     x402.Extensions
	}
	Pagination struct{ Limit, Offset, Total int }
}

const discovery = "/facilitator/discovery/resources"

func wantDiscovery(t *testing.T, market *souktest.Server, payee string) {
	page := souktest.Get[discovered](t, market, discovery+"?type=http&limit=1&offset=1&payTo="+payee)
	if page.X402Version != 2 || page.Pagination.Total != 2 || len(page.Items) != 1 {
		t.Fatalf("%+v", page)
	}
	item := page.Items[0]
	if age := time.Since(item.LastUpdated); age < 0 || age > time.Hour {
		t.Errorf("lastUpdated is %s", item.LastUpdated)
	}
	terms, err := x402.ReadChallenge((&souktest.Server{URL: item.Resource}).Call(t, http.MethodPost, "", "{}").Header)
	if err != nil || compact(t, terms.Accepts[:1]) != compact(t, item.Accepts) || string(terms.Extensions.InputSchema()) != string(item.Extensions.InputSchema()) {
		t.Errorf("%v: discovery has %s, and the 402 %s", err, compact(t, item), compact(t, terms))
	}
	for _, empty := range []string{"type=mcp", "network=stellar:pubnet", "scheme=upto", "offset=99999", "capability=none"} {
		if got := market.Call(t, http.MethodGet, discovery+"?"+empty, ""); !strings.Contains(got.Body, `"items":[]`) {
			t.Errorf("%s: %s", empty, got.Body)
		}
	}
	if got := market.Call(t, http.MethodGet, discovery+"?limit=-1", ""); got.Status != http.StatusBadRequest {
		t.Errorf("a negative limit: %d", got.Status)
	}
}

func dryRunShowsWhatWouldBeRetired(t *testing.T, _ *souktest.User, market *souktest.Server) {
	service := serveHTTP(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"openapi":"3.1.0","info":{"title":"Port","version":"1"},"servers":[{"url":"/"}],"paths":{
			"/tides":{"get":{"operationId":"tides","responses":{"200":{"description":"ok"}}}},
			"/berths":{"get":{"operationId":"berths","responses":{"200":{"description":"ok"}}}}}}`)
	})
	port := souktest.New(t, "SOUK_SERVER="+market.URL, "SOUK_OPENAPI="+service+"/openapi.json")
	paywall := port.Listen("sell", "--price", "0.001")
	dryRun := func(flags ...string) string {
		return fmt.Sprint(souktest.JSON[struct{ Retired []string }](port, append(flags, "sell", "--dry-run")...).Retired)
	}
	expect.Equal(t, "with no change", dryRun(), "[]")
	expect.Equal(t, "renamed", dryRun("--name", "harbour", "--listen", strings.TrimPrefix(paywall.URL, "http://")), "[port_berths port_tides]")
	expect.Contains(t, port.Must("sell", "--dry-run", "--only", "tides"), "would be retired: port_berths\n")
	expect.Equal(t, "still listed", len(souktest.Get[wire.Agents](t, market, "/api/agents?capability=berths").Agents), 1)
	expect.Equal(t, "its wallets", strings.Count(port.Must("wallet"), "agent-port"), 1)

	paywall.Kill()
	expect.Contains(t, port.Listen("sell", "--price", "0.001", "--only", "tides").Output(), "port_berths")
	expect.Equal(t, "once it is retired", dryRun("--only", "tides"), "[]")
}

func priceIsPerUnit(t *testing.T, user *souktest.User, market *souktest.Server) {
	acme := souktest.New(t)
	echo := serveHTTP(t, func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) })
	paywall := acme.Listen("paywall", "--agent", "acme_bricks", "--upstream", echo, "--facilitator-url", market.URL+"/facilitator", "--server", market.URL)
	register(acme, "acme_bricks", "bricks", paywall.URL, "0.001")
	wantExit(t, user.Run("pay", paywall.URL, "--body", `{"quantity":3}`), 0, "Paid 0.003 USDC")
	wantExit(t, user.Run("pay", paywall.URL, "--body", `{"quantity":30,"Quantity":1}`), 1, "nothing was paid")
	wantExit(t, user.Run("pay", paywall.URL, "--body", `{"quantity":"30"}`), 1, "nothing was paid")
	// No recorder saw that sale, and this folder has no paywall: the chain alone tells of it.
	wantExit(t, souktest.New(t).Run("agent", "earnings", "acme_bricks", "--server", market.URL), 0, "0.003 USDC from 1 job")
}

func paidReplySurvivesACrash(t *testing.T, user *souktest.User, market *souktest.Server) {
	acme := souktest.New(t)
	var calls atomic.Int32
	counter := serveHTTP(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, `{"ticket":%d}`, calls.Add(1)) })
	flags := []string{"--agent", "acme_tickets", "--upstream", counter, "--server", market.URL}
	paywall := acme.Listen("paywall", flags...)
	register(acme, "acme_tickets", "tickets", paywall.URL, "0.001")
	wantExit(t, acme.Run(append(flags, "paywall", "--listen", "127.0.0.1:0")...), 1, "already running")

	chain, err := stellar.NewChain(stellar.Config{Network: stellar.Testnet, RPCURL: market.URL + "/rpc"})
	if err != nil {
		t.Fatal(err)
	}
	terms, err := x402.ReadChallenge(paywall.Call(t, http.MethodPost, "/", "{}").Header)
	if err != nil {
		t.Fatal(err)
	}
	payment, err := terms.Pay(t.Context(), chain.Payer(managerKey(t, user)), terms.Accepts[0])
	header := http.Header{}
	if err != nil || payment.Attach(header) != nil {
		t.Fatal(err)
	}
	for range 2 {
		if got := paywall.Call(t, http.MethodPost, "/", "{}", x402.HeaderPayment, header.Get(x402.HeaderPayment)); got.Body != `{"ticket":1}` {
			t.Fatalf("%d %s", got.Status, got.Body)
		}
		paywall.Kill()
		paywall = acme.Listen("paywall", flags...)
	}
}

func facilitatorNeedsAKey(t *testing.T, user *souktest.User, market *souktest.Server) {
	target, err := url.Parse(market.URL)
	if err != nil {
		t.Fatal(err)
	}
	var settled atomic.Int32
	proxy := httputil.NewSingleHostReverseProxy(target) // A market asks callers behind a proxy for a key.
	proxy.ModifyResponse = func(response *http.Response) error {
		if response.Request.URL.Path == "/facilitator/settle" && response.StatusCode == http.StatusOK {
			settled.Add(1)
		}
		return nil
	}
	acme := souktest.New(t, "SOUK_SERVER="+serveHTTP(t, proxy.ServeHTTP))
	key := souktest.JSON[wire.Key](user, "keys", "create", "acme").Secret
	keyed := weatherPaywall(t, acme, "acme_climate", "--api-key", key)
	register(acme, "acme_climate", "climate", keyed.URL, "0.001")
	user.Must("pay", keyed.URL, "--body", `{"city":"Oslo"}`)
	keyed.Interrupt()
	wantExit(t, keyed.Wait(), 0, "")

	keyless := weatherPaywall(t, acme, "acme_climate")
	user.Must("pay", keyless.URL, "--body", `{"city":"Oslo"}`)
	if settled.Load() != 1 || !strings.Contains(keyless.Output(), "will settle its own payments") {
		t.Errorf("the market settled %d payments\n%s", settled.Load(), keyless.Output())
	}
}

func managerKey(t *testing.T, user *souktest.User) *keypair.Full {
	key, err := datadir.Dir{Path: user.Dir}.Key(datadir.ManagerKey)
	if err != nil {
		t.Fatal(err)
	}
	return key
}

func TestAPaywallOnTheMarketsOwnFolderServesALoneAskAndThenServe(t *testing.T) {
	t.Parallel()
	user := souktest.New(t)
	paywall := weatherPaywall(t, user, "own_weather")
	register(user, "own_weather", "weather", paywall.URL, "0.002")
	lone := ask(t, user, "what's the weather in Lisbon?")
	wantHires(t, lone, "own_weather paid 0.002")
	wantExit(t, user.Run("agent", "check", "own_weather"), 0, "not being served")

	market := user.Serve()
	user.Must("agent", "update", "own_weather", "--price", "0.003", "--server", market.URL)
	wantHires(t, ask(t, user, "weather in Oslo"), "own_weather paid 0.003")
	wantExit(t, user.Run("agent", "earnings", "own_weather"), 0, "0.005 USDC from 2 jobs")
	if shown := user.Must("wallet"); !strings.HasPrefix(shown, managerKey(t, user).Address()) || strings.Count(shown, "agent-") != 1 {
		t.Errorf("the wallets of a folder that buys and sells:\n%s", shown)
	}
}
