package store

import (
	"context"
	"database/sql/driver"
	"fmt"
)

// sharedWrite is one call of Write on PostgreSQL.
type sharedWrite struct {
	db    *DB
	write func(*Tx) error
	tx    *Tx
	// inDoubt is the value of nodes.writes in a commit that was sent but not acknowledged, or 0. A retry compares it with
	// the stored count to learn whether that commit succeeded.
	inDoubt int64
	// refusal is the error that write itself returned. The transaction was rolled back, and is not retried.
	refusal error
}

// writeShared serializes writes across all nodes with an advisory lock, as SQLite's single writer does on one node.
func (db *DB) writeShared(ctx context.Context, write func(*Tx) error) (*Tx, error) {
	// A node sends one write at a time. If it freezes, it then blocks the others for one idleLimit, not one for each
	// write.
	select {
	case db.lease.writing <- struct{}{}:
		defer func() { <-db.lease.writing }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	w := &sharedWrite{db: db, write: write}
	err := db.lease.retry(context.WithoutCancel(ctx), func() error {
		if w.inDoubt == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		return w.try()
	})
	switch {
	case err == nil:
		err = w.refusal
	case db.lease.life.Err() != nil:
		err = context.Cause(db.lease.life)
	case w.inDoubt != 0: // The commit's outcome is unknown, so give up the lease. Recovery is as after a crash.
		db.lease.end(err)
	}
	return w.tx, err
}

func (w *sharedWrite) try() error {
	tx := w.db.writer.WithContext(w.db.lease.life).Begin()
	if tx.Error != nil {
		return tx.Error
	}
	defer tx.Rollback()
	if err := tx.Exec("SELECT pg_advisory_xact_lock(2, hashtext(current_schema()))").Error; err != nil {
		return err
	}
	var number int64
	if err := tx.Raw("UPDATE nodes SET writes = writes + 1 WHERE id = ? RETURNING writes", w.db.lease.id).Scan(&number).Error; err != nil {
		return err
	}
	switch {
	case number == 0:
		w.db.lease.end(ErrEvicted)
		return ErrEvicted
	case w.inDoubt != 0 && number > w.inDoubt: // The unacknowledged commit did succeed.
		return nil
	}
	w.tx, w.inDoubt = &Tx{DB: tx}, 0
	if err := w.write(w.tx); err != nil {
		if broken := tx.Rollback().Error; broken != nil { // The connection broke, whatever error write reported.
			return fmt.Errorf("%w: %w", driver.ErrBadConn, broken)
		}
		w.refusal = err
		return nil
	}
	err := tx.Commit().Error
	if IsOutage(err) {
		w.inDoubt = number
	}
	return err
}
