// Package sqlclaims is a durable [x402.ClaimStore] over database/sql, on SQLite or PostgreSQL. Bring your own driver.
//
// A Store also keeps the accounts of package souk/x402/channel.
//
// It makes the tables x402_claims_v1 and x402_accounts_v1, and keeps one of the pool's connections until it is closed.
package sqlclaims

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"souk/x402"
)

const (
	keysPerPage = 1000
	// prunedPerClaim is above 1, so that the table shrinks again after a busy day.
	prunedPerClaim = 8
)

// The statements are the same in both dialects. A claim is kept whole as JSON, beside the columns that find it.
var schema = []string{
	`CREATE TABLE IF NOT EXISTS x402_claims_v1 (
		claim_key  TEXT PRIMARY KEY,
		payer      TEXT NOT NULL,
		identifier TEXT,
		closed_at  BIGINT NOT NULL, -- Unix milliseconds, or 0.
		claim      TEXT NOT NULL,
		UNIQUE (payer, identifier))`,
	`CREATE INDEX IF NOT EXISTS x402_claims_v1_closed ON x402_claims_v1 (closed_at, claim_key)`,
	`CREATE TABLE IF NOT EXISTS x402_accounts_v1 (channel TEXT PRIMARY KEY, account TEXT NOT NULL)`,
}

// Config holds a Store's limits. The zero value gives the defaults.
type Config struct {
	// Keep is how long a closed claim stays, so that its buyer can fetch the reply again. The default is 7 days.
	// Deleting one is safe for the seller, since the chain refuses its payment.
	Keep time.Duration
}

// Store implements [x402.ClaimStore]. It is safe for concurrent use.
type Store struct {
	session *session
	keep    time.Duration
}

var _ x402.ClaimStore = (*Store)(nil)

func open(ctx context.Context, session *session, cfg Config) (*Store, error) {
	s := &Store{session: session, keep: cmp.Or(cfg.Keep, 7*24*time.Hour)}
	if err := s.createTable(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("sqlclaims: create the table: %w", err), s.Close())
	}
	return s, nil
}

func (cfg Config) check(db *sql.DB) error {
	if cfg.Keep < 0 {
		return errors.New("sqlclaims: Config.Keep is negative")
	}
	if db.Stats().MaxOpenConnections == 1 {
		return errors.New("sqlclaims: the store would keep the pool's only connection; allow more, or open the database again for it")
	}
	return nil
}

func (s *Store) createTable(ctx context.Context) error {
	const key = "schema" // In PostgreSQL, two who create a table at once collide in spite of IF NOT EXISTS.
	unlock, err := s.Lock(ctx, key)
	if err != nil {
		return err
	}
	defer unlock()
	for _, statement := range schema {
		if _, err := s.exec(ctx, key, statement); err != nil {
			return err
		}
	}
	return nil
}

// Close frees the store's locks and its connection. The database stays open.
func (s *Store) Close() error {
	return s.session.close()
}

// Lock implements [x402.ClaimStore].
func (s *Store) Lock(ctx context.Context, key string) (unlock func(), err error) {
	return s.session.lock(ctx, key)
}

// TryLock implements [x402.ClaimStore].
func (s *Store) TryLock(ctx context.Context, key string) (unlock func(), err error) {
	ended, cancel := context.WithCancel(ctx)
	cancel()
	unlock, err = s.session.lock(ended, key)
	if errors.Is(err, context.Canceled) && ctx.Err() == nil {
		return nil, x402.ErrClaimLocked
	}
	return unlock, err
}

// Load implements [x402.ClaimStore].
func (s *Store) Load(ctx context.Context, key string) (claim x402.Claim, err error) {
	var stored []byte
	err = s.session.use(ctx, key, func(ctx context.Context, conn *sql.Conn) error {
		return conn.QueryRowContext(ctx, `SELECT claim FROM x402_claims_v1 WHERE claim_key = $1`, key).Scan(&stored)
	})
	if errors.Is(err, sql.ErrNoRows) {
		return claim, x402.ErrNoClaim
	} else if err != nil {
		return claim, err
	}
	err = json.Unmarshal(stored, &claim)
	return claim, err
}

// Create implements [x402.ClaimStore]. It also deletes a few claims that are past [Config.Keep].
func (s *Store) Create(ctx context.Context, claim x402.Claim) error {
	stored, err := json.Marshal(claim)
	if err != nil {
		return err
	}
	if _, err := s.exec(ctx, claim.Key, `DELETE FROM x402_claims_v1 WHERE claim_key IN
		(SELECT claim_key FROM x402_claims_v1 WHERE closed_at BETWEEN 1 AND $1 LIMIT $2)`, time.Now().Add(-s.keep).UnixMilli(), prunedPerClaim); err != nil {
		return err
	}
	created, err := s.exec(ctx, claim.Key, `INSERT INTO x402_claims_v1 (claim_key, payer, identifier, closed_at, claim)
		VALUES ($1, $2, NULLIF($3, ''), $4, $5) ON CONFLICT (payer, identifier) DO NOTHING`,
		claim.Key, claim.Payer, claim.Identifier, closedAt(claim), string(stored))
	if err == nil && created == 0 {
		return x402.ErrIdentifierTaken
	}
	return err
}

// Update implements [x402.ClaimStore].
func (s *Store) Update(ctx context.Context, claim x402.Claim) error {
	stored, err := json.Marshal(claim)
	if err != nil {
		return err
	}
	updated, err := s.exec(ctx, claim.Key, `UPDATE x402_claims_v1 SET closed_at = $1, claim = $2 WHERE claim_key = $3`,
		closedAt(claim), string(stored), claim.Key)
	if err == nil && updated == 0 {
		return x402.ErrNoClaim
	}
	return err
}

func closedAt(claim x402.Claim) int64 {
	if claim.Closed {
		return time.Now().UnixMilli()
	}
	return 0
}

// Delete implements [x402.ClaimStore].
func (s *Store) Delete(ctx context.Context, key string) error {
	_, err := s.exec(ctx, key, `DELETE FROM x402_claims_v1 WHERE claim_key = $1`, key)
	return err
}

// Unclosed implements [x402.ClaimStore]. A cursor is the last key read.
func (s *Store) Unclosed(ctx context.Context, cursor string) (keys []string, next string, err error) {
	keys, err = column[string](ctx, s, `SELECT claim_key FROM x402_claims_v1 WHERE closed_at = 0 AND claim_key > $1
		ORDER BY claim_key LIMIT $2`, cursor, keysPerPage)
	if len(keys) == keysPerPage {
		next = keys[len(keys)-1]
	}
	return keys, next, err
}

// column reads the one column of a query.
func column[T any](ctx context.Context, s *Store, query string, args ...any) (values []T, err error) {
	err = s.session.use(ctx, "", func(ctx context.Context, conn *sql.Conn) error {
		rows, err := conn.QueryContext(ctx, query, args...)
		if err != nil {
			return err
		}
		defer rows.Close()
		for rows.Next() {
			var value T
			if err := rows.Scan(&value); err != nil {
				return err
			}
			values = append(values, value)
		}
		return rows.Err()
	})
	return values, err
}

func (s *Store) exec(ctx context.Context, key, statement string, args ...any) (changed int64, err error) {
	err = s.session.use(ctx, key, func(ctx context.Context, conn *sql.Conn) error {
		result, err := conn.ExecContext(ctx, statement, args...)
		if err == nil {
			changed, err = result.RowsAffected()
		}
		return err
	})
	return changed, err
}
