package manager

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"

	"gorm.io/gorm"

	"souk/internal/model/session"
	"souk/internal/platform/logs"
	"souk/internal/platform/store"
)

// Submit stores a checked request and starts it. A repeat of a request with a key gives the first one's id. With no room
// it gives session.ErrBusy, and waits for no write.
func (m *Manager) Submit(ctx context.Context, request session.Request) (id string, err error) {
	if m.engine == nil {
		return "", errors.New("this node runs no queries")
	}
	row, err := m.newRow(ctx, request)
	if err != nil {
		return "", err
	}
	id = row.ID
	if m.cfg.Backlogged != nil && m.cfg.Backlogged() || !m.running.tryAdd(id, m.cfg.MaxQueries) {
		// A repeat is no new work, and its caller may have lost the first answer.
		if first, err := findRepeat(m.cfg.DB.Read(ctx), request); first != "" || err != nil {
			return first, err
		}
		return "", session.ErrBusy
	}
	first, err := m.accept(ctx, row, request)
	if err != nil || first != "" { // The first may be another node's.
		m.running.remove(id)
		return first, err
	}
	ctx = logs.WithSession(ctx, id)
	m.cfg.Log.InfoContext(ctx, "a query was accepted", "caller", request.Caller.ID, "budget", request.Budget.String())
	if err := m.launch(id); err != nil { // It is stored, so it will run and spend: its caller must have the id.
		m.running.remove(id)
		m.cfg.Log.WarnContext(ctx, "a query could not start, and will be tried again", "error", err)
	}
	return id, nil
}

// accept stores a new session, unless the request repeats one: then it gives that one's id.
func (m *Manager) accept(ctx context.Context, row sessionRow, request session.Request) (first string, err error) {
	row.RequestKey, row.RequestHash, row.Node = request.Key, request.Hash(), m.cfg.DB.Node()
	err = m.cfg.DB.Write(ctx, func(tx *store.Tx) error {
		if first, err = findRepeat(tx.DB, request); first != "" || err != nil {
			return err
		}
		if err := tx.Create(&row).Error; err != nil {
			return err
		}
		return m.cfg.Journal.Append(tx, row.ID, session.Event{Type: session.EventAccepted})
	})
	return first, err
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
