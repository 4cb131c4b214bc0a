// Package budget enforces budgets and daily caps. An amount is held against them before it is put at risk, and released
// only once it is proven unspent. A hold that was spent simply stays counted.
package budget

import (
	"fmt"
	"time"

	"gorm.io/gorm"

	"souk/internal/model/money"
	"souk/internal/platform/store"
)

// Limit is the most that may be spent or held under one scope, which is the key of a running total in the table allowances.
type Limit struct {
	Scope string
	Max   money.Amount
	// Name is how error messages refer to the limit.
	Name string
}

// Daily is a limit that starts afresh at midnight, UTC.
func Daily(scope string, most money.Amount, name string) Limit {
	return Limit{Scope: scope + "/" + time.Now().UTC().Format(time.DateOnly), Max: most, Name: name}
}

// OfCaller gives a caller's daily limit, or none if it has no cap.
func OfCaller(id string, dailyCap money.Amount) []Limit {
	if dailyCap == 0 {
		return nil
	}
	name := "this API key's cap for today"
	if id == "" {
		name = "the allowance for today"
	}
	return []Limit{Daily("caller/"+id, dailyCap, name)}
}

// ExceededError reports a limit that has no room. Nothing was held against it.
type ExceededError struct {
	Limit        Limit
	Wanted, Left money.Amount
}

func (e *ExceededError) Error() string {
	return fmt.Sprintf("%s has %s left, and %s is needed", e.Limit.Name, e.Left, e.Wanted)
}

// Used is how much of a scope is spent or held.
func Used(db *gorm.DB, scope string) (money.Amount, error) {
	var used money.Amount
	err := db.Raw("SELECT COALESCE(MAX(used), 0) FROM allowances WHERE scope = ?", scope).Scan(&used).Error
	return used, err
}

// Tightest gives the limit with the least room, and that room. It needs at least one limit.
func Tightest(db *gorm.DB, limits []Limit) (tightest Limit, left money.Amount, err error) {
	for i, limit := range limits {
		used, err := Used(db, limit.Scope)
		if err != nil {
			return Limit{}, 0, err
		}
		if room := limit.Max.Minus(used); i == 0 || room < left {
			tightest, left = limit, room
		}
	}
	return tightest, left, nil
}

// Hold counts an amount against every limit, and returns their scopes. After an error, roll the transaction back.
func Hold(tx *store.Tx, amount money.Amount, limits ...Limit) ([]string, error) {
	scopes := make([]string, len(limits))
	for i, limit := range limits {
		if err := hold(tx, amount, limit); err != nil {
			return nil, err
		}
		scopes[i] = limit.Scope
	}
	return scopes, nil
}

// hold checks and adds in one statement, so that concurrent holds cannot exceed the limit together.
func hold(tx *store.Tx, amount money.Amount, limit Limit) error {
	if amount <= limit.Max {
		result := tx.Exec(`INSERT INTO allowances (scope, used) VALUES (?, ?)
			ON CONFLICT (scope) DO UPDATE SET used = allowances.used + excluded.used WHERE allowances.used <= ?`,
			limit.Scope, amount, limit.Max-amount)
		if result.Error != nil || result.RowsAffected == 1 {
			return result.Error
		}
	}
	used, err := Used(tx.DB, limit.Scope)
	if err != nil {
		return err
	}
	return &ExceededError{Limit: limit, Wanted: amount, Left: limit.Max.Minus(used)}
}

// Release ends a hold that was not spent.
func Release(tx *store.Tx, amount money.Amount, scopes ...string) error {
	return tx.Exec("UPDATE allowances SET used = used - ? WHERE scope IN ?", amount, scopes).Error
}
