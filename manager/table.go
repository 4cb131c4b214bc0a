package manager

import (
	"errors"

	"gorm.io/gorm"

	"souk/internal/market/hire"
	"souk/internal/model/session"
	"souk/internal/payment/buyer"
	"souk/internal/platform/store"
	"souk/manager/internal/plan"
)

// batchRows is how many rows are read or inserted at a time.
const batchRows = 200

type tableRow struct {
	SessionID string   `gorm:"primaryKey"`
	Number    int      `gorm:"primaryKey;autoIncrement:false"`
	Cells     []string `gorm:"serializer:json"`
}

func (tableRow) TableName() string { return "table_rows" }

// rowJob is one row's part in a step. It stays planned until it has its result, so a stopped step knows what is left.
type rowJob struct {
	SessionID string `gorm:"primaryKey"`
	StepID    string `gorm:"primaryKey"`
	Number    int    `gorm:"primaryKey;autoIncrement:false"`
	Status    session.StepStatus
	Input     []byte
	Amount    string
	Cells     []plan.Cell `gorm:"serializer:json"`
	Error     string
}

func (rowJob) TableName() string { return "step_rows" }

func (j rowJob) key() string {
	return jobKey(j.SessionID, session.RowID(j.StepID, j.Number))
}

// storeTable stores a new plan's table and its rows' jobs, so that no later reader can see other rows than were quoted.
func storeTable(tx *store.Tx, id string, p plan.Plan) error {
	for start := 0; p.Table != nil && start < p.Table.Rows; start += batchRows {
		var rows []tableRow
		for i, cells := range p.Table.Cells[start:min(start+batchRows, p.Table.Rows)] {
			rows = append(rows, tableRow{SessionID: id, Number: start + i + 1, Cells: cells})
		}
		if err := tx.Create(&rows).Error; err != nil {
			return err
		}
		for _, step := range p.Steps {
			if step.Each == nil {
				continue
			}
			jobs := make([]rowJob, len(rows))
			for i, row := range step.Each.Rows[start : start+len(rows)] {
				jobs[i] = rowJob{SessionID: id, StepID: step.ID, Number: start + i + 1, Status: session.StepPlanned, Input: row.Input, Amount: row.Amount}
				if row.Skipped != "" {
					jobs[i].Status, jobs[i].Error = session.StepSkipped, row.Skipped
				} else if row.Unfit != "" {
					jobs[i].Status, jobs[i].Error = session.StepFailed, row.Unfit
				}
			}
			if err := tx.Create(&jobs).Error; err != nil {
				return err
			}
		}
	}
	return nil
}

// eraseTable keeps only what became of each row, on which the receipt rests.
func eraseTable(tx *store.Tx, id string) error {
	return errors.Join(
		tx.Exec("DELETE FROM table_rows WHERE session_id = ?", id).Error,
		tx.Exec("UPDATE step_rows SET input = NULL, amount = '', cells = NULL, error = '' WHERE session_id = ?", id).Error)
}

func countRows(db *gorm.DB, id, stepID string) (*session.Rows, error) {
	var groups []struct {
		Status session.StepStatus
		Count  int
	}
	err := db.Raw("SELECT status, COUNT(*) AS count FROM step_rows WHERE session_id = ? AND step_id = ? GROUP BY status", id, stepID).Scan(&groups).Error
	counts := map[session.StepStatus]int{}
	for _, group := range groups {
		counts[group.Status] = group.Count
	}
	done, failed := counts[session.StepDone], counts[session.StepFailed]
	return &session.Rows{Total: counts[session.StepPlanned] + done + failed, Done: done, Failed: failed, Skipped: counts[session.StepSkipped]}, err
}

// readRowSteps gives a session's steps their counts and sums, which stay small however long the table is.
func readRowSteps(db *gorm.DB, s *session.Session) error {
	for i := range s.Steps {
		if err := readRowStep(db, s.ID, &s.Steps[i]); err != nil {
			return err
		}
	}
	balances, err := buyer.BalancesOf(db, s.ID)
	s.Held, s.Spent, s.Refunded = balances[s.ID].Held, balances[s.ID].Spent, balances[s.ID].Refunded
	return err
}

// readRowStep shows the candidates for the first row as the step's.
func readRowStep(db *gorm.DB, id string, step *session.Step) (err error) {
	if step.Rows, err = countRows(db, id, step.ID); err != nil {
		return err
	}
	if step.Hires, err = buyer.HiresOfRows(db, id, step.ID); err != nil {
		return err
	}
	if step.Files, err = buyer.FilesOfRows(db, id, step.ID); err != nil {
		return err
	}
	var first []int
	err = db.Model(&rowJob{}).Where("session_id = ? AND step_id = ? AND input IS NOT NULL", id, step.ID).
		Order("number").Limit(1).Pluck("number", &first).Error
	if err != nil || len(first) == 0 {
		return err
	}
	decisions, err := hire.DecisionsOf(db, jobKey(id, session.RowID(step.ID, first[0])))
	if len(decisions) > 0 {
		step.Candidates, step.Ledger, step.PriceUnit = decisions[0].Candidates, decisions[0].Ledger, decisions[0].PriceUnit
	}
	return err
}
