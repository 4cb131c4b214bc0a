package sqlclaims

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"souk/internal/platform/ctxsync"
)

const statementTimeout = 30 * time.Second

var (
	errClosed   = errors.New("sqlclaims: the store is closed")
	errLockLost = errors.New("sqlclaims: the claim's lock ended with its connection")
)

// session runs every statement on the one connection that holds the locks. So a sale whose lock has ended with that
// connection can write nothing more, and sales in progress do not use up the pool.
type session struct {
	db *sql.DB
	// settings are run on each new connection.
	settings []string
	// Other processes are kept out of a key by advisory locks, or out of the whole store by a file.
	advisory bool
	file     *flock.Flock

	keys ctxsync.KeyedMutex

	mu   sync.Mutex
	conn *sql.Conn
	// held has the connection on which each advisory lock was taken.
	held   map[string]*sql.Conn
	closed bool
}

// use runs a statement about a key, or about none if it is "". A caller who gives up does not interrupt it, since that
// would end the connection, and with it the others' locks.
func (s *session) use(ctx context.Context, key string, run func(context.Context, *sql.Conn) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return errClosed
	}
	if conn, locked := s.held[key]; locked && conn != s.conn {
		return errLockLost
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), statementTimeout)
	defer cancel()
	if err := s.connect(ctx); err != nil {
		return fmt.Errorf("sqlclaims: connect: %w", err)
	}
	err := run(ctx, s.conn)
	if err != nil && !errors.Is(err, sql.ErrNoRows) && s.conn.PingContext(ctx) != nil {
		s.disconnect()
	}
	return err
}

func (s *session) connect(ctx context.Context) (err error) {
	if s.conn != nil {
		return nil
	}
	if s.conn, err = s.db.Conn(ctx); err != nil {
		return err
	}
	for _, setting := range s.settings {
		if _, err := s.conn.ExecContext(ctx, setting); err != nil {
			s.disconnect()
			return err
		}
	}
	return nil
}

// disconnect ends the connection. Closing it would only return it to the pool, with its locks.
func (s *session) disconnect() {
	if s.conn != nil {
		_ = s.conn.Raw(func(any) error { return driver.ErrBadConn })
		s.conn = nil
	}
}

// lock takes a free key even if ctx has ended.
func (s *session) lock(ctx context.Context, key string) (unlock func(), err error) {
	unlockHere, err := s.keys.Lock(ctx, key)
	if err != nil || !s.advisory {
		return unlockHere, err
	}
	err = ctxsync.Retry(ctx, ctxsync.Polling(), func() (again bool, err error) {
		var taken bool
		err = s.use(ctx, key, func(ctx context.Context, conn *sql.Conn) error {
			err := conn.QueryRowContext(ctx, `SELECT pg_try_advisory_lock(hashtextextended($1, 402))`, key).Scan(&taken)
			if taken {
				s.held[key] = conn
			}
			return err
		})
		return err == nil && !taken, err
	})
	if err != nil {
		unlockHere()
		return nil, err
	}
	return func() { s.unlock(ctx, key); unlockHere() }, nil
}

func (s *session) unlock(ctx context.Context, key string) {
	err := s.use(ctx, key, func(ctx context.Context, conn *sql.Conn) error {
		_, err := conn.ExecContext(ctx, `SELECT pg_advisory_unlock(hashtextextended($1, 402))`, key)
		return err
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil && s.held[key] == s.conn { // Otherwise the lock would stay for ever.
		s.disconnect()
	}
	delete(s.held, key)
}

func (s *session) close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	s.disconnect()
	if s.file == nil {
		return nil
	}
	return s.file.Unlock()
}
