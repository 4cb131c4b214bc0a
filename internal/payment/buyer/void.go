package buyer

import (
	"context"
	"errors"
	"time"

	"souk/internal/chain/stellarrpc"
	"souk/internal/platform/ctxsync"
	"souk/x402"
	"souk/x402/stellar"
)

// firstVoidPause doubles after each try, which leaves room for about a dozen tries in a payment's longest life.
const firstVoidPause = 100 * time.Millisecond

var errNoChannels = errors.New("there is no account to send a void from")

// void makes sure that a payment which bought nothing can never be cashed. The seller may get there first.
func (d *deal) void(ctx context.Context) error {
	var nextTry time.Time
	pauses := ctxsync.Doubling(firstVoidPause, stellarrpc.LongestSignedLife)
	for pacer, first := ctxsync.StartPacer(), true; ; first = false {
		var voidErr error
		if time.Now().After(nextTry) {
			if voidErr = d.sendVoid(ctx); voidErr == nil {
				return nil
			}
			nextTry = time.Now().Add(pauses.NextBackOff())
		}
		if err := d.observe(ctx); err != nil || d.seen.State != x402.Open {
			return err
		}
		if first {
			d.cfg.Log.WarnContext(ctx, "an unused payment stays held until it is voided or expires",
				"purchase", d.key(), "expires_in", d.seen.Remaining, "error", voidErr)
			if err := d.save(ctx); err != nil { // So that a restart does not offer the payment again.
				return err
			}
		}
		if err := pacer.Pause(ctx); err != nil {
			return err
		}
	}
}

func (d *deal) sendVoid(ctx context.Context) error {
	if d.cfg.Channels == nil {
		return errNoChannels
	}
	seen, err := d.payer.Void(ctx, *d.Payment, d.cfg.Channels, stellar.VoidOptions{BeforeSend: func(hash string) error {
		d.VoidTx = hash
		d.trace("voiding", hash)
		return d.save(ctx)
	}})
	if err == nil {
		d.seen = seen
	}
	return err
}
