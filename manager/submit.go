package manager

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"

	"souk/internal/session"
	"souk/internal/store"
)

// maxOpenSessions bounds the queries that one node runs at once.
const maxOpenSessions = 256

// Submit stores a checked request and starts it. A repeat of a request with a key gives the first one's id.
func (m *Manager) Submit(ctx context.Context, request session.Request) (id string, err error) {
	if m.engine == nil {
		return "", errors.New("this node runs no queries")
	}
	if err := m.checkChoice(ctx, request.Choice); err != nil {
		return "", err
	}
	var isRepeat bool
	err = m.cfg.DB.Write(ctx, func(tx *store.Tx) error {
		id, err = findRepeat(tx, request)
		if isRepeat = id != ""; isRepeat || err != nil {
			return err
		}
		var open int64
		if err := tx.Model(&sessionRow{}).Where(isRunning).Where("node = ?", m.cfg.DB.Node()).Count(&open).Error; err != nil {
			return err
		}
		if open >= maxOpenSessions {
			return session.ErrBusy
		}
		id = newSessionID()
		err := tx.Create(&sessionRow{
			ID: id, Caller: request.Caller.ID, CallerCap: request.Caller.DailyCap, RequestKey: request.Key,
			RequestHash: request.Hash(), Node: m.cfg.DB.Node(), Query: request.Query, Text: request.Text, Budget: request.Budget,
			Choice: request.Choice, Status: session.Running, Created: store.Now(),
		}).Error
		if err != nil {
			return err
		}
		return m.cfg.Journal.Append(tx, id, session.Event{Type: session.EventAccepted})
	})
	if err != nil {
		return "", err
	}
	if isRepeat { // It may be another node's.
		return id, nil
	}
	return id, m.launch(id)
}

func findRepeat(tx *store.Tx, request session.Request) (id string, err error) {
	if request.Key == "" {
		return "", nil
	}
	var first sessionRow
	err = tx.Select("id", "request_hash").Where("caller = ? AND request_key = ? AND request_key <> ''", request.Caller.ID, request.Key).
		Limit(1).Find(&first).Error
	if first.ID != "" && first.RequestHash != request.Hash() {
		return "", session.ErrKeyReused
	}
	return first.ID, err
}

func newSessionID() string {
	return strings.ToLower(rand.Text())
}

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
