package hire

import (
	"souk/internal/chain/registry"
	"souk/internal/model/session"
	"souk/internal/payment/buyer"
	"souk/internal/platform/store"
)

// changed runs in the transaction that changes a purchase, so that its event, its record and its effect on the bench
// each happen exactly once.
func (h *Hirer) changed(tx *store.Tx, purchase buyer.Purchase) error {
	if err := h.announce(tx, purchase); err != nil {
		return err
	}
	if purchase.Closed == 0 || purchase.Agent == "" {
		return nil
	}
	if err := updateStanding(tx, purchase, h.cfg.Outbox.Recording()); err != nil {
		return err
	}
	claimed, err := h.cfg.Referee.Closed(tx, purchase)
	outcome, counts := OutcomeOf(purchase)
	if err != nil || claimed || !counts {
		return err
	}
	return h.cfg.Outbox.Add(tx, purchase, outcome)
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
	return registry.Success, purchase.Status() == session.HirePaid && purchase.Tx != ""
}

func (h *Hirer) announce(tx *store.Tx, purchase buyer.Purchase) error {
	event := session.Event{Type: session.EventHire, StepID: purchase.StepID, Hire: new(purchase.Hire())}
	sessionID := purchase.SessionID
	if purchase.ParentClaim != "" {
		var parent buyer.Purchase
		err := tx.Select("session_id", "step_id", "agent").Where("claim_key = ? AND closed = 0", purchase.ParentClaim).
			Limit(1).Find(&parent).Error
		if err != nil {
			return err
		}
		sessionID, event.Type, event.StepID, event.Hirer = parent.SessionID, session.EventSubHire, parent.StepID, parent.Agent
	}
	if sessionID == "" {
		return nil
	}
	return h.cfg.Journal.Append(tx, sessionID, event)
}
