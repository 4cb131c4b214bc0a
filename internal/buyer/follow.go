package buyer

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"time"

	"souk/internal/capability"
	"souk/internal/money"
	"souk/internal/pace"
	"souk/x402"
)

// The longer waits, in multiples of Config.Patience.
const (
	// pendingPatience outlasts the time bound of the facilitator's transaction.
	pendingPatience = 16
	// collectPatience gives a seller who has the money time to restart.
	collectPatience = 8
)

const (
	firstResendPause   = 50 * time.Millisecond
	longestResendPause = 2 * time.Second
)

// resume goes on with a purchase that an earlier run left open.
func (d *deal) resume(ctx context.Context) error {
	d.trace("resumed", "")
	d.receipt = d.Tx
	seen, err := d.observe(ctx)
	if err != nil {
		return err
	}
	return d.follow(ctx, seen)
}

// follow takes a stored payment to the end of its hold.
func (d *deal) follow(ctx context.Context, seen x402.Observation) (err error) {
	if seen.State == x402.Open && d.Verdict == "" {
		if seen, err = d.deliver(ctx); err != nil {
			return err
		}
	}
	if seen.State == x402.Open {
		if seen, err = d.void(ctx); err != nil {
			return err
		}
	}
	d.State, d.Fee = seen.State, money.Amount(seen.Fee)
	d.trace(string(seen.State), seen.Transaction)
	d.Tx, d.VoidTx = "", ""
	if d.Spent() {
		d.Tx = seen.Transaction
	} else {
		d.VoidTx = seen.Transaction
	}
	switch {
	case d.Spent() && d.Verdict != Delivered:
		d.collect(ctx)
	case !d.Spent() && d.Verdict == Delivered:
		d.judge(Failed, "it answered as if it had been paid, and the chain shows no such payment")
	case d.Verdict == "":
		d.judge(Interrupted, "the payment ran out while souk was not running")
	}
	return d.close(ctx)
}

// deliver sends the payment, judges the answer, and asks the chain what became of the money.
func (d *deal) deliver(ctx context.Context) (x402.Observation, error) {
	got := d.insist(ctx, d.cfg.Patience)
	if ctx.Err() != nil {
		return x402.Observation{}, ctx.Err()
	}
	d.judgeReply(ctx, got)
	seen, err := d.observe(ctx)
	// Our RPC server may be a little behind the one that the seller settled through.
	for pacer := pace.Start(); err == nil && seen.State == x402.Open && d.Verdict == Delivered && pacer.Elapsed() < d.cfg.Patience; {
		if err = pacer.Pause(ctx); err == nil {
			seen, err = d.observe(ctx)
		}
	}
	if err == nil && got.status == http.StatusPaymentRequired && d.Verdict == Failed && d.wentStale(ctx, seen) {
		d.Verdict = Interrupted
	}
	return seen, err
}

// wentStale says whether a payment that was good when we signed it gave the seller cause to refuse it.
func (d *deal) wentStale(ctx context.Context, seen x402.Observation) bool {
	life := time.Duration(min(d.Payment.Accepted.MaxTimeoutSeconds, 600)) * time.Second
	if seen.Remaining < life/2 || d.cfg.Outdated != nil && d.cfg.Outdated(ctx, d.Order) {
		return true
	}
	// Parallel hires may have emptied the wallet. Signing simulates, and this signature is never sent.
	_, err := d.payer.Sign(ctx, d.Payment.Accepted)
	return err != nil
}

// insist sends the same payment until the answer is clear or patience runs out.
func (d *deal) insist(ctx context.Context, patience time.Duration) reply {
	var unclearSince time.Time
	for pause := firstResendPause; ; pause = min(2*pause, longestResendPause) {
		got := d.post(ctx, d.Payment)
		if !got.unclear() {
			return got
		}
		if unclearSince.IsZero() {
			unclearSince = time.Now()
		}
		if got.settlement.Pending() {
			patience = max(patience, pendingPatience*d.cfg.Patience)
			d.notePending(ctx, got.settlement.Transaction)
		}
		if time.Since(unclearSince) > patience || pace.Sleep(ctx, pause) != nil {
			return got
		}
	}
}

// notePending shows the transaction on the hire while it is awaited.
func (d *deal) notePending(ctx context.Context, hash string) {
	if d.Tx != "" || !isHash(hash) || d.State != x402.Open {
		return
	}
	d.Tx = hash
	if err := d.save(ctx); err != nil {
		d.cfg.Log.Warn("a pending transaction was not noted", "purchase", d.key(), "error", err)
	}
}

func isHash(text string) bool {
	raw, err := hex.DecodeString(text)
	return err == nil && len(raw) == sha256.Size
}

func (d *deal) judgeReply(ctx context.Context, got reply) {
	if !got.succeeded() {
		d.judgeTrouble(ctx, got)
		return
	}
	if d.Agent != "" {
		if err := capability.CheckOutput(d.Capability, got.body); err != nil {
			d.judge(Failed, "its output is not valid: "+err.Error())
			return
		}
	}
	d.judge(Delivered, "")
	d.Output = got.body
}

// collect asks again for an output that has been paid for.
func (d *deal) collect(ctx context.Context) {
	got := d.insist(ctx, collectPatience*d.cfg.Patience)
	d.judgeReply(ctx, got)
	switch {
	case d.Verdict == Delivered:
	case d.State == x402.Unclear && d.Tx == "":
		d.judge(Interrupted, "the chain no longer shows what became of the payment, so it counts as spent")
	case d.Verdict == Interrupted || d.Verdict == Unusable:
		d.judge(Interrupted, "it was paid, and its output could not be collected: "+d.Reason)
	default:
		d.judge(Failed, "it took the payment and gave no valid output: "+d.Reason)
	}
}

// observe asks the chain until it answers. Nothing else can end a hold, so only ctx bounds the wait.
func (d *deal) observe(ctx context.Context) (x402.Observation, error) {
	for pacer, warned := pace.Start(), false; ; warned = true {
		seen, err := d.cfg.Chain.Observe(ctx, *d.Payment, d.receipt)
		if err == nil && seen.State == x402.Unclear && d.VoidTx != "" {
			seen, err = d.cfg.Chain.Observe(ctx, *d.Payment, d.VoidTx)
		}
		if err == nil {
			return seen, nil
		}
		if !warned && ctx.Err() == nil {
			d.cfg.Log.Warn("a payment stays held until the chain can be asked", "purchase", d.key(), "error", err)
		}
		if err := pacer.Pause(ctx); err != nil {
			return x402.Observation{}, err
		}
	}
}
