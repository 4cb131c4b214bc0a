package relay

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"souk/backend/internal/access"
)

// rig is a node that relays to whichever URL is the writer's.
type rig struct {
	*Relay
	writer    atomic.Value
	departure chan struct{}
}

func newRig(t *testing.T) *rig {
	r := &rig{departure: make(chan struct{})}
	r.writer.Store("")
	r.Relay = &Relay{
		Secret: "shared", Transport: &http.Transport{DisableKeepAlives: true}, Life: t.Context(), Log: slog.New(slog.DiscardHandler),
		Writer:    func(context.Context) (string, error) { return r.writer.Load().(string), nil },
		Departure: func() <-chan struct{} { return r.departure },
		AskToRetry: func(w http.ResponseWriter, _ *http.Request, message string) {
			http.Error(w, message, http.StatusServiceUnavailable)
		},
	}
	return r
}

func (r *rig) serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.Receive(request)
		handler(w, request)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func (r *rig) ask(request *http.Request) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	r.Receive(request)
	r.ServeHTTP(reply, request)
	return reply
}

func TestTheWriterSeesTheCaller(t *testing.T) {
	r, auth := newRig(t), access.New(access.Config{Open: true, Hosts: []string{"market.example"}})
	r.writer.Store(r.serve(t, func(w http.ResponseWriter, request *http.Request) {
		caller, err := auth.Identify(request)
		fmt.Fprint(w, request.Host, " ", request.RemoteAddr, " ", caller.MaySpend, " ", err)
	}))
	request := httptest.NewRequest(http.MethodGet, "http://market.example/city", nil)
	request.RemoteAddr = "192.0.2.7:1234"
	request.Header.Set(header, "192.0.2.99:1 "+(&Relay{Secret: "a guess"}).code("192.0.2.99:1"))
	if got, want := r.ask(request).Body.String(), "market.example 192.0.2.7:1234 false <nil>"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWithNoWriterCallersAreAskedToRetry(t *testing.T) {
	r, hops := newRig(t), atomic.Int64{}
	alsoRelays := r.serve(t, func(w http.ResponseWriter, request *http.Request) {
		hops.Add(1)
		r.ServeHTTP(w, request)
	})
	hangsUp := r.serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	for _, writer := range []string{"", alsoRelays, hangsUp} {
		r.writer.Store(writer)
		if reply := r.ask(httptest.NewRequest(http.MethodGet, "/city", nil)); reply.Code != http.StatusServiceUnavailable {
			t.Errorf("with the writer %q: %d", writer, reply.Code)
		}
	}
	if hops.Load() != 1 {
		t.Errorf("a request made %d hops", hops.Load())
	}
}

func TestAStreamFlowsUntilItsWriterIsEvicted(t *testing.T) {
	r := newRig(t)
	r.writer.Store(r.serve(t, func(w http.ResponseWriter, request *http.Request) {
		fmt.Fprintln(w, "first")
		w.(http.Flusher).Flush()
		<-request.Context().Done()
	}))
	response, err := http.Get(r.serve(t, r.ServeHTTP))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	stream := bufio.NewReader(response.Body)
	if line, err := stream.ReadString('\n'); strings.TrimSpace(line) != "first" {
		t.Fatalf("got %q, %v", line, err)
	}
	r.writer.Store("")
	close(r.departure)
	if _, err := io.ReadAll(stream); err == nil {
		t.Error("a stream that was cut off looked whole")
	}
}
