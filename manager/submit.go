package manager

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"gorm.io/gorm"

	"souk/internal/market/wordindex"
	"souk/internal/model/session"
	"souk/internal/platform/logs"
	"souk/internal/platform/store"
)

// Submit stores a checked request and starts it. A repeat of a request with a key gives the first one's id. With no room
// it gives session.ErrBusy, and waits for no write.
func (m *Manager) Submit(ctx context.Context, request session.Request) (id string, err error) {
	row, err := m.newRow(ctx, request)
	if err != nil {
		return "", err
	}
	// A repeat is no new work, so it needs no room. Its caller may have lost the first answer.
	if first, err := findRepeat(m.cfg.DB.Read(ctx), request); err != nil {
		return "", err
	} else if first != "" {
		return first, m.reopen(ctx, first)
	}
	if err := m.checkWebhook(ctx, row); err != nil {
		return "", err
	}
	if m.cfg.Backlogged != nil && m.cfg.Backlogged() || !m.admit(ctx, row.ID) {
		return "", session.ErrBusy
	}
	if err := m.accept(ctx, row, request); err != nil {
		m.running.remove(row.ID)
		if errors.Is(err, gorm.ErrDuplicatedKey) { // A repeat that was sent at the same time came first.
			if first, err := findRepeat(m.cfg.DB.Read(ctx), request); first != "" || err != nil {
				return first, err
			}
			if row.Turn.Number > 0 {
				return "", fmt.Errorf("%w: its question has been answered already", session.ErrUnusable)
			}
		}
		return "", err
	}
	return row.ID, nil
}

// accept stores a new session. Its workflow is stored first and waits, so no crash can leave a session without one.
func (m *Manager) accept(ctx context.Context, row sessionRow, request session.Request) error {
	defer m.holdWorkflow(row.ID)()
	if err := m.queries.Start(row.ID); err != nil {
		return err
	}
	row.RequestKey, row.RequestHash, row.Node = request.Key, request.Hash(), m.cfg.DB.Node()
	return m.cfg.DB.Write(ctx, func(tx *store.Tx) error {
		if err := tx.Later().Create(&row).Error; err != nil {
			return err
		}
		if err := wordindex.Add(tx, row.ID, row.Caller, row.Query); err != nil {
			return err
		}
		tx.AfterCommit(func() {
			m.cfg.Log.InfoContext(logs.WithSession(ctx, row.ID), "a query was accepted", "caller", request.Caller.ID, "budget", request.Budget.String())
		})
		return m.cfg.Journal.Append(tx, row.ID, session.Event{Type: session.EventAccepted})
	})
}

func findRepeat(db *gorm.DB, request session.Request) (id string, err error) {
	if request.Key == "" {
		return "", nil
	}
	var first sessionRow
	err = db.Select("id", "request_hash").Where("caller = ? AND request_key = ? AND request_key <> ''", request.Caller.ID, request.Key).
		Limit(1).Find(&first).Error
	if first.ID != "" && first.RequestHash != request.Hash() {
		return "", session.ErrKeyReused
	}
	return first.ID, err
}

func newSessionID() string {
	return strings.ToLower(rand.Text())
}
