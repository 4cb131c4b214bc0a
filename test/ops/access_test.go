package ops

import (
	"net/http"
	"testing"

	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/internal/model/wire"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
)

func TestOtherSitesCannotCallTheLocalNetwork(t *testing.T) {
	t.Parallel()
	server := souktest.New(t).Listen("localnet", "--allow-host", "chain", "--allow-origin", "https://friend.example")
	for _, c := range []struct {
		header, value string
		status        int
	}{
		{"Origin", "https://other.example", http.StatusForbidden},
		{"Origin", "null", http.StatusForbidden},
		{"Host", "rebound.example", http.StatusForbidden},
		{"Sec-Fetch-Site", "cross-site", http.StatusForbidden},
		{"Origin", "https://friend.example", http.StatusOK},
		{"Origin", server.URL, http.StatusOK},
		{"Host", "chain:8000", http.StatusOK},
	} {
		rpc := server.Call(t, http.MethodPost, "/rpc", `{"jsonrpc":"2.0","id":1,"method":"getHealth"}`, c.header, c.value)
		faucet := server.Call(t, http.MethodGet, "/friendbot?addr="+keypair.MustRandom().Address(), "", c.header, c.value)
		if rpc.Status != c.status || faucet.Status != c.status {
			t.Errorf("%+v: /rpc gave %d and /friendbot %d", c, rpc.Status, faucet.Status)
		}
	}
}

// A proxy that adds no header sends just what these calls do.
func TestANodeThatExpectsOutsidersNeedsAKey(t *testing.T) {
	t.Parallel()
	quote := func(server *souktest.Server, headers ...string) int {
		return server.Call(t, http.MethodPost, "/api/plan", sum, headers...).Status
	}
	for _, flag := range []string{"--public-url=https://market.example", "--trusted-proxy=192.0.2.1"} {
		server := souktest.Prepared(t).Serve("--trials=false", flag)
		expect.Equal(t, flag, quote(server), http.StatusUnauthorized)
		server.Kill()
	}
	user := souktest.Prepared(t)
	server := user.Serve("--trials=false", "--allow-host=market.example")
	expect.Equal(t, "with no sign of outsiders", quote(server), http.StatusOK)
	expect.Equal(t, "under another name", quote(server, "Host", "market.example"), http.StatusUnauthorized)
	key := souktest.JSON[wire.Key](user, "keys", "create", "first")
	expect.Equal(t, "once there is a key", quote(server), http.StatusUnauthorized)
	expect.Equal(t, "with that key", quote(server, "X-Api-Key", key.Secret), http.StatusOK)
	user.Must("keys", "revoke", key.ID)
	expect.Equal(t, "once it is revoked", quote(server), http.StatusUnauthorized)
	user.Must("ask", "2+2")
	server.Kill()
	server = user.Serve("--trials=false", "--open")
	expect.Equal(t, "with --open", quote(server), http.StatusOK)
	expect.Equal(t, "with --open, through a proxy that says so", quote(server, "Via", "1.1 proxy"), http.StatusUnauthorized)
	expect.Contains(t, souktest.New(t).Run("serve", "--open", "--listen=127.0.0.1:0", "--network=testnet").Stderr, "--open")
}
