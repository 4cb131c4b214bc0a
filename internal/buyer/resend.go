package buyer

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"time"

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
	// maxOutages bounds how often a seller's time starts afresh because the chain was away.
	maxOutages = 5
)

// insist sends the same payment until the answer is clear or patience runs out.
func (d *deal) insist(ctx context.Context, patience time.Duration) (reply, error) {
	var unclearSince time.Time
	for pause := firstResendPause; ; pause = min(2*pause, longestResendPause) {
		got := d.post(ctx, d.Payment)
		if !got.unclear() {
			return got, ctx.Err()
		}
		if got.settlement.Pending() {
			patience = max(patience, pendingPatience*d.cfg.Patience)
			d.notePending(ctx, got.settlement.Transaction)
		}
		// No seller can sell while the chain is away, so that time is not held against it.
		chainWasAway, err := d.awaitChain(ctx)
		if err != nil {
			return got, err
		}
		if unclearSince.IsZero() || chainWasAway && d.outages <= maxOutages {
			unclearSince = time.Now()
		}
		if time.Since(unclearSince) > patience {
			return got, nil
		}
		if err := pace.Sleep(ctx, pause); err != nil {
			return got, err
		}
	}
}

// awaitChain returns once the chain answers, and says whether it had been away.
func (d *deal) awaitChain(ctx context.Context) (wasAway bool, err error) {
	for pacer := pace.Start(); !d.cfg.ChainIsUp(ctx); wasAway = true {
		if err := pacer.Pause(ctx); err != nil {
			return false, err
		}
	}
	if wasAway {
		d.outages++
	}
	return wasAway, nil
}

// notePending shows the transaction on the hire while it is awaited.
func (d *deal) notePending(ctx context.Context, hash string) {
	if d.Tx != "" || !isHash(hash) || d.State != x402.Open {
		return
	}
	d.Tx = hash
	if err := d.save(ctx); err != nil {
		d.cfg.Log.WarnContext(ctx, "a pending transaction was not noted", "purchase", d.key(), "error", err)
	}
}

func isHash(text string) bool {
	raw, err := hex.DecodeString(text)
	return err == nil && len(raw) == sha256.Size
}
