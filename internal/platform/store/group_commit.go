package store

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"

	"gorm.io/gorm"
)

// maxGroup bounds how many others a write waits for before their shared commit.
const maxGroup = 32

var errPanicked = errors.New("a write in the same transaction panicked")

// groups is group commit for SQLite: waiting writes share one transaction, and so one sync to disk. They still run one
// after another, each in a savepoint, and none returns before the commit.
type groups struct {
	waiting atomic.Int64
	mu      sync.Mutex
	open    *group // Guarded by mu.
}

type group struct {
	tx     *gorm.DB
	writes int
	// err, if set, means that none of the group's writes is stored. It is final once ended is closed.
	err   error
	ended chan struct{}
}

// writeGrouped is not cancelled once begun: the caller could not tell whether it had been committed.
func (db *DB) writeGrouped(ctx context.Context, write func(*Tx) error) (*Tx, error) {
	tx := &Tx{}
	joined, err := db.groups.join(db.writer.WithContext(context.WithoutCancel(ctx)), tx, write)
	// A write that returned an error waits too, since the error may depend on an earlier write that is not yet committed.
	if <-joined.ended; joined.err != nil && !isDiskFailure(err) {
		return nil, joined.err
	}
	return tx, err
}

// join runs a write in the open group, and commits the group if no other write is waiting.
func (gs *groups) join(writer *gorm.DB, tx *Tx, write func(*Tx) error) (*group, error) {
	gs.waiting.Add(1)
	gs.mu.Lock()
	defer gs.mu.Unlock()
	gs.waiting.Add(-1)
	if gs.open == nil {
		gs.open = &group{tx: writer.Begin(), ended: make(chan struct{})}
	}
	g := gs.open
	defer func() {
		runtime.Gosched() // Let writers that are runnable queue up first, so that they share this commit.
		if g.err != nil || g.writes == maxGroup || gs.waiting.Load() == 0 {
			gs.open = nil
			g.end()
		}
	}()
	return g, g.run(tx, write)
}

// run gives the write's own error, after undoing what it did.
func (g *group) run(tx *Tx, write func(*Tx) error) error {
	g.writes++
	if g.err = g.tx.Exec("SAVEPOINT one_write").Error; g.err != nil {
		return nil
	}
	tx.DB, g.err = g.tx.Session(&gorm.Session{NewDB: true}), errPanicked
	refusal := write(tx)
	if refusal == nil {
		g.err = g.tx.Exec("RELEASE one_write").Error
	} else if g.err = g.tx.Exec("ROLLBACK TO one_write; RELEASE one_write").Error; g.err != nil {
		g.err = fmt.Errorf("the transaction was lost: %v", refusal) //nolint:errorlint // Not wrapped: the group's other writes must not match it.
	}
	return refusal
}

func (g *group) end() {
	defer close(g.ended)
	switch {
	case g.tx.Error != nil: // It never began.
	case g.err != nil:
		g.tx.Rollback()
	default:
		g.err = g.tx.Commit().Error
	}
}
