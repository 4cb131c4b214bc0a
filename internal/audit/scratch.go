package audit

import (
	"context"
	"database/sql"
	"errors"

	"github.com/libtnb/sqlite"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"
)

// scratchSchema has the chain's side first. "early" marks what was on the chain before the books were read.
const scratchSchema = `
CREATE TABLE transfers (id TEXT PRIMARY KEY, tx TEXT, sender TEXT, receiver TEXT, amount INTEGER, early BOOLEAN) WITHOUT ROWID;
CREATE INDEX transfers_by_tx ON transfers (tx);
CREATE TABLE results (number INTEGER, agent TEXT, job_hash TEXT, outcome TEXT, tx TEXT, chain_tx TEXT, early BOOLEAN);
CREATE INDEX results_by_number ON results (number);
CREATE TABLE summaries (first INTEGER, last INTEGER, agent TEXT, digest TEXT, chain_tx TEXT, early BOOLEAN);

CREATE TABLE payments (
    side TEXT, name TEXT, claim_key TEXT, payer TEXT, payee TEXT, amount INTEGER, state TEXT, tx TEXT,
    in_history BOOLEAN, created INTEGER
);
CREATE INDEX payments_by_tx ON payments (tx, side);
CREATE INDEX payments_by_key ON payments (claim_key, side);
CREATE TABLE hires (
    job TEXT, attempt INTEGER, session_id TEXT, agent TEXT, proof TEXT, stranger BOOLEAN, finished_job BOOLEAN,
    used INTEGER, held INTEGER
);
CREATE INDEX hires_by_session ON hires (session_id);
CREATE TABLE private_inputs (job TEXT, attempt INTEGER, PRIMARY KEY (job, attempt)) WITHOUT ROWID;
CREATE TABLE escrow_jobs (
    name TEXT, contract TEXT, id TEXT, buyer TEXT, payee TEXT, state TEXT, amount INTEGER, refunded INTEGER, ended BOOLEAN
);
CREATE TABLE cashings (channel TEXT, up_to INTEGER, above INTEGER, contract TEXT, tx TEXT);
CREATE INDEX cashings_by_tx ON cashings (tx);
CREATE TABLE budgets (id TEXT, running BOOLEAN, budget INTEGER);
CREATE TABLE limits (scope TEXT PRIMARY KEY, stored INTEGER, summed INTEGER) WITHOUT ROWID;
CREATE TABLE records (number INTEGER, batch INTEGER, agent TEXT, job_hash TEXT, outcome TEXT, tx TEXT, chain_tx TEXT, recorded BOOLEAN);
CREATE INDEX records_by_number ON records (number);
CREATE INDEX records_by_job ON records (job_hash, outcome);

CREATE TABLE orders (
    claim_key TEXT, position INTEGER, payer TEXT, payee TEXT, amount INTEGER, nonce TEXT, expiry INTEGER, status TEXT, tx TEXT
);
CREATE INDEX orders_by_key ON orders (claim_key);
CREATE INDEX orders_by_tx ON orders (tx);
CREATE TABLE city_sales (claim_key TEXT PRIMARY KEY, state TEXT, closed BOOLEAN) WITHOUT ROWID;
CREATE TABLE firm_transfers (id TEXT PRIMARY KEY, tx TEXT, sender TEXT, receiver TEXT, amount INTEGER) WITHOUT ROWID;
CREATE INDEX firm_transfers_by_parties ON firm_transfers (sender, receiver, amount);
`

// scratchDB is the database in which the two sides are matched, so that memory does not grow with the books.
type scratchDB struct {
	*gorm.DB
	pool *sql.DB
	// prepared is kept here because gorm's own cache, inside a transaction, holds on to something for every call.
	prepared map[string]*sql.Stmt
}

func openScratchDB(ctx context.Context) (*scratchDB, error) {
	// With no name, SQLite keeps a database in a private file that goes when its connection does, even at a crash.
	pool, err := sql.Open(sqlite.DriverName, "")
	if err != nil {
		return nil, err
	}
	orm, err := gorm.Open(sqlite.New(sqlite.Config{Conn: pool}), &gorm.Config{Logger: logger.Discard})
	if err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	// One transaction keeps to that one connection.
	s := &scratchDB{DB: orm.WithContext(ctx).Begin(), pool: pool, prepared: map[string]*sql.Stmt{}}
	if err := s.Exec(scratchSchema).Error; err != nil {
		s.discard()
		return nil, err
	}
	return s, nil
}

func (s *scratchDB) discard() {
	_, _ = s.Rollback(), s.pool.Close() // Nothing in it is wanted.
}

// put runs a statement that is used for many rows.
func (s *scratchDB) put(query string, args ...any) (err error) {
	if s.prepared[query] == nil {
		if s.prepared[query], err = s.Statement.ConnPool.PrepareContext(s.Statement.Context, query); err != nil {
			return err
		}
	}
	_, err = s.prepared[query].Exec(args...)
	return err
}
