package allowance

import (
	"context"
	"log/slog"

	"souk/internal/money"
	"souk/internal/store"
)

// FeeMeter holds all the network fees that a node pays to a daily cap.
type FeeMeter struct {
	DB *store.DB
	// Cap is in XLM.
	Cap money.Amount
	Log *slog.Logger
}

// Limit is today's.
func (m *FeeMeter) Limit() Limit {
	return Daily("fees", m.Cap, "today's cap on network fees (--daily-fee-cap, in XLM)")
}

// Reserve takes the most that a transaction can cost. The function that it returns gives back what was not charged.
func (m *FeeMeter) Reserve(ctx context.Context, maxFee int64) (charged func(fee int64), err error) {
	limit := m.Limit()
	err = m.DB.Write(ctx, func(tx *store.Tx) error { return take(tx, money.Amount(maxFee), limit) })
	return func(fee int64) {
		err := m.DB.Write(context.WithoutCancel(ctx), func(tx *store.Tx) error {
			return GiveBack(tx, money.Amount(maxFee).Minus(money.Amount(fee)), limit.Scope)
		})
		if err != nil {
			m.Log.Warn("an unused network fee stays counted against today's cap", "error", err)
		}
	}, err
}
