package world

import (
	"gorm.io/gorm"
)

// RulesSize is the number of events in some worlds of one rule set.
type RulesSize struct {
	Rules  string
	Events int64
}

// LiveSizes counts the events of the sealed worlds, which are those being played, and of one more by its name.
func LiveSizes(db *gorm.DB, also string) (sizes []RulesSize, err error) {
	err = db.Raw(`SELECT rules, COALESCE(SUM((SELECT MAX(position) + 1 FROM world_events WHERE world = name)), 0) AS events
		FROM (SELECT name, rules FROM worlds WHERE sealed UNION SELECT name, rules FROM worlds WHERE name = ?) AS live
		GROUP BY rules`, also).Scan(&sizes).Error
	return sizes, err
}
