package store

import (
	"context"
	"errors"

	"souk/internal/platform/ctxsync"
)

// ErrLocked reports a lock that someone else holds.
var ErrLocked = errors.New("the lock is taken")

// Lock takes a named lock across all nodes, waiting if need be. The lock survives a restart of the database, and is
// released if its node loses its lease, which also fences off that node's writes. A free lock is taken even if ctx has
// ended. Other nodes can have it a moment after the unlock, which waits for nothing.
func (db *DB) Lock(ctx context.Context, name string) (unlock func(), err error) {
	unlockHere, err := db.locks.Lock(ctx, name)
	if err != nil || db.lease == nil {
		return unlockHere, err
	}
	turn := db.lease.counter.Add(1)
	err = ctxsync.Retry(ctx, polling(), func() (bool, error) {
		taken, err := db.takeLock(name, turn)
		return !taken && err == nil, err
	})
	if err != nil {
		unlockHere()
		return nil, err
	}
	return func() {
		db.lease.outbox.unlock(name, turn)
		unlockHere()
	}, nil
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

// takeLock is safe to retry: it also succeeds if this node already holds the lock.
func (db *DB) takeLock(name string, turn int64) (taken bool, err error) {
	l := db.lease
	err = l.retry(l.life, func() error {
		result, err := db.postgres.Exec(l.life, `INSERT INTO locks (name, node, turn) VALUES ($1, $2, $3)
			ON CONFLICT (name) DO UPDATE SET turn = GREATEST(locks.turn, excluded.turn) WHERE locks.node = excluded.node`, name, l.id, turn)
		taken = result.RowsAffected() == 1
		return err
	})
	if hasCode(err, foreignKeyViolation) {
		l.end(ErrEvicted)
	}
	if l.life.Err() != nil {
		return false, context.Cause(l.life)
	}
	return taken && err == nil, err
}
