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

// riskError says that one scheme's payments in flight to unproven workers could use up the day's cap on losses.
type riskError struct {
	scheme string
}

func (*riskError) Error() string {
	return "the payments in flight to unproven workers fill today's cap on losses (--loss-cap)"
}

// RiskScope is the budget scope for what a UTC day's hires of unproven workers have lost, or may still lose. They all
// share it, since anyone can list again under a new key. Escrow has its own, or one long job would shut out all others.
func RiskScope(scheme string, day time.Time) string {
	if scheme == buyer.Escrow {
		return "unproven-escrow/" + day.UTC().Format(time.DateOnly)
	}
	return "unproven/" + day.UTC().Format(time.DateOnly)
}

func mayBeLost(purchase buyer.Purchase) bool {
	return purchase.Proof == session.Unproven && purchase.Status() != session.HirePaid
}

// AtRisk is how much of a purchase counts in its RiskScope.
func AtRisk(purchase buyer.Purchase) money.Amount {
	if !mayBeLost(purchase) {
		return 0
	}
	return purchase.Balance.Used()
}

// updateRisk holds a payment to an unproven worker when it is stored, and releases what is not lost when it closes.
func updateRisk(tx *store.Tx, purchase buyer.Purchase, lossCap money.Amount) error {
	scope := RiskScope(purchase.Scheme, purchase.Created.Time())
	switch {
	case purchase.Proof != session.Unproven || purchase.Payment == nil:
		return nil
	case purchase.Closed == 0:
		// Any price fits while there is room at all, or no job that costs more than the cap could be bought.
		err := budget.Hold(tx, purchase.Price, budget.Limit{Scope: scope, Max: lossCap - 1 + purchase.Price})
		if _, full := errors.AsType[*budget.ExceededError](err); full {
			return &riskError{purchase.Scheme}
		}
		return err
	}
	return budget.Release(tx, purchase.Price-AtRisk(purchase), scope)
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
func (h *Hirer) awaitRoomForRisk(ctx context.Context, job Job, full *riskError, began time.Time) error {
	return ctxsync.Retry(ctx, ctxsync.Polling(), func() (again bool, _ error) {
		if time.Since(began) > hiringTimeout {
			return false, &Stop{Reason: fmt.Sprintf("%v, and still did after %s", full, hiringTimeout)}
		}
		_, stopped := job.Limits(h.cfg.DB.Read(ctx))
		atRisk, riskErr := budget.Used(h.cfg.DB.Read(ctx), RiskScope(full.scheme, time.Now()))
		today, lossErr := readLosses(h.cfg.DB.Read(ctx), h.cfg.LossCap)
		err := errors.Join(stopped, riskErr, lossErr)
		return err == nil && atRisk >= today.limit && today.lost < today.limit, err
	})
}
