package buyer

import (
	"context"
	"net/http"
	"time"

	"souk/internal/chain/stellarrpc"
	"souk/internal/model/money"
	"souk/internal/platform/ctxsync"
	"souk/x402"
)

// resume goes on with a purchase that an earlier run left open.
func (d *deal) resume(ctx context.Context) error {
	d.trace("resumed", "")
	d.receipt, d.resumed = d.Tx, true
	if err := d.observe(ctx); err != nil {
		return err
	}
	return d.follow(ctx)
}

// follow takes a stored payment to the end of its hold.
func (d *deal) follow(ctx context.Context) error {
	if d.seen.State == x402.Open && d.Verdict == "" {
		if err := d.deliver(ctx); err != nil {
			return err
		}
	}
	if d.seen.State == x402.Open {
		if err := d.void(ctx); err != nil {
			return err
		}
	}
	d.State, d.Fee = d.seen.State, money.Amount(d.seen.Fee)
	d.trace(string(d.State), d.seen.Transaction)
	d.Tx, d.VoidTx = "", d.seen.Transaction
	if d.Spent() {
		d.Tx, d.VoidTx = d.seen.Transaction, ""
	}
	switch {
	case d.Spent() && d.Verdict != Delivered:
		if err := d.collect(ctx); err != nil {
			return err
		}
	case !d.Spent() && d.Verdict == Delivered:
		d.judge(Failed, "it answered as if it had been paid, and the chain shows no such payment")
	case d.Verdict == "":
		d.judge(Interrupted, "the payment ran out while souk was not running")
	}
	return d.close(ctx)
}

// deliver sends the payment, judges the answer, and asks the chain what became of the money.
func (d *deal) deliver(ctx context.Context) error {
	got, err := d.insist(ctx, d.cfg.Patience)
	if err != nil {
		return err
	}
	d.judgeReply(ctx, got)
	if d.Verdict == Delivered {
		return d.confirm(ctx)
	}
	if err := d.observe(ctx); err != nil {
		return err
	}
	if got.status == http.StatusPaymentRequired && d.Verdict == Failed && d.wentStale(ctx) {
		d.Verdict = Interrupted
	}
	return nil
}

// confirm looks on the chain for the payment behind an output.
func (d *deal) confirm(ctx context.Context) error {
	if d.look(ctx) == nil && d.seen.State != x402.Open {
		return nil
	}
	// The wait may be long, and not every seller would give the output again after a crash of ours.
	if err := d.save(ctx); err != nil {
		return err
	}
	// Our RPC server may be a little behind the one that the seller settled through.
	for pacer := ctxsync.StartPacer(); ; {
		if err := d.observe(ctx); err != nil || d.seen.State != x402.Open || pacer.Elapsed() > d.cfg.Patience {
			return err
		}
		if err := pacer.Pause(ctx); err != nil {
			return err
		}
	}
}

// wentStale says whether trouble of ours gave the seller cause to refuse a payment that was good when we signed it.
func (d *deal) wentStale(ctx context.Context) bool {
	life := time.Duration(min(d.Payment.Accepted.MaxTimeoutSeconds, int(stellarrpc.LongestSignedLife.Seconds()))) * time.Second
	if (d.resumed || d.outages > 0) && d.seen.Remaining < life/2 {
		return true
	}
	// Parallel hires may have emptied the wallet. Signing simulates, and the seller never gets this signature.
	_, err := d.payer.Sign(ctx, d.Payment.Accepted)
	return err != nil
}

// collect asks again for an output that has been paid for.
func (d *deal) collect(ctx context.Context) error {
	// A run that died before it had judged an answer may have been given the output.
	mayHaveDelivered := d.resumed && d.Verdict == "" && !d.promisesReplay()
	got, err := d.insist(ctx, collectPatience*d.cfg.Patience)
	if err != nil {
		return err
	}
	d.judgeReply(ctx, got)
	switch {
	case d.Verdict == Delivered:
	case d.State == x402.Unclear && d.Tx == "":
		d.judge(Interrupted, "the chain no longer shows what became of the payment, so it counts as spent")
	case mayHaveDelivered && got.status == http.StatusPaymentRequired:
		d.judge(Interrupted, "souk stopped before it had stored the answer, and this seller does not repeat one")
	case d.Verdict == Interrupted, d.Verdict == Unusable && d.resumed: // Our guard changes only with a restart.
		d.judge(Interrupted, "it was paid, and its output could not be collected: "+d.Reason)
	default:
		d.judge(Failed, "it took the payment and gave no valid output: "+d.Reason)
	}
	return nil
}

// promisesReplay says whether the seller offered to give the same reply again for the same payment.
func (d *deal) promisesReplay() bool {
	return d.Payment.Extensions[x402.IdentifierExtension] != nil
}

// observe asks the chain until it answers. Nothing else can end a hold, so only ctx bounds the wait.
func (d *deal) observe(ctx context.Context) error {
	for pacer, first := ctxsync.StartPacer(), true; ; first = false {
		err := d.look(ctx)
		if err == nil {
			return nil
		}
		if first && ctx.Err() == nil {
			d.outages++
			d.cfg.Log.WarnContext(ctx, "a payment stays held until the chain can be asked", "purchase", d.key(), "error", err)
		}
		if err := pacer.Pause(ctx); err != nil {
			return err
		}
	}
}

// look asks the chain once.
func (d *deal) look(ctx context.Context) error {
	seen, err := d.cfg.Chain.Observe(ctx, *d.Payment, d.receipt)
	if err == nil && seen.State == x402.Unclear && d.VoidTx != "" {
		seen, err = d.cfg.Chain.Observe(ctx, *d.Payment, d.VoidTx)
	}
	if err == nil {
		d.seen = seen
	}
	return err
}
