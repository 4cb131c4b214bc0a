// Package storetest gives tests a database.
package storetest

import (
	"path/filepath"
	"testing"

	"souk/internal/store"
)

// Open makes an empty database that is closed when the test ends.
func Open(tb testing.TB) *store.DB {
	tb.Helper()
	db, err := store.Open(tb.Context(), filepath.Join(tb.TempDir(), "souk.db"))
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = db.Close() })
	return db
}
