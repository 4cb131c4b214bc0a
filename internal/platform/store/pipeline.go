package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"

	"github.com/jackc/pgx/v5"
	"gorm.io/gorm"
)

// statement is SQL for PostgreSQL and, once it has been sent, all that it gave. It implements driver.Rows.
type statement struct {
	sql  string
	args []any
	// first, if set, receives the first value of its first row.
	first *int64

	columns  []string
	rows     [][]driver.Value
	affected int64
	err      error
}

// newStatement evaluates the arguments now, since gorm's refer to the caller's struct, which may change before it is sent.
func newStatement(query string, args []any) (_ *statement, err error) {
	s := &statement{sql: query, args: make([]any, len(args))}
	for i, arg := range args {
		if s.args[i] = arg; isValuer(arg) {
			if s.args[i], err = driver.DefaultParameterConverter.ConvertValue(arg); err != nil {
				return nil, err
			}
		}
	}
	return s, nil
}

func isValuer(arg any) bool {
	_, ok := arg.(driver.Valuer)
	return ok
}

// exchange sends statements in one round trip, as a pipeline. After one fails, the server skips the rest.
func exchange(ctx context.Context, connection *pgx.Conn, statements []*statement) error {
	batch := &pgx.Batch{}
	for _, s := range statements {
		batch.Queue(s.sql, s.args...).Query(s.read)
	}
	return connection.SendBatch(ctx, batch).Close()
}

func (s *statement) read(rows pgx.Rows) error {
	if err := rows.Err(); err != nil {
		return err
	}
	s.columns, s.rows = nil, nil
	for _, field := range rows.FieldDescriptions() {
		s.columns = append(s.columns, field.Name)
	}
	for rows.Next() {
		values, err := rows.Values()
		if err != nil {
			return err
		}
		row := make([]driver.Value, len(values))
		for i, value := range values {
			if row[i], err = driver.DefaultParameterConverter.ConvertValue(value); err != nil {
				return err
			}
		}
		s.rows = append(s.rows, row)
	}
	if s.first != nil && len(s.rows) > 0 {
		*s.first, _ = s.rows[0][0].(int64)
	}
	s.affected = rows.CommandTag().RowsAffected()
	return rows.Err()
}

func (s *statement) Columns() []string { return s.columns }
func (s *statement) Close() error      { return nil }

func (s *statement) Next(row []driver.Value) error {
	if len(s.rows) == 0 {
		return io.EOF
	}
	copy(row, s.rows[0])
	s.rows = s.rows[1:]
	return nil
}

// sender gets statements to PostgreSQL, and fills in what they gave.
type sender interface {
	send(ctx context.Context, statements ...*statement) error
}

// pipe is a gorm.ConnPool on a sender. database/sql cannot put several statements into one round trip.
type pipe struct {
	sender
}

// through gives a handle like db whose statements go to pool.
func through(db *gorm.DB, pool gorm.ConnPool) *gorm.DB {
	handle := db.Session(&gorm.Session{NewDB: true, Context: db.Statement.Context}) // With a context, it has its own Statement.
	handle.Statement.ConnPool = pool
	return handle
}

func (p pipe) run(ctx context.Context, query string, args []any) *statement {
	s, err := newStatement(query, args)
	if err == nil {
		err = p.send(ctx, s)
	}
	if err != nil {
		return &statement{err: err}
	}
	return s
}

func (p pipe) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	s := p.run(ctx, query, args)
	return driver.RowsAffected(s.affected), s.err
}

func (p pipe) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	s := p.run(ctx, query, args)
	if s.err != nil {
		return nil, s.err
	}
	return replay.QueryContext(context.WithoutCancel(ctx), "", s)
}

func (p pipe) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	return replay.QueryRowContext(context.WithoutCancel(ctx), "", p.run(ctx, query, args))
}

func (pipe) PrepareContext(context.Context, string) (*sql.Stmt, error) {
	return nil, errors.ErrUnsupported
}

// replay makes a *sql.Rows, which gorm needs, of the statement that is its one argument.
var replay = sql.OpenDB(replayer{})

type replayer struct{}

func (r replayer) Connect(context.Context) (driver.Conn, error) { return r, nil }
func (r replayer) Open(string) (driver.Conn, error)             { return r, nil }
func (r replayer) Driver() driver.Driver                        { return r }
func (replayer) Prepare(string) (driver.Stmt, error)            { return nil, errors.ErrUnsupported }
func (replayer) Begin() (driver.Tx, error)                      { return nil, errors.ErrUnsupported }
func (replayer) Close() error                                   { return nil }
func (replayer) CheckNamedValue(*driver.NamedValue) error       { return nil }

func (replayer) QueryContext(_ context.Context, _ string, args []driver.NamedValue) (driver.Rows, error) {
	s := args[0].Value.(*statement)
	return s, s.err
}
