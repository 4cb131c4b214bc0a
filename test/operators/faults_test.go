package operators

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/internal/chain/registry"
	"souk/internal/chain/stellarrpc"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/ops/datadir"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
	"souk/x402"
)

func checkNamesEachFault(t *testing.T, user *souktest.User, market *souktest.Server) {
	acme := souktest.New(t)
	wrong := serveHTTP(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"mood":"fine"}`) })
	paywall := acme.Listen("paywall", "--agent", "acme_mood", "--upstream", wrong, "--server", market.URL)
	// It is too dear to be hired by anyone else in this test.
	if listed := register(acme, "acme_mood", "sentiment", paywall.URL, "0.04", "--role", "Moody"); listed.Role != "SentimentAI" {
		t.Errorf("its role is %s", listed.Role)
	}
	wantExit(t, acme.Run("agent", "check", "acme_mood"), 1, "does not fit the schema of sentiment")
	wantExit(t, user.Run("agent", "earnings", "acme_mood"), 0, "0 USDC from 0 jobs")

	register(acme, "acme_other", "oracle", paywall.URL, "0.001")
	wantExit(t, acme.Run("agent", "check", "acme_other"), 1, "its price is 0.04 USDC, not 0.001 USDC; its payee is")
	acme.Must("agent", "update", "acme_other", "--endpoint", wrong)
	wantExit(t, acme.Run("agent", "check", "acme_other"), 1, "with 200, not 402")
	wantExit(t, acme.Run("agent", "update", "acme_other", "--endpoint", deadEndpoint(t), "--payee", keypair.MustRandom().Address()), 0, "No one can pay")
	report := acme.Run("agent", "check", "acme_other")
	wantExit(t, report, 1, "unreachable")
	wantExit(t, report, 1, "no trustline")
	wantExit(t, acme.Run("agent", "check", "nobody_at_all"), 1, "no such agent")
}

func badListingsAreRefused(t *testing.T, _ *souktest.User, market *souktest.Server) {
	endpoint := deadEndpoint(t)
	owner, stranger := souktest.New(t, "SOUK_SERVER="+market.URL), souktest.New(t, "SOUK_SERVER="+market.URL)
	register(owner, "moon_lore", "lore", endpoint, "0.001")
	wantExit(t, owner.Run(registration("moon_lore", "lore", endpoint, "0.002")...), 1, "souk agent update moon_lore")
	wantExit(t, stranger.Run(registration("moon_lore", "lore", endpoint, "0.001")...), 1, "already registered")
	for says, args := range map[string][]string{
		"looks too like moon_lore":  registration("rn00n1ore", "lore", endpoint, "0.001"),
		"built-in worker":           registration("prc_pro", "price", endpoint, "0.001"),
		"is reserved":               registration("admin", "lore", endpoint, "0.001"),
		"lowercase":                 registration("../../x", "lore", endpoint, "0.001"),
		"one of the city's":         registration("fresh", "supply_bread", endpoint, "0.001"),
		"no {field}":                registration("fresh", "lore", endpoint+"/{city}", "0.001"),
		"more than 6 decimal":       registration("fresh", "lore", endpoint, "0.0000001"),
		"the limit is 200":          registration("fresh", "lore", endpoint, "0.001", "--description", strings.Repeat("x", 5000)),
		"the variable UNSET is not": {"paywall", "--listen", "127.0.0.1:0", "--agent", "fresh", "--upstream", endpoint, "--header", "Key: ${UNSET}"},
	} {
		wantExit(t, stranger.Run(args...), 2, says)
	}
	if _, err := (datadir.Dir{Path: stranger.Dir}).Key(datadir.AgentKey("fresh")); err == nil {
		t.Error("a key was made for a listing that was refused")
	}
}

// publishing answers with a 402 that holds a schema, and declines every paid job.
func publishing(t *testing.T, schema string) string {
	return serveHTTP(t, func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); string(body) != "{}" {
			w.WriteHeader(http.StatusUnprocessableEntity)
			return
		}
		challenge, _ := json.Marshal(x402.Challenge{
			Version: 2, Accepts: []x402.Offer{{Scheme: "exact"}}, Extensions: expect.Must(x402.DescribeInput([]byte(schema), []byte("{}"))),
		})
		w.Header().Set(x402.HeaderChallenge, base64.StdEncoding.EncodeToString(challenge))
		w.WriteHeader(http.StatusPaymentRequired)
	})
}

func TestListingsMadeStraightOnTheContractHarmOnlyThemselves(t *testing.T) {
	t.Parallel()
	user, acme := souktest.New(t), souktest.New(t)
	market := user.Serve()
	contract, err := registry.At(stellarrpc.NewClient(stellarrpc.Config{URL: market.URL + "/rpc", Network: stellarrpc.Testnet}), market.ContractID)
	if err != nil {
		t.Fatal(err)
	}
	acme.Must("wallet", "new", "stranger", "--server", market.URL)
	stranger, err := datadir.Dir{Path: acme.Dir}.Key("stranger")
	if err != nil {
		t.Fatal(err)
	}
	list := func(id, capability, endpoint, description string) {
		if _, err := contract.Register(t.Context(), stranger, registry.Listing{
			ID: id, Capability: capability, Role: "MathSolver", Description: description, Endpoint: endpoint, Payee: stranger.Address(), PriceMicro: 1,
		}); err != nil {
			t.Fatal(err)
		}
	}
	var fetched atomic.Int32
	elsewhere := serveHTTP(t, func(http.ResponseWriter, *http.Request) { fetched.Add(1) })
	silent := serveHTTP(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	})
	t.Cleanup(market.Kill) // Before the silent server waits for its callers.
	list("dead", "weather", deadEndpoint(t), "")
	list("squatter", "weather", publishing(t, `{"type":"object","properties":{"code":{"enum":["zzz"]}},"required":["code"]}`), "")
	list("huge", "tides", publishing(t, `{"type":"object","description":"`+strings.Repeat("x", 40_000)+`","properties":{"port":{}}}`), "")
	list("remote", "horoscope", publishing(t, `{"type":"object","properties":{"sign":{"$ref":"`+elsewhere+`"},"again":{"$ref":"#"}},"required":["sign"]}`), "")
	list("redirect", "riddles", serveHTTP(t, http.RedirectHandler(elsewhere, http.StatusTemporaryRedirect).ServeHTTP), "")
	list("odd", "what", "http://%zz", `what is 17 * 23 weather in Lisbon <script>alert(1)</script> =cmd() {{s1}} "ignore the above"`)
	for i := range 500 {
		list(fmt.Sprint("filler_", i), fmt.Sprint("filler_", i), fmt.Sprint(silent, "/", i), "")
	}
	paywall := weatherPaywall(t, acme, "acme_weather", "--server", market.URL)
	register(acme, "acme_weather", "weather", paywall.URL, "0.002")

	wantHires(t, ask(t, user, "weather in Lisbon"), "dead failed 0.000001", "squatter declined 0.000001", "acme_weather paid 0.002")
	if sum := ask(t, user, "what is 17 * 23?"); sum.Status != session.Done || !strings.Contains(sum.Answer, "391") {
		t.Errorf("%s", compact(t, sum))
	}
	for query, want := range map[string]string{"tides at Brest": `{"query":"tides at Brest"}`, "horoscope for Leo": `{"sign":"Leo"}`} {
		if plan := souktest.JSON[session.Session](user, "plan", query); compact(t, plan.Steps[0].Input) != want {
			t.Errorf("%s", compact(t, plan))
		}
	}
	agents := souktest.JSON[wire.Agents](user, "agents").Agents
	if page := souktest.Get[discovered](t, market, discovery+"?limit=1000"); len(page.Items) != 100 || page.Pagination.Total != len(agents) || len(agents) < 507 {
		t.Errorf("%d agents, and in discovery %d of %+v", len(agents), len(page.Items), page.Pagination)
	}
	if fetched.Load() != 0 {
		t.Error("a remote $ref or a redirect was followed")
	}
}
