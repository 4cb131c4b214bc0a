package interop

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"souk/internal/cli/client"
	"souk/internal/games/arena"
	"souk/internal/games/world"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
)

// arenaAccount is the Account of official/mcp-arena.js.
type arenaAccount struct {
	Arena, Verb, StaleCall, Winner string
	Lists                          map[string][]string
	SecondsRemaining               float64
}

func TestTheOfficialClientPlaysAMatch(t *testing.T) {
	t.Parallel()
	node := expect.Program(t, "node")
	installed(t, "node", "node_modules/@modelcontextprotocol/sdk")
	server := souktest.New(t).Serve("--trials=false", "--arena-lobby", "1ms")
	command, _ := peer(t, node, "official/mcp-arena.js", server.URL)
	output, err := command.Output()
	if err != nil {
		t.Fatal(err)
	}
	played := souktest.Decode[arenaAccount](t, string(output))

	unarmed := []string{"drop", "look", "move", "pass", "signal", "status", "strike", "take", "wait"}
	for stage, want := range map[string][]string{
		"joined": {"choose_name"}, "started": unarmed, "armed": slices.Concat(unarmed, []string{played.Verb}), "disarmed": unarmed,
		"done": {"look", "status", "wait"},
	} {
		if got := played.Lists[stage]; !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
			t.Errorf("%s: the tools are %v, want %v", stage, got, want)
		}
	}
	if !slices.Contains(played.Lists["ended"], "idea") || !strings.Contains(played.StaleCall, "which you do not have") ||
		played.SecondsRemaining <= 0 || played.SecondsRemaining > 30 {
		t.Errorf("%+v", played)
	}

	log := (&client.Client{URL: server.URL, HTTP: http.DefaultClient}).Log(played.Arena)
	verified, err := world.Verify(t.Context(), log, world.Verification{Rules: []world.Rules{arena.Rules}})
	if err != nil {
		t.Fatal(err)
	}
	if end := verified.State.(*arena.State); end.Phase != arena.Over || end.Winner != played.Winner {
		t.Errorf("the log ends %s, won by %q; the client saw %q win", end.Phase, end.Winner, played.Winner)
	}
	souktest.New(t).Must("world", "verify", server.URL, "--world", played.Arena)
	for path, want := range map[string]bool{"/world/" + played.Arena + "/log": false, "/arenas/ideas": true} {
		if reply := server.Call(t, http.MethodGet, path, ""); reply.Status != http.StatusOK || strings.Contains(reply.Body, "zanzibar") != want {
			t.Errorf("%s: %d; it should have the agent's words: %t", path, reply.Status, want)
		}
	}
}
