package report

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"gorm.io/gorm/clause"

	"souk/internal/model/capability"
	"souk/internal/model/wire"
	"souk/internal/platform/store"
)

// EventKind says what an event of the timeline tells of.
type EventKind string

// The kinds of event.
const (
	Listed   EventKind = "listed"
	Repriced EventKind = "repriced"
	Retired  EventKind = "retired"
	// FailedTrial is a wrong answer, an error or a time-out.
	FailedTrial EventKind = "trial"
	Failover    EventKind = "failover"
	// Loss is a payment that was cashed for no valid output.
	Loss EventKind = "loss"
	// Dispute is money in escrow that was stopped, or the arbiter's ruling for the worker.
	Dispute EventKind = "dispute"
	// Refund is money that came back from escrow.
	Refund  EventKind = "refund"
	NewLead EventKind = "lead"
)

// Event is one sentence of the market's timeline.
type Event struct {
	ID         string
	At         store.Millis
	Kind       EventKind
	Capability string
	InCity     bool
	Agent      string
	Text       string
	// Payment and Replacement are payments' ids, and Tx is a write to the registry. Any may be "".
	Payment, Replacement, Tx string
	// ChangeID is the change that moved the lead, or else the bucket's latest at the time.
	ChangeID string
}

// TableName implements gorm's Tabler.
func (Event) TableName() string { return "market_events" }

// Evidence lists the pages that bear the event out, the most telling first.
func (e Event) Evidence() (pages []wire.Evidence) {
	add := func(label, prefix, name string) {
		if name != "" {
			pages = append(pages, wire.Evidence{Label: label, Path: prefix + name})
		}
	}
	switch e.Kind {
	case FailedTrial:
		add("the question and its answer", "/payment/", e.Payment)
	case Failover:
		add("the failed hire", "/payment/", e.Payment)
		add("its replacement", "/payment/", e.Replacement)
	case Loss, Dispute, Refund:
		add("the payment", "/payment/", e.Payment)
	case NewLead:
		add("the record that moved it", "/tx/", e.Tx)
		add("the job", "/payment/", e.Payment)
		add("the standings", "/competition/", e.Capability)
	default:
		add("the transaction", "/tx/", e.Tx)
		add("the listing", "/agent/", e.Agent)
	}
	return pages
}

// Timeline lists a capability's events, or for "" those of all but the city's. before is "" or an earlier page's Next.
func (r Reader) Timeline(ctx context.Context, capability, before string, limit int) (wire.Timeline, error) {
	timeline, query := wire.Timeline{Events: []wire.MarketEvent{}}, r.DB.Read(ctx)
	if capability == "" {
		query = query.Where("in_city = ?", false)
	} else {
		query = query.Where("capability = ?", capability)
	}
	if before != "" {
		millis, id, _ := strings.Cut(before, ".")
		at, err := strconv.ParseInt(millis, 10, 64)
		if err != nil {
			return timeline, wire.Errorf(http.StatusBadRequest, "%.40q is not a place in the timeline", before)
		}
		query = query.Where("(at, id) < (?, ?)", at, id)
	}
	var events []Event
	err := query.Order("at DESC, id DESC").Limit(limit + 1).Find(&events).Error
	if len(events) > limit {
		events = events[:limit]
		timeline.Next = fmt.Sprintf("%d.%s", events[limit-1].At, events[limit-1].ID)
	}
	for _, e := range events {
		timeline.Events = append(timeline.Events, wire.MarketEvent{
			ID: e.ID, At: e.At.Time().UTC(), Kind: string(e.Kind), Capability: e.Capability, Agent: e.Agent, Text: e.Text, Evidence: e.Evidence(),
		})
	}
	return timeline, err
}

// Leads lists the changes of a bucket's leader, newest first.
func (r Reader) Leads(ctx context.Context, capability string, limit int) ([]Event, error) {
	var events []Event
	err := r.DB.Read(ctx).Where("capability = ? AND kind = ?", capability, NewLead).Order("at DESC").Limit(limit).Find(&events).Error
	return events, err
}

// addEvents passes over those that the timeline already has.
func addEvents(tx *store.Tx, events []Event) error {
	if len(events) == 0 {
		return nil
	}
	for i := range events {
		events[i].InCity = capability.IsCity(events[i].Capability)
	}
	return tx.Clauses(clause.OnConflict{DoNothing: true}).CreateInBatches(&events, batchSize).Error
}
