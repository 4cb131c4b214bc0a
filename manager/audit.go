package manager

import (
	"gorm.io/gorm"

	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/platform/store"
	"souk/internal/platform/store/files"
)

// SessionBudget is what a session may spend.
type SessionBudget struct {
	ID      string
	Running bool
	Budget  money.Amount
}

// EachBudget visits every session, for an audit.
func EachBudget(db *gorm.DB, visit func(SessionBudget) error) error {
	return store.Each(db.Raw("SELECT id, status = 'running' AS running, budget FROM sessions"), visit)
}

// BrokenFollowUps lists the sessions that drew on one that is missing, or is another caller's. There should be none: old
// declined sessions are deleted, but never one that an answer was made from.
func BrokenFollowUps(db *gorm.DB) (ids []string, err error) {
	err = db.Raw(`SELECT s.id FROM sessions s WHERE s.after_id <> '' AND (
		EXISTS (SELECT 1 FROM sessions used WHERE used.id IN (s.after_id, s.earlier_id, s.document_id) AND used.caller <> s.caller)
		OR s.status = ? AND NOT EXISTS (SELECT 1 FROM sessions used WHERE used.id = s.earlier_id))`, session.Done).Scan(&ids).Error
	return ids, err
}

// TextDigest gives the SHA-256 and the size of a session's supplied text, even once that is deleted. With none, the size is 0.
func TextDigest(db *gorm.DB, sessionID string) (hash string, size int, err error) {
	var row sessionRow
	err = db.Select("text", "dropped_sha256", "dropped_bytes").Find(&row, "id = ?", sessionID).Error
	if row.DroppedBytes > 0 {
		return row.DroppedSHA256, row.DroppedBytes, err
	}
	return files.Hash([]byte(row.Text)), len(row.Text), err
}

// DoneRows counts the rows of one step that have a result.
type DoneRows struct {
	SessionID, StepID string
	Done              int
}

// RowsDone gives that count for every step that has any, for an audit.
func RowsDone(db *gorm.DB) (steps []DoneRows, err error) {
	err = db.Raw("SELECT session_id, step_id, COUNT(*) AS done FROM step_rows WHERE status = ? GROUP BY session_id, step_id", session.StepDone).Scan(&steps).Error
	return steps, err
}
