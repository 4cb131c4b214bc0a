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

const resumeEvery = 5 * time.Second

func (m *Manager) resumeLoop(departure <-chan struct{}) {
	for {
		select {
		case <-m.engine.Done():
			return
		case <-departure:
			departure = m.cfg.DB.Departure()
		case <-time.After(resumeEvery):
		}
		if err := m.resumeAll(m.engine); err != nil && m.engine.Err() == nil && m.cfg.DB.Membership().Err() == nil {
			m.cfg.Log.Warn("open queries could not be checked on", "error", err)
		}
	}
}

func (m *Manager) resumeAll(ctx context.Context) error {
	orphans, err := m.adoptOrphans(ctx)
	if err != nil {
		return err
	}
	open, err := m.OpenSessions(ctx)
	for _, id := range open {
		if !m.running.has(id) {
			err = errors.Join(err, m.resume(id))
		}
	}
	for _, orphan := range orphans { // Their old workflows are left for PruneWorkflows.
		if slices.Contains(open, orphan.ID) { // Another node may have been quicker.
			m.cfg.Log.Info("took over a query", "session", orphan.ID, "from", orphan.Node)
		}
	}
	return err
}

// adoptOrphans assigns to this node the running sessions of nodes that have lost their lease. The rows that it returns
// still name the former node.
func (m *Manager) adoptOrphans(ctx context.Context) (orphans []sessionRow, err error) {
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

// resume starts a workflow for an open session that the engine does not resume by itself: one stored just before a
// crash, one whose workflow ended in an error, or one adopted from another node. Steps are idempotent, so starting
// again repeats no finished work and no payment.
func (m *Manager) resume(id string) error {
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

// workflowID differs for each node that runs a session. So a node that stalled, lost the session and then woke cannot
// overwrite the checkpoints of the node that took it over.
func workflowID(sessionID, node string) string {
	if node == store.LoneNode {
		return sessionID
	}
	return sessionID + "@" + node
}
