package sqlclaims

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/gofrs/flock"
)

// SQLite opens a Store for one process. A lock file beside the database keeps a second out.
func SQLite(ctx context.Context, db *sql.DB, cfg Config) (*Store, error) {
	if err := cfg.check(db); err != nil {
		return nil, err
	}
	var path string
	if err := db.QueryRowContext(ctx, `SELECT file FROM pragma_database_list WHERE name = 'main'`).Scan(&path); err != nil {
		return nil, fmt.Errorf("sqlclaims: find the SQLite file: %w", err)
	}
	if path == "" {
		return nil, errors.New("sqlclaims: the database is in memory, and would not survive a crash")
	}
	file := flock.New(path + "-x402.lock")
	if taken, err := file.TryLock(); err != nil {
		return nil, fmt.Errorf("sqlclaims: %w", err)
	} else if !taken {
		return nil, fmt.Errorf("sqlclaims: another store has %s open; to share claims, use PostgreSQL", path)
	}
	return open(ctx, &session{db: db, file: file, settings: []string{`PRAGMA busy_timeout = 10000`, `PRAGMA synchronous = FULL`}}, cfg)
}

// Postgres opens a Store that any number of processes may share. Its locks are advisory locks, which belong to a
// session, so they do not work through a pooler in transaction mode.
func Postgres(ctx context.Context, db *sql.DB, cfg Config) (*Store, error) {
	if err := cfg.check(db); err != nil {
		return nil, err
	}
	return open(ctx, &session{db: db, advisory: true, held: map[string]*sql.Conn{}, settings: []string{
		`SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`,
		// With these, the locks of a machine that has lost its power end within half a minute, not in two hours.
		`SET tcp_keepalives_idle = 10`, `SET tcp_keepalives_interval = 5`, `SET tcp_keepalives_count = 3`, `SET tcp_user_timeout = 25000`,
	}}, cfg)
}
