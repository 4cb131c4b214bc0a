package manager

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"

	"souk/internal/model/session"
	"souk/internal/platform/store"
)

const reviveEvery = 5 * time.Second

func (m *Manager) keepReviving(departure <-chan struct{}) {
	for {
		select {
		case <-m.engine.Done():
			return
		case <-departure:
			departure = m.cfg.DB.Departure()
		case <-time.After(reviveEvery):
		}
		if err := m.reviveAll(m.engine); err != nil && m.engine.Err() == nil && m.cfg.DB.Membership().Err() == nil {
			m.cfg.Log.Warn("open queries could not be checked on", "error", err)
		}
	}
}

func (m *Manager) reviveAll(ctx context.Context) error {
	orphans, err := m.adopt(ctx)
	if err != nil {
		return err
	}
	open, err := m.OpenSessions(ctx)
	for _, id := range open {
		if !m.seats.has(id) {
			err = errors.Join(err, m.revive(id))
		}
	}
	for _, orphan := range orphans { // Their old workflows are left for PruneWorkflows.
		if slices.Contains(open, orphan.ID) { // Another node may have been quicker.
			m.cfg.Log.Info("took over a query", "session", orphan.ID, "from", orphan.Node)
		}
	}
	return err
}

// adopt takes the running sessions of nodes that are gone, and gives them as they were.
func (m *Manager) adopt(ctx context.Context) (orphans []sessionRow, err error) {
	if !m.cfg.DB.Shared() {
		return nil, nil
	}
	const isOrphan = isRunning + " AND node NOT IN (SELECT id FROM nodes)"
	if err := m.cfg.DB.Read(ctx).Select("id", "node").Where(isOrphan).Find(&orphans).Error; err != nil || len(orphans) == 0 {
		return nil, err
	}
	return orphans, m.cfg.DB.Write(ctx, func(tx *store.Tx) error {
		return tx.Model(&sessionRow{}).Where(isOrphan).Update("node", m.cfg.DB.Node()).Error
	})
}

// OpenSessions lists the sessions that this node is running.
func (m *Manager) OpenSessions(ctx context.Context) ([]string, error) {
	var ids []string
	err := m.cfg.DB.Read(ctx).Model(&sessionRow{}).Where(isRunning).Where("node = ?", m.cfg.DB.Node()).Pluck("id", &ids).Error
	return ids, err
}

// revive covers the open sessions that the engine does not resume: one that was stored just before a crash, one whose
// workflow ended in an error, and one taken over from another node. Every step finds its own earlier work, so starting
// again repeats none of it.
func (m *Manager) revive(id string) error {
	workflow := workflowID(id, m.cfg.DB.Node())
	if handle, err := dbos.RetrieveWorkflow[session.Status](m.engine, workflow); err == nil {
		state, err := handle.GetStatus()
		_, stalled := m.stalled.Load(id)
		underWay := !stalled && (state.Status == dbos.WorkflowStatusPending || state.Status == dbos.WorkflowStatusEnqueued)
		if err != nil || underWay || state.Status == dbos.WorkflowStatusSuccess {
			return err
		}
		if err := dbos.DeleteWorkflows(m.engine, []string{workflow}); err != nil {
			return err
		}
	} else if !errors.Is(err, dbos.ErrNonExistentWorkflow) {
		return err
	}
	return m.launch(id)
}

func (m *Manager) launch(id string) error {
	m.stalled.Delete(id)
	_, err := dbos.RunWorkflow(m.engine, m.run, id, dbos.WithWorkflowID(workflowID(id, m.cfg.DB.Node())))
	if err != nil {
		m.stalled.Store(id, true)
	}
	return err
}

// workflowID gives each node that runs a session a workflow of its own, in which a node that wakes can spoil nothing.
func workflowID(sessionID, node string) string {
	if node == store.LoneNode {
		return sessionID
	}
	return sessionID + "@" + node
}
