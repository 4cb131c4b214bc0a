// Package migrate moves a data folder's books from SQLite to PostgreSQL.
//
// The rows are copied in one transaction. Just before it commits, the folder is marked with a token that the copy holds
// too, and no node starts on a marked folder. So only one of the two databases is ever in use, and a second run can tell
// whether the first one's commit landed.
package migrate

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/jackc/pgx/v5"

	"souk/internal/ops/datadir"
	"souk/internal/platform/engine"
	"souk/internal/platform/store"
)

const (
	// oldBooksFile is the SQLite file's name after the move. Nothing reads it.
	oldBooksFile = datadir.BooksFile + ".migrated"
	tokenName    = "migration"
)

// Move says what to move where. Its caller holds the folder's lock.
type Move struct {
	Dir     datadir.Dir
	URL     string
	Offline bool
	// Agreements are the settings that every node on the new database must share.
	Agreements map[string]string
	Log        *slog.Logger
}

// Summary is what a run did.
type Summary struct {
	Tables int   `json:"tables"`
	Rows   int64 `json:"rows"`
	// AlreadyCopied says that an earlier run had copied the rows.
	AlreadyCopied bool   `json:"alreadyCopied,omitempty"`
	OldBooks      string `json:"oldBooks"`
}

// Run makes the move, or finishes one that was interrupted.
func (m Move) Run(ctx context.Context) (summary Summary, err error) {
	meta, err := m.Dir.Metadata()
	if err != nil {
		return summary, err
	}
	target, err := store.ConnectPostgres(ctx, m.URL, m.Offline)
	if err != nil {
		return summary, err
	}
	defer target.Close(context.WithoutCancel(ctx))
	summary.OldBooks = m.Dir.File(oldBooksFile)
	if meta.Migration != "" {
		// A commit that is still under way holds the table's lock, so this waits for its outcome.
		if summary.AlreadyCopied, err = store.HasAgreement(ctx, target, tokenName, meta.Migration); err != nil {
			return summary, err
		}
	}
	if !summary.AlreadyCopied {
		if err := m.checkSource(meta); err != nil {
			return summary, err
		}
		meta.Migration = rand.Text()
		if err := m.copyBooks(ctx, target, meta, &summary); err != nil {
			return summary, err
		}
	}
	for _, suffix := range []string{"-wal", "-shm", ""} {
		if err := os.Rename(m.Dir.File(datadir.BooksFile+suffix), summary.OldBooks+suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return summary, err
		}
	}
	meta.Shared = true
	return summary, m.Dir.SaveMetadata(meta)
}

func (m Move) checkSource(meta datadir.Metadata) error {
	if meta.Shared {
		return errors.New("this data folder already keeps its books in PostgreSQL; to move them to another server, use pg_dump")
	}
	if !datadir.IsMissingOrEmpty(m.Dir.File(datadir.BooksFile)) {
		return nil
	} else if meta.Migration != "" {
		return errors.New("an earlier run copied the books to another database; give the same --database-url to finish it")
	}
	return fmt.Errorf("%s is missing or empty, so there are no books to move; see --data", m.Dir.File(datadir.BooksFile))
}

// copyBooks saves meta, which marks the folder, once nothing is left but to commit.
func (m Move) copyBooks(ctx context.Context, target *pgx.Conn, meta datadir.Metadata, summary *Summary) error {
	blank, err := blankTables(ctx)
	if err != nil {
		return err
	}
	// First without the schema, so that a database that is refused is left as it was.
	err = pgx.BeginFunc(ctx, target, func(tx pgx.Tx) error {
		tables, err := targetTables(ctx, tx)
		return errors.Join(err, checkEmpty(ctx, tx, tables, blank))
	})
	if err != nil {
		return err
	}
	openSource := func() (*store.DB, error) { return store.Open(ctx, m.Dir.File(datadir.BooksFile)) }
	openTarget := func() (*store.DB, error) { return store.OpenPostgres(ctx, m.URL, m.Offline) }
	if err := errors.Join(m.upgrade(ctx, openSource), m.upgrade(ctx, openTarget)); err != nil {
		return err
	}
	source, err := openSource()
	if err != nil {
		return err
	}
	err = pgx.BeginFunc(ctx, target, func(tx pgx.Tx) error {
		tables, err := lockEmpty(ctx, tx, blank)
		if err == nil {
			err = copyTables(ctx, source, tx, tables, summary)
		}
		if err == nil {
			agreements := map[string]string{tokenName: meta.Migration}
			maps.Copy(agreements, m.Agreements)
			err = store.AddAgreements(ctx, tx, agreements)
		}
		if err != nil {
			return err
		}
		return m.Dir.SaveMetadata(meta)
	})
	return errors.Join(err, source.Close())
}

// upgrade closes the database again, since the engine may close its connections.
func (m Move) upgrade(ctx context.Context, open func() (*store.DB, error)) error {
	db, err := open()
	if err != nil {
		return err
	}
	return errors.Join(engine.New(db, m.Log).UpgradeTables(ctx), db.Close())
}

// blankTables gives the tables of new books, with the number of rows that each starts with.
func blankTables(ctx context.Context) (map[string]int64, error) {
	folder, err := os.MkdirTemp("", "souk-migrate-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	db, err := store.Open(ctx, filepath.Join(folder, datadir.BooksFile))
	if err != nil {
		return nil, err
	}
	counts, err := countRows(ctx, db.Pool())
	return counts, errors.Join(err, db.Close())
}

func checkEmpty(ctx context.Context, tx pgx.Tx, tables []table, blank map[string]int64) error {
	for _, t := range tables {
		if slices.Contains(ownRows, t.Name) {
			continue
		}
		starting, known := blank[t.Name]
		var used bool
		if err := tx.QueryRow(ctx, "SELECT EXISTS (SELECT 1 FROM "+t.quoted()+" OFFSET $1)", starting).Scan(&used); err != nil {
			return err
		}
		if used || !known && !t.OfEngine {
			return fmt.Errorf("the database at --database-url is not empty (see its table %s.%s); give a new one", t.Schema, t.Name)
		}
	}
	return nil
}

// lockEmpty keeps everyone else out of the target until the commit, and gives its tables.
func lockEmpty(ctx context.Context, tx pgx.Tx, blank map[string]int64) ([]table, error) {
	// Counting a large table in SQLite leaves this transaction idle for longer than a node's may be.
	_, err := tx.Exec(ctx, "SET LOCAL idle_in_transaction_session_timeout = '10min'; SET LOCAL lock_timeout = '30s'")
	if err != nil {
		return nil, err
	}
	tables, err := targetTables(ctx, tx)
	if err != nil {
		return nil, err
	}
	for _, t := range tables {
		if _, err := tx.Exec(ctx, "LOCK TABLE "+t.quoted()); err != nil {
			return nil, err
		}
	}
	if running, err := store.HasNodes(ctx, tx); err != nil {
		return nil, err
	} else if running {
		return nil, errors.New("a node is running on the database at --database-url; give a new one")
	}
	return tables, checkEmpty(ctx, tx, tables, blank)
}

// copyTables fails unless every row of the source has arrived.
func copyTables(ctx context.Context, source *store.DB, tx pgx.Tx, tables []table, summary *Summary) error {
	left, err := countRows(ctx, source.Pool())
	if err != nil {
		return err
	}
	maps.DeleteFunc(left, func(name string, _ int64) bool { return slices.Contains(ownRows, name) })
	for _, t := range parentsFirst(tables) {
		if _, stored := left[t.Name]; !stored {
			continue
		}
		if _, err := tx.Exec(ctx, "DELETE FROM "+t.quoted()); err != nil { // The rows that it starts with.
			return err
		}
		copied, err := copyTable(ctx, source.Pool(), tx, t)
		if err != nil {
			return fmt.Errorf("copy the table %s: %w", t.Name, err)
		}
		left[t.Name] -= copied
		summary.Tables, summary.Rows = summary.Tables+1, summary.Rows+copied
		if _, err := tx.Exec(ctx, "ANALYZE "+t.quoted()); err != nil {
			return err
		}
	}
	for name, rows := range left {
		if rows != 0 {
			return fmt.Errorf("PostgreSQL has no place for %d rows of the table %s", rows, name)
		}
	}
	return nil
}
