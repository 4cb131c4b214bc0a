// Package report keeps the market's public record, and reads it: payments, their running totals, and the registry's
// history. Each read goes through an index and has a limit, so its cost does not grow with the tables.
package report

import (
	"context"
	"errors"

	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/platform/store"
)

// ErrNotFound reports a payment that the record does not have.
var ErrNotFound = errors.New("no such payment")

// Reader reads the record.
type Reader struct {
	DB *store.DB
}

// Query is a line in a caller's list of sessions. Unlike the rest of the record, it is private.
type Query struct {
	ID      string
	Query   string
	Status  session.Status
	Budget  money.Amount
	Created store.Millis
}

// Queries lists a caller's latest sessions.
func (r Reader) Queries(ctx context.Context, caller string, limit int) ([]Query, error) {
	var queries []Query
	err := r.DB.Read(ctx).Table("sessions").Select("id", "query", "status", "budget", "created").
		Where("caller = ?", caller).Order("created DESC").Limit(limit).Find(&queries).Error
	return queries, err
}
