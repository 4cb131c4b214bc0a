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
