package budget

import (
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"souk/internal/model/money"
	"souk/internal/platform/store"
	"souk/internal/platform/store/storetest"
	"souk/internal/testkit/expect"
)

func TestParallelTakersNeverPassALimit(t *testing.T) {
	db := storetest.Open(t)
	wide, narrow := Limit{Scope: "wide", Max: 1000}, Limit{Scope: "narrow", Max: 50}
	var taken atomic.Int32
	var group sync.WaitGroup
	for range 5 {
		group.Go(func() {
			err := db.Write(t.Context(), func(tx *store.Tx) error { return Hold(tx, 20, wide, narrow) })
			if exceeded, ok := errors.AsType[*ExceededError](err); err == nil {
				taken.Add(1)
			} else if !ok || exceeded.Left != 10 {
				t.Errorf("got %v", err)
			}
		})
	}
	group.Wait()
	if used, _ := Used(db.Read(t.Context()), "wide"); taken.Load() != 2 || used != 40 {
		t.Errorf("%d takers used %d, want 2 and 40", taken.Load(), used)
	}
	if limit, left, _ := Tightest(db.Read(t.Context()), []Limit{wide, narrow}); limit != narrow || left != 10 {
		t.Errorf("tightest is %v with %d", limit, left)
	}
}

func TestLimitsInAnyOrderAreTakenAndGivenBackTogether(t *testing.T) {
	db := storetest.Open(t)
	a, b := Limit{Scope: "a", Max: 1000}, Limit{Scope: "b", Max: 1000}
	var group sync.WaitGroup
	for _, limits := range slices.Repeat([][]Limit{{a, b}, {b, a}}, 8) {
		group.Go(func() {
			expect.NoError(t, db.Write(t.Context(), func(tx *store.Tx) error { return Hold(tx, 5, limits...) }))
			expect.NoError(t, db.Write(t.Context(), func(tx *store.Tx) error { return Release(tx, 3, Scopes(limits)...) }))
		})
	}
	group.Wait()
	for _, scope := range []string{"a", "b"} {
		expect.Equal(t, scope, expect.Must(Used(db.Read(t.Context()), scope)), 32)
	}
}

func TestFeeMeterCountsWhatWasCharged(t *testing.T) {
	meter := &FeeMeter{DB: storetest.Open(t), Cap: 100, Log: slog.Default()}
	defer meter.Flush()
	if _, err := meter.Reserve(t.Context(), 101); err == nil {
		t.Error("a fee above the whole cap was reserved")
	}
	charged, err := meter.Reserve(t.Context(), 80)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := meter.Reserve(t.Context(), 30); err == nil {
		t.Error("a fee of unknown size did not count in full")
	}
	charged(70)
	if _, err := meter.Reserve(t.Context(), 30); err != nil {
		t.Errorf("the unused part was not given back: %v", err)
	}
}

func TestAnAdvanceOnFeesIsStoredFirstAndGivenBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		meter := &FeeMeter{DB: storetest.Open(t), Cap: 3 * nearCap, Log: slog.Default()}
		stored := func() money.Amount { return expect.Must(Used(meter.DB.Read(t.Context()), meter.Limit().Scope)) }
		const most, fee = advance / 4, advance / 5
		var spent money.Amount
		for ; ; spent += fee {
			charged, err := meter.Reserve(t.Context(), int64(most))
			if err != nil {
				break
			}
			if now := stored(); now < spent+most || now > meter.Cap || spent < advance/2 && now != most+advance {
				t.Fatalf("%s is stored, with %s spent and %s at risk", now, spent, most)
			}
			charged(int64(fee))
		}
		expect.Equal(t, "spent when the cap refuses", spent, meter.Cap-fee)

		meter.Cap *= 2
		expect.Must(meter.Reserve(t.Context(), int64(most)))(int64(fee))
		time.Sleep(2 * advanceLife)
		expect.Equal(t, "stored after a pause", stored(), spent+fee)
	})
}

func TestACrowdOfPaymentsTakesOneAdvance(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		meter := &FeeMeter{DB: storetest.Open(t), Cap: 50 * money.Unit, Log: slog.Default()}
		defer meter.Flush()
		const crowd, most = 64, advance / 20
		var group sync.WaitGroup
		for range crowd {
			group.Go(func() { expect.Must(meter.Reserve(t.Context(), int64(most))) })
		}
		group.Wait()
		if stored := expect.Must(Used(meter.DB.Read(t.Context()), meter.Limit().Scope)); stored < crowd*most || stored > crowd*most+2*advance {
			t.Errorf("%s is stored, with %s at risk", stored, crowd*most)
		}
	})
}
