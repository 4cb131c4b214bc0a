package hire

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"souk/internal/chain/registry"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/payment/buyer"
	"souk/internal/platform/store"
)

// maxReferenceUnits is the top of reputation's scale, so that a usual price never outweighs all of it.
const maxReferenceUnits = 10_000

// UnitFor is the smallest power of ten, from a millionth of a USDC, that puts a reference price below 10,000 units.
func UnitFor(priceMicro int64) money.Amount {
	unit := money.Micro
	for ; priceMicro >= maxReferenceUnits; priceMicro /= 10 {
		unit *= 10
	}
	return unit
}

// priceUnit is a bucket's unit. It is set once: were it to follow prices, a leader would gain by overcharging.
type priceUnit struct {
	Capability string `gorm:"primaryKey"`
	Unit       money.Amount
}

// priceUnits reads and sets the buckets' units.
type priceUnits struct {
	stored sync.Map // From capability to money.Amount.
}

// Formula gives a bucket's score, in the bucket's own unit of price unless the node overrides it.
func (h *Hirer) Formula(ctx context.Context, capability string) (Formula, error) {
	if h.cfg.PriceUnit != 0 {
		return Formula{PriceUnit: h.cfg.PriceUnit}, nil
	}
	unit, _, err := h.units.of(h.cfg.DB.Read(ctx), capability)
	return Formula{PriceUnit: cmp.Or(unit, money.Micro)}, err
}

// SetPriceUnits gives each bucket that has no unit yet the one of the node's own cheapest worker there.
func (h *Hirer) SetPriceUnits(ctx context.Context, own []registry.Agent) error {
	var rows []priceUnit
	for _, agent := range slices.SortedFunc(slices.Values(own), byPrice{}.Compare) {
		if !slices.ContainsFunc(rows, func(row priceUnit) bool { return row.Capability == agent.Capability }) {
			rows = append(rows, priceUnit{agent.Capability, UnitFor(agent.PriceMicro)})
		}
	}
	if len(rows) == 0 {
		return nil
	}
	return h.cfg.DB.Write(ctx, func(tx *store.Tx) error { return tx.Clauses(clause.OnConflict{DoNothing: true}).Create(&rows).Error })
}

// of gives a bucket's stored unit, or else that of its first paid hire, or else 0.
func (u *priceUnits) of(db *gorm.DB, capability string) (unit money.Amount, stored bool, err error) {
	if known, ok := u.stored.Load(capability); ok {
		return known.(money.Amount), true, nil
	}
	var row priceUnit
	if err := db.Limit(1).Find(&row, "capability = ?", capability).Error; err != nil {
		return 0, false, err
	}
	if row.Unit != 0 {
		u.stored.Store(capability, row.Unit)
		return row.Unit, true, nil
	}
	// A trial has no decision, so a stranger cannot set the unit by being the first to list.
	first, err := firstPaid(db, capability)
	if at := slices.IndexFunc(first.Candidates, func(c session.Candidate) bool { return c.Agent == first.Chosen }); at >= 0 {
		unit = UnitFor(first.Candidates[at].PriceMicro)
	}
	return unit, false, err
}

// firstPaid gives the decision behind a bucket's first paid hire, or a zero one.
func firstPaid(db *gorm.DB, capability string) (Decision, error) {
	const page = 200
	for offset := 0; ; offset += page {
		attempts, err := findAttempts(db, db.Where("capability = ? AND chosen <> ''", capability).Order("created").Offset(offset).Limit(page))
		at := slices.IndexFunc(attempts, func(a Attempt) bool { return a.Purchase.Verdict == buyer.Delivered && a.Purchase.PaidIn() != "" })
		if at >= 0 {
			return attempts[at].Decision, err
		}
		if err != nil || len(attempts) < page {
			return Decision{}, err
		}
	}
}

// keep stores the unit of a bucket's first paid hire, so that one that began earlier and ends later does not move it.
func (u *priceUnits) keep(tx *store.Tx, purchase buyer.Purchase) error {
	if purchase.Status() != session.HirePaid {
		return nil
	}
	unit, stored, err := u.of(tx.DB, purchase.Capability)
	if err != nil || stored || unit == 0 {
		return err
	}
	return tx.Clauses(clause.OnConflict{DoNothing: true}).Create(&priceUnit{purchase.Capability, unit}).Error
}
