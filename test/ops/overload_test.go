package ops

import (
	"net/http"
	"strings"
	"sync"
	"syscall"
	"testing"

	"souk/internal/model/money"
	"souk/internal/model/wire"
	"souk/internal/platform/store/storetest"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
)

func refusedWith(t *testing.T, what string, reply souktest.Reply, status int) {
	t.Helper()
	if reply.Status != status || reply.Header.Get("Retry-After") == "" {
		t.Errorf("%s: got %d with Retry-After %q, want %d: %s", what, reply.Status, reply.Header.Get("Retry-After"), status, reply.Body)
	}
}

// The chain takes no transaction while the node is filled, so what is refused does not depend on this machine's speed.
func TestAFullNodeRefusesTheExcessAndFinishesTheRestBeforeItStops(t *testing.T) {
	t.Parallel()
	t.Run("SQLite", func(t *testing.T) { overloadAndStop(t) })
	t.Run("PostgreSQL", func(t *testing.T) {
		if testing.Short() {
			t.Skip("it starts a database server")
		}
		database := storetest.StartServer(t).NewSchema(t)
		user := overloadAndStop(t, "SOUK_DATABASE_URL="+database)

		// With a server at hand, pruning is tried on it too.
		books := storetest.Join(t, database)
		schema := books.Postgres().Config().ConnConfig.RuntimeParams["search_path"]
		expect.Must(books.Postgres().Exec(t.Context(), strings.Replace(makeOld, "workflow_status", schema+"_dbos.workflow_status", 1)))
		server := user.Serve("--trials=false", "--channels=2")
		server.Await(`what="stored replies" count=6`)
		server.Await("what=workflows count=3")
	})
}

func overloadAndStop(t *testing.T, env ...string) *souktest.User {
	const queries, sales, times = 3, 2, 10
	net := newChain(t)
	user := souktest.New(t, append(env, net.env)...)
	server := user.Serve("--trials=false", "--max-queries=3", "--max-sales=2", "--channels=2", "--log-format=json")
	buyer := newOutsider(t, net.Net, server)
	earlier := buyer.sign(t)
	firstReply := pay(t, server, earlier)
	expect.Equal(t, "a sale with room", firstReply.Status, http.StatusOK)

	clear := net.jam()
	var accepted sync.WaitGroup
	for range sales {
		payment := buyer.sign(t)
		accepted.Go(func() { expect.Equal(t, "an accepted sale", pay(t, server, payment).Status, http.StatusOK) })
	}
	awaitMetric(t, server, "souk_sales_in_progress", sales)
	ids := []string{server.Submit(t, sum, "Idempotency-Key", "first"), server.Submit(t, sum), server.Submit(t, sum)}
	// With the paywall full of outsiders, two of the node's own payments are in, and the third waits unsigned.
	awaitMetric(t, server, "souk_held_usdc", 0.002)
	awaitMetric(t, server, "souk_hires_waiting", 1)
	expect.Equal(t, "queries running", metric(t, server, "souk_queries_running"), queries)

	var excess sync.WaitGroup
	for range times * queries {
		excess.Go(func() {
			refusedWith(t, "a query", server.Call(t, http.MethodPost, "/api/query", sum), http.StatusTooManyRequests)
		})
	}
	for range times * sales {
		payment := buyer.sign(t)
		excess.Go(func() { refusedWith(t, "a paid call", pay(t, server, payment), http.StatusTooManyRequests) })
	}
	excess.Wait()
	refusedWith(t, "a call for the terms, with a guess at the pass", server.Call(t, http.MethodPost, mathPath, mathInput, "Souk-Pass", "1"),
		http.StatusTooManyRequests)
	expect.Equal(t, "a repeated query's session", server.Submit(t, sum, "Idempotency-Key", "first"), ids[0])
	expect.Equal(t, "a paid reply, asked for again", pay(t, server, earlier).Body, firstReply.Body)
	expect.Equal(t, "queries refused", metric(t, server, `souk_refusals_total{reason="busy",work="query"}`), times*queries)
	expect.Equal(t, "sales refused", metric(t, server, `souk_refusals_total{reason="busy",work="sale"}`), times*sales+1)

	late := buyer.sign(t)
	server.Signal(syscall.SIGTERM)
	souktest.Eventually(t, "the health check fails", func() bool { return server.Call(t, http.MethodGet, "/healthz", "").Status != http.StatusOK })
	expect.Contains(t, server.Call(t, http.MethodGet, "/healthz", "").Body, "stopping")
	refusedWith(t, "a query while stopping", server.Call(t, http.MethodPost, "/api/query", sum), http.StatusServiceUnavailable)
	refusedWith(t, "a paid call while stopping", pay(t, server, late), http.StatusServiceUnavailable)
	clear()
	accepted.Wait()
	result := server.Wait()
	expect.Equal(t, "exit status", result.Status, 0)

	for _, id := range ids {
		expect.Equal(t, "the log of "+id, logOf(t, result.Stderr, id), "a query was accepted, a hire ended paid, a query ended done")
	}
	expect.Equal(t, "the outsider's loss", faucetUSDC-money.Amount(net.USDC(t, buyer.address)), (1+sales)*mathPrice)
	expect.Equal(t, "the manager's loss", faucetUSDC-souktest.JSON[wire.Wallet](user, "wallet").USDC, queries*mathPrice)
	worker := mathWorker(t, user)
	expect.Equal(t, "jobs done", worker.JobsDone, queries)
	expect.Equal(t, "jobs failed", worker.JobsFailed, 0)
	user.Must("audit")
	return user
}

// logOf sums up the lines that name a session. Every line must be JSON.
func logOf(t *testing.T, log, id string) string {
	var said []string
	for text := range strings.Lines(log) {
		line := souktest.Decode[struct{ Msg, Session, Status string }](t, text)
		if line.Session == id {
			said = append(said, strings.TrimSpace(line.Msg+" "+line.Status))
		}
	}
	return strings.Join(said, ", ")
}
