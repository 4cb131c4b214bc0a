package store

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"

	"github.com/hashicorp/golang-lru/v2/simplelru"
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

// cachingConnector makes connections that cache their compiled statements, since SQLite takes longer to compile most
// than to run them. gorm's own cache would miss those of transactions, and all of the workflow engine's.
type cachingConnector struct {
	driver.Connector
}

func (c cachingConnector) Connect(ctx context.Context) (driver.Conn, error) {
	opened, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	conn, ok := opened.(sqliteConn)
	if !ok {
		return nil, errors.Join(fmt.Errorf("%T is not the SQLite driver's connection", opened), opened.Close())
	}
	idle, err := simplelru.NewLRU[string, sqliteStatement](maxStatements, nil)
	return &cachingConn{sqliteConn: conn, idle: idle}, err
}

// cachingConn needs no lock: database/sql makes one call at a time on a connection and its rows.
type cachingConn struct {
	sqliteConn
	// idle leaves out a statement whose rows are open, so the same query can run inside their loop.
	idle *simplelru.LRU[string, sqliteStatement]
}

func (c *cachingConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	statement, err := c.take(ctx, query)
	if err != nil {
		return nil, err
	}
	defer c.put(query, statement)
	return statement.ExecContext(ctx, args)
}

func (c *cachingConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	statement, err := c.take(ctx, query)
	if err != nil {
		return nil, err
	}
	rows, err := statement.QueryContext(ctx, args)
	if err != nil {
		_ = statement.Close() // It would repeat the query's error.
		return nil, err
	}
	return cachingRows{sqliteRows: rows.(sqliteRows), closed: func() { c.put(query, statement) }}, nil
}

func (c *cachingConn) take(ctx context.Context, query string) (sqliteStatement, error) {
	if statement, ok := c.idle.Peek(query); ok {
		c.idle.Remove(query)
		return statement, nil
	}
	statement, err := c.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	return statement.(sqliteStatement), nil
}

// put returns a statement to the cache. It evicts by hand, since an eviction callback would also close what take removes.
func (c *cachingConn) put(query string, statement sqliteStatement) {
	if duplicate, ok := c.idle.Peek(query); ok {
		_ = duplicate.Close() // Closing an idle statement only frees it.
	} else if c.idle.Len() == maxStatements {
		_, oldest, _ := c.idle.RemoveOldest()
		_ = oldest.Close()
	}
	c.idle.Add(query, statement)
}

func (c *cachingConn) Close() error {
	for _, statement := range c.idle.Values() {
		_ = statement.Close()
	}
	return c.sqliteConn.Close()
}

type cachingRows struct {
	sqliteRows
	closed func()
}

func (r cachingRows) Close() error {
	defer r.closed()
	return r.sqliteRows.Close()
}
