package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"souk/internal/platform/ctxsync"
)

// longestOutage is how long a node waits for PostgreSQL before it gives up its lease.
const longestOutage = 5 * time.Minute

// transientCodes are a shutdown, a crash, a start-up, too many connections, a transaction left idle, and a deadlock.
var transientCodes = []string{"57P01", "57P02", "57P03", "53300", "25P03", "40P01"}

const foreignKeyViolation, checkViolation, lockNotAvailable = "23503", "23514", "55P03"

func hasCode(err error, code string) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && refusal.Code == code
}

// IsOutage says whether a database error is transient, as during a restart, and so worth a retry.
func IsOutage(err error) bool {
	if _, failed := errors.AsType[*pgconn.ConnectError](err); failed {
		return true
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return strings.HasPrefix(refusal.Code, "08") || slices.Contains(transientCodes, refusal.Code)
	}
	_, broken := errors.AsType[*net.OpError](err)
	return broken || errors.Is(err, driver.ErrBadConn) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed)
}

// retry repeats try during an outage, until ctx ends or the node loses its lease.
func (l *lease) retry(ctx context.Context, try func() error) error {
	started := time.Now()
	return ctxsync.Retry(ctx, polling(), func() (bool, error) {
		err := try()
		if !IsOutage(err) {
			return false, err
		}
		if time.Since(started) > longestOutage {
			l.end(errOutageTooLong)
		}
		if l.life.Err() != nil {
			return false, context.Cause(l.life)
		}
		return true, err
	})
}

// polling never pauses for longer than a heartbeat, since another node's work may be waiting to be taken over.
func polling() backoff.BackOff {
	schedule := ctxsync.Polling()
	schedule.MaxInterval = heartbeatEvery
	return schedule
}

// retryingPool retries the start of a read while the database is down. A read that breaks half way still fails.
type retryingPool struct {
	*sql.DB
	postgres *pgxpool.Pool
	lease    *lease
}

// send implements sender. The statements see one moment.
func (p retryingPool) send(ctx context.Context, statements ...*statement) error {
	all := slices.Concat([]*statement{{sql: "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"}}, statements, []*statement{{sql: "COMMIT"}})
	return p.lease.retry(ctx, func() error {
		return p.postgres.AcquireFunc(ctx, func(connection *pgxpool.Conn) error { return exchange(ctx, connection.Conn(), all) })
	})
}

func (p retryingPool) QueryContext(ctx context.Context, query string, args ...any) (rows *sql.Rows, err error) {
	err = p.lease.retry(ctx, func() error {
		rows, err = p.DB.QueryContext(ctx, query, args...) //nolint:rowserrcheck,sqlclosecheck // They are the caller's.
		return err
	})
	return rows, err
}

func (p retryingPool) QueryRowContext(ctx context.Context, query string, args ...any) (row *sql.Row) {
	_ = p.lease.retry(ctx, func() error { // The row carries the error.
		row = p.DB.QueryRowContext(ctx, query, args...)
		return row.Err()
	})
	return row
}

// BeginTx starts a read-only transaction for View. It blocks no writer, so it may stay idle for longer than a write.
func (p retryingPool) BeginTx(ctx context.Context, _ *sql.TxOptions) (tx *sql.Tx, err error) {
	err = p.lease.retry(ctx, func() error {
		if tx, err = p.DB.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true}); err != nil {
			return err
		}
		if _, err = tx.ExecContext(ctx, "SET LOCAL idle_in_transaction_session_timeout = '1min'"); err != nil {
			_ = tx.Rollback()
		}
		return err
	})
	return tx, err
}
