package x402

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// busyWait is how long Reconcile waits for a claim before leaving it to the request that holds it.
const busyWait = 10 * time.Millisecond

// Reconcile closes the claims that the chain has decided while no buyer was asking, and runs their hooks. It never
// settles anything. Call it at start-up, and then every few seconds.
func (p *Paywall) Reconcile(ctx context.Context) error {
	keys, err := p.cfg.Claims.Unclosed(ctx)
	if err != nil {
		return err
	}
	var failures []error
	for _, key := range keys {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err := p.reconcile(ctx, key); err != nil {
			failures = append(failures, fmt.Errorf("claim %s: %w", key, err))
		}
	}
	return errors.Join(failures...)
}

func (p *Paywall) reconcile(ctx context.Context, key string) error {
	brief, cancel := context.WithTimeout(ctx, busyWait)
	defer cancel()
	unlock, err := p.cfg.Claims.Lock(brief, key)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil
	} else if err != nil {
		return err
	}
	defer unlock()
	claim, err := p.cfg.Claims.Load(ctx, key)
	if errors.Is(err, ErrNoClaim) {
		return nil
	} else if err != nil {
		return err
	}
	if err := p.refresh(ctx, &claim); err != nil {
		return err
	}
	return p.close(ctx, &claim)
}

// refresh asks the chain about an open claim.
func (p *Paywall) refresh(ctx context.Context, claim *Claim) error {
	if claim.State != Open {
		return nil
	}
	seen, err := p.cfg.Chain.Observe(ctx, claim.Payment, claim.Transaction)
	if err != nil {
		return fmt.Errorf("observe the payment: %w", err)
	}
	if seen.State != Open {
		claim.State, claim.Transaction = seen.State, seen.Transaction
	}
	return nil
}

// close runs the hook of a decided claim, and then stores it, so that a crash in between runs the hook again.
func (p *Paywall) close(ctx context.Context, claim *Claim) error {
	if claim.Closed || claim.State == Open {
		return nil
	}
	hook := p.cfg.Abandoned
	if claim.State == Settled {
		hook = p.cfg.Settled
	}
	if err := runHook(ctx, hook, *claim); err != nil {
		// The state is kept, since the chain may have forgotten it by the time the hook works.
		return errors.Join(err, p.cfg.Claims.Update(ctx, *claim))
	}
	claim.Closed = true
	return p.cfg.Claims.Update(ctx, *claim)
}

func runHook(ctx context.Context, hook func(context.Context, Claim) error, claim Claim) error {
	if hook == nil {
		return nil
	}
	if err := hook(ctx, claim); err != nil {
		return fmt.Errorf("hook: %w", err)
	}
	return nil
}
