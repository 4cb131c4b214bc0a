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
	// inDoubt is the number of a commit that was sent and not answered, or 0.
	inDoubt int64
	// refusal is the error of write's own, with which the transaction was rolled back.
	refusal error
}

// writeShared gives PostgreSQL the rule that SQLite has by nature: writes take turns, across all the nodes.
func (db *DB) writeShared(ctx context.Context, write func(*Tx) error) (*Tx, error) {
	// A node queues only one write at the server. If it freezes, the others then wait out one idleLimit, not many.
	select {
	case db.member.turn <- struct{}{}:
		defer func() { <-db.member.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	w := &sharedWrite{db: db, write: write}
	err := db.member.insist(context.WithoutCancel(ctx), func() error {
		if w.inDoubt == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		return w.try()
	})
	switch {
	case err == nil:
		err = w.refusal
	case db.member.life.Err() != nil:
		err = context.Cause(db.member.life)
	case w.inDoubt != 0: // To go on without knowing would be unsafe. Ending here is as safe as a crash.
		db.member.end(err)
	}
	return w.tx, err
}

func (w *sharedWrite) try() error {
	tx := w.db.writer.WithContext(w.db.member.life).Begin()
	if tx.Error != nil {
		return tx.Error
	}
	defer tx.Rollback()
	if err := tx.Exec("SELECT pg_advisory_xact_lock(2, hashtext(current_schema()))").Error; err != nil {
		return err
	}
	var number int64
	if err := tx.Raw("UPDATE nodes SET writes = writes + 1 WHERE id = ? RETURNING writes", w.db.member.id).Scan(&number).Error; err != nil {
		return err
	}
	switch {
	case number == 0:
		w.db.member.end(ErrEvicted)
		return ErrEvicted
	case w.inDoubt != 0 && number > w.inDoubt: // It landed.
		return nil
	}
	w.tx, w.inDoubt = &Tx{DB: tx}, 0
	if err := w.write(w.tx); err != nil {
		if broken := tx.Rollback().Error; broken != nil { // Then the connection is the cause, whatever write made of it.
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
