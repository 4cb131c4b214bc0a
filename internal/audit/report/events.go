package report

import (
	"fmt"
	"strings"

	"gorm.io/gorm"

	"souk/internal/chain/registry"
	"souk/internal/market/trials"
	"souk/internal/market/trials/policy"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/payment/buyer"
	"souk/internal/platform/plaintext"
	"souk/internal/platform/store"
)

const maxReasonRunes = 200

// eventsOfChanges tells of listings, prices and retirements. The changes must be stored already.
func eventsOfChanges(db *gorm.DB, changes []Change) (events []Event, err error) {
	for _, change := range changes {
		if change.Kind == registry.Recorded || change.Kind == registry.Summarized {
			continue
		}
		earlier, err := newest(db.Where("agent = ? AND event_id < ?", change.Agent, change.EventID), 1)
		if err != nil {
			return nil, err
		}
		before := Change{Capability: change.Capability}
		if len(earlier) > 0 {
			before = earlier[0]
		}
		if event := eventOfChange(before, change); event.Kind != "" {
			events = append(events, event)
		}
	}
	return events, nil
}

// eventOfChange gives an event with no kind for a change of no note. before has no price if it is not known.
func eventOfChange(before, change Change) Event {
	event := Event{ID: change.EventID, At: min(change.At, store.Now()), Capability: change.Capability, Agent: change.Agent, Tx: change.Tx}
	relisted := change.Kind == registry.Updated && (before.Kind == registry.Retired || before.Capability != change.Capability)
	switch {
	case change.Kind == registry.Retired:
		event.Kind, event.Text = Retired, fmt.Sprintf("%s retired from %s.", change.Agent, change.Capability)
	case change.Kind == registry.Registered || relisted:
		event.Kind, event.Text = Listed, fmt.Sprintf("%s was listed for %s at %s USDC.", change.Agent, change.Capability, change.price())
	case before.PriceMicro == 0 && change.Kind == registry.Repriced:
		event.Kind, event.Text = Repriced, fmt.Sprintf("%s set its price to %s USDC.", change.Agent, change.price())
	case before.PriceMicro != 0 && before.PriceMicro != change.PriceMicro:
		event.Kind, event.Text = Repriced, fmt.Sprintf("%s changed its price from %s to %s USDC.", change.Agent, before.price(), change.price())
	}
	return event
}

func (c Change) price() money.Amount {
	return money.Amount(c.PriceMicro) * money.Micro
}

// eventsOfPayments tells of failed trials, losses and failovers. The payments must be stored already.
func eventsOfPayments(db *gorm.DB, payments []Payment) (events []Event, err error) {
	var trialJobs, troubledJobs []string
	for _, p := range payments {
		events = append(events, p.escrowEvents()...)
		switch {
		case p.Payer == Trials:
			trialJobs = append(trialJobs, p.Job)
			continue
		case p.Attempt > 1 || p.Verdict != buyer.Delivered:
			troubledJobs = append(troubledJobs, p.Job)
		}
		if p.Status == session.HireLost && p.Seller.IsAgent() {
			events = append(events, p.event(Loss, "%s cashed %s USDC and gave no valid output.", p.Seller, p.Price))
		}
	}
	failed, err := failedTrials(db, trialJobs, payments)
	if err != nil {
		return nil, err
	}
	replaced, err := failovers(db, troubledJobs)
	return append(append(events, failed...), replaced...), err
}

func (p Payment) event(kind EventKind, format string, args ...any) Event {
	return Event{
		ID: string(kind) + "-" + p.ID, At: p.Closed, Kind: kind, Capability: p.Capability, Agent: string(p.Seller),
		Text: fmt.Sprintf(format, args...), Payment: p.ID,
	}
}

func failedTrials(db *gorm.DB, jobs []string, payments []Payment) (events []Event, err error) {
	judged, err := trials.Judged(db, jobs...)
	for _, p := range payments {
		switch trial := judged[p.Job]; policy.Verdict(trial.Verdict) {
		case policy.Wrong:
			reason := strings.TrimSuffix(plaintext.Line(trial.Reason, maxReasonRunes), ".")
			events = append(events, p.event(FailedTrial, "A %s trial caught %s: %s. It was benched.", p.Capability, p.Seller, reason))
		case policy.Failed: // The reason may be the worker's own words.
			events = append(events, p.event(FailedTrial, "%s failed a %s trial: it gave no valid answer.", p.Seller, p.Capability))
		}
	}
	return events, err
}

// failovers reads all the hires of the jobs, since those of one job may be reported in any order.
func failovers(db *gorm.DB, jobs []string) (events []Event, err error) {
	if len(jobs) == 0 {
		return nil, nil
	}
	var hires []struct {
		Payment
		JobKey string
	}
	err = db.Table("payments").Select("id, job AS job_key, seller, capability, verdict, spent, closed").
		Where("job IN ? AND (attempt > 1 OR verdict <> 'delivered')", jobs).Find(&hires).Error
	doneBy := map[string]Payment{}
	for _, hire := range hires {
		if hire.Verdict == buyer.Delivered {
			doneBy[hire.JobKey] = hire.Payment
		}
	}
	for _, hire := range hires {
		done, ok := doneBy[hire.JobKey]
		// A decline is routine, and an interruption is the node's own trouble.
		if !ok || done.Seller == hire.Seller || hire.Verdict == buyer.Declined && !hire.Spent || hire.Verdict == buyer.Interrupted {
			continue
		}
		event := hire.event(Failover, "A %s job failed over: %s %s, so %s did it.", hire.Capability, hire.Seller, hire.shortfall(), done.Seller)
		event.Replacement = done.ID
		events = append(events, event)
	}
	return events, err
}

func (p Payment) shortfall() string {
	switch {
	case p.Spent:
		return "was paid and did not deliver"
	case p.Verdict == buyer.Unusable:
		return "could not be called or paid"
	}
	return "failed and was not paid"
}
