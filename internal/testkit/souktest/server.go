package souktest

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"souk/internal/ops/datadir"
)

// Server is a command that listens.
type Server struct {
	*Process
	URL string
	// ContractID is set for a command that knows the registry.
	ContractID string
	key        string
}

// As gives the server as a caller sees it who sends a key with each call that names no other.
func (s *Server) As(key string) *Server {
	keyed := *s
	keyed.key = key
	return &keyed
}

// OwnerToken is the key with which commands call the node that is running on the folder.
func (u *User) OwnerToken() string {
	u.tb.Helper()
	owner, published, err := datadir.Dir{Path: u.Dir}.Owner()
	if !published {
		u.tb.Fatalf("no node is running on the folder: %v", err)
	}
	return owner.Token
}

// Serve starts souk serve.
func (u *User) Serve(flags ...string) *Server {
	u.tb.Helper()
	return u.Listen("serve", flags...)
}

// Listen starts a command on a free port, unless the flags name one, and waits until it prints its URL.
func (u *User) Listen(command string, flags ...string) *Server {
	u.tb.Helper()
	return u.Launch(command, flags...).Listening()
}

// Launch is the first half of Listen, for servers that are to start together.
func (u *User) Launch(command string, flags ...string) *Process {
	u.tb.Helper()
	return u.Start(append([]string{command, "--json", "--listen", "127.0.0.1:0"}, flags...)...)
}

// Listening is the second half.
func (p *Process) Listening() *Server {
	p.tb.Helper()
	server := &Server{Process: p}
	var at struct{ URL, ContractID string }
	server.awaitOutput("its URL", func() bool {
		return json.Unmarshal([]byte(server.stdout.String()), &at) == nil && at.URL != "" // A failure is JSON too.
	})
	server.URL, server.ContractID = at.URL, at.ContractID
	return server
}

// Reply is a server's answer.
type Reply struct {
	Status int
	Header http.Header
	Body   string
}

// Call makes a request, as JSON if it has a body. The headers are names and values in turn.
func (s *Server) Call(tb testing.TB, method, path, body string, headers ...string) Reply {
	tb.Helper()
	request, err := http.NewRequestWithContext(tb.Context(), method, s.URL+path, strings.NewReader(body))
	if err != nil {
		tb.Fatal(err)
	}
	if body != "" {
		request.Header.Set("Content-Type", "application/json")
	}
	if s.key != "" {
		request.Header.Set("X-Api-Key", s.key)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := (&http.Client{Timeout: longestWait}).Do(request)
	if err != nil {
		tb.Fatalf("%v\n%s", err, s.Output())
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		tb.Fatal(err)
	}
	return Reply{Status: response.StatusCode, Header: response.Header, Body: string(data)}
}

// Get reads a route that has to answer 200 with JSON.
func Get[T any](tb testing.TB, s *Server, path string, headers ...string) T {
	tb.Helper()
	reply := s.Call(tb, http.MethodGet, path, "", headers...)
	if reply.Status != http.StatusOK {
		tb.Fatalf("GET %s: %d %s", path, reply.Status, reply.Body)
	}
	return Decode[T](tb, reply.Body)
}
