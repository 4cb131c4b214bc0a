package audit

import (
	"context"
	"encoding/hex"

	"gorm.io/gorm"

	"souk/internal/chain/registry"
	"souk/internal/market/hire"
	"souk/internal/ops/backup"
	"souk/internal/payment/buyer"
	"souk/internal/platform/store"
)

func (a *auditor) copyRecords(db *gorm.DB) error {
	return store.Each(db.Raw("SELECT number, agent, job_hash, outcome, tx, chain_tx, recorded FROM records"), func(r hire.Record) error {
		return a.scratch.put("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?)", r.Number, r.Agent, r.JobHash, r.Outcome, r.Tx, r.ChainTx, r.Recorded)
	})
}

func (a *auditor) copyResult(change registry.Change, early bool) error {
	r := change.Record
	return a.scratch.put("INSERT INTO results VALUES (?, ?, ?, ?, ?, ?, ?)",
		r.Number, r.Agent, hex.EncodeToString(r.Job[:]), r.Outcome, r.Tx, change.Tx, early)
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
		case r.Number == backup.Withheld, r.Events == 0 && r.Number > 0 && r.Number < firstInHistory:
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
