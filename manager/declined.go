package manager

import (
	"fmt"

	"souk/internal/model/session"
	"souk/internal/platform/store"
	"souk/internal/platform/store/files"
)

// A declined query is free, so what it stores is bounded. The latest texts stay, for suggestions and follow-ups.
const (
	maxDeclinedEach = 5000
	// The bounds on texts count only those that are longer than a query may be.
	maxDeclinedTextEach = session.MaxFileBytes
	maxDeclinedText     = 16 * session.MaxTextBytes
)

var errTextDropped = fmt.Errorf("%w: it was declined, and its text is no longer kept; supply the text again", session.ErrUnusable)

// trimDeclined drops a newly declined session's input, and makes room for the rest of it.
func (m *Manager) trimDeclined(tx *store.Tx, row sessionRow) error {
	if err := tx.Lock("declined"); err != nil { // The bounds are over all sessions.
		return err
	}
	if row.Choice.Input != nil {
		row.Choice.Input = nil
		if err := tx.Select("choice").Updates(&sessionRow{ID: row.ID, Choice: row.Choice}).Error; err != nil {
			return err
		}
	}
	err := tx.Exec(`INSERT INTO declined_sessions (session_id, caller, finished, long_text)
		SELECT id, caller, finished, CASE WHEN octet_length(text) > ? THEN octet_length(text) ELSE 0 END FROM sessions WHERE id = ?`,
		session.MaxQueryBytes, row.ID).Error
	if err == nil {
		err = dropOldTexts(tx)
	}
	if err != nil {
		return err
	}
	return m.deleteOldDeclined(tx, row.Caller)
}

func dropOldTexts(tx *store.Tx) error {
	var rows []sessionRow
	err := tx.Raw(`SELECT id, text FROM sessions WHERE id IN (SELECT session_id FROM (
		SELECT session_id, SUM(long_text) OVER (PARTITION BY caller ORDER BY finished DESC, session_id) AS of_caller,
			SUM(long_text) OVER (ORDER BY finished DESC, session_id) AS of_all
		FROM declined_sessions WHERE long_text > 0) AS sums WHERE of_caller > ? OR of_all > ?)`,
		maxDeclinedTextEach, maxDeclinedText).Scan(&rows).Error
	if err != nil {
		return err
	}
	for _, row := range rows {
		trimmed := sessionRow{ID: row.ID, DroppedSHA256: files.Hash([]byte(row.Text)), DroppedBytes: len(row.Text)}
		if err := tx.Select("text", "dropped_sha256", "dropped_bytes").Updates(&trimmed).Error; err != nil {
			return err
		}
		if err := tx.Exec("UPDATE declined_sessions SET long_text = 0 WHERE session_id = ?", row.ID).Error; err != nil {
			return err
		}
	}
	return nil
}

// deleteOldDeclined also forgets the idempotency key. That is safe, since nothing was paid under it.
func (m *Manager) deleteOldDeclined(tx *store.Tx, caller string) error {
	var id string
	err := tx.Raw("SELECT session_id FROM declined_sessions WHERE caller = ? ORDER BY finished DESC LIMIT 1 OFFSET ?",
		caller, maxDeclinedEach).Scan(&id).Error
	if err != nil || id == "" {
		return err
	}
	if err := exemptFromTrimming(tx, id); err != nil {
		return err
	}
	if err := m.cfg.Journal.Delete(tx, id); err != nil {
		return err
	}
	return tx.Delete(&sessionRow{ID: id}).Error
}

// exemptFromTrimming takes sessions off the list of those that may be trimmed or deleted.
func exemptFromTrimming(tx *store.Tx, ids ...string) error {
	return tx.Exec("DELETE FROM declined_sessions WHERE session_id IN ?", ids).Error
}
