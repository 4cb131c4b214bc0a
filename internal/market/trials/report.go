package trials

import (
	"context"
	"fmt"
	"slices"

	"gorm.io/gorm"

	"souk/internal/chain/registry"
	"souk/internal/market/trials/exam"
	"souk/internal/market/trials/policy"
	"souk/internal/model/money"
	"souk/internal/model/wire"
	"souk/internal/payment/budget"
	"souk/internal/payment/buyer"
)

// recentTrials is how many a report shows.
const recentTrials = 50

// Stats says what trials have shown of each listed agent of a capability, or of every one for "". An agent whose
// capability has no exam is left out.
func (r *Runner) Stats(ctx context.Context, capability string) ([]wire.TrialStats, error) {
	snapshot, stats := r.cfg.Catalog.Snapshot(), []wire.TrialStats{}
	for _, name := range exam.Capabilities() {
		if capability != "" && name != capability {
			continue
		}
		field, allowance, err := r.field(ctx, snapshot, name)
		if err != nil {
			return nil, err
		}
		leader := field.Leader()
		for _, e := range field.Entrants {
			stats = append(stats, r.statsOf(field, e, leader, allowance))
		}
	}
	return stats, nil
}

func (r *Runner) statsOf(field policy.Field, e, leader *policy.Entrant, allowance policy.Allowance) wire.TrialStats {
	standing := field.Standing(e)
	stats := wire.TrialStats{
		Agent: e.ID, Capability: e.Capability, Passed: e.Passed, Failed: e.Wrong + e.Failed, Strikes: e.Strikes,
		Standing: string(standing), Reason: field.Exclusion(e),
	}
	if standing != policy.Newcomer {
		return stats
	}
	if leader != nil && !e.Trusted {
		stats.Reason = fmt.Sprintf("a newcomer that has passed %d of its %d trials", e.Passed, policy.NewcomerTrials)
	}
	stats.Waiting = r.whyTooDear(policy.Call{Entrant: e, Cause: policy.ForNewcomer}, leader, allowance)
	if stats.TooDear = stats.Waiting != ""; !stats.TooDear {
		stats.Waiting = r.whyWaiting(field, e, leader, allowance)
	}
	return stats
}

// Report adds the budget and the latest trials to Stats. It shows no trial before it is judged.
func (r *Runner) Report(ctx context.Context, capability string) (report wire.TrialReport, err error) {
	report = wire.TrialReport{Automatic: r.cfg.Automatic, Budget: r.cfg.Budget, Recent: []wire.Trial{}}
	if report.Agents, err = r.Stats(ctx, capability); err != nil {
		return report, err
	}
	if report.SpentToday, err = r.spentToday(ctx); err != nil {
		return report, err
	}
	var recent []trial
	err = r.cfg.DB.Read(ctx).Where(&trial{Capability: capability}).Where("closed > 0").Order("created DESC").Limit(recentTrials).Find(&recent).Error
	for _, t := range recent {
		report.Recent = append(report.Recent, t.show())
	}
	return report, err
}

// History says what trials have shown of one agent, even a retired or a banned one, and lists its latest.
func (r *Runner) History(ctx context.Context, agent registry.Agent, limit int) (stats wire.TrialStats, latest []wire.Trial, err error) {
	if !hasExam(agent.Capability) {
		return stats, nil, nil
	}
	field, allowance, err := r.field(ctx, r.cfg.Catalog.Snapshot(), agent.Capability)
	if err != nil {
		return stats, nil, err
	}
	if at := slices.IndexFunc(field.Entrants, func(e *policy.Entrant) bool { return e.ID == agent.ID }); at >= 0 {
		stats = r.statsOf(field, field.Entrants[at], field.Leader(), allowance)
	} else {
		row := trialScore{Capability: agent.Capability, Agent: agent.ID}
		if err := r.cfg.DB.Read(ctx).Limit(1).Find(&row).Error; err != nil {
			return stats, nil, err
		}
		stats = wire.TrialStats{Agent: agent.ID, Capability: agent.Capability, Passed: row.Passed, Failed: row.Wrong + row.Failed, Strikes: row.Strikes}
	}
	var rows []trial
	err = r.cfg.DB.Read(ctx).Where("agent = ? AND closed > 0", agent.ID).Order("created DESC").Limit(limit).Find(&rows).Error
	for _, t := range rows {
		latest = append(latest, t.show())
	}
	return stats, latest, err
}

// spentToday leaves out what is held, which would tell a worker that the job in its hands is a trial.
func (r *Runner) spentToday(ctx context.Context) (spent money.Amount, err error) {
	err = r.cfg.DB.View(ctx, func(db *gorm.DB) error {
		used, err := budget.Used(db, r.budget().Scope)
		if err != nil {
			return err
		}
		held, err := buyer.Held(db, JobPrefix)
		spent = used.Minus(held)
		return err
	})
	return spent, err
}

// Unjudged gives the jobs of the trials that are still open.
func Unjudged(db *gorm.DB) (jobs []string, err error) {
	err = db.Raw("SELECT job FROM trials WHERE closed = 0").Scan(&jobs).Error
	return jobs, err
}
