package trials

import (
	"fmt"
	"time"

	"gorm.io/gorm"

	"souk/internal/chain/registry"
	"souk/internal/market/hire"
	"souk/internal/market/trials/exam"
	"souk/internal/market/trials/policy"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/payment/budget"
	"souk/internal/platform/store"
)

const (
	// sourcedPerDay caps a capability's trials where each makes a worker call outside sources. Newcomers' trials have
	// their allowance instead, or a flood of them would leave none for the rest of the day.
	sourcedPerDay = 60
	// fewestPerBudget is how many trials a day's budget should cover, so that one expensive listing cannot use it up.
	fewestPerBudget = 20
)

func (r *Runner) budget() budget.Limit {
	return budget.Daily("trials", r.cfg.Budget, "the trials' budget for today (--trial-budget)")
}

// maxTrialPrice is the most that one trial may cost.
func (r *Runner) maxTrialPrice() money.Amount {
	return max(session.DefaultBudget, r.cfg.Budget/fewestPerBudget)
}

func (r *Runner) tooExpensive(agent registry.Agent) bool {
	cost, err := hire.Cost(agent, 1)
	return err != nil || cost > r.maxTrialPrice()
}

// quarters is how many quarters of a day's budget and cap a cause may use. Anyone can list a newcomer or a challenger,
// and must not be able to leave nothing for the spot checks.
func quarters(cause policy.Cause) int64 {
	switch cause {
	case policy.ForChallenger:
		return 2
	case policy.ForNewcomer:
		return 3
	}
	return 4
}

// admit gives a *hire.Stop if a panel does not fit in what is left of the day. The budget itself is held by each payment.
func (r *Runner) admit(db *gorm.DB, p panel) error {
	share := quarters(p.participants[0].Cause)
	var cost money.Amount
	for _, participant := range p.participants {
		cost += participant.Price()
	}
	limit := r.budget()
	limit.Max -= limit.Max / 4 * money.Amount(4-share)
	tightest, left, err := budget.Tightest(db, append([]budget.Limit{limit}, p.limits...))
	if err != nil {
		return err
	}
	if cost > left {
		return &hire.Stop{Reason: tightest.Name + " has too little left"}
	}
	if e, _ := exam.For(p.capability); !e.Sourced || p.participants[0].Cause == policy.ForNewcomer {
		return nil
	}
	var today int64
	midnight := store.Millis(time.Now().UTC().Truncate(24 * time.Hour).UnixMilli())
	ofDay := func() *gorm.DB {
		return db.Model(&trial{}).Where("capability = ? AND created >= ?", p.capability, midnight)
	}
	if err := ofDay().Where("panel NOT IN (?)", ofDay().Select("panel").Where("cause = ?", policy.ForNewcomer)).Count(&today).Error; err != nil {
		return err
	}
	if today+int64(len(p.participants)) > sourcedPerDay*share/4 {
		return &hire.Stop{Reason: fmt.Sprintf("they use outside sources, and are capped at %d a day", sourcedPerDay)}
	}
	return nil
}
