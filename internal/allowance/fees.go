package allowance

import (
	"context"
	"log/slog"

	"gorm.io/gorm"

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

// paymentFees is room enough to settle a payment or to void it. With less, a signed payment could only wait to expire.
const paymentFees = money.Unit / 100

// Shortage says why no payment should be signed, or gives "".
func (m *FeeMeter) Shortage(db *gorm.DB) (string, error) {
	limit, left, err := Tightest(db, []Limit{m.Limit()})
	if err != nil || left >= paymentFees {
		return "", err
	}
	return (&ExceededError{Limit: limit, Wanted: paymentFees, Left: left}).Error(), nil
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
