package buyer

import (
	"gorm.io/gorm"

	"souk/internal/model/money"
	"souk/internal/model/session"
)

// EscrowsOfRows gives the hires under escrow of some rows of a session's table, by row id and in order.
func EscrowsOfRows(db *gorm.DB, sessionID string, rowIDs []string) (map[string][]session.Hire, error) {
	query := db.Where("session_id = ? AND session_id <> '' AND scheme = ? AND step_id IN ?", sessionID, Escrow, rowIDs)
	purchases, err := find(query.Order("job, attempt"), briefColumns)
	hires := map[string][]session.Hire{}
	for _, purchase := range purchases {
		hires[purchase.StepID] = append(hires[purchase.StepID], purchase.Hire())
	}
	return hires, err
}

// InReview is the delivered jobs whose money is still in escrow, disputed or not.
type InReview struct {
	Jobs   int
	Amount money.Amount
}

// InReviewFor sums them for a session.
func InReviewFor(db *gorm.DB, sessionID string) (sum InReview, err error) {
	err = db.Raw(`SELECT COUNT(*) AS jobs, COALESCE(SUM(price), 0) AS amount FROM purchases
		WHERE in_escrow AND closed <> 0 AND session_id = ? AND verdict = ?`, sessionID, Delivered).Scan(&sum).Error
	return sum, err
}
