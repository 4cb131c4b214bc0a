package buyer

import (
	"context"

	"souk/internal/pace"
	"souk/x402"
)

// maxVoids bounds the fees spent on cancelling one payment. After that, it is left to expire.
const maxVoids = 3

// void makes sure that a payment which bought nothing can never be cashed. The seller may get there first.
func (d *deal) void(ctx context.Context) (x402.Observation, error) {
	sent := 0
	storeFirst := func(hash string) error {
		sent++
		d.VoidTx = hash
		d.trace("voiding", hash)
		return d.save(ctx)
	}
	for pacer, warned := pace.Start(), false; ; {
		var trouble error
		if d.cfg.Channels != nil && sent < maxVoids {
			var seen x402.Observation
			if seen, trouble = d.payer.Void(ctx, *d.Payment, d.cfg.Channels, storeFirst); trouble == nil {
				return seen, nil
			}
		}
		seen, err := d.observe(ctx)
		if err != nil || seen.State != x402.Open {
			return seen, err
		}
		if !warned {
			warned = true
			d.cfg.Log.Warn("an unused payment stays held until it is voided or expires",
				"purchase", d.key(), "expires_in", seen.Remaining, "error", trouble)
			if err := d.save(ctx); err != nil {
				return seen, err
			}
		}
		if err := pacer.Pause(ctx); err != nil {
			return seen, err
		}
	}
}
