//go:build unix

package release

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"souk/internal/model/session"
	"souk/internal/ops/datadir"
	"souk/internal/ops/migrate"
	"souk/internal/platform/store/storetest"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
)

func TestAReleasedFolderMovesToPostgreSQL(t *testing.T) {
	if testing.Short() {
		t.Skip("runs many commands")
	}
	t.Parallel()
	url := storetest.StartServer(t).URL
	target := expect.Must(pgx.Connect(t.Context(), url))
	defer target.Close(t.Context())
	user, recorded := restore(t, "testdata/first.backup")
	on := func(command ...string) []string { return append(command, "--database-url", url) }
	refused := func(why string, command ...string) {
		t.Helper()
		if result := user.Run(command...); result.Status == 0 || !strings.Contains(result.Stderr, why) || strings.Contains(result.Stderr, storetest.Password) {
			t.Fatalf("souk %s: exit %d: %s", command[0], result.Status, result.Stderr)
		}
	}
	dir := datadir.Dir{Path: user.Dir}
	lock := expect.Must(dir.Lock())
	refused("stop it first", on("migrate")...)
	expect.NoError(t, lock.Close())

	expect.Must(target.Exec(t.Context(), "CREATE TABLE invoices (id INT)"))
	refused("not empty", on("migrate")...)
	expect.Must(target.Exec(t.Context(), "DROP TABLE invoices"))

	// A failure in mid-copy leaves the folder on SQLite, and the target fit for another try.
	change(t, user, "souk.db", "CREATE TABLE stray (id INT); INSERT INTO stray VALUES (1)")
	refused("no place for 1 rows of the table stray", on("migrate")...)
	user.Must("keys", "list")
	change(t, user, "souk.db", "DROP TABLE stray")

	// As if killed just before the commit.
	meta := expect.Must(dir.Metadata())
	meta.Migration = "never committed"
	expect.NoError(t, dir.SaveMetadata(meta))
	refused("run souk migrate again", "keys", "list")
	moved := souktest.JSON[migrate.Summary](user, on("migrate")...)
	expect.Equal(t, "copied before", moved.AlreadyCopied, false)

	// As if killed just after it.
	meta = expect.Must(dir.Metadata())
	meta.Shared = false
	expect.NoError(t, dir.SaveMetadata(meta))
	expect.NoError(t, os.Rename(moved.OldBooks, dir.File(datadir.BooksFile)))
	refused("run souk migrate again", "keys", "list")
	for range 2 {
		expect.Equal(t, "copied before", souktest.JSON[migrate.Summary](user, on("migrate")...).AlreadyCopied, true)
	}
	refused("needs --database-url", "keys", "list")

	server := user.Serve(on("--trials=false")...)
	for _, was := range recorded.Outputs {
		if lost := missing(was.JSON, outputOf(t, user, was.Command), ""); lost != "" {
			t.Errorf("souk %s: %s", strings.Join(was.Command, " "), lost)
		}
	}
	user.Must("world", "verify")
	for _, receipt := range expect.Must(filepath.Glob(dir.File("*.receipt"))) {
		user.Must("receipt", "verify", receipt)
	}
	expect.Equal(t, "logging in to the arena", server.Call(t, http.MethodPost, "/api/arena/login", account).Status, http.StatusOK)
	expect.Equal(t, "a purchase", souktest.JSON[session.Session](user, "ask", "buy 2 flour").Status, session.Done)
	user.Must("audit")

	other, _ := restore(t, "testdata/first.backup")
	expect.Contains(t, other.Run(on("migrate")...).Stderr, "not empty")
}
