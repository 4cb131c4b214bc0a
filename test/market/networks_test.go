package market

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"souk/internal/chain/localnet/localnettest"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/faultproxy"
	"souk/internal/testkit/souktest"
)

// testKeys needs a node that is not on the local network.
func testKeys(t *testing.T, owner *souktest.User) {
	server := owner.Serve()
	alice := souktest.JSON[wire.Key](owner, "keys", "create", "first", "--per-query", "0.002", "--per-day", "0.0015")
	bob := souktest.JSON[wire.Key](owner, "keys", "create", "second")
	as := func(key wire.Key) []string { return []string{"Authorization", "Bearer " + key.Secret} }
	status := func(method, path, body string, headers ...string) int {
		return server.Call(t, method, path, body, headers...).Status
	}
	for _, path := range []string{"/api/query", "/api/plan", "/facilitator/settle", "/api/cancel/x"} {
		expect.Equal(t, path+" with no key", status(http.MethodPost, path, `{"query":"2+2"}`), http.StatusUnauthorized)
	}
	expect.Equal(t, "an RPC URL with a key in it", souktest.Get[wire.Network](t, server, "/api/network", as(bob)...).RPCURL, "")
	expect.Equal(t, "watching with no key", status(http.MethodGet, "/api/agents", ""), http.StatusOK)
	expect.Equal(t, "a budget above the cap", status(http.MethodPost, "/api/query", `{"query":"2+2","budget":"0.01"}`, as(alice)...), http.StatusForbidden)

	id := server.Submit(t, `{"query":"2+2"}`, append(as(alice), "Idempotency-Key", "same")...)
	s := server.Ended(t, id, as(alice)...)
	expect.Equal(t, "status", s.Status, session.Done)
	expect.Equal(t, "the default budget under the cap", s.Budget, usdc("0.002"))
	for _, path := range []string{"/api/status/" + id, "/api/events/" + id} {
		expect.Equal(t, "another key's session", status(http.MethodGet, path, "", as(bob)...), http.StatusNotFound)
		expect.Equal(t, "a session with no key", status(http.MethodGet, path, ""), http.StatusUnauthorized)
	}
	expect.Equal(t, "cancelling another key's session", status(http.MethodPost, "/api/cancel/"+id, "", as(bob)...), http.StatusNotFound)
	if server.Submit(t, `{"query":"hello"}`, append(as(bob), "Idempotency-Key", "same")...) == id {
		t.Error("idempotency keys are shared between API keys")
	}

	server.Kill()
	server = owner.Serve("--listen", strings.TrimPrefix(server.URL, "http://"))
	expect.Contains(t, souktest.New(t).Run("ask", "2+2", "--server", server.URL, "--api-key", alice.Secret).Stdout, "API key's cap for today")
	owner.Must("keys", "revoke", alice.ID)
	expect.Equal(t, "a revoked key", status(http.MethodGet, "/api/status/"+id, "", as(alice)...), http.StatusUnauthorized)
	files, _ := filepath.Glob(filepath.Join(owner.Dir, "souk.db*"))
	for _, file := range files {
		data, _ := os.ReadFile(file)
		expect.Equal(t, "a key in "+file, strings.Contains(string(data), bob.Secret), false)
	}
}

func TestThePartsOnTheirOwn(t *testing.T) {
	t.Parallel()
	net := localnettest.Start(t)
	onChain := "SOUK_RPC_URL=" + net.RPCURL
	facilitator := souktest.New(t, onChain).Listen("facilitator")
	proxy := faultproxy.Start(t, facilitator.URL)
	proxy.Set(func(request faultproxy.Request) faultproxy.Fault {
		if request.Header.Get("Authorization") != "Bearer secret" {
			return faultproxy.Status(http.StatusUnauthorized, "{}")
		}
		request.Header.Del("Authorization")
		return faultproxy.Fault{}
	})
	admin := souktest.New(t, onChain)
	contract := souktest.JSON[wire.Network](admin, "deploy").ContractID
	expect.Equal(t, "a second deploy", admin.Must("deploy"), "CONTRACT_ID="+contract+"\n")

	user := souktest.New(t, onChain, "CONTRACT_ID="+contract, "SOUK_FACILITATOR_URL="+proxy.URL+"/facilitator", "SOUK_FACILITATOR_KEY=secret")
	user.Must("ask", "2+2")
	expect.Equal(t, "settlements by the outside facilitator", proxy.Count("/facilitator/settle"), 1)
	expect.Equal(t, "records by a node that is no recorder", agent(t, user, "mth_exact").JobsDone, 0)
	expect.Contains(t, user.Must("doctor"), "not one of its recorders", "settles exact payments")

	admin.Must("deploy", "--add-recorder", souktest.JSON[wire.Wallet](user, "wallet").Address)
	user.Must("ask", "2+2")
	expect.Equal(t, "records once it is one", agent(t, user, "mth_exact").JobsDone, 2)

	expect.Contains(t, user.Run("agents", "--rpc-url", localnettest.Start(t).RPCURL).Stderr, "no registry contract")
	user.Env = user.Env[1:] // The folder still remembers the right chain.

	net.Advance(200 * 24 * time.Hour)
	user.Must("ask", "2+2")
	expect.Equal(t, "records after the registry was archived", agent(t, user, "mth_exact").JobsDone, 3)

	wrong := souktest.New(t, onChain).Run("ask", "2+2", "--network", "pubnet", "--daily-cap", "1")
	expect.Contains(t, wrong.Stderr, "Test SDF Network", "Public Global")
}

func TestDoctorSaysWhatToFix(t *testing.T) {
	t.Parallel()
	proxy := faultproxy.Start(t, localnettest.Start(t).RPCURL)
	proxy.Set(func(faultproxy.Request) faultproxy.Fault {
		return faultproxy.Status(http.StatusInternalServerError, "")
	})
	result := souktest.New(t, "LLM_BASE_URL="+proxy.URL).Run("doctor", "--rpc-url", proxy.URL, "--source", "kraken="+proxy.URL)
	expect.Equal(t, "exit status", result.Status, 1)
	expect.Contains(t, result.Stdout, "fault  chain", "--rpc-url", "fault  model", "LLM_BASE_URL", "fault  kraken", "off    coinbase")
	user := souktest.New(t)
	user.Must("doctor", "--rpc-url", localnettest.Start(t).RPCURL)
	user.Must("ask", "2+2", "--ledger-close", "10ms") // Which only a folder with its own chain takes.
}
