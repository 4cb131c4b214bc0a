package store

import (
	"context"
	"database/sql"
	"database/sql/driver"

	"gorm.io/gorm"
)

// Tx is a transaction that writes.
type Tx struct {
	*gorm.DB
	after []func()
}

// AfterCommit runs f once the transaction is durable, and not at all if it is rolled back.
func (tx *Tx) AfterCommit(f func()) {
	tx.after = append(tx.after, f)
}

// Later gives a handle for statements whose results are not needed. On PostgreSQL they keep their order, but travel with
// the next statement or the commit, so they cost no round trip. Their errors then come from that statement, or from Write.
func (tx *Tx) Later() *gorm.DB {
	return later(tx.DB, nil)
}

// NumberLater is Later for a statement that gives one number, which is there for AfterCommit. If the commit's answer was
// lost, it is not set.
func (tx *Tx) NumberLater(number *int64, query string, args ...any) error {
	if transactionOf(tx.DB) == nil {
		return tx.Raw(query, args...).Scan(number).Error
	}
	return later(tx.DB, number).Exec(query, args...).Error
}

// Assume is Later for a statement that breaks a CHECK if what it assumes is false. The write is then run again, and this
// time Assume does nothing and gives false, as it always does on SQLite: the caller must look before it acts. So a row
// that many writes share is locked only while they commit, and not for a round trip.
func (tx *Tx) Assume(query string, args ...any) (assumed bool, err error) {
	t := transactionOf(tx.DB)
	if t == nil || !t.mayAssume {
		return false, nil
	}
	t.assumed = true
	return true, tx.Later().Exec(query, args...).Error
}

// Lock makes the transactions that give the same name take turns, from here to their commits. Statements after it see
// what the one before committed. It costs no round trip. On SQLite all transactions take turns already.
func (tx *Tx) Lock(name string) error {
	if transactionOf(tx.DB) == nil {
		return nil
	}
	return tx.Later().Exec("SELECT pg_advisory_xact_lock(hashtextextended(current_schema() || ?, 0))", name).Error
}

// LockRow is Lock for the row of a table that has an id. An UPDATE of that row takes the same lock. Outside a Write it does
// nothing.
func LockRow(db *gorm.DB, table, id string) error {
	if transactionOf(db) == nil {
		return nil
	}
	return later(db, nil).Exec("SELECT FROM "+table+" WHERE id = ? FOR NO KEY UPDATE", id).Error
}

// transactionOf gives nil unless db is from a Write on PostgreSQL.
func transactionOf(db *gorm.DB) *transaction {
	for to, _ := db.Statement.ConnPool.(sender); ; {
		switch wrapper := to.(type) {
		case pipe:
			to = wrapper.sender
		case coroutine:
			to = wrapper.parent
		default:
			t, _ := to.(*transaction)
			return t
		}
	}
}

func later(db *gorm.DB, first *int64) *gorm.DB {
	t := transactionOf(db)
	if t == nil {
		return db
	}
	return through(db, deferring{pipe: pipe{t}, to: t, first: first})
}

// deferring is a pipe that only queues the statements that give no rows.
type deferring struct {
	pipe
	to    *transaction
	first *int64
}

func (d deferring) ExecContext(_ context.Context, query string, args ...any) (sql.Result, error) {
	s, err := newStatement(query, args)
	if err != nil {
		return nil, err
	}
	s.first = d.first
	d.to.queued = append(d.to.queued, s)
	return driver.RowsAffected(0), nil
}
