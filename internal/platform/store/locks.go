package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5/pgconn"

	"souk/internal/platform/ctxsync"
)

const foreignKeyViolation = "23503"

// ErrLocked reports a lock that someone else holds.
var ErrLocked = errors.New("the lock is taken")

// Lock waits until no one, on any node, holds the name. A lock outlasts a restart of the database, and ends with its
// node's membership: so whoever has lost a lock can no longer write either. A free lock is taken even if ctx has ended.
func (db *DB) Lock(ctx context.Context, name string) (unlock func(), err error) {
	unlockHere, err := db.locks.Lock(ctx, name)
	if err != nil || db.member == nil {
		return unlockHere, err
	}
	for pacer := ctxsync.StartPacer(); ; {
		taken, err := db.takeLock(name)
		if taken {
			return func() { db.freeLock(name); unlockHere() }, nil
		}
		if err == nil {
			err = pause(ctx, pacer)
		}
		if err != nil {
			unlockHere()
			return nil, err
		}
	}
}

// TryLock is Lock that gives ErrLocked instead of waiting.
func (db *DB) TryLock(ctx context.Context, name string) (unlock func(), err error) {
	ended, cancel := context.WithCancel(ctx)
	cancel()
	unlock, err = db.Lock(ended, name)
	if errors.Is(err, context.Canceled) && ctx.Err() == nil {
		return nil, ErrLocked
	}
	return unlock, err
}

// takeLock can be repeated, since it also succeeds on a row that is this node's already.
func (db *DB) takeLock(name string) (taken bool, err error) {
	m := db.member
	err = m.insist(m.life, func() error {
		result, err := db.postgres.Exec(m.life, `INSERT INTO locks (name, node) VALUES ($1, $2)
			ON CONFLICT (name) DO UPDATE SET node = excluded.node WHERE locks.node = excluded.node`, name, m.id)
		taken = result.RowsAffected() == 1
		return err
	})
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == foreignKeyViolation {
		m.end(ErrEvicted)
	}
	if m.life.Err() != nil {
		return false, context.Cause(m.life)
	}
	return taken && err == nil, err
}

func (db *DB) freeLock(name string) {
	m := db.member
	err := m.insist(m.life, func() error {
		_, err := db.postgres.Exec(m.life, "DELETE FROM locks WHERE name = $1 AND node = $2", name, m.id)
		return err
	})
	if err != nil { // The others would wait for ever. Leaving frees the lock.
		m.end(err)
	}
}
