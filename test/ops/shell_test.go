package ops

import (
	"net/http"
	"strings"
	"testing"

	"souk/internal/testkit/souktest"
)

func TestCompletion(t *testing.T) {
	t.Parallel()
	user := souktest.New(t)
	for want, args := range map[string][]string{
		"__start_souk": {"completion", "bash"},
		"testnet":      {"__complete", "ask", "--network", ""},
	} {
		if got := user.Must(args...); !strings.Contains(got, want) {
			t.Errorf("%v lacks %q: %.200s", args, want, got)
		}
	}
	if result := user.Run("completion", "csh"); result.Status != 2 || result.Stdout != "" {
		t.Errorf("an unknown shell: got %+v", result)
	}
}

func TestAListInAVariableMayHaveSpaces(t *testing.T) {
	t.Parallel()
	chain := souktest.New(t).Listen("localnet")
	server := souktest.New(t, "SOUK_ALLOW_ORIGIN=https://one.example, https://two.example").Listen("facilitator", "--rpc-url", chain.URL+"/rpc")
	if reply := server.Call(t, http.MethodGet, "/api/network", "", "Origin", "https://two.example"); reply.Status != http.StatusOK {
		t.Errorf("got %d %s", reply.Status, reply.Body)
	}
}
