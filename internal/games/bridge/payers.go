package bridge

import (
	"context"
	"time"

	"souk/internal/games/world"
	"souk/internal/model/capability"
	sales "souk/internal/payment/seller"
	"souk/internal/platform/store"
	"souk/x402"
)

// A payment that its payer cancels holds stock for free until then, so each payer is held to these.
const (
	maxOpenOrders   = 16
	maxLapsedOrders = 5
	lapseMemory     = time.Hour
)

// admit says whether a claim with no order in the city's state may have one.
func (b *Bridge) admit(ctx context.Context, claim x402.Claim) error {
	if claim.State == x402.Settled {
		return b.checkNotFilled(ctx, claim)
	}
	if claim.Payer == b.cfg.OwnWallet {
		return nil
	}
	unpaid, err := sales.Unpaid(b.cfg.DB.Read(ctx), claim.Payer, store.Now().Add(-lapseMemory))
	if err != nil {
		return err
	}
	open, lapsed := 0, 0
	for _, other := range unpaid {
		switch {
		case !capability.IsCityTradePath(other.Path):
		case other.State == x402.Open:
			open++
		default:
			lapsed++
		}
	}
	switch {
	case lapsed >= maxLapsedOrders:
		return capability.Decline("this payer has left %d orders unpaid within an hour; try again later", lapsed)
	case open > maxOpenOrders:
		return capability.Decline("this payer has over %d orders open", maxOpenOrders)
	}
	return nil
}

// checkNotFilled asks the log, since the state forgets old orders. Only a crash leaves a paid claim with no reply, so
// the scan is rare.
func (b *Bridge) checkNotFilled(ctx context.Context, claim x402.Claim) error {
	settled := world.Search{World: b.cfg.World.Name(), TypePrefix: OrderEvents, Like: `%"key":"` + claim.Key + `","txHash":%`}
	return settled.Each(b.cfg.DB.Read(ctx), func(event world.StoredEvent) error {
		return capability.Decline("this payment's order was filled at event %d of the city's log", event.Position)
	})
}
