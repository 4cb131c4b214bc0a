package api

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"souk/internal/cli/client"
	"souk/internal/games/city"
	"souk/internal/games/world"
	"souk/internal/games/world/worldtest"
	"souk/internal/platform/store/storetest"
	"souk/internal/testkit/expect"
)

func TestWhatNeedsTheWorldsWriter(t *testing.T) {
	for route, want := range map[string]bool{
		"GET /world/arena-1/log": true, "POST /api/v1/agents/agent_1/actions": true, "GET /api/v1/market": true, "GET /city/briefing.md": true,
		"POST /game/controls/move": true, "DELETE /arena/mcp": true, "GET /play.md": true, "GET /city": true, "GET /arenas/arena-1": true,
		"POST /agents/supply_flour/x": true,

		"GET /": false, "GET /plaza": false, "POST /api/query": false, "POST /api/agent/chat": false, "POST /agents/math": false,
	} {
		method, path, _ := strings.Cut(route, " ")
		expect.Equal(t, route, needsWorlds(httptest.NewRequest(method, path, nil)), want)
	}
}

// direct hands a client's requests to a handler.
type direct struct{ http.Handler }

func (d direct) RoundTrip(r *http.Request) (*http.Response, error) {
	reply := httptest.NewRecorder()
	d.ServeHTTP(reply, r)
	return reply.Result(), nil
}

func TestLogsAreRationedAndAVerifierWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		logStore, mux := worldtest.LogStore(storetest.Open(t)), http.NewServeMux()
		worldtest.Open[*city.State](t, logStore, world.Founding{Name: "city", Rules: city.Rules})
		(&Server{LogStore: logStore}).MountLogs(mux)
		node, began := &client.Client{URL: "http://127.0.0.1", HTTP: &http.Client{Transport: direct{mux}}}, time.Now()
		for range logLimit.Burst + 1 {
			expect.Equal(t, "events", len(expect.Must(node.Log("city").Page(t.Context(), 0)).Events), 1)
		}
		expect.Equal(t, "the wait", time.Since(began), time.Second)
	})
}
