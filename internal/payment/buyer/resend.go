package buyer

import (
	"context"
	"time"

	"souk/internal/chain/stellarrpc"
	"souk/internal/platform/ctxsync"
	"souk/x402"
)

// The longer waits, in multiples of Config.Patience.
const (
	// pendingPatience outlasts the time bound of the facilitator's transaction.
	pendingPatience = 16
	// collectPatience gives a seller who has the money time to restart.
	collectPatience = 8
	// resumePatience is how long an open purchase may go with no one following it.
	resumePatience = 6
)

const (
	firstResendPause   = 50 * time.Millisecond
	longestResendPause = 2 * time.Second
	// maxOutages bounds how often a seller's time starts afresh because the chain or the database was away.
	maxOutages = 5
)

// insist sends the same payment until the answer is clear or patience runs out.
func (d *deal) insist(ctx context.Context, patience time.Duration) (reply, error) {
	var waitingSince time.Time
	pauses := ctxsync.Doubling(firstResendPause, longestResendPause)
	for {
		got := d.post(ctx, d.Payment)
		if !d.worthResending(got) {
			return got, ctx.Err()
		}
		if got.settlement.Pending() {
			patience = max(patience, pendingPatience*d.cfg.Patience)
			d.notePending(ctx, got.settlement.Transaction)
		}
		wasAway, err := d.awaitOutage(ctx)
		if err != nil {
			return got, err
		}
		if waitingSince.IsZero() || wasAway && d.outages <= maxOutages {
			waitingSince = time.Now()
		}
		if time.Since(waitingSince) > patience {
			return got, nil
		}
		if err := ctxsync.Sleep(ctx, pauses.NextBackOff()); err != nil {
			return got, err
		}
	}
}

func (d *deal) worthResending(got reply) bool {
	return got.mayChange() || got.timedOut() && d.ownPaywallFailed(got) || d.Spent() && got.mayBeProxys()
}

// awaitOutage returns once the seller has what it needs of us, and says whether that had been away. No seller can sell
// without the chain, nor one of ours without our database, so that time is not held against it.
func (d *deal) awaitOutage(ctx context.Context) (wasAway bool, err error) {
	wasAway = d.market.Route(d.Order).Own && d.awaitDatabase(ctx)
	for pacer := ctxsync.StartPacer(); !d.chainIsUp(ctx); wasAway = true {
		if err := pacer.Pause(ctx); err != nil {
			return false, err
		}
	}
	if wasAway {
		d.outages++
	}
	return wasAway, nil
}

// awaitDatabase relies on a read waiting for a database that is away.
func (d *deal) awaitDatabase(ctx context.Context) (wasAway bool) {
	started := time.Now()
	err := d.cfg.DB.Read(ctx).Raw("SELECT 1").Scan(new(int)).Error
	return err != nil || time.Since(started) > d.cfg.Patience/5
}

// notePending shows the transaction on the hire while it is awaited.
func (d *deal) notePending(ctx context.Context, hash string) {
	if d.Tx != "" || !stellarrpc.IsHash(hash) || d.State != x402.Open {
		return
	}
	d.Tx = hash
	if err := d.save(ctx); err != nil {
		d.cfg.Log.WarnContext(ctx, "a pending transaction was not noted", "purchase", d.key(), "error", err)
	}
}
