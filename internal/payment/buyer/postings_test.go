package buyer_test

import (
	"database/sql"
	"path/filepath"
	"testing"

	"github.com/pressly/goose/v3"

	"souk/internal/model/session"
	"souk/internal/payment/buyer"
	"souk/internal/platform/store"
	"souk/internal/platform/store/storetest"
	"souk/internal/testkit/expect"
	"souk/migrations"
	"souk/x402"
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

func TestRowsThatWereRefundedAreNotShownAsLost(t *testing.T) {
	db := storetest.Open(t)
	expect.NoError(t, db.Write(t.Context(), func(tx *store.Tx) error {
		for _, row := range []string{"s1/1", "s1/2", "s1/3"} {
			order := buyer.Order{Job: row, Attempt: 1, SessionID: "s", StepID: row, Agent: "studio", Price: 10}
			if err := tx.Create(&buyer.Purchase{Order: order, State: x402.Settled, Verdict: buyer.Failed, Closed: 1}).Error; err != nil {
				return err
			}
		}
		return tx.Exec("INSERT INTO postings VALUES ('s1/1', 1, 'refund', 10, 0), ('s1/2', 1, 'refund', 5, 0)").Error
	}))
	byStatus := map[session.HireStatus][2]int{}
	for _, hire := range expect.Must(buyer.HiresOfRows(db.Read(t.Context()), "s", "s1")) {
		byStatus[hire.Status] = [2]int{hire.Count, int(hire.Refunded)}
	}
	expect.Equal(t, "failed, and refunded", byStatus[session.HireFailed], [2]int{1, 10})
	expect.Equal(t, "lost, and refunded", byStatus[session.HireLost], [2]int{2, 5})
}
