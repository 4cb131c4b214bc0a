package bridge

import (
	"context"
	"errors"
	"fmt"
	"time"

	"souk/internal/chain/stellarrpc"
	"souk/internal/games/city"
	"souk/internal/games/world"
	"souk/x402"
)

// paymentLife is well over the most that a payment to a firm is signed for.
const paymentLife = 10 * time.Minute

var (
	errStillValid   = errors.New("its order is reserved, and its payment can still be cashed")
	errRouteRunning = errors.New("its service's route is not complete yet")
)

// Settled is the paywall's hook for a firm's sale. It logs the transaction, and the goods become the buyer's.
func (b *Bridge) Settled(ctx context.Context, claim x402.Claim) error {
	return b.settle(ctx, claim, claim.Transaction)
}

func (b *Bridge) settle(ctx context.Context, claim x402.Claim, txHash string) error {
	return b.end(ctx, claim, func(turn *world.Turn[*city.State], order city.Order) error {
		if !order.RouteDone {
			return errRouteRunning
		}
		_, err := record(turn, city.EventOrderSettle, city.OrderSettle{Key: claim.Key, TxHash: txHash})
		return err
	})
}

// Abandoned is the paywall's hook for a firm's sale that is not known to be paid. It gives the stock back, but only once
// the chain shows that the payment died unused.
func (b *Bridge) Abandoned(ctx context.Context, claim x402.Claim) error {
	reason := string(claim.State)
	if order, found := b.order(claim.Key); found && claim.State == x402.Unclear {
		proven, err := b.historyCovers(ctx, order)
		if err != nil {
			return err
		}
		if !proven { // It may have been cashed, and its buyer counts it as spent. So the buyer gets the goods.
			return b.settle(ctx, claim, "")
		}
		// The whole of its life can be read, and has no such transfer: the payer spent the nonce on something else.
		reason = string(x402.Voided)
	}
	return b.end(ctx, claim, func(turn *world.Turn[*city.State], _ city.Order) error {
		// After a failed handler the paywall would forget a payment that is still good. An error makes it keep the
		// claim, and call again when the chain has decided.
		if claim.State == x402.Open {
			return errStillValid
		}
		_, err := record(turn, city.EventOrderRelease, city.OrderRelease{Key: claim.Key, Reason: reason})
		return err
	})
}

// end acts on a claim's order if that is still reserved. It looks in a turn, not in a view, since only a turn is sure
// to see a reservation whose commit seemed to fail.
func (b *Bridge) end(ctx context.Context, claim x402.Claim, act func(*world.Turn[*city.State], city.Order) error) error {
	err := b.cfg.World.Do(ctx, func(turn *world.Turn[*city.State]) error {
		if order, found := turn.State.Order(claim.Key); found && order.Status == city.OrderReserved {
			return act(turn, order)
		}
		return nil
	})
	if err != nil {
		b.cfg.Wake()
		return fmt.Errorf("a sale in the city: %w", err)
	}
	return nil
}

func (b *Bridge) historyCovers(ctx context.Context, order city.Order) (bool, error) {
	history, err := b.cfg.Funder.Chain.History(ctx)
	earliest := order.ExpiryLedger - min(order.ExpiryLedger, stellarrpc.Ledgers(paymentLife, stellarrpc.FastestLedgerTime))
	return err == nil && history.Covers(earliest), err
}
