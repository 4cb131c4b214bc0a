package buyer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"gorm.io/gorm"

	"souk/internal/chain/custody"
	"souk/internal/model/money"
	"souk/internal/payment/budget"
	"souk/internal/platform/ctxsync"
	"souk/internal/platform/store"
)

// An escrow outlasts its purchase: after the delivery come the review, and perhaps a dispute and a refund.

const (
	// followRest is how many times as long as a round of FollowEscrows took the node rests before the next, at least.
	followRest = 20
	// owedPause is the time between two tries at a refund that the token has refused to pay. Each costs a fee.
	owedPause = time.Hour
)

// ErrEscrowEnded reports an escrow that is past accepting or disputing.
var ErrEscrowEnded = errors.New("its escrow has ended")

// FollowEscrows brings the closed purchases whose money is still in escrow up to date with the chain, and posts their
// refunds. A Buyer that has Channels also triggers what is due. With a session's id, it follows only that session's.
func (b *Buyer) FollowEscrows(ctx context.Context, sessionID string) error {
	query := b.cfg.DB.Read(ctx).Where("in_escrow AND closed <> 0")
	if sessionID != "" {
		query = query.Where("session_id = ?", sessionID)
	}
	open, err := find(query, briefColumns+", scopes")
	if err != nil {
		return err
	}
	byContract := map[string][]Purchase{}
	for _, purchase := range open {
		byContract[purchase.Escrow.Contract] = append(byContract[purchase.Escrow.Contract], purchase)
	}
	for _, purchases := range byContract {
		err = errors.Join(err, b.follow(ctx, purchases))
	}
	return err
}

// follow takes purchases of one contract. One that fails does not hold up the others.
func (b *Buyer) follow(ctx context.Context, purchases []Purchase) (failure error) {
	contract, _, err := b.escrowOf(purchases[0])
	if err != nil {
		return err
	}
	ids := make([]custody.Hash, len(purchases))
	for i, purchase := range purchases {
		if err := ids[i].UnmarshalText([]byte(purchase.Escrow.ID)); err != nil {
			return err
		}
	}
	jobs, err := contract.GetAll(ctx, ids...)
	if err != nil {
		return err
	}
	now, err := contract.Now(ctx)
	if err != nil {
		return err
	}
	for i, purchase := range purchases {
		job, found := jobs[ids[i]]
		if !found { // The RPC server is behind.
			continue
		}
		if b.cfg.Channels != nil && (job.Due(now) || job.OwedBuyer > 0 && b.mayRetryOwed(job.ID)) {
			if change, err := contract.Settle(ctx, job.ID); err == nil {
				job = change.After
			} else if !errors.Is(err, custody.ErrNothingDue) { // Or the seller was quicker.
				failure = err
			}
		}
		if _, err := b.noteEscrow(ctx, purchase, job); err != nil {
			failure = err
		}
	}
	return failure
}

func (b *Buyer) mayRetryOwed(id custody.Hash) bool {
	if last, tried := b.owedTries.Load(id); tried && time.Since(last.(time.Time)) < owedPause {
		return false
	}
	b.owedTries.Store(id, time.Now())
	return true
}

func (b *Buyer) keepFollowingEscrows(ctx context.Context) {
	for failing, rest := false, b.cfg.RetryWindow; ctxsync.Sleep(ctx, rest) == nil; {
		began := time.Now()
		err := b.FollowEscrows(ctx, "")
		if err != nil && !failing && ctx.Err() == nil {
			b.cfg.Log.WarnContext(ctx, "money in escrow could not be followed", "error", err)
		}
		failing = err != nil
		rest = max(b.cfg.RetryWindow, min(followRest*time.Since(began), time.Minute))
	}
}

// noteEscrow stores a closed purchase's job as the chain shows it, and posts its refund once that has arrived.
func (b *Buyer) noteEscrow(ctx context.Context, purchase Purchase, job custody.Job) (Purchase, error) {
	seen := purchase
	if changed := seen.seeEscrow(job); !changed && seen.InEscrow {
		return purchase, nil
	}
	var next Purchase
	err := b.cfg.DB.Write(ctx, func(tx *store.Tx) error {
		next = seen
		// Only one of several nodes gets to end it.
		updated := tx.Select("escrow", "in_escrow").Where("in_escrow").Updates(&next)
		refunded := !next.InEscrow && job.Refund > 0
		if updated.Error != nil || updated.RowsAffected == 0 || !refunded && !next.Escrow.Contested() {
			return updated.Error
		}
		if err := tx.Later().Exec("UPDATE purchases SET reported = FALSE WHERE job = ? AND attempt = ?", next.Job, next.Attempt).Error; err != nil || !refunded {
			return err
		}
		if err := next.post(tx, postRefund, money.Amount(job.Refund)); err != nil {
			return err
		}
		if err := b.escrowMarket.Refunded(tx, next); err != nil {
			return err
		}
		return budget.Release(tx, next.Balance.Refunded, next.Scopes...)
	})
	return next, err
}

// seeEscrow takes over a job's state, and says whether that is news.
func (p *Purchase) seeEscrow(job custody.Job) (changed bool) {
	seen := *p.Escrow
	changed = seen.State != string(job.State)
	seen.State, seen.Deadline = string(job.State), job.Deadline.UTC()
	if job.Result != (custody.Hash{}) {
		seen.Result = job.Result.String()
	}
	if job.State != custody.Locked {
		seen.Progress = ""
	}
	p.Escrow, p.InEscrow = &seen, job.State.Open() || job.OwedBuyer > 0
	return changed
}

// Accept pays a closed purchase's worker from escrow now, and withdraws a dispute. It is safe to repeat.
func (b *Buyer) Accept(ctx context.Context, purchase Purchase) (Purchase, error) {
	return b.review(ctx, purchase, (*custody.Escrow).Accept, custody.Accepted, custody.Undisputed)
}

// Dispute stops a closed purchase's money in escrow. It is safe to repeat.
func (b *Buyer) Dispute(ctx context.Context, purchase Purchase) (Purchase, error) {
	return b.review(ctx, purchase, (*custody.Escrow).Dispute, custody.Disputed)
}

// review makes one of the buyer's moves, and gives ErrEscrowEnded unless the job is then in a wanted state.
func (b *Buyer) review(ctx context.Context, purchase Purchase, move escrowMove, wanted ...custody.JobState) (Purchase, error) {
	job, err := b.move(ctx, purchase, move)
	if err == nil {
		purchase, err = b.noteEscrow(ctx, purchase, job)
	}
	switch {
	case err != nil || slices.Contains(wanted, job.State):
		return purchase, err
	case job.State.Open():
		return purchase, fmt.Errorf("%w: the review time has passed", ErrEscrowEnded)
	}
	return purchase, fmt.Errorf("%w: %s", ErrEscrowEnded, purchase.Escrow.Describe())
}

// DeliveredUnderEscrow reads a session's purchases that brought an output under escrow, those for a table's rows too.
func DeliveredUnderEscrow(db *gorm.DB, sessionID string) ([]Purchase, error) {
	query := db.Where("session_id = ? AND session_id <> '' AND scheme = ? AND verdict = ? AND closed <> 0", sessionID, Escrow, Delivered)
	return find(query.Order("job, attempt"), briefColumns+", scopes")
}

// Waiting gives the session of each purchase whose price is locked and whose job is still running. It may be "".
func Waiting(db *gorm.DB) (sessionIDs []string, err error) {
	err = db.Raw("SELECT session_id FROM purchases WHERE in_escrow AND closed = 0").Scan(&sessionIDs).Error
	return sessionIDs, err
}

// WaitedSince says whether a session has waited for a job under escrow since a time.
func WaitedSince(db *gorm.DB, sessionID string, since store.Millis) (waited bool, err error) {
	err = db.Raw(`SELECT EXISTS (SELECT 1 FROM purchases WHERE session_id = ? AND session_id <> '' AND scheme = ? AND state = 'settled'
		AND (closed = 0 OR closed > ?))`, sessionID, Escrow, since).Scan(&waited).Error
	return waited, err
}

// HasDelivered says whether an agent has ever given this node an output, and kept the price.
func HasDelivered(db *gorm.DB, agent string) (delivered bool, err error) {
	err = db.Raw("SELECT EXISTS (SELECT 1 FROM purchases WHERE agent = ? AND verdict = 'delivered' AND "+refundedSQL+" = 0)", agent).
		Scan(&delivered).Error
	return delivered, err
}
