package escrow

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"souk/x402"
)

// payoutRetry is how often a share that the token refuses is asked for again. Each try costs a fee.
const payoutRetry = time.Hour

// Reconcile implements [x402.Scheme]. It delivers stored results, settles what is due, and closes the claims of closed
// jobs. Jobs that only wait cost two RPC calls for every 200.
func (s *Seller) Reconcile(ctx context.Context, books x402.Books, unclosed []string) error {
	if len(unclosed) == 0 {
		return nil
	}
	ids := make([]Hash, len(unclosed))
	for i, key := range unclosed {
		if err := ids[i].UnmarshalText([]byte(strings.TrimPrefix(key, Scheme+"/"))); err != nil {
			return err
		}
	}
	now, err := s.contract.Now(ctx)
	if err != nil {
		return err
	}
	jobs, err := s.contract.GetAll(ctx, ids...)
	if err != nil {
		return err
	}
	var failure error
	for _, id := range ids {
		if err := s.reconcile(ctx, books, id, jobs[id], now); err != nil && failure == nil {
			failure = fmt.Errorf("job %s: %w", id, err)
		}
	}
	return failure
}

// reconcile is given the zero Job for a price that is not locked.
func (s *Seller) reconcile(ctx context.Context, books x402.Books, id Hash, job Job, now time.Time) error {
	if job.Due(now) || job.OwedPayee > 0 && s.mayRetryPayout(id, now) {
		change, err := s.contract.Settle(ctx, id)
		if errors.Is(err, ErrNothingDue) { // Someone else was first.
			return nil
		} else if err != nil {
			return err
		}
		job = change.After
	}
	switch {
	case job.State == Locked:
		return s.finishStored(ctx, books, id)
	case job.State.Open() || job.OwedPayee > 0:
		return nil
	}
	return s.closeClaim(ctx, books, id)
}

func (s *Seller) mayRetryPayout(job Hash, now time.Time) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if now.Sub(s.payoutTried[job]) < payoutRetry {
		return false
	}
	s.payoutTried[job] = now
	return true
}

// finishStored finishes a job whose reply was stored before a crash, or before the chain failed to answer.
func (s *Seller) finishStored(ctx context.Context, books x402.Books, job Hash) error {
	s.mu.Lock()
	_, atWork := s.working[job]
	s.mu.Unlock()
	if atWork {
		return nil
	}
	claim, err := load(ctx, books, job)
	if err != nil || claim.Reply == nil {
		return err
	}
	unlock, err := tryLockJob(ctx, books, job)
	if unlock == nil {
		return err
	}
	defer unlock()
	return s.finish(ctx, job, *claim.Reply)
}

func (s *Seller) closeClaim(ctx context.Context, books x402.Books, id Hash) error {
	unlock, err := books.TryLock(ctx, ClaimKey(id))
	if errors.Is(err, x402.ErrClaimLocked) {
		return nil
	} else if err != nil {
		return err
	}
	defer unlock()
	claim, err := books.Load(ctx, ClaimKey(id))
	if err != nil {
		return err
	}
	seen, job, err := s.contract.Observe(ctx, claim.Payment)
	if err != nil || seen.State == x402.Open || job.State.Open() {
		return err
	}
	claim.State, claim.Data = seen.State, claimData{Refund: job.Refund}.encode()
	if seen.State == x402.Settled {
		history, err := s.contract.History(ctx, claim.Payment)
		if err != nil {
			return err
		}
		for _, change := range history {
			if change.ToPayee > 0 || change.ToBuyer == job.Terms.Amount {
				claim.Transaction = change.Tx
			}
		}
		if job.Refund == job.Terms.Amount {
			claim.State = x402.Voided
		}
	}
	s.mu.Lock()
	delete(s.payoutTried, id)
	s.mu.Unlock()
	return books.Close(ctx, &claim)
}
