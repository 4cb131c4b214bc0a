package escrow

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"sync"

	"souk/x402"
)

const maxMessageLength = 200

// progress is the latest word of a handler at work.
type progress struct {
	mu      sync.Mutex
	percent int
	message string
}

type progressKey struct{}

// Progress tells the buyer's next poll how far a handler has got. Outside a job under escrow it does nothing.
func Progress(ctx context.Context, percent int, message string) {
	if p, ok := ctx.Value(progressKey{}).(*progress); ok {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.percent, p.message = percent, fmt.Sprintf("%.*s", maxMessageLength, message)
	}
}

func (s *Seller) progressOf(job Hash) (percent int, message string) {
	s.mu.Lock()
	p := s.working[job]
	s.mu.Unlock()
	if p == nil {
		return 0, ""
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.percent, p.message
}

// checkCapacity refuses a buyer for whose job there is no room now.
func (s *Seller) checkCapacity(sale *x402.Sale, payer string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.working) >= s.cfg.MaxJobs || s.life.Err() != nil {
		return &x402.Refusal{Status: http.StatusTooManyRequests, Message: "the seller has too many jobs at work"}
	}
	release, err := sale.Admit(payer)
	if err == nil {
		release()
	}
	return err
}

// resume starts the work on a locked job that has no reply, unless it is running. With no room, a later poll does.
func (s *Seller) resume(sale *x402.Sale, claim x402.Claim, job Job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if job.State != Locked || claim.Reply != nil || s.working[job.ID] != nil || len(s.working) >= s.cfg.MaxJobs || s.life.Err() != nil {
		return
	}
	release, err := sale.Admit(claim.Payer)
	if err != nil {
		return
	}
	s.working[job.ID] = &progress{}
	ctx, cancel := context.WithCancel(context.WithValue(context.WithoutCancel(sale.Request.Context()), progressKey{}, s.working[job.ID]))
	request := sale.Request.Clone(ctx)
	s.running.Go(func() {
		defer cancel()
		defer context.AfterFunc(s.life, cancel)()
		if err := s.work(ctx, sale, request, job); err != nil && ctx.Err() == nil {
			sale.Books.Logger.Warn("x402: a job under escrow could not go on", "claim", claim.Key, "error", err)
		}
		release()
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.working, job.ID)
	})
}

// tryLockJob keeps all who share the store from working on a job, or delivering it, at the same time. The claim's own lock
// stays free for polls. unlock is nil if someone else has the job.
func tryLockJob(ctx context.Context, books x402.Books, job Hash) (unlock func(), err error) {
	unlock, err = books.TryLock(ctx, ClaimKey(job)+"/work")
	if errors.Is(err, x402.ErrClaimLocked) {
		return nil, nil
	}
	return unlock, err
}

func (s *Seller) work(ctx context.Context, sale *x402.Sale, request *http.Request, job Job) error {
	unlock, err := tryLockJob(ctx, sale.Books, job.ID)
	if unlock == nil {
		return err
	}
	defer unlock()
	claim, err := load(ctx, sale.Books, job.ID)
	if err != nil || claim.Reply != nil || claim.State != x402.Open {
		return err
	}
	data, err := dataOf(claim)
	if err != nil {
		return err
	}
	now, err := s.contract.Now(ctx)
	if err != nil || job.Due(now) {
		return err
	}
	if data.ContentType != "" { // The request may be a poll.
		request.Header.Set("Content-Type", data.ContentType)
	}
	inTime, cancel := context.WithTimeout(ctx, job.Deadline.Sub(now))
	defer cancel()
	reply := sale.Work(inTime, claim, request, data.Body)
	if ctx.Err() != nil { // The seller is closing, which is no reason to give up.
		return nil
	}
	if err := storeReply(ctx, sale.Books, job.ID, reply); err != nil {
		return err
	}
	return s.finish(ctx, job.ID, reply)
}

func storeReply(ctx context.Context, books x402.Books, job Hash, reply x402.Reply) error {
	unlock, err := books.Lock(ctx, ClaimKey(job))
	if err != nil {
		return err
	}
	defer unlock()
	claim, err := books.Load(ctx, ClaimKey(job))
	if err != nil {
		return err
	}
	claim.Reply = &reply
	return books.Update(ctx, claim)
}

// finish delivers a stored reply, or gives the job up if that is a failure.
func (s *Seller) finish(ctx context.Context, job Hash, reply x402.Reply) (err error) {
	if reply.Succeeded() {
		_, err = s.contract.Deliver(ctx, s.cfg.Signer, job, sha256.Sum256(reply.Body))
	} else {
		_, err = s.contract.Refund(ctx, s.cfg.Signer, job)
	}
	if errors.Is(err, ErrWrongState) { // It is done already, or the job has expired.
		return nil
	}
	return err
}
