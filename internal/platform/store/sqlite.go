package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"github.com/libtnb/sqlite"
	"github.com/pressly/goose/v3"
	"gorm.io/gorm"
	sqlitedriver "modernc.org/sqlite"

	"souk/migrations"
)

const readers = 4

// Open creates or upgrades the SQLite database at path.
func Open(ctx context.Context, path string) (*DB, error) {
	// It holds users' texts and signed payments. SQLite gives its other files the mode of this one.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		err = file.Close()
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("create the database: %w", err)
	}
	db := &DB{}
	// FULL, because a power cut must not take back a payment that was already sent; macOS needs fullfsync for that.
	// MEMORY is for the undoing of one write in a group, which would otherwise need a temporary file.
	// secure_delete overwrites what a user deletes, which would otherwise stay in the file and in its backups.
	db.writePool, db.writer, err = connect(path, 1,
		"_txlock=immediate&_pragma=temp_store(MEMORY)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=fullfsync(1)&_pragma=secure_delete(1)")
	if err == nil {
		err = migrate(ctx, goose.DialectSQLite3, db.writePool, migrations.Files)
	}
	if err == nil {
		db.readPool, db.reader, err = connect(path, readers, "_pragma=query_only(1)")
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open the database %s: %w", path, err), db.Close())
	}
	return db, nil
}

func connect(path string, connections int, options string) (*sql.DB, *gorm.DB, error) {
	file := (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath()
	connector, err := sqlitedriver.NewConnector("file:" + file + "?_pragma=busy_timeout(10000)&_pragma=foreign_keys(1)&" + options)
	if err != nil {
		return nil, nil, err
	}
	pool := sql.OpenDB(cachingConnector{connector})
	pool.SetMaxOpenConns(connections)
	pool.SetMaxIdleConns(connections)
	orm, err := gorm.Open(sqlite.New(sqlite.Config{Conn: pool}), ormConfig())
	return pool, orm, err
}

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
