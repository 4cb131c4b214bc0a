package sqlclaims

import (
	"context"
	"database/sql"
	"errors"
)

// UpdateAccount implements the Store of package souk/x402/channel.
func (s *Store) UpdateAccount(ctx context.Context, channel string, change func(stored []byte) ([]byte, error)) error {
	key := "account/" + channel
	unlock, err := s.Lock(ctx, key)
	if err != nil {
		return err
	}
	defer unlock()
	var account []byte
	err = s.session.use(ctx, key, func(ctx context.Context, conn *sql.Conn) error {
		return conn.QueryRowContext(ctx, `SELECT account FROM x402_accounts_v1 WHERE channel = $1`, channel).Scan(&account)
	})
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	switch account, err = change(account); {
	case err != nil:
	case account == nil:
		_, err = s.exec(ctx, key, `DELETE FROM x402_accounts_v1 WHERE channel = $1`, channel)
	default:
		_, err = s.exec(ctx, key, `INSERT INTO x402_accounts_v1 (channel, account) VALUES ($1, $2)
			ON CONFLICT (channel) DO UPDATE SET account = excluded.account`, channel, string(account))
	}
	return err
}

// Accounts implements the Store of package souk/x402/channel.
func (s *Store) Accounts(ctx context.Context) ([][]byte, error) {
	return column[[]byte](ctx, s, `SELECT account FROM x402_accounts_v1`)
}
