package report

import (
	"slices"

	"souk/internal/chain/custody"
	"souk/internal/platform/store"
)

// amendEscrowed updates the payments that were reported before their dispute or their refund came, and gives the others.
func (f *Follower) amendEscrowed(tx *store.Tx, payments []Payment) (unreported []Payment, err error) {
	var ids []string
	for _, p := range payments {
		if p.Escrow != nil {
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
	now.Closed = store.Now()
	if err := addEvents(tx, now.escrowEvents()); err != nil {
		return err
	}
	f.touch(was.Capability)
	tx.AfterCommit(f.announce)
	return changeTallies(tx, changes)
}

// escrowEvents tells all that the escrow's state implies, since a dispute may have ended before it was seen.
func (p Payment) escrowEvents() (events []Event) {
	if p.Escrow == nil {
		return nil
	}
	state := custody.JobState(p.Escrow.State)
	if state == custody.Disputed || state == custody.Ruled || state == custody.Split {
		events = append(events, p.event(Dispute, "A %s job by %s was disputed, which stopped %s USDC in escrow.", p.Capability, p.Seller, p.Price))
	}
	switch {
	case p.Refunded > 0 && state == custody.Conceded:
		events = append(events, p.event(Refund, "%s conceded, and %s USDC was refunded from escrow.", p.Seller, p.Refunded))
	case p.Refunded > 0:
		events = append(events, p.event(Refund, "%s USDC of a job by %s was refunded from escrow: %s.", p.Refunded, p.Seller, p.Escrow.Describe()))
	case state == custody.Ruled:
		ruling := p.event(Dispute, "The arbiter ended the dispute over a job by %s, and nothing has come back.", p.Seller)
		ruling.ID = "ruling-" + p.ID
		events = append(events, ruling)
	}
	return events
}
