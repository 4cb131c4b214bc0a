package ops

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"souk/internal/audit"
	"souk/internal/backup"
	"souk/internal/localnet/localnettest"
	"souk/internal/session"
	"souk/internal/souktest"
	"souk/internal/wire"
)

func TestARestoredFolderIsWholeAndStaysSoWhenPruned(t *testing.T) {
	t.Parallel()
	user, restored := souktest.New(t, souktest.WithCity, "SOUK_HOUSE_AGENTS=false"), souktest.New(t, souktest.WithCity, "SOUK_HOUSE_AGENTS=false")
	file := filepath.Join(t.TempDir(), "market.backup")
	server := user.Serve("--trials=false")
	id := submit(t, server, sum, "Idempotency-Key", "first")
	ended(t, server, id)
	payment := newOutsider(t, localnettest.Dial(t, server.URL), server).sign(t)
	equal(t, "a sale", pay(t, server, payment).Status, http.StatusOK)
	user.Must("world", "create", "ada")
	receipt := server.Call(t, http.MethodGet, "/api/receipt/"+id, "").Body
	log := cityLog(t, server)
	contains(t, user.Run("backup", file).Stderr, "stop it first")
	server.Signal(syscall.SIGTERM)
	equal(t, "exit status", server.Wait().Status, 0)
	user.Must("backup", file)

	restored.Must("restore", file)
	edit(t, restored, makeOld)
	server = restored.Serve("--trials=false")
	server.Await(`what="stored replies" count=2`)
	server.Await("what=workflows count=1")

	equal(t, "the session of the same key", submit(t, server, sum, "Idempotency-Key", "first"), id)
	equal(t, "the receipt", server.Call(t, http.MethodGet, "/api/receipt/"+id, "").Body, receipt)
	contains(t, server.Call(t, http.MethodGet, "/api/events/"+id, "").Body, "391")
	equal(t, "an old payment, sent again", pay(t, server, payment).Status, http.StatusGone)
	verified := restored.StartWithInput(strings.NewReader(receipt), "receipt", "verify", "-", "--rpc-url", server.URL+"/rpc").Wait()
	equal(t, "verifying the receipt on the chain: "+verified.Stdout+verified.Stderr, verified.Status, 0)
	equal(t, "the city's log begins as it did", strings.HasPrefix(cityLog(t, server), log), true)
	contains(t, restored.Must("world", "inspect", "ada"), "ada")
	restored.Must("world", "verify")

	equal(t, "a new query", ended(t, server, submit(t, server, sum)).Status, session.Done)
	equal(t, "the wallet's loss", faucetUSDC-souktest.JSON[wire.Wallet](restored, "wallet").USDC, 2*mathPrice)
	equal(t, "sales audited", souktest.JSON[audit.Report](restored, "audit").Sales.Checked, 3)
}

func cityLog(t *testing.T, server *souktest.Server) string {
	var log []byte
	for _, event := range souktest.Get[struct{ Events []json.RawMessage }](t, server, "/world/city/log?from=0").Events {
		log = append(log, event...)
	}
	contains(t, string(log), "ada")
	return string(log)
}

func TestBooksOlderThanTheirChainPayAndRecordNothingTwice(t *testing.T) {
	t.Parallel()
	net := newChain(t)
	env := []string{net.env, "SOUK_CHANNELS=1"}
	user, restored, copied := souktest.New(t, env...), souktest.New(t, env...), souktest.New(t, env...)
	twoSteps := []string{"ask", "what is the sentiment of 'Good news', then what is 17 * 23", "--id", "job", "--json"}
	server := user.Serve("--trials=false", "--max-sales=1") // So one step is signed while the other waits.
	clear := net.jam()
	submit(t, server, `{"query": "`+twoSteps[1]+`"}`, "Idempotency-Key", "job")
	<-net.reached
	server.Kill()
	clear()
	file := filepath.Join(t.TempDir(), "market.backup")
	user.Must("backup", file)
	copyFolder(t, user.Dir, copied.Dir)
	equal(t, "the query in the first folder", souktest.Decode[session.Session](t, user.Must(twoSteps...)).Status, session.Done)

	equal(t, "queries cancelled by restore", souktest.JSON[backup.Summary](restored, "restore", file).Cancelled, 1)
	manager := souktest.JSON[wire.Wallet](user, "wallet").Address
	balance := net.USDC(t, manager)
	for name, older := range map[string]*souktest.User{"restored": restored, "copied by hand": copied} {
		result := older.Run(twoSteps...)
		contains(t, result.Stderr, "older than the chain")
		equal(t, "the query once "+name, souktest.Decode[session.Session](t, result.Stdout).Status, session.Cancelled)
		equal(t, "the wallet once "+name, net.USDC(t, manager), balance)
	}
	next := restored.Run("ask", "what is 2 + 2")
	equal(t, "a new query's exit status", next.Status, 0)
	equal(t, "it is told of the gap again", strings.Contains(next.Stderr, "older than the chain"), false)
	var recorded int64
	for _, agent := range souktest.JSON[wire.Agents](restored, "agents").Agents {
		recorded += agent.JobsDone + agent.JobsFailed
	}
	equal(t, "jobs on the chain", recorded, 3)
	audited := restored.Run("audit")
	equal(t, "the audit's exit status", audited.Status, 1)
	contains(t, audited.Stdout, "belongs to no purchase")
}

func copyFolder(t *testing.T, from, to string) {
	if err := os.CopyFS(to, os.DirFS(from)); err != nil {
		t.Fatal(err)
	}
	for _, key := range must(filepath.Glob(filepath.Join(to, "keys", "*"))) {
		if err := os.Chmod(key, 0o600); err != nil {
			t.Fatal(err)
		}
	}
}
