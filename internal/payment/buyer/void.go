package buyer

import (
	"context"
	"time"

	"souk/internal/chain/stellarrpc"
	"souk/internal/platform/ctxsync"
	"souk/x402"
)

// firstVoidPause doubles after each try, which leaves room for about a dozen tries in a payment's longest life.
const firstVoidPause = 100 * time.Millisecond

// void cancels an unspent payment by spending its nonce, since the seller could otherwise cash it later. It retries
// until the chain shows the payment voided, expired, or cashed by a seller who was quicker.
func (p *activePurchase) void(ctx context.Context) error {
	// The chain is polled more often than the void is sent again, since each void can cost a fee.
	var nextVoid time.Time
	voidPauses, first := ctxsync.Doubling(firstVoidPause, stellarrpc.LongestSignedLife), true
	return ctxsync.Retry(ctx, p.cfg.RPC.Polling(), func() (again bool, _ error) {
		var voidErr error
		if time.Now().After(nextVoid) {
			if voidErr = p.sendVoid(ctx); voidErr == nil {
				return false, nil
			}
			nextVoid = time.Now().Add(voidPauses.NextBackOff())
		}
		if err := p.observe(ctx); err != nil || p.observed.State != x402.Open {
			return false, err
		}
		if !first {
			return true, nil
		}
		first = false
		p.cfg.Log.WarnContext(ctx, "an unused payment stays held until it is voided or expires",
			"purchase", p.key(), "expires_in", p.observed.Remaining, "error", voidErr)
		err := p.save(ctx) // With the verdict stored, a restart does not resend the payment.
		return err == nil, err
	})
}

func (p *activePurchase) sendVoid(ctx context.Context) error {
	seen, err := p.via.void(ctx, p, func(hash string) error {
		p.VoidTx = hash
		p.trace("voiding", hash)
		return p.save(ctx)
	})
	if err == nil {
		p.observed = seen
	}
	return err
}
