package manager

import (
	"context"

	"souk/internal/model/session"
	"souk/internal/platform/store"
)

// Cancel stops a session from signing new payments. Those already sent are followed until they settle or expire.
func (m *Manager) Cancel(ctx context.Context, id string) error {
	return m.cfg.DB.Write(ctx, func(tx *store.Tx) error {
		return tx.Model(&sessionRow{ID: id}).Where(isRunning).Update("cancelled", true).Error
	})
}

// CancelByKey cancels the session that the node's owner submitted with an idempotency key. With no key it does nothing.
func (m *Manager) CancelByKey(ctx context.Context, key string) error {
	if key == "" {
		return nil
	}
	return m.cfg.DB.Write(ctx, func(tx *store.Tx) error {
		return tx.Model(&sessionRow{}).Where(isRunning).Where("caller = '' AND request_key = ?", key).Update("cancelled", true).Error
	})
}

// Dismiss marks a declined session as stopped, since its caller will take none of its suggestions.
func (m *Manager) Dismiss(ctx context.Context, id string) error {
	return m.cfg.DB.Write(ctx, func(tx *store.Tx) error {
		return tx.Model(&sessionRow{ID: id}).Where("status = ?", session.Declined).Update("cancelled", true).Error
	})
}

// CancelRestored stops the open queries of restored books from signing anything, since their steps may have been paid
// for after the books were copied. For the same reason, no table's rows that were left can be taken up again. Payments
// that the books do hold are still followed to their end.
func CancelRestored(ctx context.Context, db *store.DB) (cancelled int64, err error) {
	err = db.Write(ctx, func(tx *store.Tx) error {
		if err := tx.Exec("UPDATE sessions SET restored = TRUE WHERE id IN (SELECT session_id FROM step_rows WHERE status = 'planned')").Error; err != nil {
			return err
		}
		result := tx.Exec("UPDATE sessions SET cancelled = TRUE, restored = TRUE WHERE status = 'running'")
		cancelled = result.RowsAffected
		return result.Error
	})
	return cancelled, err
}
