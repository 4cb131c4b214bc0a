package audit

import (
	"gorm.io/gorm"

	"souk/internal/market/hire"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/payment/buyer"
	"souk/internal/platform/store"
	"souk/manager"
)

func (a *auditor) checkSessions(db *gorm.DB) error {
	type sessionRow struct {
		ID                 string
		Running            bool
		Budget, Used, Held money.Amount
	}
	err := manager.EachBudget(db, func(s manager.SessionBudget) error {
		return a.scratch.put("INSERT INTO budgets VALUES (?, ?, ?)", s.ID, s.Running, s.Budget)
	})
	if err != nil {
		return err
	}
	query := a.scratch.Raw(`SELECT s.*, COALESCE(SUM(used), 0) AS used, COALESCE(SUM(held), 0) AS held
		FROM budgets s LEFT JOIN hires p ON p.session_id = s.id GROUP BY s.rowid`)
	return store.Each(query, func(s sessionRow) error {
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

func (a *auditor) checkFollowUps(db *gorm.DB) error {
	ids, err := manager.BrokenFollowUps(db)
	for _, id := range ids {
		a.report.differs(InFollowUp, "session %s follows up one that is missing, or is another caller's", id)
	}
	return err
}

// checkJobs covers the jobs of queries and sub-hires, each of which needs one output.
func (a *auditor) checkJobs(*gorm.DB) error {
	type jobRow struct {
		Job  string
		Paid int
	}
	query := a.scratch.Raw("SELECT job, COUNT(*) AS paid FROM hires WHERE finished_job GROUP BY job HAVING COUNT(*) > 1")
	return store.Each(query, func(j jobRow) error {
		a.report.differs(InPurchase, "job %s was bought %d times", j.Job, j.Paid)
		return nil
	})
}

// checkDocuments finds a document that went to a worker who may not read one.
func (a *auditor) checkDocuments(db *gorm.DB) error {
	err := hire.EachPrivate(db, func(d hire.Decision) error {
		return a.scratch.put("INSERT INTO private_inputs VALUES (?, ?)", d.Job, d.Attempt)
	})
	if err != nil {
		return err
	}
	query := a.scratch.Raw("SELECT job, attempt, agent, proof FROM hires JOIN private_inputs USING (job, attempt) WHERE stranger")
	return store.Each(query, func(p buyer.Stored) error {
		a.report.differs(InPurchase, "purchase %s sent a document to %s, which was %s", nameOf(p), p.Agent, p.Proof)
		return nil
	})
}

// checkTableRows finds a table that shows more results than were bought. It may show fewer, since they are stored in batches.
func (a *auditor) checkTableRows(db *gorm.DB) error {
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
