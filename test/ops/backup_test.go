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
	"souk/internal/chain/localnet/localnettest"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/ops/backup"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
)

func TestARestoredFolderIsWholeAndStaysSoWhenPruned(t *testing.T) {
	t.Parallel()
	user, restored := souktest.New(t, souktest.WithCity, "SOUK_HOUSE_AGENTS=false"), souktest.New(t, souktest.WithCity, "SOUK_HOUSE_AGENTS=false")
	file := filepath.Join(t.TempDir(), "market.backup")
	server := user.Serve("--trials=false")
	id := server.Submit(t, sum, "Idempotency-Key", "first")
	server.Ended(t, id)
	payment := newOutsider(t, localnettest.Dial(t, server.URL), server).sign(t)
	expect.Equal(t, "a sale", pay(t, server, payment).Status, http.StatusOK)
	user.Must("world", "create", "ada")
	receipt := server.Call(t, http.MethodGet, "/api/receipt/"+id, "").Body
	log := cityLog(t, server)
	expect.Contains(t, user.Run("backup", file).Stderr, "stop it first")
	server.Signal(syscall.SIGTERM)
	expect.Equal(t, "exit status", server.Wait().Status, 0)
	user.Must("backup", file)

	restoring := restored.Run("restore", file)
	expect.Equal(t, "restore's exit status", restoring.Status, 0)
	expect.Contains(t, restoring.Stderr, "a key revoked since then can spend again")
	expect.Contains(t, restored.Must("timeline", "juggling"), "no such event") // With no serve running.
	editBooks(t, restored, makeOld)
	server = restored.Serve("--trials=false")
	server.Await(`what="stored replies" count=2`)
	server.Await("what=workflows count=1")

	expect.Equal(t, "the session of the same key", server.Submit(t, sum, "Idempotency-Key", "first"), id)
	expect.Equal(t, "the receipt", server.Call(t, http.MethodGet, "/api/receipt/"+id, "").Body, receipt)
	expect.Contains(t, server.Call(t, http.MethodGet, "/api/events/"+id, "").Body, "391")
	expect.Equal(t, "an old payment, sent again", pay(t, server, payment).Status, http.StatusGone)
	verified := restored.StartWithInput(strings.NewReader(receipt), "receipt", "verify", "-", "--rpc-url", server.URL+"/rpc").Wait()
	expect.Equal(t, "verifying the receipt on the chain: "+verified.Stdout+verified.Stderr, verified.Status, 0)
	expect.Equal(t, "the city's log begins as it did", strings.HasPrefix(cityLog(t, server), log), true)
	expect.Contains(t, restored.Must("world", "inspect", "ada"), "ada")
	restored.Must("world", "verify")

	expect.Equal(t, "a new query", server.Ended(t, server.Submit(t, sum)).Status, session.Done)
	expect.Equal(t, "the wallet's loss", faucetUSDC-souktest.JSON[wire.Wallet](restored, "wallet").USDC, 2*mathPrice)
	expect.Equal(t, "sales audited", souktest.JSON[audit.Report](restored, "audit").Sales.Checked, 3)
}

func cityLog(t *testing.T, server *souktest.Server) string {
	var log []byte
	for _, event := range souktest.Get[struct{ Events []json.RawMessage }](t, server, "/world/city/log?from=0").Events {
		log = append(log, event...)
	}
	expect.Contains(t, string(log), "ada")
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
	server.Submit(t, `{"query": "`+twoSteps[1]+`"}`, "Idempotency-Key", "job")
	<-net.reached
	server.Kill()
	clear()
	file := filepath.Join(t.TempDir(), "market.backup")
	user.Must("backup", file)
	copyFolder(t, user.Dir, copied.Dir)
	expect.Equal(t, "the query in the first folder", souktest.Decode[session.Session](t, user.Must(twoSteps...)).Status, session.Done)

	expect.Equal(t, "queries cancelled by restore", souktest.JSON[backup.Summary](restored, "restore", file).Cancelled, 1)
	manager := souktest.JSON[wire.Wallet](user, "wallet").Address
	balance := net.USDC(t, manager)
	for name, older := range map[string]*souktest.User{"restored": restored, "copied by hand": copied} {
		result := older.Run(twoSteps...)
		expect.Contains(t, result.Stderr, "older than the chain")
		expect.Equal(t, "the query once "+name, souktest.Decode[session.Session](t, result.Stdout).Status, session.Cancelled)
		expect.Equal(t, "the wallet once "+name, net.USDC(t, manager), balance)
	}
	next := restored.Run("ask", "what is 2 + 2")
	expect.Equal(t, "a new query's exit status", next.Status, 0)
	expect.Equal(t, "it is told of the gap again", strings.Contains(next.Stderr, "older than the chain"), false)
	var recorded int64
	for _, agent := range souktest.JSON[wire.Agents](restored, "agents").Agents {
		recorded += agent.JobsDone + agent.JobsFailed
	}
	expect.Equal(t, "jobs on the chain", recorded, 3)
	audited := restored.Run("audit")
	expect.Equal(t, "the audit's exit status", audited.Status, 1)
	expect.Contains(t, audited.Stdout, "belongs to no purchase")
}

func TestRowsThatWereLeftInABackupAreNotBoughtAgain(t *testing.T) {
	t.Parallel()
	net := localnettest.Start(t)
	user, restored := souktest.New(t, "SOUK_RPC_URL="+net.RPCURL), souktest.New(t, "SOUK_RPC_URL="+net.RPCURL)
	rows := []string{"ask", "calculate each:\n2+2\n3*4\n5-1", "--id", "rows"}
	user.Must(rows...)
	editBooks(t, user, "UPDATE step_rows SET status = 'planned' WHERE number = 3; UPDATE sessions SET cancelled = TRUE")
	file := filepath.Join(t.TempDir(), "market.backup")
	user.Must("backup", file)

	restored.Must("restore", file)
	repeat := restored.Run(rows...)
	expect.Equal(t, "the exit status", repeat.Status, 1)
	expect.Contains(t, repeat.Stderr, "may have been paid for since")
}

func copyFolder(t *testing.T, from, to string) {
	if err := os.CopyFS(to, os.DirFS(from)); err != nil {
		t.Fatal(err)
	}
	for _, key := range expect.Must(filepath.Glob(filepath.Join(to, "keys", "*"))) {
		if err := os.Chmod(key, 0o600); err != nil {
			t.Fatal(err)
		}
	}
}
