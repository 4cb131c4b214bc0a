// Package trials_test checks trials, disputes and the demo through the souk binary, with workers of the test's own.
package trials_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/agents"
	"souk/internal/chain/funding"
	"souk/internal/chain/registry"
	"souk/internal/chain/stellarrpc"
	"souk/internal/model/capability"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
	"souk/x402"
	"souk/x402/stellar"
)

func TestMain(m *testing.M) { souktest.Main(m) }

type market struct {
	*souktest.User
	server *souktest.Server
	t      *testing.T
}

func serve(t *testing.T, user *souktest.User, flags ...string) *market {
	return &market{User: user, server: user.Serve(append(flags, "--open")...), t: t}
}

// stranger is an outside worker behind a real paywall.
type stranger struct {
	// priceMicro is half that of the cheapest built-in worker unless set.
	priceMicro int64
	// closed makes it answer 404, as a host does before its service is deployed.
	closed atomic.Bool
	// paid, if set, runs once a payment has settled, before the buyer is answered.
	paid atomic.Pointer[func(*http.Request)]
}

func (m *market) list(s *stranger, id, capability string, answer func(input []byte) string) {
	m.t.Helper()
	url, key, priceMicro := m.server.URL, keypair.MustRandom(), cmp.Or(s.priceMicro, 500)
	price := money.Amount(priceMicro) * money.Micro
	client := stellarrpc.NewClient(stellarrpc.Config{URL: url + "/rpc", Network: stellarrpc.Testnet, HTTP: http.DefaultClient})
	expect.Must(funding.Funder{Chain: client, HTTP: http.DefaultClient, FaucetURL: url + "/friendbot"}.OpenForUSDC(m.t.Context(), key, 0))
	chain := expect.Must(stellar.NewChain(stellar.Config{Network: stellar.Testnet, RPCURL: url + "/rpc"}))
	paywall := expect.Must(x402.NewPaywall(x402.PaywallConfig{Facilitator: &x402.RemoteFacilitator{URL: url + "/facilitator"}, Chain: chain}))
	sell := paywall.Protect(x402.Route{Offer: expect.Must(chain.Offer(key.Address(), price.String()))}, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, answer(expect.Must(io.ReadAll(r.Body))))
	}))
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.closed.Load() {
			http.NotFound(w, r)
			return
		}
		reply := httptest.NewRecorder()
		sell.ServeHTTP(reply, r)
		if paid := s.paid.Load(); paid != nil && reply.Code == http.StatusOK {
			(*paid)(r)
		}
		for name, values := range reply.Header() {
			w.Header()[name] = values
		}
		w.WriteHeader(reply.Code)
		_, _ = reply.Body.WriteTo(w)
	}))
	m.t.Cleanup(service.Close)
	expect.Must(expect.Must(registry.At(client, m.server.ContractID)).Register(m.t.Context(), key, registry.Listing{
		ID: id, Capability: capability, Role: "Tester", Description: "A test's worker", Endpoint: service.URL, Payee: key.Address(), PriceMicro: priceMicro,
	}))
}

func (m *market) calculate(input []byte) string {
	workers := expect.Must(agents.Builtin(agents.Config{HTTP: http.DefaultClient}))
	scientific := workers[slices.IndexFunc(workers, func(w capability.Worker) bool { return w.ID == "mth_sci" })]
	return string(expect.Must(json.Marshal(expect.Must(scientific.Run(m.t.Context(), capability.Job{Input: input})))))
}

func nonsense([]byte) string { return `{"result":"-123456789"}` }

// wildPrice repeats the pair that was asked for, so that only its price is wrong.
func wildPrice(input []byte) string {
	return strings.TrimSuffix(string(input), "}") + `,"price":"7","source":"thin air","asOf":"now"}`
}

func post[T any](m *market, path, body string, headers ...string) T {
	m.t.Helper()
	reply := m.server.Call(m.t, http.MethodPost, path, body, headers...)
	if reply.Status >= http.StatusMultipleChoices {
		m.t.Fatalf("POST %s: %d %s", path, reply.Status, reply.Body)
	}
	return souktest.Decode[T](m.t, reply.Body)
}

func (m *market) ask(query string, headers ...string) session.Session {
	m.t.Helper()
	return m.await(post[wire.Accepted](m, "/api/query", fmt.Sprintf(`{"query":%q}`, query), headers...).SessionID, headers...)
}

func (m *market) await(id string, headers ...string) (s session.Session) {
	m.t.Helper()
	souktest.Eventually(m.t, "the query ends", func() bool {
		s = souktest.Get[session.Session](m.t, m.server, "/api/status/"+id, headers...)
		return s.Status != session.Running
	})
	return s
}

// hired is who does the next sum.
func (m *market) hired() string {
	m.t.Helper()
	return m.ask("what is 17 * 23").Steps[0].Hires[0].Agent
}

func (m *market) report() wire.TrialReport {
	return souktest.Get[wire.TrialReport](m.t, m.server, "/api/trials")
}

func (m *market) stats(id string) wire.TrialStats {
	for _, stats := range m.report().Agents {
		if stats.Agent == id {
			return stats
		}
	}
	return wire.TrialStats{}
}

func (m *market) awaitStanding(id, standing string) {
	m.t.Helper()
	souktest.Eventually(m.t, id+" is "+standing, func() bool { return m.stats(id).Standing == standing })
}

// wantOnChain waits for an agent's records, and then wants exactly so many.
func (m *market) wantOnChain(id string, done, failed int64) {
	m.t.Helper()
	var row wire.Agent
	souktest.Eventually(m.t, "the registry has the results of "+id, func() bool {
		listed := souktest.Get[wire.Agents](m.t, m.server, "/api/agents").Agents
		row = listed[slices.IndexFunc(listed, func(a wire.Agent) bool { return a.ID == id })]
		return row.JobsDone+row.JobsFailed >= done+failed
	})
	if row.JobsDone != done || row.JobsFailed != failed {
		m.t.Errorf("%s has %d done and %d failed, want %d and %d", id, row.JobsDone, row.JobsFailed, done, failed)
	}
}

func (m *market) usdc() money.Amount {
	return souktest.JSON[wire.Wallet](m.User, "wallet").USDC
}

func verdicts(trials []wire.Trial) map[string]string {
	byAgent := map[string]string{}
	for _, trial := range trials {
		byAgent[trial.Agent] = trial.Verdict
	}
	return byAgent
}

func reasonOf(candidates []session.Candidate, id string) string {
	return candidates[slices.IndexFunc(candidates, func(c session.Candidate) bool { return c.Agent == id })].Reason
}
