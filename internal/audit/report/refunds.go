package report

import (
	"slices"

	"souk/internal/platform/store"
)

// amendRefunded updates the payments that were reported before their refund came, and gives the others.
func (f *Follower) amendRefunded(tx *store.Tx, payments []Payment) (unreported []Payment, err error) {
	var ids []string
	for _, p := range payments {
		if p.Refunded > 0 {
			ids = append(ids, p.ID)
		}
	}
	if len(ids) == 0 {
		return payments, nil
	}
	var earlier []Payment
	if err := tx.Omit("trace").Find(&earlier, "id IN ?", ids).Error; err != nil {
		return nil, err
	}
	for _, now := range payments {
		at := slices.IndexFunc(earlier, func(p Payment) bool { return p.ID == now.ID })
		if at < 0 {
			unreported = append(unreported, now)
		} else if err := f.amend(tx, earlier[at], now); err != nil {
			return nil, err
		}
	}
	return unreported, nil
}

func (f *Follower) amend(tx *store.Tx, was, now Payment) error {
	err := tx.Exec("UPDATE payments SET status = ?, spent = ?, refunded = ? WHERE id = ?", now.Status, now.Spent, now.Refunded, now.ID).Error
	if err != nil {
		return err
	}
	before, after := Tally{}.plus(was), Tally{}.plus(now)
	changes := map[Tally]Tally{}
	for _, key := range was.tallies() {
		changes[key] = Tally{Paid: after.Paid - before.Paid, Amount: after.Amount - before.Amount}
	}
	event := was.event(Refund, "%s USDC of a job by %s was refunded from escrow.", now.Refunded, was.Seller)
	event.At = store.Now()
	if err := addEvents(tx, []Event{event}); err != nil {
		return err
	}
	f.touch(was.Capability)
	tx.AfterCommit(f.announce)
	return changeTallies(tx, changes)
}
