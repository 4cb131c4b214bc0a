package buyer

import (
	"gorm.io/gorm"

	"souk/internal/model/money"
	"souk/internal/platform/store"
)

// A price is held when its payment is stored. The hold ends in a spend or a release, and a spend may be refunded in whole
// or in part. A purchase has at most one posting of each kind, so the table's key makes each happen once.
const (
	postHold    = "hold"
	postSpend   = "spend"
	postRelease = "release"
	postRefund  = "refund"
)

type posting struct {
	Job     string
	Attempt int
	Kind    string
	Amount  money.Amount
	Created store.Millis
}

// Balance is what postings come to.
type Balance struct {
	Held money.Amount
	// Spent is net of refunds.
	Spent    money.Amount
	Refunded money.Amount
}

// Used is what counts against budgets and caps.
func (b Balance) Used() money.Amount {
	return b.Held + b.Spent
}

func (b *Balance) apply(kind string, amount money.Amount) {
	switch kind {
	case postHold:
		b.Held += amount
	case postSpend:
		b.Held, b.Spent = b.Held-amount, b.Spent+amount
	case postRelease:
		b.Held -= amount
	case postRefund:
		b.Spent, b.Refunded = b.Spent-amount, b.Refunded+amount
	}
}

// post appends a posting, and applies it to p.Balance. Call it on a copy, since a transaction may run again.
func (p *Purchase) post(tx *store.Tx, kind string, amount money.Amount) error {
	p.Balance.apply(kind, amount)
	return tx.Later().Create(&posting{Job: p.Job, Attempt: p.Attempt, Kind: kind, Amount: amount, Created: store.Now()}).Error
}

// The SQL forms of Balance.apply, as sums over the postings of the query's row of purchases.
const (
	ofItsPostings  = " ELSE 0 END), 0) FROM postings o WHERE o.job = purchases.job AND o.attempt = purchases.attempt)"
	sumOfKinds     = "(SELECT COALESCE(SUM(CASE kind "
	heldSQL        = sumOfKinds + "WHEN 'hold' THEN amount WHEN 'spend' THEN -amount WHEN 'release' THEN -amount" + ofItsPostings
	spentSQL       = sumOfKinds + "WHEN 'spend' THEN amount WHEN 'refund' THEN -amount" + ofItsPostings
	refundedSQL    = sumOfKinds + "WHEN 'refund' THEN amount" + ofItsPostings
	balanceColumns = heldSQL + " AS held, " + spentSQL + " AS spent, " + refundedSQL + " AS refunded"
)

// BalancesOf gives the balance of each of some sessions.
func BalancesOf(db *gorm.DB, sessionIDs ...string) (map[string]Balance, error) {
	var sums []struct {
		SessionID, Kind string
		Amount          money.Amount
	}
	err := db.Raw(`SELECT session_id, kind, SUM(amount) AS amount FROM purchases JOIN postings USING (job, attempt)
		WHERE session_id IN ? AND session_id <> '' GROUP BY session_id, kind`, sessionIDs).Scan(&sums).Error
	balances := map[string]Balance{}
	for _, sum := range sums {
		balance := balances[sum.SessionID]
		balance.apply(sum.Kind, sum.Amount)
		balances[sum.SessionID] = balance
	}
	return balances, err
}

// Held is what is held now for the jobs whose keys have a prefix.
func Held(db *gorm.DB, jobPrefix string) (held money.Amount, err error) {
	err = db.Raw("SELECT COALESCE(SUM("+heldSQL+"), 0) FROM purchases WHERE closed = 0 AND job LIKE ?", jobPrefix+"%").Scan(&held).Error
	return held, err
}

// LostToUnproven is what unproven workers that were hired since a time have kept for no valid output.
func LostToUnproven(db *gorm.DB, since store.Millis) (lost money.Amount, err error) {
	// The conditions are spelt out so that the database can use its partial index.
	err = db.Raw("SELECT COALESCE(SUM("+spentSQL+`), 0) FROM purchases WHERE proof = 'unproven' AND verdict <> 'delivered'
		AND state IN ('settled', 'unclear') AND created >= ?`, since).Scan(&lost).Error
	return lost, err
}

// SpentOnSubHires gives what a worker's wallet has paid others since a time, by the claim key of the job that it was for.
func SpentOnSubHires(db *gorm.DB, wallet string, since store.Millis) (map[string]money.Amount, error) {
	var rows []struct {
		ParentClaim string
		Spent       money.Amount
	}
	err := db.Raw("SELECT parent_claim, "+spentSQL+" AS spent FROM purchases WHERE parent_claim <> '' AND wallet = ? AND created > ?",
		wallet, since).Scan(&rows).Error
	spent := map[string]money.Amount{}
	for _, row := range rows {
		spent[row.ParentClaim] += row.Spent
	}
	return spent, err
}
