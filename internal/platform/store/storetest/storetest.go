// Package storetest gives tests a database.
package storetest

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"souk/internal/platform/store"
)

// Open makes an empty database that is closed when the test ends. It is a SQLite file, unless SOUK_TEST_POSTGRES holds
// the URL of a PostgreSQL database on loopback: then it is a new schema there, except on a fake clock.
func Open(tb testing.TB) *store.DB {
	tb.Helper()
	if server := os.Getenv("SOUK_TEST_POSTGRES"); server != "" && !onFakeClock() {
		return Join(tb, newSchema(tb, server))
	}
	db, err := store.Open(tb.Context(), filepath.Join(tb.TempDir(), "souk.db"))
	return closedAtEnd(tb, db, err)
}

var processStart = time.Now()

// onFakeClock recognises a synctest bubble, whose clock starts in 2000. A node would beat all through its days.
func onFakeClock() bool {
	return time.Now().Before(processStart)
}

// Join opens a PostgreSQL database as one more node.
func Join(tb testing.TB, address string) *store.DB {
	tb.Helper()
	db, err := store.OpenPostgres(tb.Context(), address, true)
	return closedAtEnd(tb, db, err)
}

func closedAtEnd(tb testing.TB, db *store.DB, err error) *store.DB {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = db.Close() })
	return db
}

func newSchema(tb testing.TB, server string) string {
	tb.Helper()
	address, err := url.Parse(server)
	if err != nil {
		tb.Fatal("SOUK_TEST_POSTGRES is not a URL")
	}
	name := "test_" + strings.ToLower(rand.Text())
	execute(tb, server, "CREATE SCHEMA "+name)
	tb.Cleanup(func() { execute(tb, server, "DROP SCHEMA "+name+" CASCADE") })
	options := address.Query()
	options.Set("search_path", name)
	address.RawQuery = options.Encode()
	return address.String()
}

func execute(tb testing.TB, server, statement string) {
	tb.Helper()
	ctx := context.WithoutCancel(tb.Context())
	connection, err := pgx.Connect(ctx, server)
	if err != nil {
		tb.Fatal(err)
	}
	defer connection.Close(ctx)
	if _, err := connection.Exec(ctx, statement); err != nil {
		tb.Fatal(err)
	}
}
