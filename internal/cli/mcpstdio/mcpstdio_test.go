package mcpstdio

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`

func sleep(id, seconds int) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"sleep","arguments":{"Seconds":%d}}}`, id, seconds)
}

// pipe gives each reply's id and error code, in sorted order, and how long the server ran.
func pipe(t *testing.T, lines ...string) (replies string, took time.Duration) {
	server := mcp.NewServer(&mcp.Implementation{Name: "t"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "sleep"}, func(ctx context.Context, _ *mcp.CallToolRequest, in struct{ Seconds int }) (*mcp.CallToolResult, any, error) {
		select {
		case <-time.After(time.Duration(in.Seconds) * time.Second):
		case <-ctx.Done():
		}
		return nil, nil, nil
	})
	var out strings.Builder
	began, toldAfter := time.Now(), time.Duration(-1)
	err := Serve(t.Context(), server, strings.NewReader(strings.Join(lines, "\r\n")), &out, func() { toldAfter = time.Since(began) })
	if err != nil || toldAfter != 0 {
		t.Errorf("the error is %v, and the end of the input was told after %s", err, toldAfter)
	}
	var got []string
	for line := range strings.Lines(out.String()) {
		var reply struct {
			ID    json.RawMessage
			Error struct{ Code int }
		}
		if err := json.Unmarshal([]byte(line), &reply); err != nil {
			t.Fatal(line, err)
		}
		got = append(got, fmt.Sprintf("%s:%d", reply.ID, reply.Error.Code))
	}
	slices.Sort(got)
	return strings.Join(got, " "), time.Since(began)
}

func TestABadLineIsRefusedAndTheNextIsServed(t *testing.T) {
	const notJSON, notAMessage = "-32700", "-32600"
	for line, code := range map[string]string{
		"hello": notJSON, `{"jsonrpc":"2.0",`: notJSON, "\x00\xff": notJSON, sleep(8, 0) + sleep(9, 0): notJSON,
		"{}": notAMessage, "null": notAMessage, "[" + sleep(9, 0) + "]": notAMessage, `{"id":7,"method":"ping"}`: notAMessage,
		strings.Repeat("x", maxLineBytes+10_000): notAMessage,
	} {
		synctest.Test(t, func(t *testing.T) {
			if got, _ := pipe(t, "\ufeff"+initialize, line, "", sleep(2, 0)); got != "1:0 2:0 null:"+code {
				t.Errorf("%.50q: %s", line, got)
			}
		})
	}
}

func TestRequestsAreAnsweredAfterTheInputEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if got, took := pipe(t, initialize, sleep(2, 5)); got != "1:0 2:0" || took != 5*time.Second {
			t.Errorf("%s after %s", got, took)
		}
		if _, took := pipe(t, initialize, sleep(2, 3600)); took != lastAnswers {
			t.Errorf("a call that hangs was waited for %s", took)
		}
	})
}
