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

	"github.com/jackc/pgx/v5/pgconn"

	"souk/internal/platform/ctxsync"
)

// longestOutage is how long a node waits for PostgreSQL before it gives up its place among the nodes.
const longestOutage = 5 * time.Minute

// passingCodes are a shutdown, a crash, a start-up, too many connections, a transaction left idle, and a deadlock.
var passingCodes = []string{"57P01", "57P02", "57P03", "53300", "25P03", "40P01"}

// IsOutage says whether a database's error is of the kind that a restart causes, and so passes.
func IsOutage(err error) bool {
	if _, failed := errors.AsType[*pgconn.ConnectError](err); failed {
		return true
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return strings.HasPrefix(refusal.Code, "08") || slices.Contains(passingCodes, refusal.Code)
	}
	_, broken := errors.AsType[*net.OpError](err)
	return broken || errors.Is(err, driver.ErrBadConn) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed)
}

// insist repeats try through an outage, for as long as ctx and the node's membership last.
func (m *member) insist(ctx context.Context, try func() error) error {
	for pacer := ctxsync.StartPacer(); ; {
		err := try()
		if !IsOutage(err) {
			return err
		}
		if pacer.Elapsed() > longestOutage {
			m.end(errAwayTooLong)
		}
		if m.life.Err() != nil {
			return context.Cause(m.life)
		}
		if err := pause(ctx, pacer); err != nil {
			return err
		}
	}
}

// pause is short however long the wait has been, since a takeover is waiting on it.
func pause(ctx context.Context, pacer ctxsync.Pacer) error {
	return ctxsync.Sleep(ctx, min(pacer.Elapsed()/8+5*time.Millisecond, beatEvery))
}

// patientPool makes reads wait for a database that is restarting. One that is cut off half way still fails.
type patientPool struct {
	*sql.DB
	member *member
}

func (p patientPool) QueryContext(ctx context.Context, query string, args ...any) (rows *sql.Rows, err error) {
	err = p.member.insist(ctx, func() error {
		rows, err = p.DB.QueryContext(ctx, query, args...) //nolint:rowserrcheck,sqlclosecheck // They are the caller's.
		return err
	})
	return rows, err
}

func (p patientPool) QueryRowContext(ctx context.Context, query string, args ...any) (row *sql.Row) {
	_ = p.member.insist(ctx, func() error { // The row carries the error.
		row = p.DB.QueryRowContext(ctx, query, args...)
		return row.Err()
	})
	return row
}

// BeginTx starts a view. It blocks no writer, so it may stay idle for longer than a write.
func (p patientPool) BeginTx(ctx context.Context, _ *sql.TxOptions) (tx *sql.Tx, err error) {
	err = p.member.insist(ctx, func() error {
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
