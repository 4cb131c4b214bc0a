package interop

import (
	"bytes"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"souk/internal/model/wire"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
)

// visit is the Visit of official/mcp-calls.js, with what its calls should give.
type visit struct {
	Mode  string       `json:"mode"`
	URL   string       `json:"url"`
	Key   string       `json:"key"`
	Stdio *stdioServer `json:"stdio,omitempty"`
	Calls []toolCall   `json:"calls"`
}

type toolCall struct {
	Name      string            `json:"name"`
	Arguments map[string]string `json:"arguments"`
	// unlisted tools are answered by the server's middleware, with an error.
	unlisted bool
	says     string
}

type stdioServer struct {
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env"`
}

func stdioOf(user *souktest.User, args ...string) *stdioServer {
	souk := user.Command(args...)
	server := &stdioServer{Command: souk.Path, Args: souk.Args[1:], Env: map[string]string{}}
	for _, variable := range souk.Env {
		name, value, _ := strings.Cut(variable, "=")
		server.Env[name] = value
	}
	return server
}

func TestCurrentMCPClientsInBothErasOfTheProtocol(t *testing.T) {
	const python = ".venv/bin/python"
	node := expect.Program(t, "node")
	installed(t, "node", "node_modules/@modelcontextprotocol/client")
	installed(t, "python", python)
	t.Parallel()
	user := souktest.New(t)
	server := user.Serve("--trials=false")
	key := souktest.JSON[wire.Key](user, "keys", "create", "agent").Secret
	none := map[string]string{}
	hire := []toolCall{{Name: "hire_math", Arguments: map[string]string{"expression": "17 * 23"}, says: "391"}}
	room := []toolCall{{Name: "look", Arguments: map[string]string{"at": "door"}, says: "called"}, {Name: "open", Arguments: none, unlisted: true}}

	for _, client := range [][]string{{node, "official/mcp-calls.js"}, {python, "mcp_calls.py"}} {
		var visits []visit
		for _, mode := range []string{"legacy", "auto"} {
			seat := souktest.Decode[struct{ Key, MCPURL string }](t, server.Call(t, http.MethodPost, "/api/join", "").Body)
			visits = append(visits,
				visit{Mode: mode, URL: server.URL + "/mcp", Key: key, Calls: hire},
				visit{Mode: mode, Stdio: stdioOf(user, "mcp"), Calls: hire},
				visit{Mode: mode, Stdio: stdioOf(user, "tool-zero"), Calls: room},
				visit{Mode: mode, URL: seat.MCPURL, Key: seat.Key, Calls: []toolCall{
					{Name: "choose_name", Arguments: map[string]string{"name": "Guest" + string(rune('A'+len(visits))) + client[1][:1]}},
					{Name: "fly", Arguments: none, unlisted: true},
				}})
		}
		command, _ := peer(t, client[0], client[1])
		command.Stdin = bytes.NewReader(expect.Must(json.Marshal(visits)))
		printed, err := command.Output()
		if err != nil {
			t.Fatalf("%s: %v", client[1], err)
		}
		seen := souktest.Decode[[]struct {
			Version string
			Tools   []string
			Results []struct {
				Failed bool
				Text   string
			}
		}](t, string(printed))
		for i, v := range visits {
			if isCurrent := seen[i].Version >= "2026-07-28"; isCurrent != (v.Mode == "auto") {
				t.Errorf("%s, visit %d: the mode %s gave version %s", client[1], i, v.Mode, seen[i].Version)
			}
			for j, call := range v.Calls {
				got := seen[i].Results[j]
				if got.Failed != call.unlisted || slices.Contains(seen[i].Tools, call.Name) == call.unlisted || !strings.Contains(got.Text, call.says) {
					t.Errorf("%s, %s: %s gave %+v among %v", client[1], v.Mode, call.Name, got, seen[i].Tools)
				}
			}
		}
	}
}
