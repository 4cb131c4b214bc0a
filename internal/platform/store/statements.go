package store

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
)

// maxStatements bounds the statements that one connection keeps. A query and its payment use about a hundred.
const maxStatements = 400

// The parts of the SQLite driver that database/sql would use.
type (
	sqliteConn interface {
		driver.Conn
		driver.ConnBeginTx
		driver.ConnPrepareContext
		driver.Pinger
		driver.SessionResetter
		driver.Validator
	}
	sqliteStatement interface {
		driver.Stmt
		driver.StmtExecContext
		driver.StmtQueryContext
	}
	sqliteRows interface {
		driver.RowsColumnTypeDatabaseTypeName
		driver.RowsColumnTypeScanType
	}
)

// keepingConnector makes connections that keep their compiled statements, since SQLite takes longer to compile most
// than to run them. gorm's own cache would miss those of transactions, and all of the workflow engine's.
type keepingConnector struct {
	driver.Connector
}

func (c keepingConnector) Connect(ctx context.Context) (driver.Conn, error) {
	opened, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	conn, ok := opened.(sqliteConn)
	if !ok {
		return nil, errors.Join(fmt.Errorf("%T is not the SQLite driver's connection", opened), opened.Close())
	}
	return &keepingConn{sqliteConn: conn, idle: map[string]sqliteStatement{}}, nil
}

// keepingConn needs no lock: database/sql makes one call at a time on a connection and its rows.
type keepingConn struct {
	sqliteConn
	// idle leaves out a statement whose rows are open, so the same query can run inside their loop.
	idle map[string]sqliteStatement
}

func (c *keepingConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	statement, err := c.take(ctx, query)
	if err != nil {
		return nil, err
	}
	defer c.keep(query, statement)
	return statement.ExecContext(ctx, args)
}

func (c *keepingConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	statement, err := c.take(ctx, query)
	if err != nil {
		return nil, err
	}
	rows, err := statement.QueryContext(ctx, args)
	if err != nil {
		_ = statement.Close() // It would repeat the query's error.
		return nil, err
	}
	return keepingRows{sqliteRows: rows.(sqliteRows), closed: func() { c.keep(query, statement) }}, nil
}

func (c *keepingConn) take(ctx context.Context, query string) (sqliteStatement, error) {
	if statement, ok := c.idle[query]; ok {
		delete(c.idle, query)
		return statement, nil
	}
	statement, err := c.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	return statement.(sqliteStatement), nil
}

// keep starts afresh when there are too many, as lists of varying length make them.
func (c *keepingConn) keep(query string, statement sqliteStatement) {
	if len(c.idle) >= maxStatements {
		c.dropStatements()
	}
	if twin, ok := c.idle[query]; ok {
		_ = twin.Close() // Closing an idle statement only frees it.
	}
	c.idle[query] = statement
}

func (c *keepingConn) dropStatements() {
	for _, statement := range c.idle {
		_ = statement.Close()
	}
	clear(c.idle)
}

func (c *keepingConn) Close() error {
	c.dropStatements()
	return c.sqliteConn.Close()
}

type keepingRows struct {
	sqliteRows
	closed func()
}

func (r keepingRows) Close() error {
	defer r.closed()
	return r.sqliteRows.Close()
}
