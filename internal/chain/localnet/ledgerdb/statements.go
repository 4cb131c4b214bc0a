package ledgerdb

import (
	"context"
	"database/sql"
)

// statements are those that run for every payment. They close with their databases.
type statements struct {
	selectEntry, selectTransaction                                 *sql.Stmt
	putEntry, deleteEntry, insertTransaction, insertEvent, putHead *sql.Stmt
}

func (s *Store) prepare(ctx context.Context) error {
	for _, statement := range []struct {
		target **sql.Stmt
		db     *sql.DB
		query  string
	}{
		{&s.selectEntry, s.readers, `SELECT entry, live_until FROM entries WHERE key = ?`},
		{&s.selectTransaction, s.readers, `SELECT position, hash, inner_hash, close_time, envelope, result, meta
			FROM transactions WHERE hash = ?1 OR inner_hash = ?1`},
		{&s.putEntry, s.writer, `INSERT INTO entries VALUES (?, ?, ?, ?)
			ON CONFLICT DO UPDATE SET entry = excluded.entry, live_until = excluded.live_until`},
		{&s.deleteEntry, s.writer, `DELETE FROM entries WHERE key = ?`},
		{&s.insertTransaction, s.writer, `INSERT INTO transactions VALUES (?, ?, ?, ?, ?, ?, ?)`},
		{&s.insertEvent, s.writer, `INSERT INTO events VALUES (?, ?, ?, ?, ?, ?)`},
		{&s.putHead, s.writer, `REPLACE INTO head VALUES (1, ?, ?, ?, ?, ?, ?, ?)`},
	} {
		var err error
		if *statement.target, err = statement.db.PrepareContext(ctx, statement.query); err != nil {
			return err
		}
	}
	return nil
}
