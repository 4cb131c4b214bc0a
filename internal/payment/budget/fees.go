package budget

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"gorm.io/gorm"

	"souk/internal/model/money"
	"souk/internal/platform/store"
)

const (
	// advance is the fees of some dozens of payments, which then need no write of their own.
	advance = money.Unit / 10
	// advanceLife is well short of an eviction, so a node that can no longer write can spend no fee either.
	advanceLife = time.Second
	// nearCap is the last of a cap, from which only what is needed is taken.
	nearCap = money.Unit
)

// FeeMeter holds all the network fees that a node pays to a daily cap. The stored count is never less than what is spent
// or at risk. For a second it may be more, and a crash leaves it so.
type FeeMeter struct {
	DB *store.DB
	// Cap is in XLM.
	Cap money.Amount
	Log *slog.Logger

	// advancing is held by the one caller who takes an advance. A crowd would otherwise take one each.
	advancing sync.Mutex

	mu sync.Mutex
	// spare is what each day's count holds beyond that.
	spare    map[string]money.Amount
	flusher  *time.Timer
	advanced time.Time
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
	limit, most := m.Limit(), money.Amount(maxFee)
	if !m.drawSpare(limit.Scope, most) {
		err = m.takeAhead(ctx, limit, most)
	}
	if _, exceeded := errors.AsType[*ExceededError](err); exceeded {
		m.Flush()
		err = m.take(ctx, limit, most)
	}
	return func(fee int64) { m.keepSpare(limit.Scope, most.Minus(money.Amount(fee))) }, err
}

func (m *FeeMeter) take(ctx context.Context, limit Limit, amount money.Amount) error {
	return m.DB.Write(ctx, func(tx *store.Tx) error { return take(tx, amount, limit) })
}

// takeAhead takes an advance along with the amount, unless the cap is near or another caller is taking one.
func (m *FeeMeter) takeAhead(ctx context.Context, limit Limit, amount money.Amount) error {
	if !m.advancing.TryLock() {
		return m.take(ctx, limit, amount)
	}
	defer m.advancing.Unlock()
	if m.drawSpare(limit.Scope, amount) { // One has just been taken.
		return nil
	}
	began := time.Now()
	limit.Max = limit.Max.Minus(nearCap)
	if err := m.take(ctx, limit, amount+advance); err != nil {
		return err
	}
	m.keepSpare(limit.Scope, advance)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.advanced = began
	return nil
}

func (m *FeeMeter) drawSpare(scope string, amount money.Amount) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if time.Since(m.advanced) > advanceLife || m.spare[scope] <= amount {
		return false
	}
	m.spare[scope] -= amount
	return true
}

func (m *FeeMeter) keepSpare(scope string, amount money.Amount) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.spare == nil {
		m.spare, m.flusher = map[string]money.Amount{}, time.AfterFunc(advanceLife, m.Flush)
	}
	m.spare[scope] += amount
}

// Flush gives the cap back what is spare. Call it before the database closes.
func (m *FeeMeter) Flush() {
	m.mu.Lock()
	spare, flusher := m.spare, m.flusher
	m.spare = nil
	m.mu.Unlock()
	for scope, amount := range spare {
		flusher.Stop()
		err := m.DB.Write(context.Background(), func(tx *store.Tx) error { return GiveBack(tx, amount, scope) })
		if err != nil && m.DB.Membership().Err() == nil {
			m.Log.Warn("an unused network fee stays counted against today's cap", "error", err)
		}
	}
}
