package manager

import (
	"context"

	"souk/internal/platform/store"
)

// Cancel stops a session from signing anything new. Payments in flight are followed to their end.
func (m *Manager) Cancel(ctx context.Context, id string) error {
	return m.cfg.DB.Write(ctx, func(tx *store.Tx) error {
		return tx.Model(&sessionRow{ID: id}).Where(isRunning).Update("cancelled", true).Error
	})
}

// CancelByKey is Cancel for the owner's session with an idempotency key. With no key it does nothing.
func (m *Manager) CancelByKey(ctx context.Context, key string) error {
	if key == "" {
		return nil
	}
	return m.cfg.DB.Write(ctx, func(tx *store.Tx) error {
		return tx.Model(&sessionRow{}).Where(isRunning).Where("caller = '' AND request_key = ?", key).Update("cancelled", true).Error
	})
}
