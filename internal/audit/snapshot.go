package audit

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"gorm.io/gorm"

	"souk/internal/audit/transfer"
	"souk/internal/chain/stellarrpc"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/payment/buyer"
	"souk/internal/platform/store"
	"souk/x402"
)

// longestLife is the most that any payment is signed for.
const longestLife = time.Hour

// readDatabase copies the books as of one moment, and makes the checks that need nothing else.
func (a *auditor) readDatabase(ctx context.Context) error {
	return a.DB.View(ctx, func(db *gorm.DB) error {
		for _, read := range []func(*gorm.DB) error{
			a.copyRecords, a.copyLimits, a.copyPurchases, a.copySales, a.copyOrders, a.copyCitySales, a.checkSessions, a.checkJobs,
			a.checkFollowUps, a.checkDisputes,
		} {
			if err := read(db); err != nil {
				return fmt.Errorf("read the books: %w", err)
			}
		}
		return nil
	})
}

// purchaseRow leaves the JSON columns as text, so that a damaged one is a difference and not the audit's end.
type purchaseRow struct {
	Job, SessionID, ParentClaim, Wallet, Agent, Payee, ClaimKey, Tx, VoidTx string
	Payment, Scopes                                                         string

	Attempt int
	// Private is from the decision behind the purchase.
	Private         bool
	Proof           session.Proof
	Price           money.Amount
	State           x402.State
	Verdict         buyer.Verdict
	Created, Closed store.Millis
}

func (p purchaseRow) name() string {
	return fmt.Sprintf("%s#%d", p.Job, p.Attempt)
}

func (p purchaseRow) purchase() buyer.Purchase {
	return buyer.Purchase{
		Order: buyer.Order{Job: p.Job, Attempt: p.Attempt, Agent: p.Agent, Proof: p.Proof},
		State: p.State, Verdict: p.Verdict, Tx: p.Tx, Closed: p.Closed,
	}
}

func (a *auditor) copyPurchases(db *gorm.DB) error {
	query := db.Raw(`SELECT job, attempt, session_id, parent_claim, wallet, agent, payee, price, claim_key, scopes, state, verdict,
		proof, tx, void_tx, created, closed, CASE WHEN ? THEN '' ELSE payment END AS payment,
		EXISTS (SELECT 1 FROM decisions d WHERE d.job = purchases.job AND d.attempt = purchases.attempt AND d.private) AS private
		FROM purchases`, a.report.WholeHistory)
	return each(query, func(p purchaseRow) error {
		if p.Closed != 0 && p.Verdict == buyer.Delivered && p.Price > 0 && !p.purchase().Spent() {
			a.report.differs(InPurchase, "purchase %s counts as paid, and its payment is %q", p.name(), p.State)
		}
		if p.Private && !p.Proof.MayReadDocuments() {
			a.report.differs(InPurchase, "purchase %s sent a document to %s, which was %s", p.name(), p.Agent, p.Proof)
		}
		if p.Closed != 0 && p.State == x402.Open {
			a.report.differs(InPurchase, "purchase %s is closed, and its payment is still open", p.name())
		}
		if err := a.checkIsRecorded(p); err != nil || p.State == "" {
			return err
		}
		copied := payment{
			Side: InPurchase, Name: p.name(), ClaimKey: p.ClaimKey, Payer: p.Wallet, Payee: p.Payee, Amount: p.Price,
			State: p.State, Tx: p.Tx, Created: p.Created,
		}
		if p.Closed == 0 {
			copied.State = x402.Open
		} else if p.State == x402.Voided {
			copied.Tx = p.VoidTx
		}
		if err := a.copyPayment(copied, p.Payment); err != nil || copied.unspent() {
			return err
		}
		return a.addToLimits(p)
	})
}

func (a *auditor) copySales(db *gorm.DB) error {
	type claimRow struct {
		ClaimKey, Payer, Payee, Tx, Payment string

		Amount  money.Amount
		State   x402.State
		Created store.Millis
	}
	query := db.Raw(`SELECT claim_key, payer, payee, amount, state, tx, created, CASE WHEN ? THEN '' ELSE payment END AS payment
		FROM claims`, a.report.WholeHistory)
	return each(query, func(c claimRow) error {
		return a.copyPayment(payment{
			Side: InSale, Name: c.ClaimKey, ClaimKey: c.ClaimKey, Payer: c.Payer, Payee: c.Payee, Amount: c.Amount,
			State: c.State, Tx: c.Tx, Created: c.Created,
		}, c.Payment)
	})
}

func (a *auditor) copyPayment(p payment, signed string) error {
	if p.InHistory = a.report.WholeHistory; !p.InHistory {
		earliest, err := earliestLedger(signed)
		if err != nil {
			a.report.differs(p.Side, "%s %s: %v", p.Side, p.Name, err)
		}
		p.InHistory = earliest >= a.report.FromLedger
	}
	return a.scratch.put("INSERT INTO payments VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
		p.Side, p.Name, p.ClaimKey, p.Payer, transfer.Unmuxed(p.Payee), p.Amount, p.State, p.Tx, p.InHistory, p.Created)
}

// earliestLedger is the first in which a stored payment can have been spent: its expiry, less the life that it was given.
func earliestLedger(stored string) (uint32, error) {
	const slack = 32 // RPC servers differ in height.
	var signed x402.Payment
	if err := json.Unmarshal([]byte(stored), &signed); err != nil {
		return 0, fmt.Errorf("decode a payment: %w", err)
	}
	call, err := transfer.InPayment(signed)
	seconds := min(max(signed.Accepted.MaxTimeoutSeconds, 0), int(longestLife.Seconds()))
	return call.Expiry - min(call.Expiry, stellarrpc.Ledgers(time.Duration(seconds)*time.Second, stellarrpc.FastestLedgerTime)+slack), err
}

func (a *auditor) checkSessions(db *gorm.DB) error {
	type sessionRow struct {
		ID                 string
		Running            bool
		Budget, Used, Held money.Amount
	}
	query := db.Raw(`SELECT s.id, s.status = 'running' AS running, s.budget,
			COALESCE(SUM(CASE WHEN p.closed = 0 OR p.state IN (?, ?) THEN p.price END), 0) AS used,
			COALESCE(SUM(CASE WHEN p.closed = 0 THEN p.price END), 0) AS held
		FROM sessions s LEFT JOIN purchases p ON p.session_id = s.id AND p.session_id <> '' GROUP BY s.id`, x402.Settled, x402.Unclear)
	return each(query, func(s sessionRow) error {
		if s.Used > s.Budget {
			a.report.differs(InBudget, "session %s has used %s USDC of a budget of %s", s.ID, s.Used, s.Budget)
		}
		if s.Running {
			a.report.Sessions.Open++
			return nil
		}
		if a.report.Sessions.Checked++; s.Held > 0 {
			a.report.differs(InHold, "session %s has ended, and still holds %s USDC", s.ID, s.Held)
		}
		return nil
	})
}

// checkFollowUps finds a session that drew on the results or the text of one that is not its caller's. Old
// declined sessions are deleted, but never one that an answer was made from.
func (a *auditor) checkFollowUps(db *gorm.DB) error {
	type followUp struct{ ID string }
	query := db.Raw(`SELECT s.id FROM sessions s WHERE s.after_id <> '' AND (
		EXISTS (SELECT 1 FROM sessions used WHERE used.id IN (s.after_id, s.earlier_id, s.document_id) AND used.caller <> s.caller)
		OR s.status = ? AND NOT EXISTS (SELECT 1 FROM sessions used WHERE used.id = s.earlier_id))`, session.Done)
	return each(query, func(s followUp) error {
		a.report.differs(InFollowUp, "session %s follows up one that is missing, or is another caller's", s.ID)
		return nil
	})
}

// checkJobs covers the jobs of queries and sub-hires, each of which needs one output.
func (a *auditor) checkJobs(db *gorm.DB) error {
	type jobRow struct {
		Job  string
		Paid int
	}
	query := db.Raw(`SELECT job, COUNT(*) AS paid FROM purchases WHERE verdict = ? AND closed <> 0
		AND (session_id <> '' OR parent_claim <> '') GROUP BY job HAVING COUNT(*) > 1`, buyer.Delivered)
	return each(query, func(j jobRow) error {
		a.report.differs(InPurchase, "job %s was bought %d times", j.Job, j.Paid)
		return nil
	})
}
