package buyer

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"souk/internal/platform/logs"
	"souk/internal/platform/store"
	"souk/x402/stellar"
)

// Job is the sole right, across all nodes, to make and finish the purchases of one job. It is for one goroutine.
type Job struct {
	buyer *Buyer
	// purchases are the stored ones. No one else can add to them until Unlock.
	purchases []Purchase
	// Unlock gives up the right.
	Unlock func()
}

// Lock waits for the right to a job.
func (b *Buyer) Lock(ctx context.Context, job string) (*Job, error) {
	return b.open(ctx, job, b.cfg.DB.Lock)
}

// tryLock is Lock that gives store.ErrLocked instead of waiting.
func (b *Buyer) tryLock(ctx context.Context, job string) (*Job, error) {
	return b.open(ctx, job, b.cfg.DB.TryLock)
}

func (b *Buyer) open(ctx context.Context, job string, lock func(context.Context, string) (func(), error)) (*Job, error) {
	unlock, err := lock(ctx, "job/"+job)
	if err != nil {
		return nil, err
	}
	purchases, err := find(b.cfg.DB.Read(ctx).Where("job = ?", job).Order("attempt"), allColumns)
	if err != nil {
		unlock()
		return nil, err
	}
	return &Job{buyer: b, purchases: purchases, Unlock: unlock}, nil
}

// Has says whether an attempt's purchase is stored.
func (j *Job) Has(attempt int) bool {
	return j.index(attempt) >= 0
}

func (j *Job) index(attempt int) int {
	return slices.IndexFunc(j.purchases, func(p Purchase) bool { return p.Attempt == attempt })
}

// Buy is [Buyer.Buy] for an order of this job. After an error other than a *NotSentError, only Unlock may follow.
func (j *Job) Buy(ctx context.Context, order Order, limits Limits) (Purchase, error) {
	b := j.buyer
	if !slices.ContainsFunc(b.cfg.Wallets, func(w stellar.Signer) bool { return w.Address() == order.Wallet }) {
		return Purchase{}, fmt.Errorf("this node has no key for the wallet %s", order.Wallet)
	}
	at := j.index(order.Attempt)
	if at < 0 {
		p := &activePurchase{Buyer: b, Purchase: newPurchase(order)}
		if err := p.begin(logs.WithSession(ctx, p.SessionID), limits); err != nil {
			return Purchase{}, err
		}
		j.purchases = append(j.purchases, p.Purchase)
		return p.Purchase, nil
	}
	p := &activePurchase{Buyer: b, Purchase: j.purchases[at]}
	if p.Closed == 0 {
		if err := p.resume(logs.WithSession(ctx, p.SessionID)); err != nil {
			return Purchase{}, err
		}
		j.purchases[at] = p.Purchase
	}
	return p.Purchase, nil
}

// finish resumes a stored purchase, unless someone is working on its job.
func (b *Buyer) finish(ctx context.Context, order Order) error {
	job, err := b.tryLock(ctx, order.Job)
	if errors.Is(err, store.ErrLocked) {
		return nil
	} else if err != nil {
		return err
	}
	defer job.Unlock()
	_, err = job.Buy(ctx, order, nil)
	return err
}
