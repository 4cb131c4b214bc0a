package store

import (
	"errors"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	sqlitedriver "modernc.org/sqlite"
	sqlitelib "modernc.org/sqlite/lib"
)

const postgresDiskFull = "53100"

// LastDiskFailure is when a write last failed because the database's disk was full or faulty, or else the zero time.
func (db *DB) LastDiskFailure() time.Time {
	return Millis(db.diskFailed.Load()).Time()
}

// NoteFailure tells LastDiskFailure how a write has ended. Write calls it, and so must whoever writes to the pool itself.
func (db *DB) NoteFailure(err error) {
	if isDiskFailure(err) {
		db.diskFailed.Store(int64(Now()))
	}
}

func isDiskFailure(err error) bool {
	if failure, ok := errors.AsType[*sqlitedriver.Error](err); ok {
		primary := failure.Code() & 0xff
		return primary == sqlitelib.SQLITE_FULL || primary == sqlitelib.SQLITE_IOERR
	}
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && failure.Code == postgresDiskFull
}
