package store_test

import (
	"path/filepath"
	"testing"

	"souk/internal/platform/store"
	"souk/internal/testkit/expect"
)

func TestOnlyAFullDatabaseCountsAsADiskFailure(t *testing.T) {
	db := expect.Must(store.Open(t.Context(), filepath.Join(t.TempDir(), "books.db")))
	defer db.Close()
	write := func(statement string) error {
		return db.Write(t.Context(), func(tx *store.Tx) error { return tx.Exec(statement).Error })
	}
	expect.Equal(t, "a bad statement fails", write("INSERT INTO nowhere VALUES (1)") != nil, true)
	expect.Equal(t, "no disk failure is noted", db.LastDiskFailure().IsZero(), true)
	expect.NoError(t, write("PRAGMA max_page_count = 1")) // SQLite takes it as the present size.
	expect.Equal(t, "a large row fails", write("INSERT INTO allowances VALUES (hex(zeroblob(500000)), 1)") != nil, true)
	expect.Equal(t, "a disk failure is noted", db.LastDiskFailure().IsZero(), false)
}
