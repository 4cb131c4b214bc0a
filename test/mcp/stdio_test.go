package mcp

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"souk/internal/model/session"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
)

func TestAFreshFolderGivesAWalletWhoseCapOutlivesTheProcess(t *testing.T) {
	t.Parallel()
	user := souktest.New(t)
	first := connect(t, stdio(t, user), withSessions)
	expect.Contains(t, first.tools()["hire_math"].Description, "Price: ")
	bought := first.want(session.Done, "hire_math", `{"expression":"17 * 23","idempotency_key":"k"}`)
	expect.Contains(t, bought.Answer, "391")

	// A serve needs the folder to itself, and gets it while the client is connected.
	server := user.Serve("--trials=false")
	expect.Equal(t, "the repeat", first.want(session.Done, "hire_math", `{"idempotency_key":"k","expression":"17 * 23"}`).ID, bought.ID)
	server.Kill()
	expect.Equal(t, "closing", first.Close(), nil)

	second := connect(t, stdio(t, user, "--per-day", bought.Spent.String()), sessionless)
	expect.Equal(t, "math is offered", second.tools()["hire_math"] != nil, false)
	expect.Contains(t, second.want(session.Declined, "hire_math", `{"expression":"1 + 1"}`).Answer, "the allowance for today has 0")
}

func TestStandardOutputHoldsOnlyTheProtocolWhileTheChainIsDown(t *testing.T) {
	t.Parallel()
	down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNotFound) }))
	defer down.Close()
	input, typing := io.Pipe()
	process := souktest.New(t).StartWithInput(input, "mcp", "--verbose", "--json", "--rpc-url", down.URL)
	fmt.Fprintln(typing, initialize)
	process.Await(`"serverInfo"`)
	fmt.Fprintln(typing, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	fmt.Fprintln(typing, "not JSON")
	fmt.Fprintln(typing, `{"jsonrpc":"2.0","id":2,"method":"tools/list"}`)
	typing.Close()
	result := process.Wait()
	expect.Contains(t, result.Stdout, `"code":-32700`, "the market cannot be read")
	expect.Equal(t, "the exit status", result.Status, 0)
	for line := range strings.Lines(result.Stdout) {
		expect.Equal(t, line, souktest.Decode[struct{ JSONRPC string }](t, line).JSONRPC, "2.0")
	}
}
