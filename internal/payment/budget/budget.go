// Package budget enforces budgets and daily caps. An amount is held against them before it is put at risk, and released
// only once it is proven unspent. A hold that was spent simply stays counted.
package budget

import (
	"fmt"
	"slices"
	"strings"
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
	var totals []Total
	if err := db.Raw("SELECT scope, used FROM allowances WHERE scope IN ?", Scopes(limits)).Scan(&totals).Error; err != nil {
		return Limit{}, 0, err
	}
	for i, limit := range limits {
		room := limit.Max
		if at := slices.IndexFunc(totals, func(t Total) bool { return t.Scope == limit.Scope }); at >= 0 {
			room = room.Minus(totals[at].Used)
		}
		if i == 0 || room < left {
			tightest, left = limit, room
		}
	}
	return tightest, left, nil
}

// Total is how much of one scope is spent or held.
type Total struct {
	Scope string
	Used  money.Amount
}

// EachTotal visits the total of every scope but those of network fees.
func EachTotal(db *gorm.DB, visit func(Total) error) error {
	return store.Each(db.Raw("SELECT scope, used FROM allowances WHERE scope NOT LIKE 'fees/%'"), visit)
}

// Scopes gives the limits' scopes.
func Scopes(limits []Limit) []string {
	scopes := make([]string, len(limits))
	for i, limit := range limits {
		scopes[i] = limit.Scope
	}
	return scopes
}

// Hold counts an amount against every limit. After an error, roll the transaction back.
//
// One statement checks and adds, so concurrent holds cannot exceed a limit together.
func Hold(tx *store.Tx, amount money.Amount, limits ...Limit) error {
	if len(limits) == 0 {
		return nil
	}
	refused := slices.IndexFunc(limits, func(limit Limit) bool { return amount > limit.Max })
	if refused < 0 {
		statement, values := upsert(Scopes(limits), amount)
		fits := "allowances.used <= CASE excluded.scope"
		for _, limit := range limits {
			fits, values = fits+" WHEN ? THEN CAST(? AS BIGINT)", append(values, limit.Scope, limit.Max-amount)
		}
		fits += " END"
		// There is nearly always room. If not, the table refuses a total below zero.
		if assumed, err := tx.Assume(statement+"CASE WHEN "+fits+" THEN allowances.used + excluded.used ELSE -1 END", values...); assumed || err != nil {
			return err
		}
		var held []string
		if err := tx.Raw(statement+"allowances.used + excluded.used WHERE "+fits+" RETURNING scope", values...).Scan(&held).Error; err != nil {
			return err
		}
		if refused = slices.IndexFunc(limits, func(limit Limit) bool { return !slices.Contains(held, limit.Scope) }); refused < 0 {
			return nil
		}
	}
	limit, left, err := Tightest(tx.DB, limits[refused:refused+1])
	if err != nil {
		return err
	}
	return &ExceededError{Limit: limit, Wanted: amount, Left: left}
}

// Release gives back an amount that was held and not spent, or was refunded.
func Release(tx *store.Tx, amount money.Amount, scopes ...string) error {
	if amount == 0 || len(scopes) == 0 {
		return nil
	}
	statement, values := upsert(scopes, 0)
	return tx.Later().Exec(statement+"allowances.used - ?", append(values, amount)...).Error
}

// upsert starts a statement that ends in the new total of each scope. It locks the rows in the order of their scopes, as
// an UPDATE would not, so that no two transactions wait for each other.
func upsert(scopes []string, ifNew money.Amount) (statement string, values []any) {
	for _, scope := range slices.Sorted(slices.Values(scopes)) {
		values = append(values, scope, ifNew)
	}
	rows := strings.Repeat(", (?, ?)", len(scopes))[len(", "):]
	return "INSERT INTO allowances (scope, used) VALUES " + rows + " ON CONFLICT (scope) DO UPDATE SET used = ", values
}
