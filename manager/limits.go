package manager

import (
	"fmt"
	"slices"
	"time"

	"gorm.io/gorm"

	"souk/internal/market/hire"
	"souk/internal/market/journal"
	"souk/internal/model/money"
	"souk/internal/payment/budget"
	"souk/internal/payment/buyer"
	"souk/internal/platform/store"
)

// limits gives the spending limits for one step. The step may use the session's budget, less the cheapest prices of the
// other steps that are still unpaid, so that it cannot starve them. It also stops the hire if the query was cancelled,
// is too old, or now belongs to another node.
func (m *Manager) limits(id, stepID string, deadline time.Time) buyer.Limits {
	return func(db *gorm.DB) ([]budget.Limit, error) {
		// A payment is held under the session's lock, so it comes wholly before or after a cancellation or another step's.
		if err := journal.Lock(db, id); err != nil {
			return nil, err
		}
		var (
			row       = sessionRow{ID: id}
			shortage  string
			forOthers money.Amount
		)
		err := store.Together(db,
			func(db *gorm.DB) error {
				return db.Select("caller", "caller_cap", "node", "budget", "cancelled").Take(&row).Error
			},
			func(db *gorm.DB) (err error) { shortage, err = m.cfg.Fees.Shortage(db); return err },
			func(db *gorm.DB) (err error) { forOthers, err = keptForOthers(db, id, stepID); return err })
		switch {
		case err != nil:
			return nil, err
		case row.Node != m.cfg.DB.Node():
			return nil, fmt.Errorf("session %s now belongs to the node %s", id, row.Node)
		case row.Cancelled:
			return nil, &hire.Stop{Reason: cancelledReason}
		case isTooOld(db, id, deadline):
			return nil, &hire.Stop{Reason: fmt.Sprintf("the query ran for over %s", signingWindow)}
		case shortage != "":
			return nil, &hire.Stop{Reason: shortage}
		}
		all := []budget.Limit{{Scope: "session/" + id, Max: row.Budget.Minus(forOthers), Name: "the budget"}}
		return append(all, budget.OfCaller(row.Caller, row.CallerCap)...), nil
	}
}

// keptForOthers is the sum of the cheapest prices of a session's other steps that are still unpaid.
func keptForOthers(db *gorm.DB, id, stepID string) (kept money.Amount, err error) {
	var others []stepRow
	err = db.Select("id", "cheapest").Find(&others, "session_id = ? AND id <> ? AND cheapest > 0 AND status IN ('planned', 'running')", id, stepID).Error
	if err != nil {
		return 0, err
	}
	jobs := make([]string, len(others))
	for i, other := range others {
		jobs[i] = jobKey(id, other.ID)
	}
	purchases, err := buyer.BriefsOf(db, jobs)
	for i, other := range others {
		if !slices.ContainsFunc(purchases[jobs[i]], buyer.Purchase.Covers) {
			kept += other.Cheapest
		}
	}
	return kept, err
}

// isTooOld says whether a query may sign no more payments. Its window begins anew when a job under escrow ends.
func isTooOld(db *gorm.DB, id string, deadline time.Time) bool {
	if time.Now().Before(deadline) {
		return false
	}
	waited, _ := buyer.WaitedSince(db, id, store.Now().Add(-signingWindow)) // If the read fails, nothing is signed.
	return !waited
}
