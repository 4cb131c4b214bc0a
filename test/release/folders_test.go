package release

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"souk/internal/games/world/worldtest"
	"souk/internal/model/session"
	"souk/internal/testkit/souktest"
)

func TestMain(m *testing.M) { souktest.Main(m) }

// record is what the release that made a folder said of it. It is kept in the folder, as are its receipts.
type record struct {
	Outputs []output
	Worlds  []string
}

type output struct {
	Command []string
	JSON    any
}

const (
	recordFile = "record.json"
	account    = `{"name":"Keeper","password":"a throwaway password"}`
)

func deriveKeys(t *testing.T, user *souktest.User, names ...string) {
	if err := os.MkdirAll(filepath.Join(user.Dir, "keys"), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, name := range names {
		name = filepath.Base(name)
		write(t, filepath.Join(user.Dir, "keys", name+".key"), []byte(worldtest.Key("release fixture "+name).Seed()))
	}
}

func outputOf(t *testing.T, user *souktest.User, command []string) any {
	return souktest.Decode[any](t, user.Run(append([]string{"--json"}, command...)...).Stdout)
}

func restore(t *testing.T, backup string) (*souktest.User, record) {
	user := souktest.New(t, souktest.WithCity)
	user.Must("restore", backup)
	addresses, _ := filepath.Glob(filepath.Join(user.Dir, "addresses", "*"))
	deriveKeys(t, user, addresses...)
	recorded, err := os.ReadFile(filepath.Join(user.Dir, recordFile))
	if err != nil {
		t.Fatal(err)
	}
	return user, souktest.Decode[record](t, string(recorded))
}

// Never change or remove a file in testdata: users have folders like it.
func TestFoldersOfEarlierReleasesOpenWhole(t *testing.T) {
	if testing.Short() {
		t.Skip("runs many commands")
	}
	t.Parallel()
	backups, _ := filepath.Glob("testdata/*.backup")
	if len(backups) == 0 {
		t.Fatal("there are no folders to open")
	}
	for _, backup := range backups {
		t.Run(filepath.Base(backup), func(t *testing.T) {
			t.Parallel()
			user, recorded := restore(t, backup)
			// The round that is still open must replay too, and the chain must wake however long it has slept.
			change(t, user, "souk.db", "UPDATE worlds SET sealed = FALSE")
			change(t, user, "localnet.db", "UPDATE head SET tick_microseconds = tick_microseconds - 400 * 86400 * 1000000")
			server := user.Serve("--trials=false")
			for _, was := range recorded.Outputs {
				if lost := missing(was.JSON, outputOf(t, user, was.Command), ""); lost != "" {
					t.Errorf("souk %s: %s", strings.Join(was.Command, " "), lost)
				}
			}
			if deployed := user.Must("deploy", "--json"); !strings.Contains(deployed, "escrowContractId") {
				t.Errorf("the registry was not upgraded: %s", deployed)
			}
			// The folder remembers its last check of each log, so these also compare with what that release signed.
			for _, name := range recorded.Worlds {
				user.Must("world", "verify", "--world", name)
			}
			receipts, _ := filepath.Glob(filepath.Join(user.Dir, "*.receipt"))
			for _, receipt := range receipts {
				user.Must("receipt", "verify", receipt)
			}
			if len(recorded.Outputs) == 0 || len(recorded.Worlds) == 0 || len(receipts) == 0 {
				t.Errorf("the record is not whole: %d outputs, %d worlds, %d receipts", len(recorded.Outputs), len(recorded.Worlds), len(receipts))
			}
			if reply := server.Call(t, http.MethodPost, "/api/arena/login", account); reply.Status != http.StatusOK {
				t.Errorf("log in to the arena: %d %s", reply.Status, reply.Body)
			}
			for _, query := range []string{"what is 6 * 7?", "buy 2 flour"} {
				if s := souktest.JSON[session.Session](user, "ask", query); s.Status != session.Done {
					t.Errorf("%s: %s", query, s.Answer)
				}
			}
			user.Must("audit")
		})
	}
}

func change(t *testing.T, user *souktest.User, file, statement string) {
	db, err := sql.Open("sqlite", filepath.Join(user.Dir, file))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if _, err := db.ExecContext(t.Context(), statement); err != nil {
		t.Fatal(err)
	}
}

// missing names the first value of was that now lacks. New fields are allowed.
func missing(was, now any, path string) string {
	switch was := was.(type) {
	case map[string]any:
		fields, _ := now.(map[string]any)
		for name, value := range was {
			if lost := missing(value, fields[name], path+"."+name); lost != "" {
				return lost
			}
		}
		return ""
	case []any:
		if items, _ := now.([]any); len(items) == len(was) {
			for i := range was {
				if lost := missing(was[i], items[i], fmt.Sprintf("%s[%d]", path, i)); lost != "" {
					return lost
				}
			}
			return ""
		}
	}
	if reflect.DeepEqual(was, now) {
		return ""
	}
	before, _ := json.Marshal(was)
	after, _ := json.Marshal(now)
	return fmt.Sprintf("%s was %s, and is %s", path, before, after)
}
