package world

import (
	"gorm.io/gorm"

	"souk/internal/platform/store"
)

// Search picks some of a world's events by their text, so it may also find one that only quotes what is asked for.
type Search struct {
	World string
	// TypePrefix must be a constant. It is written into the SQL, since a partial index matches no parameter.
	TypePrefix string
	// Like, if set, is a pattern of SQL's LIKE for the event's JSON.
	Like string
	// After is a position. Limit is 0 for all.
	After int64
	Limit int
}

// StoredEvent is an event as the database has it, in JSON that has not been checked.
type StoredEvent struct {
	Position int64
	Event    string
}

// Each visits the events in order. A connection to the database is busy until it returns.
func (s Search) Each(db *gorm.DB, visit func(StoredEvent) error) error {
	query := db.Model(&eventRow{}).Select("position", "event").
		Where(`world = ? AND position > ? AND event LIKE '%"type":"`+s.TypePrefix+`%'`, s.World, s.After)
	if s.Like != "" {
		query = query.Where("event LIKE ?", s.Like)
	}
	if s.Limit > 0 {
		query = query.Limit(s.Limit)
	}
	return store.Each(query.Order("position"), visit)
}
