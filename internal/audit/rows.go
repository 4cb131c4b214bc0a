package audit

import (
	"gorm.io/gorm"

	"souk/internal/model/session"
	"souk/internal/payment/buyer"
	"souk/manager"
)

// checkRows finds a table that shows more results than were bought. It may show fewer, since they are stored in batches.
func (a *auditor) checkRows(db *gorm.DB) error {
	steps, err := manager.RowsDone(db)
	if err != nil {
		return err
	}
	for _, step := range steps {
		hires, err := buyer.HiresOfRows(db, step.SessionID, step.StepID)
		if err != nil {
			return err
		}
		paid := 0
		for _, hire := range hires {
			if hire.Status == session.HirePaid {
				paid += hire.Count
			}
		}
		if step.Done > paid {
			a.report.differs(InPurchase, "step %s of session %s has results for %d rows, and %d were bought", step.StepID, step.SessionID, step.Done, paid)
		}
	}
	return nil
}
