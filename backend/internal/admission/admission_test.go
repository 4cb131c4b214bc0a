package admission

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"souk/internal/model/capability"
	"souk/internal/payment/buyer"
	"souk/internal/testkit/expect"
	"souk/x402"
)

func newController(t *testing.T, capacity int) *Controller {
	return New(Config{
		Capacity: capacity, Secret: "pass", Accepting: t.Context(),
		ChainCalls: func() int64 { return 0 }, Claimed: func(*http.Request) bool { return false },
		FeesReserved: func(context.Context, int) bool { return false },
	})
}

func paid() *http.Request {
	r := httptest.NewRequest(http.MethodPost, "/", nil)
	r.Header.Set(x402.HeaderPayment, "payment")
	return r
}

func TestTheTermsAreWithheldWhileACrowdIsSigning(t *testing.T) {
	control := newController(t, 1)
	for signing, want := range map[int64]bool{minChainCalls - 1: false, minChainCalls: true} {
		control.cfg.ChainCalls = func() int64 { return signing }
		if _, refused := control.Admit(httptest.NewRequest(http.MethodPost, "/", nil), capability.Math); (refused != nil) != want {
			t.Errorf("with %d signing, the refusal is %v", signing, refused)
		}
	}
	if _, refused := control.Admit(paid(), capability.Math); refused != nil {
		t.Errorf("one who has signed got %v", refused)
	}
}

func TestInCongestionOneOfferIsSentForEachFreeSlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		control := newController(t, 2)
		quoted := func() (count int) {
			for range 10 {
				if _, refused := control.Admit(httptest.NewRequest(http.MethodPost, "/", nil), capability.Math); refused == nil {
					count++
				}
			}
			return count
		}
		pay := func() (release func()) {
			release, _ = control.Admit(paid(), capability.Math)
			return release
		}
		expect.Equal(t, "quoted before any payment is turned away", quoted(), 10)
		first, _, _ := pay(), pay(), pay()
		first()
		expect.Equal(t, "quoted for one free slot", quoted(), 1)
		pay()()
		expect.Equal(t, "quoted once that caller has been", quoted(), 1)
		time.Sleep(2 * reservationLife)
		expect.Equal(t, "quoted once a reserved slot expired", quoted(), 10)
	})
}

func TestCallersWhoOnlyAskReserveNoSlotsWhileOthersPay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const capacity = 32
		control := newController(t, capacity)
		isQuoted := func() bool {
			_, refused := control.Admit(httptest.NewRequest(http.MethodPost, "/", nil), capability.Math)
			return refused == nil
		}
		control.congestion.notePayment(true)
		for second := range 2 * capacity {
			isQuoted() // This one never comes back.
			for range 100 {
				if !isQuoted() {
					t.Fatalf("after %d s, an idle node refuses its one buyer", second)
				}
				release, _ := control.Admit(paid(), capability.Math)
				time.Sleep(10 * time.Millisecond)
				release()
			}
		}
	})
}

func TestHirersLeaveRoomForTheirSubHiresAndALongQueueStopsNewQueries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		control, research := newController(t, 2), buyer.Order{Capability: capability.Research}
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		done, err := control.Acquire(ctx, research)
		if err != nil {
			t.Fatal(err)
		}
		for range backlogFactor {
			if control.Backlogged() {
				t.Fatalf("backlogged with %d waiting", control.Waiting())
			}
			go func() { _, _ = control.Acquire(ctx, research) }()
			synctest.Wait()
		}
		if _, err := control.Acquire(ctx, buyer.Order{ParentClaim: "fee"}); err != nil || !control.Backlogged() {
			t.Errorf("a sub-hire got %v, with %d waiting", err, control.Waiting())
		}
		done()
		if synctest.Wait(); control.Backlogged() {
			t.Errorf("still backlogged, with %d waiting", control.Waiting())
		}
	})
}
