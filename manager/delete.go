package manager

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"souk/internal/market/wordindex"
	"souk/internal/model/session"
	"souk/internal/payment/buyer"
	"souk/internal/payment/seller"
	"souk/internal/platform/store"
	"souk/internal/platform/store/files"
	"souk/manager/internal/plan"
)

const (
	deletedQuery  = "(deleted)"
	deletedAnswer = "The documents and results of this query have been deleted."
	// expiryRetry is when a session that could not yet expire is tried again.
	expiryRetry = time.Hour
)

var errNotEnded = fmt.Errorf("%w until it has ended, and its payments have too", session.ErrNotDeletable)

// Delete removes a session's query, documents and results. What it paid, and to whom, stays, and so do the hashes that its
// receipt needs. The documents and results of its follow-ups go too, since they quote it, and so do those of the queries
// that were supplied with its text again.
func (m *Manager) Delete(ctx context.Context, id string) error {
	s, _, err := m.read(ctx, id, false)
	if err != nil {
		return err
	}
	followUps, err := m.followUpsWithMaterial(ctx, id, holdsMaterial(s))
	if err != nil {
		return err
	}
	s.Query = deletedQuery
	all := append([]session.Session{s}, followUps...)
	if slices.ContainsFunc(followUps, func(s session.Session) bool { return s.Status == session.Running }) {
		return fmt.Errorf("%w while a follow-up of it runs, or a query with its text", session.ErrNotDeletable)
	}
	for _, s := range all {
		if err := m.erase(ctx, s); err != nil {
			return err
		}
	}
	return m.cfg.DB.EraseDeleted(ctx)
}

// followUpsWithMaterial walks the chains that start at a session, each up to a follow-up that brought a text of its own.
// A query with a copy of a session's text is a link too.
// If that session has material, all of them count: a step that quotes a worker's file is not marked as a document's.
func (m *Manager) followUpsWithMaterial(ctx context.Context, id string, hasMaterial bool) (found []session.Session, err error) {
	var ids []string
	err = m.cfg.DB.Read(ctx).Raw(`WITH RECURSIVE chain (id) AS (
		SELECT id FROM sessions WHERE id = ?
		UNION SELECT s.id FROM chain JOIN sessions s
			ON (s.after_id = chain.id AND s.after_id <> '' AND s.text = '' AND s.dropped_bytes = 0)
			OR (s.text_from_id = chain.id AND s.text_from_id <> '')
	) SELECT id FROM chain WHERE id <> ?`, id, id).Scan(&ids).Error
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		s, row, err := m.read(ctx, id, false)
		if err != nil {
			return nil, err
		}
		if hasMaterial || row.TextFromID != "" || s.Status == session.Running || holdsMaterial(s) {
			found = append(found, s)
		}
	}
	return found, nil
}

// Expiry deletes the documents and results of sessions whose time is up. Their queries stay.
func (m *Manager) Expiry() store.Retention {
	return store.Retention{What: "documents and results", Prune: func(ctx context.Context, now time.Time, limit int) (int, error) {
		var ids []string
		err := m.cfg.DB.Read(ctx).Model(&sessionRow{}).Where("expires > 0 AND expires < ?", now.UnixMilli()).Order("expires").Limit(limit).Pluck("id", &ids).Error
		for _, id := range ids {
			err = errors.Join(err, m.expire(ctx, id))
		}
		return len(ids), err
	}}
}

func (m *Manager) expire(ctx context.Context, id string) error {
	s, _, err := m.read(ctx, id, false)
	var texts int64
	if err == nil {
		err = m.cfg.DB.Read(ctx).Model(&sessionRow{}).Where("id = ? AND text <> ''", id).Count(&texts).Error
	}
	if err != nil {
		return err
	}
	var next store.Millis
	if s.Status == session.Running || texts > 0 || holdsMaterial(s) {
		if err := m.erase(ctx, s); !errors.Is(err, errNotEnded) {
			return err
		}
		next = store.Now().Add(expiryRetry)
	}
	return m.cfg.DB.Write(ctx, func(tx *store.Tx) error {
		if next == 0 { // A worker who was not paid may have left a file.
			if err := files.Release(tx, id); err != nil {
				return err
			}
		}
		return tx.Exec("UPDATE sessions SET expires = ? WHERE id = ?", next, id).Error
	})
}

// holdsMaterial says whether a session has documents or files, and so expires. A plain question and its answer do not.
func holdsMaterial(s session.Session) bool {
	return len(s.Documents) > 0 || slices.ContainsFunc(s.Steps, func(step session.Step) bool { return step.Document || len(step.Files) > 0 })
}

// erase is given the session as it was read, with the query that is to stay.
func (m *Manager) erase(ctx context.Context, s session.Session) error {
	if s.Status == session.Running {
		return errNotEnded
	}
	now := store.Now()
	return m.cfg.DB.Write(ctx, func(tx *store.Tx) error {
		// First, so that the session is locked.
		err := tx.Exec("UPDATE sessions SET expires = 0, deleted = CASE WHEN deleted = 0 THEN ? ELSE deleted END WHERE id = ?", now, s.ID).Error
		if err != nil {
			return err
		}
		claimKeys, err := buyer.DropOutputs(tx, s.ID)
		if errors.Is(err, buyer.ErrOpen) {
			return errNotEnded
		} else if err != nil {
			return err
		}
		for _, drop := range []func() error{
			func() error { return eraseRows(tx, s.ID, s.Query) },
			func() error { return seller.DropReplies(tx, claimKeys) },
			func() error { return m.cfg.Journal.Delete(tx, s.ID) },
			func() error {
				return m.cfg.Journal.Append(tx, s.ID, session.Event{Type: session.EventComplete, Session: new(erased(s, now))})
			},
			func() error { return files.Release(tx, s.ID) },
		} {
			if err := drop(); err != nil {
				return err
			}
		}
		return nil
	})
}

func eraseRows(tx *store.Tx, id, query string) error {
	row := sessionRow{ID: id}
	if err := tx.Take(&row).Error; err != nil {
		return err
	}
	if row.Text != "" {
		row.DroppedSHA256, row.DroppedBytes = files.Hash([]byte(row.Text)), len(row.Text)
	}
	if query != row.Query {
		if err := wordindex.Remove(tx, id); err != nil {
			return err
		}
	}
	row.Query, row.Text, row.Answer, row.Choice.Input = query, "", deletedAnswer, nil
	for i := range row.Documents {
		row.Documents[i].Name = deletedQuery
	}
	if row.Plan != nil {
		outline := plan.Plan{Planner: row.Plan.Planner, Partial: row.Plan.Partial, Notes: erasedNotes(row.Plan.Notes)}
		for _, step := range row.Plan.Steps {
			outline.Steps = append(outline.Steps, plan.Step{
				ID: step.ID, Role: step.Role, Capability: step.Capability, Needs: step.Needs, Document: step.Document, Input: json.RawMessage("{}"),
				Each: step.Each,
			})
		}
		row.Plan = &outline
	}
	return errors.Join(
		tx.Select("query", "text", "documents", "answer", "choice", "plan", "dropped_sha256", "dropped_bytes").Updates(&row).Error,
		tx.Exec("UPDATE steps SET input = NULL, new_columns = NULL, error = CASE WHEN error = '' THEN '' ELSE 'deleted' END WHERE session_id = ?", id).Error,
		eraseTable(tx, id),
		eraseWebhook(tx, id),
		tx.Exec("UPDATE declined_sessions SET long_text = 0 WHERE session_id = ?", id).Error)
}

// erasedNotes keeps the fact that there were notes, since a receipt's status may rest on it.
func erasedNotes(notes []string) []string {
	if len(notes) == 0 {
		return nil
	}
	return []string{"Its notes were deleted."}
}

// erased is a session as its last event tells of it once it is deleted.
func erased(s session.Session, at store.Millis) session.Session {
	return session.Session{
		ID: s.ID, Query: s.Query, After: s.After, Status: s.Status, Answer: deletedAnswer, Planner: s.Planner, Budget: s.Budget,
		Spent: s.Spent, Refunded: s.Refunded, Steps: []session.Step{}, CreatedAt: s.CreatedAt, FinishedAt: s.FinishedAt, DeletedAt: at.Time(),
	}
}
