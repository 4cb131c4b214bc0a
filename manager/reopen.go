package manager

import (
	"context"
	"fmt"
	"time"

	"souk/internal/model/session"
	"souk/internal/platform/ctxsync"
	"souk/internal/platform/store"
)

// windDownWait is how long a repeat waits for the run that was cancelled to follow its payments to their end.
const windDownWait = 30 * time.Second

// reopen lets a session go on that was stopped with rows to go, since its request has been repeated. Its budget and what it
// has spent stand. Any other session is left as it is.
func (m *Manager) reopen(ctx context.Context, id string) error {
	if stopped, err := m.hasStoppedRows(ctx, id); err != nil || !stopped {
		return err
	}
	var restored bool
	if err := m.cfg.DB.Read(ctx).Raw("SELECT restored FROM sessions WHERE id = ?", id).Scan(&restored).Error; err != nil {
		return err
	} else if restored {
		return fmt.Errorf("%w: %s comes from a backup, and its other rows may have been paid for since; to buy them anyway, ask with a new id",
			session.ErrUnusable, id)
	}
	unlock, err := m.cfg.DB.Lock(ctx, "reopen/"+id)
	if err != nil {
		return err
	}
	defer unlock()
	for began := time.Now(); ; {
		stopped, err := m.hasStoppedRows(ctx, id)
		if err != nil || !stopped {
			return err
		}
		if open, err := m.queries.IsOpen(id); err != nil {
			return err
		} else if !open {
			break
		}
		if time.Since(began) > windDownWait {
			return session.ErrBusy
		}
		if err := ctxsync.Sleep(ctx, 50*time.Millisecond); err != nil {
			return err
		}
	}
	if stopped, err := m.hasStoppedRows(ctx, id); err != nil || !stopped { // Its last rows may have been in flight.
		return err
	}
	if !m.running.tryAdd(id, m.cfg.MaxQueries) {
		return session.ErrBusy
	}
	defer m.holdWorkflow(id)()
	if err := m.queries.Restart(id); err != nil {
		m.running.remove(id)
		return err
	}
	return m.cfg.DB.Write(ctx, func(tx *store.Tx) error {
		reopened := tx.Exec("UPDATE sessions SET status = ?, node = ?, cancelled = FALSE, answer = '', finished = 0 WHERE id = ? AND deleted = 0",
			session.Running, m.cfg.DB.Node(), id)
		if reopened.Error != nil || reopened.RowsAffected == 0 {
			return reopened.Error
		}
		if err := tx.Exec("UPDATE steps SET status = ?, error = '' WHERE session_id = ?", session.StepPlanned, id).Error; err != nil {
			return err
		}
		if err := rearmWebhook(tx, id); err != nil {
			return err
		}
		return m.cfg.Journal.Reopen(tx, id)
	})
}

func (m *Manager) hasStoppedRows(ctx context.Context, id string) (bool, error) {
	var count int64
	err := m.cfg.DB.Read(ctx).Raw(`SELECT COUNT(*) FROM sessions WHERE id = ? AND deleted = 0 AND (cancelled OR status <> ?)
		AND EXISTS (SELECT 1 FROM step_rows WHERE session_id = ? AND status = ?)`, id, session.Running, id, session.StepPlanned).Scan(&count).Error
	return count > 0, err
}
