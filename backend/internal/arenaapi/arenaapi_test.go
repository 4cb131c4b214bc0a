package arenaapi

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"souk/backend/internal/throttle"
	"souk/internal/games/arena"
)

const listTools = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`

func TestAMatchByBareJSONRPC(t *testing.T) {
	r := serve(t, time.Hour, time.Millisecond)
	r.says(r.send(http.MethodGet, "/scope.md", "", ""), http.StatusOK, "| Finished matches | 0 |")
	seat := r.join()
	if seat.MCPURL != r.URL+"/arena/mcp" || seat.Arena != "arena-1" {
		t.Errorf("%+v", seat)
	}
	if list := r.send(http.MethodPost, mcpPath, seat.Key, listTools).body; strings.Count(list, "inputSchema") != 1 || !strings.Contains(list, arena.ChooseName) {
		t.Errorf("the first list: %s", list)
	}
	report := r.must(seat.Key, arena.ChooseName, arena.Arguments{Name: "Ann"})
	r.says(r.send(http.MethodGet, "/scope.md", "", ""), http.StatusOK, "| Lobbies and matches in play | 1 |")
	for report.Phase != arena.Over {
		order := arena.Order{Verb: arena.Wait}
		if report.YourTurn {
			order = arena.Decide(*report.Board, "Ann")
		}
		report = r.must(seat.Key, order.Verb, order.Arguments)
	}
	r.says(r.send(http.MethodGet, "/scope.md", "", ""), http.StatusOK, "| Finished matches | 1 |")
	r.says(r.send(http.MethodGet, "/play.md", "", ""), http.StatusOK, "curl -s -X POST "+r.URL+"/api/join")
	briefing := r.send(http.MethodGet, "/briefing.md", "", "")
	r.says(briefing, http.StatusOK, "deadline of 3600 seconds")
	r.says(briefing, http.StatusOK, "`direction`: "+strings.Join(arena.Directions, ", "))
	for _, tool := range arena.Catalogue {
		r.says(briefing, http.StatusOK, "| `"+tool.Name+"` |")
	}
}

func TestBadInputChangesNothing(t *testing.T) {
	r := serve(t, time.Hour, time.Millisecond)
	key := r.join().Key
	r.says(r.send(http.MethodPost, mcpPath, key, toolCall("look", "{}")), http.StatusOK, "first call must be choose_name")
	r.says(r.send(http.MethodPost, mcpPath, key, toolCall("choose_name", `{"name":"R2D2"}`)), http.StatusOK, "2 to 16 English letters")
	r.says(r.send(http.MethodPost, mcpPath, key, toolCall("choose_name", `{"name":"Ann","kind":"registered"}`)), http.StatusOK, "no argument")
	r.must(key, arena.ChooseName, arena.Arguments{Name: "Ann"})
	r.must(key, arena.Wait, arena.Arguments{})
	before, _ := r.logStore.Checkpoint(t.Context(), "arena-1")

	for _, c := range []struct {
		method, path, key, body string
		status                  int
		text                    string
	}{
		{"POST", mcpPath, "", toolCall("pass", "{}"), 401, "Authorization: Bearer"},
		{"POST", mcpPath, key + "X", toolCall("pass", "{}"), 401, "/api/join"},
		{"POST", mcpPath + "?key=" + key, "", toolCall("pass", `{"key":"`+key+`"}`), 401, "Bearer"},
		{"POST", mcpPath, key, toolCall("pass", `{"actor":"Cumin"}`), 200, "no argument"},
		{"POST", mcpPath, key, toolCall("cleave", `{"hard":true}`), 200, "needs the axe"},
		{"POST", mcpPath, key, toolCall("deadline", "{}"), 200, "no such tool"},
		{"POST", mcpPath, key, toolCall("choose_name", `{"name":"Bob"}`), 200, "already Ann"},
		{"POST", mcpPath, key, toolCall("move", `"north"`), 200, "JSON object"},
		{"POST", mcpPath, key, toolCall("strike", `{"target":"Nobody"}`), 200, "no other fighter"},
		{"POST", mcpPath, key, toolCall("signal", `{"signal":"HAIL","target":"obey me"}`), 200, "no other fighter"},
		{"POST", mcpPath, key, toolCall("idea", `{"text":"early"}`), 200, "still fighting"},
		{"POST", mcpPath, key, `{"jsonrpc":`, 400, ""},
		{"POST", mcpPath, key, toolCall("pass", `{"x":"`+strings.Repeat("x", maxBodyBytes)+`"}`), 413, "bytes"},
		{"GET", "/api/join", "", "", 405, "use POST"},
		{"POST", "/api/arena/register", "", `[]`, 400, "JSON object"},
		{"POST", "/api/arena/register", "", `{"name":"Bob","password":"short"}`, 400, "8 to 256"},
		{"POST", "/api/arena/register", "", `{"name":"B0b","password":"long enough"}`, 400, "English letters"},
		{"POST", "/api/arena/register", "", `{"name":"cumin","password":"long enough"}`, 409, "house bot"},
		{"POST", "/api/arena/register", "", strings.Repeat(" ", maxBodyBytes+1), 413, "bytes"},
		{"POST", "/api/arena/login", "", `{"name":"Bob","password":"long enough"}`, 401, "wrong name or password"},
	} {
		got := r.send(c.method, c.path, c.key, c.body)
		if r.says(got, c.status, c.text); c.status == http.StatusOK {
			r.says(got, c.status, `"isError":true`)
		}
	}
	if after, err := r.logStore.Checkpoint(t.Context(), "arena-1"); err != nil || after != before || !r.must(key, arena.Status, arena.Arguments{}).YourTurn {
		t.Errorf("the match changed: %v", err)
	}
}

type withKey struct {
	http.RoundTripper
	key string
}

func (w withKey) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+w.key)
	return w.RoundTripper.RoundTrip(r)
}

// The Go SDK speaks the protocol that has no sessions. The interop tests have the other.
func TestAnotherPlayersCallChangesMyTools(t *testing.T) {
	r := serve(t, time.Hour, time.Millisecond)
	ann, bob := r.join().Key, r.join().Key
	changes := make(chan struct{}, 100)
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, &mcp.ClientOptions{
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changes <- struct{}{} },
	})
	transport := &mcp.StreamableClientTransport{Endpoint: r.URL + mcpPath, HTTPClient: &http.Client{Transport: withKey{r.Client().Transport, ann}}}
	session, err := client.Connect(t.Context(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	hearOf := func(tool string) {
		for {
			select {
			case <-changes:
			case <-time.After(time.Minute):
				t.Fatal("no notice of", tool)
			}
			list, err := session.ListTools(t.Context(), nil)
			if err != nil || list.CacheScope != "private" {
				t.Fatal(list, err)
			}
			if slices.ContainsFunc(list.Tools, func(listed *mcp.Tool) bool { return listed.Name == tool }) {
				return
			}
		}
	}
	r.must(ann, arena.ChooseName, arena.Arguments{Name: "Ann"})
	r.must(bob, arena.ChooseName, arena.Arguments{Name: "Bob"})
	start := r.must(ann, arena.Wait, arena.Arguments{})
	weapon := start.Board.Floor[slices.IndexFunc(start.Board.Floor, func(l arena.Lying) bool { return l.At == start.You.At })]
	if result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: weapon.Verb}); err != nil || !result.IsError {
		t.Fatal("a tool that Ann lacks:", result, err)
	}
	r.must(ann, arena.Take, arena.Arguments{Item: weapon.Name})
	r.must(bob, arena.Pass, arena.Arguments{})
	hearOf(weapon.Verb)
	if list := r.send(http.MethodPost, mcpPath, bob, listTools).body; strings.Contains(list, `"`+weapon.Verb+`"`) {
		t.Errorf("Bob has Ann's tool: %s", list)
	}
}

func TestRoutesAreLimited(t *testing.T) {
	r := serve(t, time.Hour, time.Hour)
	key, other := r.join().Key, r.join().Key
	for limit, send := range map[throttle.Limit]func() answer{
		callLimit:     func() answer { return r.send(http.MethodPut, mcpPath, key, "") },
		wrongKeyLimit: func() answer { return r.send(http.MethodPost, mcpPath, "guess", listTools) },
		guessLimit: func() answer {
			return r.send(http.MethodPost, "/api/arena/login", "", `{"name":"Ann","password":"guess"}`)
		},
		joinLimit: func() answer { return r.send(http.MethodPost, "/api/join", "", "") },
	} {
		got := send()
		for sent := 1; got.status != http.StatusTooManyRequests && sent < 10*limit.Burst; sent++ {
			got = send()
		}
		if r.says(got, http.StatusTooManyRequests, "too many"); got.header.Get("Retry-After") == "" {
			t.Errorf("%s: no Retry-After", limit.What)
		}
	}
	r.says(r.send(http.MethodPost, mcpPath, other, listTools), http.StatusOK, arena.ChooseName)
}
