package chat

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"

	"gorm.io/gorm"

	"souk/internal/model/wire"
	"souk/internal/platform/store"
)

// keepRecords is how long a message can be sent again without its actions being done again.
const keepRecords = 30 * 24 * time.Hour

type actionRow struct {
	Turn     string
	Position int
	Action   string
	Created  store.Millis
}

func (actionRow) TableName() string { return "chat_actions" }

// record is the stored list of what was done for one message.
type record struct {
	db     *store.DB
	turn   string
	length int
}

// findInOtherChats goes by the message's latest record, if this chat has none. A page that restores its messages after a
// reload often gives the chat a new id.
func (r *record) findInOtherChats(ctx context.Context) error {
	half := len(r.turn) / 2
	first, last := r.turn[:half]+strings.Repeat("0", half), r.turn[:half]+strings.Repeat("f", half)
	var turns []string
	err := r.db.Read(ctx).Raw("SELECT turn FROM chat_actions WHERE turn BETWEEN ? AND ? ORDER BY turn = ? DESC, created DESC LIMIT 1",
		first, last, r.turn).Scan(&turns).Error
	if len(turns) > 0 {
		r.turn = turns[0]
	}
	return err
}

func (r *record) load(ctx context.Context) ([]action, error) {
	var rows []actionRow
	if err := r.db.Read(ctx).Where("turn = ?", r.turn).Order("position").Find(&rows).Error; err != nil {
		return nil, err
	}
	actions := make([]action, len(rows))
	for i, row := range rows {
		if err := json.Unmarshal([]byte(row.Action), &actions[i]); err != nil {
			return nil, err
		}
		actions[i].position, r.length = row.Position, row.Position+1
	}
	return actions, nil
}

// add stores an action that is about to be sent.
func (r *record) add(ctx context.Context, a *action) error {
	a.position = r.length
	encoded, err := json.Marshal(a)
	if err != nil {
		return err
	}
	err = r.db.Write(ctx, func(tx *store.Tx) error {
		return tx.Create(&actionRow{Turn: r.turn, Position: r.length, Action: string(encoded), Created: store.Now()}).Error
	})
	if errors.Is(err, gorm.ErrDuplicatedKey) {
		return wire.Errorf(http.StatusConflict, "another node is answering this message")
	}
	r.length++
	return err
}

// update stores what came of an action, even in a turn that was stopped.
func (r *record) update(ctx context.Context, a action) error {
	encoded, err := json.Marshal(a)
	if err != nil {
		return err
	}
	return r.db.Write(context.WithoutCancel(ctx), func(tx *store.Tx) error {
		return r.at(tx, a.position).Update("action", string(encoded)).Error
	})
}

// deleteLast is for an action that is known to have had no effect and so may be tried again.
func (r *record) deleteLast(ctx context.Context) error {
	err := r.db.Write(context.WithoutCancel(ctx), func(tx *store.Tx) error { return r.at(tx, r.length-1).Delete(&actionRow{}).Error })
	r.length--
	return err
}

func (r *record) at(tx *store.Tx, position int) *gorm.DB {
	return tx.Model(&actionRow{}).Where("turn = ? AND position = ?", r.turn, position)
}

// OldRecords deletes each message's record whole, once any of it is old.
func OldRecords(db *store.DB) store.Retention {
	return store.Retention{What: "chat actions", Keep: keepRecords, Prune: func(ctx context.Context, before time.Time, limit int) (pruned int, err error) {
		err = db.Write(ctx, func(tx *store.Tx) error {
			result := tx.Exec("DELETE FROM chat_actions WHERE turn IN (SELECT turn FROM chat_actions WHERE created < ? LIMIT ?)", before.UnixMilli(), limit)
			pruned = int(result.RowsAffected)
			return result.Error
		})
		return pruned, err
	}}
}
