package store

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"gorm.io/gorm"
)

// Each write in progress has a slot, which is a row of the table writers, and a number.
const (
	// fence is a write's first statement. It locks the slot's row, so that an eviction waits for the commit. It fails on the
	// foreign key if the node has been evicted, and on a NULL if resolveCommit has already ruled this write out. Since it
	// refuses by failing, the statements after it need not wait for its answer.
	fence = `INSERT INTO writers (node, slot, latest, committed) VALUES ($1, $2, $3, $3) ON CONFLICT (node, slot)
		DO UPDATE SET latest = CASE WHEN writers.latest < excluded.latest THEN excluded.latest END, committed = excluded.committed`
	// resolveCommit says whether a write was committed, and sees to it that otherwise it never will be.
	resolveCommit = `INSERT INTO writers (node, slot, latest, committed) VALUES ($1, $2, $3, 0) ON CONFLICT (node, slot)
		DO UPDATE SET latest = GREATEST(writers.latest, excluded.latest) RETURNING committed = $3`
)

// writeShared runs a write beside any others, and again if the connection breaks or it loses in a deadlock.
func (db *DB) writeShared(ctx context.Context, write func(*Tx) error) (tx *Tx, err error) {
	l := db.lease
	var slot int
	select {
	case slot = <-l.slots:
		defer func() { l.slots <- slot }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	var refusal error
	try := func(mayAssume bool) *transaction {
		t := db.begin(slot, mayAssume)
		tx = &Tx{DB: through(db.writer.WithContext(l.life), pipe{t})}
		if refusal = t.run(func() error { return write(tx) }); t.inDoubt {
			db.resolve(t)
		}
		return t
	}
	err = l.retry(context.WithoutCancel(ctx), func() error {
		if refusal = ctx.Err(); refusal != nil {
			return nil
		}
		t := try(true)
		if t.assumed && hasCode(t.failure, checkViolation) {
			t = try(false)
		}
		return t.failure
	})
	if refused, ok := errors.AsType[*pgconn.PgError](err); ok && refused.TableName == "writers" && refused.Code == foreignKeyViolation {
		l.end(ErrEvicted)
	}
	switch {
	case err != nil && l.life.Err() != nil:
		return nil, context.Cause(l.life)
	case refusal != nil && !IsOutage(err):
		return nil, refusal
	case err != nil:
		return nil, db.writer.Dialector.(gorm.ErrorTranslator).Translate(err)
	}
	return tx, nil
}

// resolve finds out whether a commit that got no answer succeeded. If it cannot, the node gives up its lease, and recovery
// is as after a crash.
func (db *DB) resolve(t *transaction) {
	l, committed := db.lease, false
	err := l.retry(l.life, func() error {
		return db.postgres.QueryRow(l.life, resolveCommit, l.id, t.slot, t.number).Scan(&committed)
	})
	if hasCode(err, foreignKeyViolation) {
		err = ErrEvicted
	}
	if err != nil {
		l.end(err)
		t.failure = err
	} else if committed {
		t.failure = nil
	}
}

// transaction is one try of a Write on PostgreSQL. It sends nothing until an answer is needed.
type transaction struct {
	db         *DB
	slot       int
	number     int64
	connection *pgxpool.Conn
	queued     []*statement
	// failure is the database's first error, after which the transaction is lost, whatever its function makes of it.
	failure error
	// inDoubt says that the commit may have been sent, and was not answered.
	inDoubt bool
	// mayAssume and assumed are for Tx.Assume.
	mayAssume, assumed bool
}

func (db *DB) begin(slot int, mayAssume bool) *transaction {
	t := &transaction{db: db, slot: slot, number: db.lease.counter.Add(1), mayAssume: mayAssume}
	t.queued = []*statement{{sql: "BEGIN ISOLATION LEVEL READ COMMITTED"}, {sql: fence, args: []any{db.lease.id, slot, t.number}}}
	return t
}

// run commits unless write refuses, and gives that refusal.
func (t *transaction) run(write func() error) error {
	defer t.end()
	if err := write(); err != nil || t.failure != nil {
		return err
	}
	err := t.send(t.db.lease.life, &statement{sql: "COMMIT"})
	t.inDoubt = err != nil && t.connection != nil && t.connection.Conn().IsClosed()
	return nil
}

func (t *transaction) send(ctx context.Context, statements ...*statement) error {
	if t.failure == nil && t.connection == nil {
		t.connection, t.failure = t.db.postgres.Acquire(ctx)
	}
	if t.failure != nil {
		return t.failure
	}
	t.failure, t.queued = exchange(ctx, t.connection.Conn(), append(t.queued, statements...)), nil
	// pgx also closes the connection over an argument that it cannot encode, which no retry would mend.
	if _, unsent := errors.AsType[pgx.ErrPreprocessingBatch](t.failure); t.failure != nil && !unsent && t.connection.Conn().IsClosed() {
		t.failure = fmt.Errorf("%w: %w", driver.ErrBadConn, t.failure)
	}
	return t.failure
}

func (t *transaction) end() {
	if t.connection == nil {
		return
	}
	defer t.connection.Release()
	if conn := t.connection.Conn(); !conn.IsClosed() && conn.PgConn().TxStatus() != 'I' {
		_, _ = conn.Exec(t.db.lease.life, "ROLLBACK") // If this fails, the pool drops the connection, which does the same.
	}
}
