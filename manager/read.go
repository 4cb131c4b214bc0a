package manager

import (
	"context"
	"errors"
	"slices"

	"gorm.io/gorm"

	"souk/internal/market/hire"
	"souk/internal/model/session"
	"souk/internal/payment/buyer"
	"souk/internal/platform/store"
)

// Session reads a session, and whose it is.
func (m *Manager) Session(ctx context.Context, id string) (s session.Session, caller string, err error) {
	s, row, err := m.read(ctx, id, true)
	return s, row.Caller, err
}

// read derives a session from its stored facts. What was spent is the sum of its purchases' postings, and is stored nowhere else.
func (m *Manager) read(ctx context.Context, id string, withCandidates bool) (session.Session, sessionRow, error) {
	var (
		row       sessionRow
		steps     []stepRow
		decisions []hire.Decision
		purchases []buyer.Purchase
		textFrom  string
	)
	reads := []func(*gorm.DB) error{
		func(db *gorm.DB) error { return db.Omit("text").Take(&row, "id = ?", id).Error },
		func(db *gorm.DB) error { return db.Find(&steps, "session_id = ?", id).Error },
		store.Into(&purchases, buyer.OfSession, id),
	}
	if withCandidates {
		reads = append(reads, func(db *gorm.DB) error {
			return db.Find(&decisions, "session_id = ? AND attempt = 1 AND job NOT LIKE '%/%/%'", id).Error // A row's key has two slashes.
		})
	}
	err := m.cfg.DB.Snapshot(ctx, reads...)
	if err == nil && row.Status == session.Declined { // Its suggestions name it, if it has a text to supply again.
		err = m.cfg.DB.Read(ctx).Raw("SELECT id FROM sessions WHERE id = ? AND text <> ''", id).Scan(&textFrom).Error
	}
	if errors.Is(err, gorm.ErrRecordNotFound) {
		return session.Session{}, row, session.ErrNotFound
	} else if err != nil {
		return session.Session{}, row, err
	}
	s := session.Session{
		ID: id, Query: row.Query, Status: row.Status, Answer: row.Answer, Budget: row.Budget, Steps: []session.Step{},
		After: row.Lineage.AfterID, CreatedAt: row.Created.Time(), FinishedAt: row.Finished.Time(), Stopped: row.Cancelled,
		Documents: row.documents(), Webhook: row.Webhook.delivery(),
	}
	if s.Status == session.Running {
		s.Answer = "The query is still running."
	}
	if row.Plan != nil {
		s.Planner, s.Notes, s.Steps = row.Plan.Planner, row.Plan.Notes, plannedSteps(*row.Plan)
	}
	if row.Plan != nil && s.Status == session.Declined {
		s.Suggestions = suggestions(*row.Plan, row, session.Request{TextFrom: textFrom})
	}
	for i := range s.Steps {
		step := &s.Steps[i]
		if at := slices.IndexFunc(steps, func(stored stepRow) bool { return stored.ID == step.ID }); at >= 0 {
			steps[at].fill(step)
		}
		if at := slices.IndexFunc(decisions, func(d hire.Decision) bool { return d.Job == jobKey(id, step.ID) }); at >= 0 {
			step.Candidates, step.Ledger, step.PriceUnit = decisions[at].Candidates, decisions[at].Ledger, decisions[at].PriceUnit
		}
		for _, purchase := range purchases {
			if purchase.StepID == step.ID {
				addPurchase(&s, step, purchase)
			}
		}
	}
	if s.DeletedAt = row.Deleted.Time(); holdsMaterial(s) {
		s.ExpiresAt = row.Expires.Time()
	}
	if l, ok := layoutOf(id, row.Plan, steps); ok {
		s.Table = &l.Table
	}
	if row.Plan != nil && row.Plan.IsForRows() {
		err = m.cfg.DB.View(ctx, func(db *gorm.DB) error { return readRowSteps(db, &s) })
	}
	return s, row, err
}

func (r stepRow) fill(step *session.Step) {
	step.Status, step.Error = r.Status, r.Error
	if len(r.Input) > 0 {
		step.Input = r.Input
	}
}

func addPurchase(s *session.Session, step *session.Step, purchase buyer.Purchase) {
	step.Hires = append(step.Hires, purchase.Hire())
	s.Held += purchase.Balance.Held
	s.Spent += purchase.Balance.Spent
	s.Refunded += purchase.Balance.Refunded
	if purchase.Status() == session.HirePaid {
		step.Output, step.Files = purchase.Output, purchase.Files
	}
}
