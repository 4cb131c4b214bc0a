// Package ledgerdb keeps the local network's state and history in one SQLite file.
package ledgerdb

import (
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/stellar/go-stellar-sdk/keypair"
	_ "modernc.org/sqlite" // The driver.

	"souk/internal/chain/localnet/ledger"
)

const (
	formatVersion = 1
	applicationID = 0x736b6c6e // "skln": tells our file from other SQLite files.
	maxReaders    = 4
)

//go:embed schema.sql
var schema string

// Store is the network's file. Any number of goroutines may read while one commits.
type Store struct {
	retention Retention
	lock      *flock.Flock
	writer    *sql.DB
	readers   *sql.DB
	statements
}

// Open opens or creates the file, and locks it: the network caches state, so a second user would corrupt it.
func Open(ctx context.Context, path string, retention Retention) (*Store, error) {
	s := &Store{retention: retention, lock: flock.New(path + ".lock")}
	if err := s.open(ctx, path); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Store) open(ctx context.Context, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if locked, err := s.lock.TryLock(); err != nil {
		return err
	} else if !locked {
		return errors.New("another local network is using it")
	}
	// It holds the root key, and SQLite would make it readable by all.
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	if err := file.Close(); err != nil {
		return err
	}

	name := "file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath() + "?_pragma=busy_timeout(10000)"
	if s.writer, err = sql.Open("sqlite", name+"&_pragma=synchronous(FULL)&_pragma=fullfsync(1)&_txlock=immediate"); err != nil {
		return err
	}
	s.writer.SetMaxOpenConns(1)
	if err := s.checkFormat(ctx); err != nil {
		return err
	}
	if s.readers, err = sql.Open("sqlite", name+"&_pragma=query_only(1)"); err != nil {
		return err
	}
	s.readers.SetMaxOpenConns(maxReaders)
	s.readers.SetMaxIdleConns(maxReaders)
	return s.prepare(ctx)
}

// checkFormat sets up an empty file, and leaves one that is not ours untouched.
func (s *Store) checkFormat(ctx context.Context) error {
	var application, version, tables int
	err := s.writer.QueryRowContext(ctx, `SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_application_id, pragma_user_version`).Scan(&application, &version, &tables)
	switch {
	case err != nil:
		return err
	case tables == 0:
		return s.create(ctx)
	case application != applicationID:
		return errors.New("it is some other database")
	case version != formatVersion:
		return fmt.Errorf("it has format %d, and this souk reads only format %d: upgrade souk", version, formatVersion)
	}
	return nil
}

func (s *Store) create(ctx context.Context) error {
	root, err := keypair.Random()
	if err != nil {
		return err
	}
	if _, err := s.writer.ExecContext(ctx, "PRAGMA journal_mode = WAL"); err != nil {
		return err
	}
	return s.transact(ctx, func(tx *sql.Tx) error {
		stamp := fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d;", applicationID, formatVersion)
		if _, err := tx.ExecContext(ctx, schema+stamp); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, "INSERT INTO root VALUES (?)", root.Seed())
		return err
	})
}

func (s *Store) transact(ctx context.Context, work func(*sql.Tx) error) error {
	tx, err := s.writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := work(tx); err != nil {
		_ = tx.Rollback() // SQLite may have rolled back already; the first error is the cause.
		return err
	}
	return tx.Commit()
}

// Close closes the file and releases its lock.
func (s *Store) Close() error {
	var err error
	for _, db := range []*sql.DB{s.readers, s.writer} {
		if db != nil {
			err = errors.Join(err, db.Close())
		}
	}
	return errors.Join(err, s.lock.Unlock())
}

// Root returns the key of the account that holds the network's XLM. It was made with the file.
func (s *Store) Root(ctx context.Context) (*keypair.Full, error) {
	var seed string
	if err := s.readers.QueryRowContext(ctx, "SELECT seed FROM root").Scan(&seed); err != nil {
		return nil, fmt.Errorf("read the root key: %w", err)
	}
	return keypair.ParseFull(seed)
}

// Entry returns an entry as last committed.
func (s *Store) Entry(key ledger.Key) (ledger.Entry, error) {
	var entry ledger.Entry
	err := s.selectEntry.QueryRowContext(context.Background(), []byte(key)).Scan(&entry.XDR, &entry.LiveUntil)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return entry, fmt.Errorf("read a ledger entry: %w", err)
	}
	return entry, nil
}
