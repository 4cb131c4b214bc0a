package store

import (
	"context"
)

// agreement is a setting that all nodes on a database must have alike.
type agreement struct {
	Name  string `gorm:"primaryKey"`
	Value string
}

func (agreement) TableName() string { return "agreements" }

// Agreements reads the settings that all nodes must share, by name.
func (db *DB) Agreements(ctx context.Context) (map[string]string, error) {
	var rows []agreement
	err := db.Read(ctx).Find(&rows).Error
	agreements := map[string]string{}
	for _, row := range rows {
		agreements[row.Name] = row.Value
	}
	return agreements, err
}

// SaveAgreements adds such settings, or replaces those of the same names.
func (db *DB) SaveAgreements(ctx context.Context, agreements map[string]string) error {
	var rows []agreement
	for name, value := range agreements {
		rows = append(rows, agreement{Name: name, Value: value})
	}
	return db.Write(ctx, func(tx *Tx) error { return tx.Save(&rows).Error })
}
