package mcp

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/platform/version"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
)

func TestMain(m *testing.M) { souktest.Main(m) }

// The two eras of the protocol.
const withSessions, sessionless = "2025-11-25", "2026-07-28"

type client struct {
	*mcp.ClientSession
	t        *testing.T
	changes  atomic.Int64
	progress chan string
}

func connect(t *testing.T, transport mcp.Transport, era string) *client {
	t.Helper()
	c := &client{t: t, progress: make(chan string, 100)}
	var err error
	c.ClientSession, err = mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ToolListChangedHandler:      func(context.Context, *mcp.ToolListChangedRequest) { c.changes.Add(1) },
		ProgressNotificationHandler: func(_ context.Context, p *mcp.ProgressNotificationClientRequest) { c.progress <- p.Params.Message },
	}).Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: era})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	expect.Equal(t, "the protocol", c.InitializeResult().ProtocolVersion, era)
	expect.Equal(t, "the server's version", c.InitializeResult().ServerInfo.Version, version.Current.Version)
	return c
}

func stdio(t *testing.T, user *souktest.User, flags ...string) mcp.Transport {
	command := user.Command(append([]string{"mcp"}, flags...)...)
	command.Stderr = t.Output()
	return &mcp.CommandTransport{Command: command}
}

type bearer string

func (key bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+string(key))
	return http.DefaultTransport.RoundTrip(request)
}

func overHTTP(url, key string) mcp.Transport {
	return &mcp.StreamableClientTransport{Endpoint: url, HTTPClient: &http.Client{Transport: bearer(key)}}
}

func (c *client) tools() map[string]*mcp.Tool {
	tools := map[string]*mcp.Tool{}
	for _, tool := range expect.Must(c.ListTools(c.t.Context(), nil)).Tools {
		tools[tool.Name] = tool
	}
	return tools
}

// awaitList looks at the list only when it is told of a change.
func (c *client) awaitList(has, lacks string) {
	c.t.Helper()
	souktest.Eventually(c.t, "the tools change", func() bool {
		if c.changes.Swap(0) == 0 {
			return false
		}
		tools := c.tools()
		return tools[has] != nil && tools[lacks] == nil
	})
}

type reply struct {
	*mcp.CallToolResult
	text string
}

func (c *client) call(name, arguments string, meta ...mcp.Meta) reply {
	c.t.Helper()
	params := &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(arguments)}
	if len(meta) > 0 {
		params.Meta = meta[0]
	}
	result, err := c.CallTool(c.t.Context(), params)
	if err != nil {
		c.t.Fatalf("%s: %v", name, err)
	}
	return reply{result, result.Content[0].(*mcp.TextContent).Text}
}

// want makes a call that has to end as a session with some status. One that is not done has to be free.
func (c *client) want(status session.Status, name, arguments string) session.Session {
	c.t.Helper()
	got := c.call(name, arguments)
	ended := souktest.Decode[session.Session](c.t, got.text)
	good := slices.Contains([]session.Status{session.Done, session.Planned}, status)
	if ended.Status != status || got.IsError == good || (ended.Spent > 0) != (status == session.Done) {
		c.t.Fatalf("%s %s: want %s, got %s", name, arguments, status, got.text)
	}
	return ended
}

type found struct {
	Capabilities []struct {
		Capability string
		Price      money.Amount
	}
	NextSkip            int
	PerQuery, LeftToday money.Amount
}

func (c *client) find(arguments string) found {
	c.t.Helper()
	return souktest.Decode[found](c.t, c.call("find_capabilities", arguments).text)
}
