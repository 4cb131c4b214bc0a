package buyer

import (
	"slices"

	"gorm.io/gorm"

	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/payment/cashing"
	"souk/internal/platform/store"
	"souk/x402"
)

// keysPerQuery keeps a list of keys far below each database's limit on parameters.
const keysPerQuery = 1000

// The columns of a purchase, from the small to the large.
const (
	briefColumns = `job, attempt, session_id, step_id, parent_claim, wallet, endpoint, agent, capability, payee, price, proof,
		scheme, claim_key, state, verdict, tx, void_tx, fee, escrow, in_escrow, channel, channel_total, created, closed`
	tracedColumns = briefColumns + ", hirers, trace"
	resultColumns = tracedColumns + ", timeout, method, body_hash, body_bytes, payment, scopes, reason, output, files, dropped_sha256, dropped_bytes, channel_signature"
	allColumns    = resultColumns + ", header, body"
)

// find reads some columns of the purchases that a query selects, and their balances.
func find(query *gorm.DB, columns string) ([]Purchase, error) {
	var rows []struct {
		Purchase Purchase `gorm:"embedded"`
		Sums     Balance  `gorm:"embedded"`
	}
	err := query.Table("purchases").Select(columns + ", " + balanceColumns + ", " + cashing.TxSQL("purchases") + " AS cashed_in").Find(&rows).Error
	purchases := make([]Purchase, len(rows))
	for i, row := range rows {
		purchases[i] = row.Purchase
		purchases[i].Balance = row.Sums
	}
	return purchases, err
}

// OfSession reads a session's purchases, in the order of each step's attempts, without their bodies. It leaves out those
// for a table's rows, which may be very many.
func OfSession(db *gorm.DB, sessionID string) ([]Purchase, error) {
	return find(db.Where("session_id = ? AND session_id <> '' AND step_id NOT LIKE '%/%'", sessionID).Order("job, attempt"), resultColumns)
}

// OfJob reads a job's purchases in order, without their bodies.
func OfJob(db *gorm.DB, job string) ([]Purchase, error) {
	return find(db.Where("job = ?", job).Order("attempt"), resultColumns)
}

// BriefsOf reads the purchases of some jobs, by job and in order. A brief has no payment, trace, body or reply.
func BriefsOf(db *gorm.DB, jobs []string) (map[string][]Purchase, error) {
	briefs := map[string][]Purchase{}
	for some := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(jobs))), keysPerQuery) {
		purchases, err := find(db.Where("job IN ?", some).Order("job, attempt"), briefColumns)
		if err != nil {
			return nil, err
		}
		for _, purchase := range purchases {
			briefs[purchase.Job] = append(briefs[purchase.Job], purchase)
		}
	}
	return briefs, nil
}

// BriefsOfClaims reads the purchases that made some payments, by claim key. A payment of someone else's has none.
func BriefsOfClaims(db *gorm.DB, claimKeys ...string) (map[string]Purchase, error) {
	purchases, err := find(db.Where("claim_key IN ?", claimKeys), briefColumns)
	briefs := map[string]Purchase{}
	for _, purchase := range purchases {
		briefs[purchase.ClaimKey] = purchase
	}
	return briefs, err
}

// Covers says whether the purchase has got its job done, or still may.
func (p Purchase) Covers() bool {
	return p.Closed == 0 || p.Verdict == Delivered
}

// SubHireJobs gives the keys of the jobs that a worker gave out for one payment, oldest first.
func SubHireJobs(db *gorm.DB, claimKey string) (jobs []string, err error) {
	err = db.Raw("SELECT job FROM purchases WHERE parent_claim = ? AND parent_claim <> '' GROUP BY job ORDER BY MIN(created), job", claimKey).
		Scan(&jobs).Error
	return jobs, err
}

// JobsBetween gives the keys of the jobs in a range, with both ends.
func JobsBetween(db *gorm.DB, first, last string) (jobs []string, err error) {
	err = db.Raw("SELECT DISTINCT job FROM purchases WHERE job BETWEEN ? AND ?", first, last).Scan(&jobs).Error
	return jobs, err
}

// OpenClaims gives the claim keys of the purchases that have not closed.
func OpenClaims(db *gorm.DB) (keys []string, err error) {
	err = db.Raw("SELECT claim_key FROM purchases WHERE closed = 0").Scan(&keys).Error
	return keys, err
}

// Wallets gives every account that has made a purchase.
func Wallets(db *gorm.DB) (wallets []string, err error) {
	err = db.Raw("SELECT DISTINCT wallet FROM purchases").Scan(&wallets).Error
	return wallets, err
}

// Unreported reads the oldest closed purchases that MarkReported has not marked, with their traces.
func Unreported(db *gorm.DB, limit int, exceptJobs []string) ([]Purchase, error) {
	query := db.Where("closed > 0 AND NOT reported").Order("closed").Limit(limit)
	if len(exceptJobs) > 0 {
		query = query.Where("job NOT IN ?", exceptJobs)
	}
	return find(query, tracedColumns)
}

// MarkReported says whether it marked all of the purchases. If another node was first with any, or one has left escrow
// since it was read, roll back. A dispute or a refund takes the mark off again.
func MarkReported(tx *store.Tx, purchases []Purchase) (all bool, err error) {
	// The jobs alone let SQLite use the key's index.
	jobs, keys := make([]string, len(purchases)), make([][]any, len(purchases))
	for i, purchase := range purchases {
		jobs[i], keys[i] = purchase.Job, []any{purchase.Job, purchase.Attempt, purchase.InEscrow}
	}
	marked := tx.Exec("UPDATE purchases SET reported = TRUE WHERE job IN ? AND (job, attempt, in_escrow) IN ? AND NOT reported", jobs, keys)
	return marked.RowsAffected == int64(len(purchases)), marked.Error
}

// Stored is a purchase as an audit reads it. Its JSON is left as text, so that a damaged row does not end the audit.
type Stored struct {
	Job, SessionID, ParentClaim, Wallet, Agent, Payee, Scheme, ClaimKey, Tx, VoidTx string
	Payment, Scopes, Escrow, Channel                                                string

	Attempt             int
	InEscrow            bool
	Proof               session.Proof
	Price, ChannelTotal money.Amount
	State               x402.State
	Verdict             Verdict
	Created, Closed     store.Millis
	Balance             Balance `gorm:"embedded"`
}

// Brief is the purchase without its JSON.
func (s Stored) Brief() Purchase {
	return Purchase{
		Order:  Order{Job: s.Job, Attempt: s.Attempt, Agent: s.Agent, Proof: s.Proof, Price: s.Price},
		Scheme: s.Scheme, State: s.State, Verdict: s.Verdict, Tx: s.Tx, Channel: s.Channel, Closed: s.Closed, Balance: s.Balance,
	}
}

// EachStored visits every purchase. Exact payments are most of the table's bytes, and are read only if wanted.
func EachStored(db *gorm.DB, withPayments bool, visit func(Stored) error) error {
	return store.Each(db.Raw("SELECT "+briefColumns+", "+balanceColumns+
		", scopes, CASE WHEN ? OR scheme = ? THEN payment ELSE '' END AS payment FROM purchases", withPayments, Escrow), visit)
}
