package hire

import (
	"context"
	"errors"
	"fmt"
	"time"

	"gorm.io/gorm"

	"souk/internal/chain/registry"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/payment/budget"
	"souk/internal/payment/buyer"
	"souk/internal/platform/ctxsync"
	"souk/internal/platform/store"
)

// errTooMuchAtRisk says that the payments in flight to unproven workers could use up the day's cap on losses.
var errTooMuchAtRisk = errors.New("the payments in flight to unproven workers fill today's cap on losses (--loss-cap)")

// RiskScope is the budget scope for what a UTC day's hires of unproven workers have lost, or may still lose. They all
// share it, since anyone can list again under a new key.
func RiskScope(day time.Time) string {
	return "unproven/" + day.UTC().Format(time.DateOnly)
}

// AtRisk says whether a purchase counts in its day's RiskScope.
func AtRisk(purchase buyer.Purchase) bool {
	status := purchase.Status()
	return purchase.Proof == session.Unproven && (status == session.HirePending || status == session.HireLost)
}

// updateRisk holds a payment to an unproven worker when it is stored, and releases it when it closes without a loss.
func updateRisk(tx *store.Tx, purchase buyer.Purchase, lossCap money.Amount) error {
	scope := RiskScope(purchase.Created.Time())
	switch {
	case purchase.Proof != session.Unproven || purchase.Payment == nil:
		return nil
	case purchase.Closed == 0:
		// Any price fits while there is room at all, or no job that costs more than the cap could be bought.
		err := budget.Hold(tx, purchase.Price, budget.Limit{Scope: scope, Max: lossCap - 1 + purchase.Price})
		if _, full := errors.AsType[*budget.ExceededError](err); full {
			return errTooMuchAtRisk
		}
		return err
	case AtRisk(purchase):
		return nil
	}
	return budget.Release(tx, purchase.Price, scope)
}

// losses is what unproven workers have taken today for no valid output.
type losses struct {
	lost, limit money.Amount
}

func readLosses(db *gorm.DB, lossCap money.Amount) (losses, error) {
	lost, err := buyer.LostToUnproven(db, store.Millis(time.Now().Truncate(24*time.Hour).UnixMilli()))
	return losses{lost: lost, limit: lossCap}, err
}

// bar gives the reason why an unproven agent may not be hired for the rest of the day, or "". New listings get only half
// of the cap, so that a thief under ever new keys does not shut out those that have done work.
func (l losses) bar(agent registry.Agent) string {
	switch {
	case l.lost >= l.limit:
		return "unproven here, and such workers have used up today's cap on losses (--loss-cap)"
	case agent.JobsDone == 0 && l.lost >= l.limit-l.limit/2:
		return "unproven and new, and such workers have used up their half of today's cap on losses (--loss-cap)"
	}
	return ""
}

// awaitRoomForRisk waits until payments in flight have ended, well or badly, so that a job can be ranked again.
func (h *Hirer) awaitRoomForRisk(ctx context.Context, job Job, began time.Time) error {
	return ctxsync.Retry(ctx, ctxsync.Polling(), func() (again bool, _ error) {
		if time.Since(began) > hiringTimeout {
			return false, &Stop{Reason: fmt.Sprintf("%v, and still did after %s", errTooMuchAtRisk, hiringTimeout)}
		}
		_, stopped := job.Limits(h.cfg.DB.Read(ctx))
		atRisk, riskErr := budget.Used(h.cfg.DB.Read(ctx), RiskScope(time.Now()))
		today, lossErr := readLosses(h.cfg.DB.Read(ctx), h.cfg.LossCap)
		err := errors.Join(stopped, riskErr, lossErr)
		return err == nil && atRisk >= today.limit && today.lost < today.limit, err
	})
}
