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
	// advance is held ahead of need. It covers the fees of dozens of payments, which then need no database write.
	advance = money.Unit / 10
	// advanceLife is how long an advance may be drawn on. It is far shorter than it takes to evict a node from a shared
	// database, so an evicted node spends no fees.
	advanceLife = time.Second
	// nearCap is the last part of the cap, in which no advance is taken.
	nearCap = money.Unit
)

// FeeMeter keeps the network fees that a node pays within a daily cap. The stored count is never less than what is
// spent or at risk. It may be more by an unused advance, for a second or, after a crash, for the day.
type FeeMeter struct {
	DB *store.DB
	// Cap is in XLM.
	Cap money.Amount
	Log *slog.Logger

	// advancing lets only one caller at a time take an advance.
	advancing sync.Mutex

	mu sync.Mutex
	// spare is the amount, by scope, that is held in the database and not in use.
	spare    map[string]money.Amount
	flusher  *time.Timer
	advanced time.Time
}

// Limit is today's cap on fees.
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

// ErrFeesReserved refuses work for outsiders.
var ErrFeesReserved = errors.New("the rest of today's cap on network fees (--daily-fee-cap) is kept for the node's own queries")

// CheckOutsiders gives ErrFeesReserved if so many payments for outsiders would reach into the last quarter of the cap,
// which is kept for the node's own queries.
func (m *FeeMeter) CheckOutsiders(ctx context.Context, payments int) error {
	used, err := Used(m.DB.Read(ctx), m.Limit().Scope)
	if err == nil && m.Cap.Minus(used) < m.Cap/4+money.Amount(payments)*paymentFees {
		return ErrFeesReserved
	}
	return err
}

// Reserve holds the most that a transaction can cost. The function that it returns releases what was not charged.
func (m *FeeMeter) Reserve(ctx context.Context, maxFee int64) (charged func(fee int64), err error) {
	limit, most := m.Limit(), money.Amount(maxFee)
	if !m.drawSpare(limit.Scope, most) {
		err = m.holdWithAdvance(ctx, limit, most)
	}
	if _, exceeded := errors.AsType[*ExceededError](err); exceeded {
		m.Flush()
		err = m.hold(ctx, limit, most)
	}
	return func(fee int64) { m.keepSpare(limit.Scope, most.Minus(money.Amount(fee))) }, err
}

func (m *FeeMeter) hold(ctx context.Context, limit Limit, amount money.Amount) error {
	return m.DB.Write(ctx, func(tx *store.Tx) error { return Hold(tx, amount, limit) })
}

// holdWithAdvance holds the amount plus an advance, or the amount alone if another caller is taking an advance. Near
// the cap it gives an *ExceededError.
func (m *FeeMeter) holdWithAdvance(ctx context.Context, limit Limit, amount money.Amount) error {
	if !m.advancing.TryLock() {
		return m.hold(ctx, limit, amount)
	}
	defer m.advancing.Unlock()
	if m.drawSpare(limit.Scope, amount) { // Another caller has just taken an advance.
		return nil
	}
	began := time.Now()
	limit.Max = limit.Max.Minus(nearCap)
	if err := m.hold(ctx, limit, amount+advance); err != nil {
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

// Flush releases what is spare. Call it before the database closes.
func (m *FeeMeter) Flush() {
	m.mu.Lock()
	spare, flusher := m.spare, m.flusher
	m.spare = nil
	m.mu.Unlock()
	for scope, amount := range spare {
		flusher.Stop()
		err := m.DB.Write(context.Background(), func(tx *store.Tx) error { return Release(tx, amount, scope) })
		if err != nil && m.DB.Membership().Err() == nil {
			m.Log.Warn("an unused network fee stays counted against today's cap", "error", err)
		}
	}
}
