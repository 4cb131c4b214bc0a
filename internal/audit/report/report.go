// Package report keeps the market's public record, and reads it: payments, their running totals, the registry's
// history and a timeline. Each read goes through an index and has a limit, so none costs more as the tables grow.
package report

import (
	"errors"

	"souk/internal/platform/store"
)

// ErrNotFound reports a payment that the record does not have.
var ErrNotFound = errors.New("no such payment")

// Reader reads the record.
type Reader struct {
	DB *store.DB
}
