package buyer_test

import (
	"database/sql"
	"path/filepath"
	"testing"

	"github.com/pressly/goose/v3"

	"souk/internal/payment/buyer"
	"souk/internal/platform/store"
	"souk/internal/testkit/expect"
	"souk/migrations"
)

func TestPurchasesFromBeforePostingsKeepTheirBalances(t *testing.T) {
	path := filepath.Join(t.TempDir(), "souk.db")
	old := expect.Must(sql.Open("sqlite", path))
	expect.Must(expect.Must(goose.NewProvider(goose.DialectSQLite3, old, migrations.Files)).UpTo(t.Context(), 11))
	stored := []struct {
		state  string
		closed int
		want   buyer.Balance
	}{
		{"open", 0, buyer.Balance{Held: 7}},
		{"settled", 0, buyer.Balance{Held: 7}}, // Its output is still being collected.
		{"settled", 9, buyer.Balance{Spent: 7}},
		{"unclear", 9, buyer.Balance{Spent: 7}},
		{"voided", 9, buyer.Balance{}},
		{"expired", 9, buyer.Balance{}},
		{"", 9, buyer.Balance{}},
	}
	for attempt, row := range stored {
		expect.Must(old.ExecContext(t.Context(), `INSERT INTO purchases (job, attempt, session_id, step_id, parent_claim, wallet, agent,
			capability, endpoint, payee, price, timeout, body_hash, body_bytes, claim_key, state, verdict, reason, tx, void_tx, fee, created, closed)
			VALUES ('job', ?, 's', '', '', '', '', '', '', '', 7, 0, '', 0, '', ?, '', '', '', '', 0, 1, ?)`, attempt, row.state, row.closed))
	}
	expect.NoError(t, old.Close())

	db := expect.Must(store.Open(t.Context(), path))
	defer func() { expect.NoError(t, db.Close()) }()
	purchases := expect.Must(buyer.OfSession(db.Read(t.Context()), "s"))
	for attempt, row := range stored {
		expect.Equal(t, row.state, purchases[attempt].Balance, row.want)
		expect.Equal(t, "it is by exact", purchases[attempt].Scheme == buyer.Exact, row.state != "")
	}
	expect.Equal(t, "the session", expect.Must(buyer.BalancesOf(db.Read(t.Context()), "s"))["s"], buyer.Balance{Held: 14, Spent: 14})
	expect.Equal(t, "held in all", expect.Must(buyer.Held(db.Read(t.Context()), "")), 14)
}
