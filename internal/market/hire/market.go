package hire

import (
	"context"
	"sync"

	"souk/internal/chain/registry"
	"souk/internal/model/capability"
	"souk/internal/model/session"
	"souk/internal/payment/buyer"
	"souk/internal/platform/store"
)

// market implements buyer.Market.
type market struct {
	cfg       Config
	units     *priceUnits
	delivered *sync.Map
}

func (m market) Route(order buyer.Order) buyer.Route {
	return m.cfg.Route(order)
}

// ListingChanged also says yes if the registry cannot be read, so that no agent is blamed in doubt.
func (m market) ListingChanged(ctx context.Context, order buyer.Order) bool {
	if order.Agent == "" {
		return false
	}
	if m.cfg.Catalog.Sync(ctx) != nil {
		return true
	}
	agent, _ := m.cfg.Catalog.Snapshot().Agent(order.Agent)
	units, _ := capability.Units(order.Capability, order.Body)
	cost, _ := Cost(agent, units)
	return !agent.Active || agent.Payee != order.Payee || agent.Endpoint != order.Endpoint || cost != order.Price
}

// Record writes a purchase's session event, its effect on the day's losses and on the bench, and its result for the
// registry. They commit with the purchase itself, so each happens exactly once.
func (m market) Record(tx *store.Tx, purchase buyer.Purchase) error {
	if err := m.appendEvent(tx, purchase); err != nil {
		return err
	}
	if err := updateRisk(tx, purchase, m.cfg.LossCap); err != nil {
		return err
	}
	if purchase.Closed == 0 || purchase.Agent == "" {
		return nil
	}
	if delivered, ok := m.delivered.Load(purchase.Job); ok && purchase.Status() == session.HirePaid {
		if err := delivered.(func(*store.Tx) error)(tx); err != nil {
			return err
		}
	}
	agent, _ := m.cfg.Catalog.Snapshot().Agent(purchase.Agent)
	if err := updateStanding(tx, purchase, agent.Owner, m.cfg.Outbox.Recording()); err != nil {
		return err
	}
	if err := m.units.keep(tx, purchase); err != nil {
		return err
	}
	handled, err := m.cfg.Vetter.Closed(tx, purchase)
	outcome, counts := OutcomeOf(purchase)
	if err != nil || handled || !counts {
		return err
	}
	return m.cfg.Outbox.Add(tx, purchase, outcome)
}

// OutcomeOf says whether a purchase counts for or against its agent's reputation. A trial's wrong answer is
// the exception: it was paid for, and is recorded as a failure.
func OutcomeOf(purchase buyer.Purchase) (outcome registry.Outcome, counts bool) {
	switch {
	case purchase.Closed == 0 || purchase.Agent == "":
		return "", false
	case purchase.Verdict == buyer.Failed:
		return registry.Failure, true
	}
	return registry.Success, purchase.Status() == session.HirePaid && purchase.PaidIn() != ""
}

func (m market) appendEvent(tx *store.Tx, purchase buyer.Purchase) error {
	event := session.Event{Type: session.EventHire, StepID: purchase.StepID, Hire: new(purchase.Hire())}
	sessionID := purchase.SessionID
	if purchase.ParentClaim != "" {
		parents, err := buyer.BriefsOfClaims(tx.DB, purchase.ParentClaim)
		parent := parents[purchase.ParentClaim]
		if err != nil || parent.Closed != 0 {
			return err
		}
		sessionID, event.Type, event.StepID, event.Hirer = parent.SessionID, session.EventSubHire, parent.StepID, parent.Agent
	}
	if !hasEvents(sessionID, event.StepID) {
		return nil
	}
	return m.cfg.Journal.Append(tx, sessionID, event)
}

// hasEvents says whether a job's decisions and hires go in a session's journal. Those of a table's rows would flood it.
func hasEvents(sessionID, stepID string) bool {
	_, _, isRow := session.ParseRowID(stepID)
	return sessionID != "" && !isRow
}
