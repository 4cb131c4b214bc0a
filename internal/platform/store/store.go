// Package store opens the node's database and brings its schema up to date. It is a SQLite file of the node's own, or a
// PostgreSQL database that several nodes share.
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
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/libtnb/sqlite"
	"github.com/pressly/goose/v3"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"
	sqlitedriver "modernc.org/sqlite"

	"souk/internal/platform/ctxsync"
	"souk/migrations"
)

const readers = 4

// DB is the node's database. Reads do not wait for writes.
type DB struct {
	writePool, readPool *sql.DB
	writer, reader      *gorm.DB
	locks               ctxsync.KeyedMutex
	groups              groups
	// diskFailed is when a write last failed for a full or faulty disk.
	diskFailed atomic.Int64
	// postgres and lease are nil for SQLite.
	postgres *pgxpool.Pool
	lease    *lease
}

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

func ormConfig() *gorm.Config {
	return &gorm.Config{Logger: logger.Discard, TranslateError: true, SkipDefaultTransaction: true}
}

func migrate(ctx context.Context, dialect goose.Dialect, pool *sql.DB, files fs.FS) error {
	provider, err := goose.NewProvider(dialect, pool, files)
	if err != nil {
		return err
	}
	stored, known, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if stored > known {
		return fmt.Errorf("it has format %d and this souk reads up to %d; use a newer souk", stored, known)
	}
	_, err = provider.Up(ctx)
	return err
}

// Close closes the database.
func (db *DB) Close() error {
	db.Leave()
	var failures []error
	for _, pool := range []*sql.DB{db.readPool, db.writePool} {
		if pool != nil {
			failures = append(failures, pool.Close())
		}
	}
	if db.postgres != nil {
		db.postgres.Close()
	}
	return errors.Join(failures...)
}

// Pool is the writing connection, for the workflow engine to share.
func (db *DB) Pool() *sql.DB {
	return db.writePool
}

// Postgres is the pool of a shared database, for the workflow engine to share. It is nil for SQLite.
func (db *DB) Postgres() *pgxpool.Pool {
	return db.postgres
}

// Read starts a query.
func (db *DB) Read(ctx context.Context) *gorm.DB {
	return db.reader.WithContext(ctx)
}

// View runs several reads on one consistent snapshot. Inside it, use only the handle that it gives.
func (db *DB) View(ctx context.Context, read func(*gorm.DB) error) error {
	return db.reader.WithContext(ctx).Transaction(read)
}

// Tx is a transaction that writes.
type Tx struct {
	*gorm.DB
	after []func()
}

// AfterCommit runs f once the transaction is durable, and not at all if it is rolled back.
func (tx *Tx) AfterCommit(f func()) {
	tx.after = append(tx.after, f)
}

// Write runs one transaction, which is durable when it returns nil. Inside it, use only the Tx, and wait for nothing
// else.
//
// On PostgreSQL writes run side by side, so decide in one statement, or take a lock before you read (Tx.Lock). If the
// connection breaks before the commit, or the write loses in a deadlock, it is run again from the start.
func (db *DB) Write(ctx context.Context, write func(*Tx) error) error {
	err := ctx.Err()
	if err != nil {
		return err
	}
	var tx *Tx
	if db.lease != nil {
		tx, err = db.writeShared(ctx, write)
	} else {
		tx, err = db.writeGrouped(ctx, write)
	}
	db.NoteFailure(err)
	if err != nil {
		return err
	}
	for _, f := range tx.after {
		f()
	}
	return nil
}

// Millis is a time as the database holds it. Zero is no time.
type Millis int64

// Now is the present time.
func Now() Millis {
	return Millis(time.Now().UnixMilli())
}

// Add moves a time.
func (m Millis) Add(d time.Duration) Millis {
	return m + Millis(d.Milliseconds())
}

// Time converts to UTC.
func (m Millis) Time() time.Time {
	if m == 0 {
		return time.Time{}
	}
	return time.UnixMilli(int64(m)).UTC()
}
