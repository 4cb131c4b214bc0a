// Package store opens the node's database and brings its schema up to date.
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
	"time"

	"github.com/libtnb/sqlite"
	"github.com/pressly/goose/v3"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"souk/migrations"
)

const readers = 4

// DB is one SQLite file. Writes share one connection and so take turns; reads do not wait for them.
type DB struct {
	writePool, readPool *sql.DB
	writer, reader      *gorm.DB
}

// Open creates or upgrades the database at path.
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
	// FULL, because a power cut must not take back a payment that was already sent.
	db.writePool, db.writer, err = connect(path, 1, "_txlock=immediate&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)")
	if err == nil {
		err = migrate(ctx, db.writePool)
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
	pool, err := sql.Open(sqlite.DriverName, "file:"+file+"?_pragma=busy_timeout(10000)&_pragma=foreign_keys(1)&"+options)
	if err != nil {
		return nil, nil, err
	}
	pool.SetMaxOpenConns(connections)
	pool.SetMaxIdleConns(connections)
	orm, err := gorm.Open(sqlite.New(sqlite.Config{Conn: pool}), &gorm.Config{
		Logger: logger.Discard, TranslateError: true, SkipDefaultTransaction: true,
	})
	return pool, orm, err
}

func migrate(ctx context.Context, pool *sql.DB) error {
	provider, err := goose.NewProvider(goose.DialectSQLite3, pool, migrations.Files)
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

// Close closes the file.
func (db *DB) Close() error {
	var failures []error
	for _, pool := range []*sql.DB{db.readPool, db.writePool} {
		if pool != nil {
			failures = append(failures, pool.Close())
		}
	}
	return errors.Join(failures...)
}

// Pool is the writing connection, for the workflow engine to share.
func (db *DB) Pool() *sql.DB {
	return db.writePool
}

// Read starts a query.
func (db *DB) Read(ctx context.Context) *gorm.DB {
	return db.reader.WithContext(ctx)
}

// View runs queries that must all see the same moment. Inside it, use only the handle that it gives.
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

// Write runs one transaction, which is durable when it returns nil. Inside it, use only the Tx.
func (db *DB) Write(ctx context.Context, write func(*Tx) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	tx := &Tx{}
	// Not cancelled once begun: the caller could not tell whether it had been committed.
	err := db.writer.WithContext(context.WithoutCancel(ctx)).Transaction(func(inner *gorm.DB) error {
		tx.DB = inner
		return write(tx)
	})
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
