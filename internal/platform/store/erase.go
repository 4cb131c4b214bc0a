package store

import "context"

// EraseDeleted clears SQLite's log of the old copies of deleted rows. If a long read is in the way, later writes overwrite
// them. PostgreSQL does this in its own time, by vacuuming.
func (db *DB) EraseDeleted(ctx context.Context) error {
	if db.Shared() {
		return nil
	}
	// Writers wait meanwhile, so this waits only briefly for readers.
	_, err := db.writePool.ExecContext(context.WithoutCancel(ctx),
		"PRAGMA busy_timeout = 200; PRAGMA wal_checkpoint(TRUNCATE); PRAGMA busy_timeout = 10000")
	return err
}
