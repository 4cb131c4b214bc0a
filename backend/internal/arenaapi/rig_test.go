package arenaapi

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"souk/backend/internal/routing/routingtest"
	"souk/internal/games/arena"
	"souk/internal/games/arenahost"
	"souk/internal/games/world"
	"souk/internal/games/world/worldtest"
	"souk/internal/platform/store/storetest"
)

type rig struct {
	testing.TB
	*httptest.Server
	logStore *world.LogStore
}

func serve(tb testing.TB, turn, lobby time.Duration) rig {
	db, log := storetest.Open(tb), slog.New(slog.NewTextHandler(tb.Output(), nil))
	logStore := worldtest.LogStore(db)
	host, err := arenahost.Open(tb.Context(), arenahost.Config{DB: db, LogStore: logStore, Log: log, Turn: turn, Lobby: lobby})
	if err != nil {
		tb.Fatal(err)
	}
	life, end := context.WithCancel(tb.Context())
	server := httptest.NewServer(routingtest.Handler(Routes(life, Config{Host: host, Log: log})))
	server.Client().Transport.(*http.Transport).MaxIdleConnsPerHost = maxPlayers
	tb.Cleanup(func() {
		end()
		server.Close()
		if err := host.Close(); err != nil {
			tb.Error(err)
		}
	})
	return rig{tb, server, logStore}
}

type answer struct {
	status int
	header http.Header
	body   string
}

// send is as bare as curl: no Accept, and no session.
func (r rig) send(method, path, key, body string) answer {
	request, _ := http.NewRequestWithContext(r.Context(), method, r.URL+path, strings.NewReader(body))
	if body != "" {
		request.Header.Set("Content-Type", "application/json")
	}
	if key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	response, err := r.Client().Do(request)
	if err != nil {
		return answer{body: err.Error()}
	}
	defer response.Body.Close()
	read, _ := io.ReadAll(response.Body)
	return answer{response.StatusCode, response.Header, string(read)}
}

func (r rig) join() (seat joined) {
	r.Helper()
	got := r.send(http.MethodPost, "/api/join", "", "")
	if err := json.Unmarshal([]byte(got.body), &seat); err != nil || got.status != http.StatusOK {
		r.Fatalf("join: %+v", got)
	}
	return seat
}

func toolCall(tool, arguments string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, tool, arguments)
}

// call reads the report from the reply's text, as a model would.
func (r rig) call(key, tool string, args arena.Arguments) (report arenahost.Report, err error) {
	encoded, _ := json.Marshal(args)
	got := r.send(http.MethodPost, mcpPath, key, toolCall(tool, string(encoded)))
	var reply struct {
		Result struct {
			IsError bool
			Content []struct{ Text string }
		}
	}
	if json.Unmarshal([]byte(got.body), &reply) != nil || reply.Result.IsError || len(reply.Result.Content) != 1 {
		return report, fmt.Errorf("%s: %d %s", tool, got.status, got.body)
	}
	err = json.Unmarshal([]byte(reply.Result.Content[0].Text), &report)
	return report, err
}

func (r rig) must(key, tool string, args arena.Arguments) arenahost.Report {
	r.Helper()
	report, err := r.call(key, tool, args)
	if err != nil {
		r.Fatal(err)
	}
	return report
}

func (r rig) says(got answer, status int, text string) {
	r.Helper()
	if got.status != status || !strings.Contains(got.body, text) {
		r.Errorf("want %d with %q, got %d: %.400s", status, text, got.status, got.body)
	}
}
