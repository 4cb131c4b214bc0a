package mcphttp

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`
	ping       = `{"jsonrpc":"2.0","id":2,"method":"ping"}`
	both       = "application/json, text/event-stream"
)

type rig struct {
	t       *testing.T
	url     string
	handler *Handler
	server  *mcp.Server
}

// newRig takes the caller from the X-Caller header.
func newRig(t *testing.T, limits Limits) rig {
	r := rig{t: t, handler: New(t.Context(), limits), server: mcp.NewServer(&mcp.Implementation{Name: "t"}, nil)}
	r.addTool("first", func(context.Context) {})
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.handler.Serve(w, request, request.Header.Get("X-Caller"), r.server)
	}))
	server.Config.WriteTimeout = time.Nanosecond // Over before any write, so each needs a deadline of its own.
	server.Start()
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

func (r rig) addTool(name string, run func(context.Context)) {
	r.server.AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)},
		func(ctx context.Context, _ *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			run(ctx)
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: name + " ran"}}}, nil
		})
}

func (r rig) open(method, body string, headers ...string) *http.Response {
	r.t.Helper()
	request, _ := http.NewRequestWithContext(r.t.Context(), method, r.url, strings.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	for pair := range slices.Chunk(headers, 2) {
		if pair[1] != "" {
			request.Header.Set(pair[0], pair[1])
		}
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		r.t.Fatal(err)
	}
	return response
}

func (r rig) send(method, body string, headers ...string) (status int, header http.Header, reply string) {
	r.t.Helper()
	response := r.open(method, body, headers...)
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	return response.StatusCode, response.Header, string(data)
}

func (r rig) initialize(caller string) (id string) {
	r.t.Helper()
	status, header, reply := r.send(http.MethodPost, initialize, "Accept", both, "X-Caller", caller)
	if status != http.StatusOK {
		r.t.Fatalf("initialize: %d %s", status, reply)
	}
	return header.Get(sessionHeader)
}

func (r rig) ping(id, caller string) (status int) {
	status, _, _ = r.send(http.MethodPost, ping, sessionHeader, id, "X-Caller", caller)
	return status
}

func (r rig) awaitSessions(want int) {
	r.t.Helper()
	for deadline := time.Now().Add(time.Minute); len(slices.Collect(r.server.Sessions())) != want; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("%d sessions are left, want %d", len(slices.Collect(r.server.Sessions())), want)
		}
	}
}

func readUntil(t *testing.T, lines *bufio.Scanner, text string) {
	t.Helper()
	for lines.Scan() {
		if strings.Contains(lines.Text(), text) {
			return
		}
	}
	t.Fatalf("the stream ended without %q: %v", text, lines.Err())
}

func TestAClientThatNamesNoStreamGetsJSON(t *testing.T) {
	r := newRig(t, Limits{})
	for accept, want := range map[string]string{
		"application/json": "application/json", "*/*": "application/json", "": "application/json",
		"text/event-stream": "text/event-stream", both: "text/event-stream",
	} {
		status, header, reply := r.send(http.MethodPost, initialize, "Accept", accept)
		if status != http.StatusOK || header.Get("Content-Type") != want || json.Valid([]byte(reply)) != (want == "application/json") {
			t.Errorf("Accept %q: %d %s %s", accept, status, header.Get("Content-Type"), reply)
		}
	}
}

func TestABareCallNeedsNoSession(t *testing.T) {
	r := newRig(t, Limits{})
	_, _, reply := r.send(http.MethodPost, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"first"}}`)
	if !strings.Contains(reply, "first ran") {
		t.Error(reply)
	}
	r.awaitSessions(0)
}

func TestBadRequestsAreRefusedAndKeepNoSession(t *testing.T) {
	r := newRig(t, Limits{BodyBytes: 1000})
	for _, c := range []struct {
		body, contentType string
		want              int
	}{
		{initialize, "text/plain", http.StatusUnsupportedMediaType},
		{initialize + strings.Repeat(" ", 1000), "", http.StatusRequestEntityTooLarge},
		{"{", "", http.StatusBadRequest},
		{`{"jsonrpc":"2.0","id":1,"method":"initialize"}`, "", http.StatusBadRequest},
	} {
		if status, _, reply := r.send(http.MethodPost, c.body, "Content-Type", c.contentType); status != c.want {
			t.Errorf("%.60s: %d %s", c.body, status, reply)
		}
	}
	r.awaitSessions(0)
}

func TestASessionIsOnlyItsCallersAndOnlyUntilDeleted(t *testing.T) {
	r := newRig(t, Limits{})
	id := r.initialize("ann")
	got := []int{r.ping(id, "ann"), r.ping(id, "bob"), r.ping("made-up", "ann"), newRig(t, Limits{}).ping(id, "ann")}
	deleted, _, _ := r.send(http.MethodDelete, "", sessionHeader, id, "X-Caller", "ann")
	if got = append(got, deleted, r.ping(id, "ann")); !slices.Equal(got, []int{200, 404, 404, 404, 204, 404}) {
		t.Error(got)
	}
}

func TestAFloodOfDroppedSessionsCostsNoOneElse(t *testing.T) {
	r := newRig(t, Limits{Sessions: 20})
	kept, first := r.initialize("ann"), r.initialize("flood")
	for range 1000 {
		r.initialize("flood")
	}
	r.awaitSessions(20)
	if got := []int{r.ping(kept, "ann"), r.ping(first, "flood")}; !slices.Equal(got, []int{200, 404}) {
		t.Error(got)
	}
}

func TestStreamsThatOnlyListenLockNoOneOut(t *testing.T) {
	const subscribe = `{"jsonrpc":"2.0","id":1,"method":"subscriptions/listen","params":{"notifications":{"toolsListChanged":true},"_meta":{
		"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{},
		"io.modelcontextprotocol/clientInfo":{"name":"t","version":"1"}}}}`
	subscribing := func(body string) func(rig) *http.Response {
		return func(r rig) *http.Response {
			return r.open(http.MethodPost, body, "Mcp-Protocol-Version", firstSessionless, "Mcp-Method", "subscriptions/listen", "X-Caller", "flood")
		}
	}
	for era, listen := range map[string]func(rig) *http.Response{
		"with sessions": func(r rig) *http.Response {
			return r.open(http.MethodGet, "", sessionHeader, r.initialize("flood"), "X-Caller", "flood")
		},
		"without": subscribing(subscribe),
		// The SDK takes these two as subscriptions, and encoding/json does not.
		"with text after it":   subscribing(subscribe + " x"),
		"with a second method": subscribing(strings.TrimSuffix(subscribe, "}") + `,"Method":"ping"}`),
	} {
		t.Run(era, func(t *testing.T) {
			const room = 4
			r := newRig(t, Limits{Sessions: room})
			kept := r.initialize("ann")
			var streams []*http.Response
			for i := range 2 * requestsPerSession * room {
				if streams = append(streams, listen(r)); streams[i].StatusCode != http.StatusOK {
					t.Fatalf("stream %d: %s", i, streams[i].Status)
				}
				if i >= room-1 { // The flood's oldest has made way, and so it ends.
					_, _ = io.Copy(io.Discard, streams[i-(room-1)].Body)
				}
			}
			if got := []int{r.ping(kept, "ann"), r.ping(r.initialize("bob"), "bob")}; !slices.Equal(got, []int{200, 200}) {
				t.Error(got)
			}
		})
	}
}

func TestASessionWithACallInProgressIsNotEvicted(t *testing.T) {
	r := newRig(t, Limits{Sessions: 1, KeepAlive: time.Millisecond})
	r.addTool("slow", func(context.Context) { <-t.Context().Done() })
	call := r.open(http.MethodPost, `{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"slow"}}`, sessionHeader, r.initialize(""), "Accept", both)
	defer call.Body.Close()
	if status, _, _ := r.send(http.MethodPost, initialize); status != http.StatusServiceUnavailable {
		t.Error(status)
	}
}

func TestAnIdleSessionEnds(t *testing.T) {
	r := newRig(t, Limits{Idle: time.Millisecond})
	id := r.initialize("")
	r.awaitSessions(0)
	if status := r.ping(id, ""); status != http.StatusNotFound {
		t.Error(status)
	}
}

func TestStreamsOutliveTheServersWriteTimeoutAndKeepAlive(t *testing.T) {
	r := newRig(t, Limits{KeepAlive: 5 * time.Millisecond})
	id := r.initialize("")
	listening := r.open(http.MethodGet, "", sessionHeader, id)
	defer listening.Body.Close()
	lines := bufio.NewScanner(listening.Body)
	readUntil(t, lines, ": still here")
	release := make(chan struct{})
	r.addTool("slow", func(context.Context) { <-release })
	readUntil(t, lines, "notifications/tools/list_changed")

	call := r.open(http.MethodPost, `{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"slow"}}`, sessionHeader, id, "Accept", both)
	defer call.Body.Close()
	lines = bufio.NewScanner(call.Body)
	readUntil(t, lines, ": still here")
	close(release)
	readUntil(t, lines, "slow ran")
}

// impatient brings each write's deadline forward.
type impatient struct{ http.ResponseWriter }

func (w impatient) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w impatient) SetWriteDeadline(at time.Time) error {
	if !at.IsZero() {
		at = time.Now().Add(20 * time.Millisecond)
	}
	return http.NewResponseController(w.ResponseWriter).SetWriteDeadline(at)
}

func TestAReaderWhoStallsIsDropped(t *testing.T) {
	life, served := t.Context(), make(chan error)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		out := newWriter(impatient{w})
		var err error
		for chunk := make([]byte, 1<<20); err == nil && life.Err() == nil; {
			_, err = out.Write(chunk)
		}
		served <- err
	}))
	defer server.Close()
	if response, err := http.Get(server.URL); err == nil {
		defer response.Body.Close()
	}
	if <-served == nil {
		t.Error("the writes never failed")
	}
}
