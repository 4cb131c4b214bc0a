package trials

import (
	"fmt"
	"slices"
	"time"

	"souk/internal/market/trials/policy"
	"souk/internal/model/money"
	"souk/internal/platform/store"
)

// busyFor is how long a bucket counts as bought from after a user's paid job.
const busyFor = 24 * time.Hour

func (r *Runner) allowance(row trialBucket) policy.Allowance {
	busy := time.Since(row.LastBought.Time()) < busyFor
	return policy.NewAllowance(r.cfg.Budget, busy, row.AllowanceUsed, time.Since(row.AllowanceAsOf.Time()))
}

// charge takes a judged panel from the allowance if it was run for a newcomer.
func (r *Runner) charge(tx *store.Tx, trials []trial, bought []money.Amount) error {
	if !slices.ContainsFunc(trials, func(t trial) bool { return t.Cause == policy.ForNewcomer }) {
		return nil
	}
	return changeBucket(tx, trials[0].Capability, func(row *trialBucket) {
		allowance := r.allowance(*row)
		for _, spent := range bought {
			allowance.Take(spent)
		}
		row.AllowanceUsed, row.AllowanceAsOf = allowance.Size-allowance.Left, store.Now()
	})
}

// whyTooDear says why the node starts no trial of a worker by itself, or "".
func (r *Runner) whyTooDear(call policy.Call, leader *policy.Entrant, allowance policy.Allowance) string {
	switch {
	case r.tooExpensive(call.Agent):
		return fmt.Sprintf("too dear for trials: one may cost %s USDC (see --trial-budget)", r.maxTrialPrice())
	case call.Cause == policy.ForNewcomer && allowance.TooDear(call.Entrant, leader):
		return fmt.Sprintf("too dear for trials: it costs more than %s, and such newcomers share %s USDC a day (see --trial-budget)",
			leader.ID, allowance.Size/2)
	}
	return ""
}

// whyWaiting says what stands between a newcomer that is not too dear and its next trial.
func (r *Runner) whyWaiting(field policy.Field, e, leader *policy.Entrant, allowance policy.Allowance) string {
	progress := fmt.Sprintf("it has passed %d of its %d trials", e.Passed, policy.NewcomerTrials)
	switch {
	case !r.cfg.Automatic:
		return progress + ", and this node runs them only on request (souk trials)"
	case field.BackingOff(e):
		return fmt.Sprintf("%s; its last %d brought no answer to check, so the next waits for more jobs in the bucket", progress, e.Misses)
	case !allowance.Admits(e, leader):
		return progress + ", and waits to be drawn while the newcomers' allowance refills (see --trial-budget)"
	}
	return progress + ", and gets the next once it is drawn and its endpoint answers"
}
