package release

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"souk/agents"
	"souk/internal/model/session"
	"souk/internal/ops/datadir"
	"souk/internal/testkit/souktest"
)

var makeFolder = flag.String("make", "", "add a folder made by this build to testdata, under this `name`")

// At a release that changes a format: go test ./test/release -run Make -make v1.1.0
func TestMakeAFolder(t *testing.T) {
	if *makeFolder == "" {
		t.Skip("runs only with -make NAME")
	}
	user := souktest.New(t, souktest.WithCity)
	deriveKeys(t, user, datadir.ManagerKey, datadir.AdminKey, datadir.FacilitatorKey, datadir.WorldKey, "bridge", "player-tidewater")
	workers, err := agents.Builtin(agents.Config{})
	if err != nil {
		t.Fatal(err)
	}
	for _, worker := range workers {
		deriveKeys(t, user, datadir.AgentKey(worker.ID))
	}
	recorded := record{Worlds: []string{"city", "plaza-1", "arena-1", playToolZero(t, user)}}
	keep := func(command []string, volatile ...string) {
		recorded.Outputs = append(recorded.Outputs, output{command, without(outputOf(t, user, command), volatile)})
	}
	user.Must("keys", "create", "laptop", "--per-day", "2")
	user.Must("world", "create", "Tidewater")
	user.Run("world", "act", "Tidewater", `{"type":"close_business","businessId":"b1"}`) // For a rejection in the log.
	user.Must("world", "disconnect", "Tidewater")
	playOverHTTP(t, user)
	// With no network, the last has sub-hires and voids, and fails.
	for i, query := range []string{"what is 17 * 23?", "buy 10 flour", "hire a courier in the city", "research harbours"} {
		ask := []string{"ask", "--id", fmt.Sprint("query-", i), query}
		id := souktest.Decode[session.Session](t, user.Run(append(ask, "--json")...).Stdout).ID
		write(t, filepath.Join(user.Dir, id+".receipt"), []byte(user.Must("receipt", id, "--json")))
		keep(ask)
	}
	for _, id := range askAboutFiles(t, user) {
		write(t, filepath.Join(user.Dir, id+".receipt"), []byte(user.Must("receipt", id, "--json")))
		keep([]string{"sessions", "show", id})
	}
	keep([]string{"wallet"}, "xlm")
	keep([]string{"agents", "math"}, "ledger", "syncedAt", "endpoint")
	keep([]string{"keys", "list"})
	for _, name := range recorded.Worlds {
		user.Run("world", "verify", "--world", name) // The plaza's round is sealed, and only its checkpoint is noted.
	}
	encoded, _ := json.Marshal(recorded)
	write(t, filepath.Join(user.Dir, recordFile), encoded)
	if err := os.RemoveAll(filepath.Join(user.Dir, "keys")); err != nil {
		t.Fatal(err)
	}
	user.Must("backup", filepath.Join("testdata", *makeFolder+".backup"))
}

// askAboutFiles leaves a document, a table's rows, a summary of records and a payment channel in the folder.
func askAboutFiles(t *testing.T, user *souktest.User) (sessions []string) {
	server := user.Serve("--trials=false", "--deposit-budget", "1")
	notes, sums := filepath.Join(t.TempDir(), "notes.md"), filepath.Join(t.TempDir(), "sums.csv")
	write(t, notes, []byte("# Harbour\n\nThe board decided to dredge the north berth. Cash runs out in May. The next meeting is in June.\n"))
	write(t, sums, []byte("expression\n"+strings.Repeat("17 * 23\n2 ^ 10\n1 / 0\n", 5)))
	ask := func(query, file string) {
		s := souktest.Decode[session.Session](t, user.Run("ask", "--json", "--file", file, query).Stdout)
		sessions = append(sessions, s.ID)
	}
	ask("summarize this", notes)
	ask("calculate each expression", sums)
	souktest.Eventually(t, "an open channel", func() bool { return strings.Contains(user.Must("wallet", "channels", "--json"), "deposited") })
	ask("calculate each expression", sums)
	server.Interrupt()
	server.Wait()
	return sessions
}

func playOverHTTP(t *testing.T, user *souktest.User) {
	server := user.Serve("--trials=false", "--plaza-password", "sesame", "--plaza-tick", "10ms", "--arena-turn", "200ms")
	post := func(path, body string, headers ...string) (reply struct{ Secret, Key string }) {
		answer := server.Call(t, http.MethodPost, path, body, append(headers, "X-Workshop-Password", "sesame")...)
		if answer.Status >= http.StatusMultipleChoices {
			t.Fatalf("%s: %d %s", path, answer.Status, answer.Body)
		}
		_ = json.Unmarshal([]byte(answer.Body), &reply) // Most replies have neither field.
		return reply
	}
	secret := post("/game/controls/spawn", `{"name":"Walker"}`).Secret
	post("/game/controls/move", `{"direction":"right","steps":3}`, "Authorization", "Bearer "+secret)
	post("/api/arena/register", account)
	post("/arena/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"choose_name","arguments":{"name":"Keeper"}}}`,
		"Authorization", "Bearer "+post("/api/arena/login", account).Key)
	souktest.Eventually(t, "the match's end", func() bool {
		return server.Call(t, http.MethodGet, "/world/arena-1/log?limit=1", "").Status == http.StatusOK
	})
	server.Interrupt()
	server.Wait()
}

func playToolZero(t *testing.T, user *souktest.User) (world string) {
	room, err := mcp.NewClient(&mcp.Implementation{Name: "fixture"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: user.Command("tool-zero")}, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, tool := range []string{"look", "listen", "touch"} {
		if _, err := room.CallTool(t.Context(), &mcp.CallToolParams{Name: tool}); err != nil {
			t.Fatal(err)
		}
	}
	runs, _ := filepath.Glob(filepath.Join(user.Dir, "tool-zero", "*.db"))
	if err := room.Close(); err != nil || len(runs) != 1 {
		t.Fatal(runs, err)
	}
	return strings.TrimSuffix(filepath.Base(runs[0]), ".db")
}

// without leaves out the fields that change by themselves.
func without(value any, names []string) any {
	switch value := value.(type) {
	case map[string]any:
		for name, field := range value {
			if value[name] = without(field, names); slices.Contains(names, name) {
				delete(value, name)
			}
		}
	case []any:
		for i := range value {
			value[i] = without(value[i], names)
		}
	}
	return value
}

func write(t *testing.T, path string, content []byte) {
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
}
