package hosting

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"souk/internal/games/bridge"
	"souk/internal/games/city"
	"souk/internal/model/money"
	"souk/internal/platform/store"
	"souk/internal/testkit/expect"
	"souk/x402"
)

const (
	two       = `{"quantity":2}`
	twoInUSDC = 2 * unitPrice * bridge.MicroPerCoin * money.Micro
)

func says(t *testing.T, reply *httptest.ResponseRecorder, status int, text string) {
	t.Helper()
	if reply.Code != status || !strings.Contains(reply.Body.String(), text) {
		t.Errorf("got %d %s, want %d with %q", reply.Code, reply.Body, status, text)
	}
}

func TestACrashLosesNeitherGoodsNorMoney(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	f := r.workshop(t, "Ada", "lantern", 40)
	row := r.row(t, f)
	returns := func(t *testing.T, p purchase) {
		for range 2 {
			says(t, r.post(p), http.StatusOK, "Bought 2 lantern")
		}
	}
	endings := map[string]func(*testing.T, purchase){
		"the buyer returns":    returns,
		"the buyer stays away": func(*testing.T, purchase) {},
		"the buyer voids":      r.void,
		"the payment expires":  func(*testing.T, purchase) { r.Net.Advance(5 * time.Minute) },
		"the buyer cashes it": func(t *testing.T, p purchase) {
			r.cash(t, p)
			r.reconcile(t)
			returns(t, p)
		},
	}
	for _, c := range []struct {
		point, ending string
		sold          int64
	}{
		{afterClaim, "the buyer returns", 1}, {afterClaim, "the buyer voids", 0}, {afterClaim, "the buyer cashes it", 1},
		{afterReserve, "the buyer returns", 1}, {afterReserve, "the buyer voids", 0}, {afterReserve, "the payment expires", 0},
		{afterReserve, "the buyer cashes it", 1},
		{afterReply, "the buyer returns", 1}, {afterReply, "the buyer voids", 0}, {afterReply, "the payment expires", 0},
		{afterSettle, "the buyer returns", 1}, {afterSettle, "the buyer stays away", 1},
		{afterHook, "the buyer returns", 1}, {afterHook, "the buyer stays away", 1},
	} {
		t.Run(fmt.Sprintf("after %s, %s", c.point, c.ending), func(t *testing.T) {
			buyer := r.Net.Account(t)
			stock, earned, funds := r.stock(f), r.usdc(t, f.key), r.usdc(t, buyer)
			p := r.sign(t, buyer, row, two)
			r.crashAt(t, c.point, p)
			if r.reconcile(t); c.point == afterReserve || c.point == afterReply {
				expect.Equal(t, "goods held while the payment is good", r.view(buyer).Self.HeldGoods["lantern"], 2)
			}
			endings[c.ending](t, p)
			r.reconcile(t)
			expect.Equal(t, "the buyer's goods", r.view(buyer).Self.Inventory["lantern"], 2*c.sold)
			expect.Equal(t, "goods still held", r.view(buyer).Self.HeldGoods["lantern"], 0)
			expect.Equal(t, "stock sold", stock-r.stock(f), 2*c.sold)
			expect.Equal(t, "earned", r.usdc(t, f.key)-earned, money.Amount(c.sold)*twoInUSDC)
			expect.Equal(t, "spent", funds-r.usdc(t, buyer), money.Amount(c.sold)*twoInUSDC)
		})
	}
	expect.Equal(t, "the audit's findings", r.faults(t), "")
}

func TestSales(t *testing.T) {
	t.Parallel()
	r := newRig(t)

	t.Run("the last unit goes to one buyer", func(t *testing.T) {
		f := r.workshop(t, "Ada", "lantern", 1)
		row := r.row(t, f)
		purchases, statuses := make([]purchase, 4), make([]int, 4)
		for i := range purchases {
			purchases[i] = r.sign(t, r.Net.Account(t), row, "{}")
		}
		var race sync.WaitGroup
		for i, p := range purchases {
			race.Go(func() { statuses[i] = r.post(p).Code })
		}
		race.Wait()
		expect.Equal(t, "statuses", fmt.Sprint(slices.Sorted(slices.Values(statuses))), "[200 422 422 422]")
		expect.Equal(t, "earned", r.usdc(t, f.key), twoInUSDC/2)
		r.sync(t)
		says(t, r.post(purchases[slices.Index(statuses, http.StatusOK)]), http.StatusOK, "Bought 1 lantern")
		says(t, r.post(purchase{row: row, body: "{}"}), http.StatusUnprocessableEntity, "not on offer")
	})

	f := r.workshop(t, "Bea", "kettle", 30)
	row := r.row(t, f)

	t.Run("what cannot be filled is free", func(t *testing.T) {
		buyer := r.Net.Account(t)
		says(t, r.post(purchase{row: row, body: `{"quantity":31}`}), http.StatusUnprocessableEntity, "only 30 in stock")
		for _, body := range []string{`{"quantity":0}`, `{"quantity":"2"}`, `[]`} {
			says(t, r.post(r.sign(t, buyer, row, body)), http.StatusUnprocessableEntity, "bad input")
		}
		underpaid := r.sign(t, buyer, row, "{}")
		underpaid.body = two
		expect.Equal(t, "one unit's price for two", r.post(underpaid).Code, http.StatusPaymentRequired)
		p := r.sign(t, buyer, row, two)
		r.act(t, f.key, city.Action{Type: city.SetPrice, BusinessID: f.id, Price: unitPrice + 1})
		says(t, r.post(p), http.StatusUnprocessableEntity, "raised its price")
		r.act(t, f.key, city.Action{Type: city.SetPrice, BusinessID: f.id, Price: unitPrice})
		expect.Equal(t, "earned", r.usdc(t, f.key), 0)
		expect.Equal(t, "stock", r.stock(f), 30)
	})

	t.Run("a failed handler releases nothing while the payment is good", func(t *testing.T) {
		buyer := r.Net.Account(t)
		p := r.sign(t, buyer, row, two)
		r.crashAt(t, afterReserve, p)
		claim := expect.Must(r.fuse.Load(t.Context(), r.claimKey(p)))
		if err := r.bridge.Abandoned(t.Context(), claim); err == nil {
			t.Error("the paywall was let forget the claim")
		}
		expect.Equal(t, "held", r.view(buyer).Self.HeldGoods["kettle"], 2)
		r.void(t, p)
		r.reconcile(t)
		expect.Equal(t, "stock", r.stock(f), 30)
	})

	t.Run("a nonce that was spent on something else is a void", func(t *testing.T) {
		p := r.sign(t, r.Net.Account(t), row, two)
		r.crashAt(t, afterReply, p)
		claim := expect.Must(r.fuse.Load(t.Context(), r.claimKey(p)))
		claim.State = x402.Unclear
		if err := r.bridge.Abandoned(t.Context(), claim); err != nil {
			t.Fatal(err)
		}
		expect.Equal(t, "stock", r.stock(f), 30)
	})

	t.Run("a payer who keeps cancelling is declined", func(t *testing.T) {
		buyer := r.Net.Account(t)
		for range 5 {
			p := r.sign(t, buyer, row, two)
			r.crashAt(t, afterReply, p)
			r.void(t, p)
		}
		r.reconcile(t)
		says(t, r.post(r.sign(t, buyer, row, two)), http.StatusUnprocessableEntity, "left 5 orders unpaid")
		says(t, r.post(r.sign(t, r.Net.Account(t), row, two)), http.StatusOK, "Bought 2 kettle")
	})

	t.Run("a service is paid after its route", func(t *testing.T) {
		courier := r.open(t, r.join(t, "Cy"), "Courier service")
		p := r.sign(t, r.Net.Account(t), r.row(t, courier), "{}")
		changed, replied := r.world.Changed(), make(chan *httptest.ResponseRecorder)
		go func() { replied <- r.post(p) }()
		<-changed
		expect.Equal(t, "earned on the road", r.usdc(t, courier.key), 0)
		r.tick(t, 5)
		reply := <-replied
		says(t, reply, http.StatusOK, "completed the route")
		var contract bridge.Delivery
		if err := json.Unmarshal(reply.Body.Bytes(), &contract); err != nil || len(contract.Route) == 0 {
			t.Errorf("no route in %s: %v", reply.Body, err)
		}
		expect.Equal(t, "earned", r.usdc(t, courier.key), contract.Paid)
		r.world.View(func(s *city.State) {
			order, _ := s.Order(contract.Order)
			expect.Equal(t, "the logged hash", order.TxHash, expect.Must(x402.ReadSettlement(reply.Header())).Transaction)
		})
	})
	expect.Equal(t, "the audit's findings", r.faults(t), "")
}

func TestAuditFindsFaultyOrders(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	row := r.row(t, r.workshop(t, "Ada", "lantern", 20))
	buyer := r.Net.Account(t)
	// stopped gives a purchase that has got as far as a point, and its claim's key.
	stopped := func(point string) (purchase, string) {
		p := r.sign(t, buyer, row, two)
		r.crashAt(t, point, p)
		return p, r.claimKey(p)
	}
	finds := func(want string) {
		t.Helper()
		if found := r.faults(t); !strings.Contains(found, want) {
			t.Errorf("the audit did not find %q in:\n%s", want, found)
		}
	}
	honest := r.post(r.sign(t, buyer, row, two))
	_, key := stopped(afterReply)
	expect.Equal(t, "with one order settled and one under way", r.faults(t), "")

	expect.Must(r.world.Record(t.Context(), city.EventOrderSettle, city.OrderSettle{Key: key, TxHash: strings.Repeat("ab", 32)}))
	finds("is settled, and the chain has no transaction")

	_, key = stopped(afterReply)
	expect.Must(r.world.Record(t.Context(), city.EventOrderSettle, city.OrderSettle{Key: key, TxHash: expect.Must(x402.ReadSettlement(honest.Header())).Transaction}))
	finds("it spends another payment")

	_, key = stopped(afterSettle)
	expect.Must(r.world.Record(t.Context(), city.EventOrderRelease, city.OrderRelease{Key: key, Reason: "expired"}))
	finds("was released, and transaction")

	p, _ := stopped(afterClaim)
	r.cash(t, p)
	r.reconcile(t)
	finds("was paid, and has 0 orders")

	_, key = stopped(afterReply)
	if err := r.db.Write(context.Background(), func(tx *store.Tx) error { return tx.Exec("DELETE FROM claims WHERE claim_key = ?", key).Error }); err != nil {
		t.Fatal(err)
	}
	finds("the paywall has no claim on its payment")

	buyer = r.Net.Account(t)
	stopped(afterSettle)
	r.Net.Advance(30 * 24 * time.Hour)
	r.Net.Account(t) // The network forgets as it writes.
	r.reconcile(t)
	expect.Equal(t, "goods delivered for a payment whose history is gone", r.view(buyer).Self.Inventory["lantern"], 2)
	expect.Equal(t, "the audit finds it unclear", strings.Contains(r.faults(t), "its payment is unclear"), false)
}
