// Package store opens the node's database and brings its schema up to date. It is a SQLite file of the node's own, or a
// PostgreSQL database that several nodes share.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"sync/atomic"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/pressly/goose/v3"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"souk/internal/platform/ctxsync"
)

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
