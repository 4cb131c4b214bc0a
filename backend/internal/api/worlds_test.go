package api

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"souk/backend/internal/relay"
	"souk/backend/internal/routing"
	"souk/dashboard"
	"souk/internal/cli/client"
	"souk/internal/games/city"
	"souk/internal/games/world"
	"souk/internal/games/world/worldtest"
	"souk/internal/platform/store/storetest"
	"souk/internal/testkit/expect"
)

func TestWhatIsRelayedToTheWorldsWriter(t *testing.T) {
	relayed := false
	elsewhere := Worlds{Handlers: func() (routing.Table, bool) { return nil, false }, Relay: &relay.Relay{
		Life: t.Context(), Departure: func() <-chan struct{} { return nil },
		Writer:     func(context.Context) (string, error) { return "", nil },
		AskToRetry: func(http.ResponseWriter, *http.Request, string) { relayed = true },
	}}
	router := testRouter(t, nil)
	market := router.MountMarket(Market{})
	market.MountDashboard(elsewhere, dashboard.Games{})
	market.MountChat(Chat{})
	router.MountWorkers(Workers{}, elsewhere)
	router.MountWorlds(elsewhere)
	for route, want := range map[string]bool{
		"GET /world/arena-1/log": true, "POST /api/v1/agents/agent_1/actions": true, "GET /api/v1/market": true, "GET /city/briefing.md": true,
		"POST /game/controls/move": true, "DELETE /arena/mcp": true, "GET /play.md": true, "GET /city": true, "GET /arenas/arena-1": true,
		"POST /agents/supply_flour/x": true, "HEAD /world/city/checkpoint": true, "GET /api/v1/city/characters/AC%2FDC": true,

		"GET /": false, "GET /plaza": false, "POST /api/query": false, "POST /api/agent/chat": false, "POST /agents/math": false,
	} {
		method, path, _ := strings.Cut(route, " ")
		relayed = false
		router.engine.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(method, path, nil))
		expect.Equal(t, route, relayed, want)
	}
}

func TestAReplyThatIsCutShortDoesNotLookComplete(t *testing.T) {
	router := testRouter(t, nil)
	router.MountWorlds(writing(nil, routing.Table{"/play.md": http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "half")
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler) // As the relay does when the writer dies.
	})}))
	server := httptest.NewServer(router.Handler())
	defer server.Close()
	response := expect.Must(server.Client().Get(server.URL + "/play.md"))
	defer response.Body.Close()
	if body, err := io.ReadAll(response.Body); err == nil {
		t.Errorf("read %q with no error", body)
	}
}

func writing(logStore *world.LogStore, handlers routing.Table) Worlds {
	return Worlds{LogStore: logStore, Relay: &relay.Relay{}, Handlers: func() (routing.Table, bool) { return handlers, true }}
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
		logStore, router := worldtest.LogStore(storetest.Open(t)), testRouter(t, nil)
		worldtest.Open[*city.State](t, logStore, world.Founding{Name: "city", Rules: city.Rules})
		router.MountWorlds(writing(logStore, nil))
		node, began := &client.Client{URL: "http://127.0.0.1", HTTP: &http.Client{Transport: direct{router.Handler()}}}, time.Now()
		for range logLimit.Burst + 1 {
			expect.Equal(t, "events", len(expect.Must(node.Log("city").Page(t.Context(), 0)).Events), 1)
		}
		expect.Equal(t, "the wait", time.Since(began), time.Second)
	})
}
