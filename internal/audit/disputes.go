package audit

import (
	"gorm.io/gorm"

	"souk/internal/chain/registry"
	"souk/internal/market/trials"
	"souk/internal/platform/store"
)

// checkDisputes wants a record of each dispute that counts, and of no other. It runs after copyRecords.
func (a *auditor) checkDisputes(db *gorm.DB) error {
	return store.Each(trials.AllDisputes(db), func(d trials.AnswerDispute) error {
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
