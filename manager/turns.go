package manager

import (
	"context"

	"gorm.io/gorm"

	"souk/internal/model/session"
)

// Turns finds a caller's own turns.
func (m *Manager) Turns(ctx context.Context, caller string, search session.TurnSearch) (turns []session.StoredTurn, err error) {
	query := m.turnsOf(ctx, caller, search)
	if search.Before != "" {
		query = query.Where("(created, id) < (SELECT created, id FROM sessions WHERE id = ? AND caller = ?)", search.Before, caller)
	}
	var rows []sessionRow
	err = query.Select("id", "turn_context", "turn_task", "turn_number", "turn_digest").
		Order("created DESC, id DESC").Limit(search.Limit).Find(&rows).Error
	for _, row := range rows {
		turns = append(turns, session.StoredTurn{Turn: row.Turn, SessionID: row.ID})
	}
	return turns, err
}

// CountTasks counts a caller's tasks in a context, or with "" in all.
func (m *Manager) CountTasks(ctx context.Context, caller, contextID string) (int, error) {
	var count int64
	err := m.turnsOf(ctx, caller, session.TurnSearch{Context: contextID}).Count(&count).Error
	return int(count), err
}

func (m *Manager) turnsOf(ctx context.Context, caller string, search session.TurnSearch) *gorm.DB {
	query := m.cfg.DB.Read(ctx).Model(&sessionRow{}).Where("caller = ? AND turn_task <> ''", caller)
	if search.Task != "" {
		query = query.Where("turn_task = ?", search.Task)
	}
	if search.Context != "" {
		query = query.Where("turn_context = ?", search.Context)
	}
	if search.Key != "" {
		return query.Where("request_key = ? AND request_key <> ''", search.Key)
	}
	return query.Where(`NOT EXISTS (SELECT 1 FROM sessions later
		WHERE later.turn_task <> '' AND later.turn_task = sessions.turn_task AND later.turn_number > sessions.turn_number)`)
}
