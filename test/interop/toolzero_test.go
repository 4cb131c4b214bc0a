package interop

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"souk/internal/games/world"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
)

func TestOfficialClientEscapesToolZero(t *testing.T) {
	node := expect.Program(t, "node")
	installed(t, "node", "node_modules/@modelcontextprotocol/sdk")
	user := souktest.New(t)
	room := user.Command("tool-zero", "--verbose")
	escaper, _ := peer(t, node, append([]string{"official/mcp-toolzero.js"}, room.Args...)...)
	escaper.Env = append(room.Env, escaper.Env...)
	output, err := escaper.Output()
	if err != nil {
		t.Fatal(err)
	}
	run := souktest.Decode[struct {
		Lists                     [][]string
		ListenClaims, Key, Ending string
		Refused                   []bool
		Calls                     int64
		ProtocolErrors            []string
	}](t, string(output))

	want := "[[listen look touch] [engrave listen look touch] [forge listen look touch] [listen look touch " + run.Key + "]]"
	if got := fmt.Sprint(run.Lists); got != want {
		t.Errorf("the tool lists were %s, want %s", got, want)
	}
	if !strings.Contains(run.ListenClaims, "silence") || slices.Contains(run.Refused, false) || len(run.ProtocolErrors) > 0 {
		t.Errorf("got %+v", run)
	}
	ending := regexp.MustCompile(fmt.Sprintf(`escaped in %d calls.* (tool-zero-[0-9a-f-]+)`, run.Calls)).FindStringSubmatch(run.Ending)
	if ending == nil {
		t.Fatalf("after %d calls: %s", run.Calls, run.Ending)
	}
	verdict := souktest.JSON[struct {
		Valid      bool
		Checkpoint world.Checkpoint
	}](user, "world", "verify", "--world", ending[1])
	if !verdict.Valid || verdict.Checkpoint.Size != 1+run.Calls {
		t.Errorf("the log of %d calls: %+v", run.Calls, verdict)
	}
}
