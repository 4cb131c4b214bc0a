package buyer

import (
	"context"
	"time"

	"souk/internal/chain/stellarrpc"
	"souk/internal/platform/ctxsync"
	"souk/x402"
)

// The longer waits, in multiples of Config.RetryWindow.
const (
	// pendingWindows is how long to resend after settlement_pending. It outlasts the facilitator's transaction.
	pendingWindows = 16
	// collectWindows is how long to ask for an output that is paid for. It gives the seller time to restart.
	collectWindows = 8
	// resumeWindows is the interval at which Run looks for abandoned purchases.
	resumeWindows = 6
)

const (
	firstResendPause   = 50 * time.Millisecond
	longestResendPause = 2 * time.Second
	// maxOutages bounds how often an outage of the chain or the database restarts the retry window.
	maxOutages = 5
)

// sendWithRetries sends the stored payment, and resends the same bytes until the answer is final or the window ends.
func (p *activePurchase) sendWithRetries(ctx context.Context, window time.Duration) (got reply, err error) {
	var waitingSince time.Time
	err = ctxsync.Retry(ctx, ctxsync.Doubling(firstResendPause, longestResendPause), func() (again bool, _ error) {
		if got = p.post(ctx, p.Payment); !p.shouldResend(got) {
			return false, ctx.Err()
		}
		if got.settlement.Pending() {
			window = max(window, pendingWindows*p.cfg.RetryWindow)
			p.savePendingTx(ctx, got.settlement.Transaction)
		}
		wasDown, err := p.awaitOutage(ctx)
		if err != nil {
			return false, err
		}
		if waitingSince.IsZero() || wasDown && p.outages <= maxOutages {
			waitingSince = time.Now()
		}
		return time.Since(waitingSince) <= window, nil
	})
	return got, err
}

func (p *activePurchase) shouldResend(got reply) bool {
	return got.retryable() || got.timedOut() && p.ownPaywallFailed(got) || p.Spent() && got.mayBeFromProxy()
}

// awaitOutage waits until the chain is up, and for a seller that this node hosts, the database too. It says whether
// either was down. The seller cannot sell without them, so that time must not count against it.
func (p *activePurchase) awaitOutage(ctx context.Context) (wasDown bool, err error) {
	wasDown = p.market.Route(p.Order).Own && p.awaitDatabase(ctx)
	err = ctxsync.Retry(ctx, ctxsync.Polling(), func() (down bool, _ error) {
		down = !p.chainIsUp(ctx)
		wasDown = wasDown || down
		return down, nil
	})
	if err != nil {
		return false, err
	}
	if wasDown {
		p.outages++
	}
	return wasDown, nil
}

// awaitDatabase waits by reading, since the store retries a read until the database is back. A slow read means that it
// was down.
func (p *activePurchase) awaitDatabase(ctx context.Context) (wasDown bool) {
	started := time.Now()
	err := p.cfg.DB.Read(ctx).Raw("SELECT 1").Scan(new(int)).Error
	return err != nil || time.Since(started) > p.cfg.RetryWindow/5
}

// savePendingTx stores the hash of a settlement that is still pending, so that the session can show it.
func (p *activePurchase) savePendingTx(ctx context.Context, hash string) {
	if p.Tx != "" || !stellarrpc.IsHash(hash) || p.State != x402.Open {
		return
	}
	p.Tx = hash
	if err := p.save(ctx); err != nil {
		p.cfg.Log.WarnContext(ctx, "a pending transaction was not noted", "purchase", p.key(), "error", err)
	}
}
