package audit

import (
	"context"
	"encoding/hex"
	"fmt"
	"slices"

	"gorm.io/gorm"

	"souk/internal/chain/registry"
	"souk/internal/market/hire"
	"souk/internal/market/trials"
	"souk/internal/payment/buyer"
	"souk/internal/platform/store"
)

func (a *auditor) copyRecords(db *gorm.DB) error {
	return hire.EachRecord(db, func(r hire.Record) error {
		return a.scratch.put("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
			r.Number, r.Batch, r.Agent, r.JobHash, r.Outcome, r.Tx, r.ChainTx, r.Recorded)
	})
}

func (a *auditor) copyResult(change registry.Change, early bool) error {
	if s := change.Summary; s != nil {
		return a.scratch.put("INSERT INTO summaries VALUES (?, ?, ?, ?, ?, ?)", s.First, s.Last(), s.Agent, digestOf(*s), change.Tx, early)
	}
	r := change.Record
	return a.scratch.put("INSERT INTO results VALUES (?, ?, ?, ?, ?, ?, ?)",
		r.Number, r.Agent, hex.EncodeToString(r.Job[:]), r.Outcome, r.Tx, change.Tx, early)
}

func digestOf(s registry.Summary) string {
	return fmt.Sprintf("%d %s %v %x", s.First, s.Agent, s.Runs, s.Root)
}

// checkSummaries makes each of the chain's summaries again from the books. Its records then count as results on the chain.
func (a *auditor) checkSummaries() error {
	type summaryRow struct {
		First, Last   int64
		Agent, Digest string
		Early         bool
	}
	err := store.Each(a.scratch.Raw("SELECT * FROM summaries"), func(s summaryRow) error {
		var records []hire.Record
		if err := a.scratch.Raw("SELECT * FROM records WHERE number BETWEEN ? AND ? ORDER BY number", s.First, s.Last).Scan(&records).Error; err != nil {
			return err
		}
		tree, invalid := hire.TreeOf(records)
		unprovable := slices.ContainsFunc(records, func(r hire.Record) bool { return r.Batch == 0 || r.Batch != records[0].Batch })
		if len(records) == 0 && s.Early {
			a.report.differs(InRecord, "the chain has records %d to %d, a summary of %s, and the books do not", s.First, s.Last, s.Agent)
		} else if len(records) > 0 && (invalid != nil || unprovable || digestOf(tree.Summary) != s.Digest) {
			a.report.differs(InRecord, "the summary of %s, of records %d to %d, is not as the chain has it", s.Agent, s.First, s.Last)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return a.scratch.Exec(`INSERT INTO results SELECT r.number, r.agent, r.job_hash, r.outcome, r.tx, s.chain_tx, s.early
		FROM summaries s CROSS JOIN records r WHERE r.number BETWEEN s.first AND s.last`).Error
}

// checkIsRecorded covers the hires of queries and sub-hires, whose record is stored as they close. Other hires, such as
// trials, are judged afterwards, and for those the records are the truth.
func (a *auditor) checkIsRecorded(p buyer.Stored) error {
	outcome, counts := hire.OutcomeOf(p.Brief())
	if !counts || p.SessionID == "" && p.ParentClaim == "" {
		return nil
	}
	return a.wantRecord(p, outcome)
}

func (a *auditor) wantRecord(p buyer.Stored, outcome registry.Outcome) error {
	hash := p.Brief().Hash()
	var recorded bool
	err := a.scratch.Raw("SELECT EXISTS (SELECT 1 FROM records WHERE job_hash = ? AND outcome = ? AND agent = ? AND tx IN (?, ''))",
		hex.EncodeToString(hash[:]), outcome, p.Agent, p.Brief().PaidIn()).Scan(&recorded).Error
	if err == nil && !recorded {
		a.report.differs(InRecord, "purchase %s is a %s of %s, and the books have no such record", nameOf(p), outcome, p.Agent)
	}
	return err
}

func (a *auditor) checkRecords(context.Context) error {
	if err := a.checkSummaries(); err != nil {
		return err
	}
	var numbers struct{ LastInBooks, FirstInHistory int64 }
	err := a.scratch.Raw(`SELECT (SELECT COALESCE(MAX(number), 0) FROM records) AS last_in_books,
		(SELECT COALESCE(MIN(number), ?) FROM results) AS first_in_history`, a.lastAfter+1).Scan(&numbers).Error
	if err != nil {
		return err
	}
	if a.lastBefore > numbers.LastInBooks {
		a.report.differs(InRecord, "the chain has %d records from this node, and the books end at %d", a.lastBefore, numbers.LastInBooks)
	}
	if a.report.WholeHistory {
		numbers.FirstInHistory = 1
	}
	if err := a.findRecordsOnChain(numbers.FirstInHistory); err != nil {
		return err
	}
	strays := a.scratch.Raw("SELECT * FROM results c WHERE early AND NOT EXISTS (SELECT 1 FROM records r WHERE r.number = c.number)")
	return store.Each(strays, func(c hire.Record) error {
		a.report.differs(InRecord, "the chain has record %d, a %s of %s, and the books do not", c.Number, c.Outcome, c.Agent)
		return nil
	})
}

func (a *auditor) findRecordsOnChain(firstInHistory int64) error {
	type recordRow struct {
		hire.Record
		// Events counts those with its number, and Alike those of them that say the same.
		Events, Alike int
	}
	query := a.scratch.Raw(`SELECT r.*, (SELECT COUNT(*) FROM results c WHERE c.number = r.number) AS events,
		(SELECT COUNT(*) FROM results c WHERE c.number = r.number AND c.agent = r.agent AND c.job_hash = r.job_hash
			AND c.outcome = r.outcome AND c.tx = r.tx AND r.chain_tx IN ('', c.chain_tx)) AS alike FROM records r`)
	return store.Each(query, func(r recordRow) error {
		switch {
		case r.Events == 0 && !r.Recorded:
			a.report.Records.Open++
			return nil
		case r.Number == hire.Withheld, r.Events == 0 && r.Number > 0 && r.Number < firstInHistory:
			a.report.Records.Unchecked++
			return nil
		case r.Events != 1:
			a.report.differs(InRecord, "record %d, a %s of %s, is on the chain %d times", r.Number, r.Outcome, r.Agent, r.Events)
		case r.Alike != 1:
			a.report.differs(InRecord, "record %d, a %s of %s for job %s, is not as the chain has it", r.Number, r.Outcome, r.Agent, r.JobHash)
		}
		a.report.Records.Checked++
		return nil
	})
}

// checkDisputes wants a record of each dispute that counts, and of no other. It runs after copyRecords.
func (a *auditor) checkDisputes(db *gorm.DB) error {
	return trials.EachDispute(db, func(d trials.AnswerDispute) error {
		var recorded bool
		err := a.scratch.Raw("SELECT EXISTS (SELECT 1 FROM records WHERE job_hash = ? AND outcome = ?)", d.JobHash, registry.Dispute).
			Scan(&recorded).Error
		switch {
		case err != nil || recorded == d.Counted:
		case recorded:
			a.report.differs(InRecord, "the dispute of job %s was not to count against %s, and the books have a record of it", d.JobHash, d.Agent)
		default:
			a.report.differs(InRecord, "the dispute of job %s counts against %s, and the books have no such record", d.JobHash, d.Agent)
		}
		return err
	})
}
