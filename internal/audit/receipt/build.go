package receipt

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"time"

	"gorm.io/gorm"

	"souk/internal/audit/transfer"
	"souk/internal/market/hire"
	"souk/internal/market/trials"
	"souk/internal/model/capability"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/payment/buyer"
	"souk/internal/platform/store"
	"souk/manager"
)

// ErrRunning reports a session that has no receipt yet.
var ErrRunning = errors.New("the query is still running; it has a receipt once it has ended")

// Build makes the unsigned receipt of a session that has ended.
func Build(ctx context.Context, db *store.DB, s session.Session, market Market) (Receipt, error) {
	if s.Status == session.Running {
		return Receipt{}, ErrRunning
	}
	r := Receipt{
		Format: formatName, SessionID: s.ID, After: s.After, Query: s.Query, Status: s.Status, Answer: s.Answer,
		CreatedAt: s.CreatedAt.Format(time.RFC3339Nano), FinishedAt: s.FinishedAt.Format(time.RFC3339Nano),
		Market: market, Planner: s.Planner, Notes: s.Notes, Steps: []Step{}, Totals: Totals{Budget: s.Budget},
	}
	for _, d := range s.Documents {
		r.Documents = append(r.Documents, Digest{SHA256: d.SHA256, Bytes: d.Bytes})
	}
	err := db.View(ctx, func(db *gorm.DB) error {
		if hash, size, err := manager.TextDigest(db, s.ID); err != nil {
			return err
		} else if size > 0 {
			r.Text = &Digest{SHA256: hash, Bytes: size}
		}
		disputes, err := trials.Disputes(db, s.ID)
		if err != nil {
			return err
		}
		for _, planned := range s.Steps {
			if !s.DeletedAt.IsZero() { // Its purchases have the input's hash.
				planned.Input = nil
			}
			step, err := readStep(db, s.ID, planned)
			if err == nil && planned.Rows != nil {
				step.Rows, err = readRows(db, s.ID, planned, disputes)
			}
			if err != nil {
				return fmt.Errorf("step %s: %w", planned.ID, err)
			}
			step.Dispute = disputeOf(disputes, planned.ID)
			r.Steps = append(r.Steps, step)
		}
		return r.proveRecords(db)
	})
	if err != nil {
		return Receipt{}, fmt.Errorf("make the receipt: %w", err)
	}
	r.Version = r.neededVersion()
	r.Totals, _ = r.sum() // Balances fit 64 bits, so what was paid from them does.
	return r, nil
}

func disputeOf(disputes map[string]wire.Dispute, id string) *Dispute {
	if d, disputed := disputes[id]; disputed {
		return &Dispute{Verdict: d.Verdict, Reason: d.Reason, Counted: d.Counted}
	}
	return nil
}

func digest(data []byte) *Digest {
	if len(data) == 0 {
		return nil
	}
	sum := sha256.Sum256(data)
	return &Digest{SHA256: hex.EncodeToString(sum[:]), Bytes: len(data)}
}

func readStep(db *gorm.DB, sessionID string, from session.Step) (Step, error) {
	job, err := readJob(db, sessionID+"/"+from.ID, 0)
	job.Capability = from.Capability
	step := Step{
		ID: from.ID, Role: from.Role, Needs: append([]string{}, from.Needs...), Status: from.Status, Error: from.Error, Job: job,
	}
	if len(job.Attempts) > 0 && from.Input != nil { // Until then, a step's input may be only the plan's outline of it.
		step.Input = digest(from.Input)
		step.Units, _ = capability.Units(from.Capability, from.Input) // No decision is made on an input that fails this.
	}
	return step, err
}

func readJob(db *gorm.DB, key string, depth int) (Job, error) {
	decisions, err := hire.DecisionsOf(db, key)
	if err != nil {
		return Job{}, err
	}
	purchases, err := buyer.OfJob(db, key)
	if err != nil {
		return Job{}, err
	}
	return jobOf(db, decisions, purchases, depth)
}

func jobOf(db *gorm.DB, decisions []hire.Decision, purchases []buyer.Purchase, depth int) (_ Job, err error) {
	job := Job{Units: 1, Attempts: []Attempt{}}
	for _, decision := range decisions {
		job.Capability = decision.Capability
		attempt := Attempt{Decision: decisionOf(decision)}
		if at := slices.IndexFunc(purchases, func(p buyer.Purchase) bool { return p.Attempt == decision.Attempt }); at >= 0 {
			if attempt.Hire, err = readHire(db, purchases[at], depth); err != nil {
				return Job{}, err
			}
			job.Input = &Digest{SHA256: purchases[at].BodyHash, Bytes: purchases[at].BodyBytes}
			job.Units = unitsOf(purchases[at], attempt.Decision)
			purchases = slices.Delete(purchases, at, at+1)
		}
		job.Attempts = append(job.Attempts, attempt)
	}
	if len(purchases) > 0 {
		return Job{}, fmt.Errorf("the hire of %s has no decision behind it", purchases[0].Agent)
	}
	return job, nil
}

// unitsOf works back from the price where a job may be sold by quantity, since a sub-hire's input is not kept.
func unitsOf(purchase buyer.Purchase, decision Decision) int64 {
	if _, standard := capability.Lookup(purchase.Capability); standard {
		return 1
	}
	chosen, _ := decision.candidate(decision.Chosen)
	listed, err := hire.Cost(chosen.row(), 1)
	if err != nil || listed == 0 {
		return 1
	}
	return int64(purchase.Price / listed)
}

func decisionOf(from hire.Decision) Decision {
	decision := Decision{Ledger: from.Ledger, PriceUnit: from.PriceUnit, Private: from.Private, Chosen: from.Chosen, Candidates: []Candidate{}}
	for _, c := range from.Candidates {
		if c.Proof == session.Own { // Left out, so that a receipt with no stranger in it stays in the first format.
			c.Proof = ""
		}
		decision.Candidates = append(decision.Candidates, Candidate{
			Agent: c.Agent, Reputation: c.Reputation, PriceMicro: c.PriceMicro, Score: string(c.Score), ChainScore: c.ChainScore,
			Proof: c.Proof, Eligible: !c.Barred, Reason: c.Reason,
		})
	}
	return decision
}

func readHire(db *gorm.DB, purchase buyer.Purchase, depth int) (*Hire, error) {
	record := purchase.Hash()
	h := &Hire{Agent: purchase.Agent, Endpoint: purchase.Endpoint, Status: purchase.Status(), Record: hex.EncodeToString(record[:])}
	if h.Status != session.HirePending { // A seller's words could repeat a payment that is still good.
		h.Reason, h.Output = purchase.Reason, digest(purchase.Output)
	}
	if h.Status == session.HirePaid {
		h.Files = purchase.Files
	}
	if purchase.DroppedBytes > 0 {
		h.Output = &Digest{SHA256: purchase.DroppedSHA256, Bytes: purchase.DroppedBytes}
	}
	if purchase.Payment == nil {
		return h, nil
	}
	var err error
	if h.Payment, err = paymentOf(db, purchase); err == nil && depth < hire.MaxDepth {
		h.SubHires, err = readSubHires(db, purchase.ClaimKey, depth+1)
	}
	return h, err
}

func paymentOf(db *gorm.DB, purchase buyer.Purchase) (*Payment, error) {
	if purchase.Channel != "" {
		return channelPayment(db, purchase)
	}
	signed, err := transfer.InPayment(*purchase.Payment)
	return &Payment{
		Payer: purchase.Wallet, Payee: purchase.Payee, Amount: purchase.Price, Nonce: signed.Nonce, ExpiryLedger: signed.Expiry,
		Status: purchase.State, Tx: purchase.Tx, VoidTx: purchase.VoidTx, NetworkFeeXLM: purchase.Fee, Escrow: escrowOf(purchase),
	}, err
}

func readSubHires(db *gorm.DB, claimKey string, depth int) ([]Job, error) {
	keys, err := buyer.SubHireJobs(db, claimKey)
	if err != nil {
		return nil, err
	}
	jobs := make([]Job, len(keys))
	for i, key := range keys {
		if jobs[i], err = readJob(db, key, depth); err != nil {
			return nil, err
		}
	}
	return jobs, nil
}
