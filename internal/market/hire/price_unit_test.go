package hire_test

import (
	"testing"

	"souk/internal/chain/registry"
	"souk/internal/market/hire"
	"souk/internal/model/money"
	"souk/internal/payment/seller/sellertest"
	"souk/internal/platform/store"
	"souk/internal/testkit/expect"
)

func TestUnitFor(t *testing.T) {
	for priceMicro, want := range map[int64]string{
		1: "0.000001", 1000: "0.000001", 9999: "0.000001", 10_000: "0.00001", 12_000: "0.00001", 99_999: "0.00001",
		2_000_000: "0.001", registry.MaxPriceMicro: hire.MaxPriceUnit.String(),
	} {
		expect.Equal(t, "the unit", hire.UnitFor(priceMicro).String(), want)
	}
}

func (r *rig) expectUnit(want money.Amount) {
	r.t.Helper()
	formula, err := r.hirer.Formula(r.t.Context(), "math")
	expect.NoError(r.t, err)
	expect.Equal(r.t, "the bucket's unit", formula.PriceUnit, want)
}

func (r *rig) exec(statement string) {
	expect.NoError(r.t, r.db.Write(r.t.Context(), func(tx *store.Tx) error { return tx.Exec(statement).Error }))
}

func TestTheFirstPaidHireSetsTheUnitForGood(t *testing.T) {
	r := newRig(t)
	r.list("decliner", money.Micro, sellertest.Declines)
	r.list("dear", 2*cent, sellertest.Honest)
	_, err := r.hirer.Try(t.Context(), r.job("trial", "trial", 5*cent), "dear")
	expect.NoError(t, err)
	r.expectUnit(money.Micro)
	r.hire("first", "decliner declined, dear paid")
	r.expectUnit(10 * money.Micro)

	r.exec("DELETE FROM price_units") // As in a database from before there were units.
	r.restart()
	r.expectUnit(10 * money.Micro)
	r.list("cheap", cent/10, sellertest.Honest)
	r.run(r.job("second", "second", 5*cent))
	var second hire.Decision
	expect.NoError(t, r.db.Read(t.Context()).Take(&second, "job = 'second' AND attempt = 1").Error)
	expect.Equal(t, "the decision's unit", second.PriceUnit, 10*money.Micro)

	r.exec("DELETE FROM decisions")
	r.restart()
	r.expectUnit(10 * money.Micro)
}

func TestTheCheapestOwnWorkerSetsTheUnitAndRepricingDoesNotMoveIt(t *testing.T) {
	r := newRig(t)
	own := func(priceMicro int64) registry.Agent {
		return registry.Agent{Listing: registry.Listing{Capability: "math", PriceMicro: priceMicro}}
	}
	expect.NoError(t, r.hirer.SetPriceUnits(t.Context(), []registry.Agent{own(30_000_000), own(2_000_000)}))
	r.restart()
	expect.NoError(t, r.hirer.SetPriceUnits(t.Context(), []registry.Agent{own(900_000_000)}))
	r.list("cheap", cent/10, sellertest.Honest)
	r.hire("job", "cheap paid")
	r.expectUnit(1000 * money.Micro)
	r.unit = money.Unit
	r.restart()
	r.expectUnit(money.Unit)
}
