package x402

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"souk/internal/platform/ctxsync"
)

const reconcileEvery = 5 * time.Second

// Run calls [Paywall.Reconcile] at once and then every few seconds, until ctx ends. It logs when that starts to fail.
func (p *Paywall) Run(ctx context.Context) {
	for failing := false; ctx.Err() == nil; {
		err := p.Reconcile(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			p.cfg.Logger.Warn("x402: unsettled sales could not be checked", "error", err)
		}
		failing = err != nil
		_ = ctxsync.Sleep(ctx, reconcileEvery)
	}
}

// Reconcile closes the claims that the chain has decided while no buyer was asking, and runs their hooks. It submits
// no buyer's payment, but each of the Schemes does what is due. A failure does not stop it, and the error is the first.
func (p *Paywall) Reconcile(ctx context.Context) error {
	var failure error
	ofScheme := map[string][]string{}
	for cursor := ""; ; {
		keys, next, err := p.cfg.Claims.Unclosed(ctx, cursor)
		if err != nil {
			return err
		}
		for _, key := range keys {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			if name, _, _ := strings.Cut(key, "/"); p.scheme(name) != nil {
				ofScheme[name] = append(ofScheme[name], key)
			} else if err := p.reconcile(ctx, key); err != nil && failure == nil {
				failure = fmt.Errorf("claim %s: %w", key, err)
			}
		}
		if cursor = next; cursor == "" {
			break
		}
	}
	for _, scheme := range p.cfg.Schemes {
		if err := scheme.Reconcile(ctx, p.books(), ofScheme[scheme.Name()]); err != nil && failure == nil {
			failure = fmt.Errorf("%s: %w", scheme.Name(), err)
		}
	}
	return failure
}

func (p *Paywall) reconcile(ctx context.Context, key string) error {
	unlock, err := p.cfg.Claims.TryLock(ctx, key)
	if errors.Is(err, ErrClaimLocked) { // The request that holds it will close it.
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
