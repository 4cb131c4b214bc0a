package ops

import (
	"net/http"
	"strings"
	"testing"

	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
)

func TestWatchingANode(t *testing.T) {
	t.Parallel()
	user := souktest.New(t)
	const metricsKey = "0123456789abcdef"
	server := user.Serve("--trials=false")
	key := func(name string) []string {
		return []string{"Authorization", "Bearer " + souktest.JSON[wire.Key](user, "keys", "create", name).Secret}
	}
	asker, other := key("asker"), key("other")
	id := server.Submit(t, `{"query": "research the release", "text": "The secretword release shipped on time. Users loved it."}`, asker...)
	s := server.Ended(t, id, asker...)
	expect.Equal(t, "status", s.Status, session.Done)

	t.Run("the log has the id and none of the text, and the id opens nothing", func(t *testing.T) {
		server.Await(`msg="a query ended"`)
		for line := range strings.Lines(server.Output()) {
			if strings.Contains(line, "a hire ended") { // Sub-hires too.
				expect.Contains(t, line, "session="+id)
			}
		}
		expect.Equal(t, "the user's text is logged", strings.Contains(server.Output(), "secretword"), false)
		for _, route := range []string{"/api/status/", "/api/events/", "/api/receipt/"} {
			expect.Equal(t, route+" with another key", server.Call(t, http.MethodGet, route+id, "", other...).Status, http.StatusNotFound)
			expect.Equal(t, route+" with none", server.Call(t, http.MethodGet, route+id, "").Status, http.StatusUnauthorized)
		}
		expect.Equal(t, "cancelling with another key", server.Call(t, http.MethodPost, "/api/cancel/"+id, "", other...).Status, http.StatusNotFound)
	})

	t.Run("the metrics count it, in no stranger's words", func(t *testing.T) {
		server := server.As(user.OwnerToken())
		server.Call(t, http.MethodGet, "/secretword", "")
		server.Call(t, http.MethodPost, "/agents/secretword/secretword", "{}")
		awaitMetric(t, server, "souk_outbox_records", 0)
		hires := float64(strings.Count(server.Output(), "status=paid"))
		for series, want := range map[string]float64{
			`souk_query_duration_seconds_count{status="done"}`:                     1,
			`souk_hires_total{status="paid"}`:                                      hires,
			`souk_settlement_duration_seconds_count{outcome="settled"}`:            hires,
			`souk_http_requests_total{code="202",route="/api/query"}`:              1,
			`souk_http_requests_total{code="404",route="other"}`:                   1,
			`souk_http_requests_total{code="404",route="/agents/:capability/:id"}`: 1,
			"souk_held_usdc":      0,
			"souk_catalog_agents": float64(len(souktest.Get[wire.Agents](t, server, "/api/agents").Agents)),
		} {
			awaitMetric(t, server, series, want)
		}
		for _, series := range []string{"souk_spent_usdc_total", "souk_fees_today_xlm", `souk_world_events{rules="plaza"}`, "go_goroutines"} {
			expect.Equal(t, series+" is above 0", metric(t, server, series) > 0, true)
		}
		all := server.Call(t, http.MethodGet, "/metrics", "").Body
		expect.Equal(t, "a caller's words are a label", strings.Contains(all, "secretword") || strings.Contains(all, id), false)
	})

	t.Run("only the operator reads the metrics", func(t *testing.T) {
		status := func(headers ...string) int { return server.Call(t, http.MethodGet, "/metrics", "", headers...).Status }
		expect.Equal(t, "with an API key", status(asker...), http.StatusUnauthorized)
		expect.Equal(t, "through a proxy", status("X-Forwarded-For", "192.0.2.1"), http.StatusUnauthorized)
		server.Kill()
		server = user.Serve("--trials=false", "--metrics-key", metricsKey)
		expect.Equal(t, "with no key, once there is one", status(), http.StatusUnauthorized)
		expect.Equal(t, "with the key", status("Authorization", "Bearer "+metricsKey, "X-Forwarded-For", "192.0.2.1"), http.StatusOK)
		expect.Equal(t, "a query with that key", server.Call(t, http.MethodPost, "/api/query", sum, "Authorization", "Bearer "+metricsKey).Status,
			http.StatusUnauthorized)
	})
}
