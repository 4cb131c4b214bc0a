package x402_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"souk/internal/platform/ctxsync"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/faultproxy"
	"souk/x402"
	"souk/x402/internal/x402test"
	"souk/x402/stellar"
)

// remote serves a facilitator over HTTP, behind a proxy.
func remote(t *testing.T, facilitator x402.Facilitator) (*x402.RemoteFacilitator, *faultproxy.Proxy) {
	server := httptest.NewServer(x402.FacilitatorHandler(facilitator))
	t.Cleanup(server.Close)
	proxy := faultproxy.Start(t, server.URL)
	return &x402.RemoteFacilitator{URL: proxy.URL}, proxy
}

func TestReplyIsWithheldUntilSettled(t *testing.T) {
	t.Parallel()
	m := x402test.Start(t)
	facilitator, proxy := remote(t, m.Facilitator)
	s := openShop(t, m, stock{cfg: x402.PaywallConfig{Facilitator: facilitator}})
	failure := func(fields string) faultproxy.Fault {
		return faultproxy.Status(http.StatusOK, `{"success":false,"network":"stellar:testnet",`+fields+`}`)
	}
	var sales int64
	for name, c := range map[string]struct {
		fault  faultproxy.Fault
		reason string
	}{
		"refusal":            {failure(`"transaction":"","errorReason":"no"`), "no"},
		"refusal, no reason": {failure(`"transaction":""`), x402.ReasonUnexpectedSettle},
		"refusal as a 400":   {faultproxy.Status(400, `{"success":false,"errorReason":"no"}`), "no"},
		"poll ran out":       {failure(`"transaction":"` + strings.Repeat("ab", 32) + `","errorReason":"failed"`), x402.ReasonPending},
		"its own fault":      {faultproxy.Status(500, `{"success":false,"errorReason":"unexpected_settle_error"}`), x402.ReasonPending},
		"not JSON":           {faultproxy.Status(200, "<html>"), x402.ReasonPending},
		"no verdict":         {faultproxy.Status(200, `{"success":null}`), x402.ReasonPending},
		"no answer":          {faultproxy.Fault{DropRequest: true}, x402.ReasonPending},
	} {
		t.Run(name, func(t *testing.T) {
			proxy.Set(faultproxy.Next("/settle", c.fault))
			payment := s.sign(t)
			s.post(t, "figs", payment).wantReason(t, c.reason)
			s.want(t, sales+1, sales)
			s.post(t, "figs", payment).wantGoods(t, "figs")
			sales++
			s.want(t, sales, sales)
		})
	}
}

func TestFacilitatorThatDeniesTheSellerEndsASaleAtOnce(t *testing.T) {
	t.Parallel()
	m := x402test.Start(t)
	facilitator, proxy := remote(t, m.Facilitator)
	s := openShop(t, m, stock{cfg: x402.PaywallConfig{Facilitator: facilitator}})

	proxy.Set(faultproxy.Every("/settle", faultproxy.Status(http.StatusUnauthorized, `{"error":"no such key: hunter2"}`)))
	for range 3 {
		got := s.post(t, "figs", s.sign(t))
		got.wantReason(t, x402.ReasonFacilitatorDenied)
		if strings.Contains(got.body+got.settlement.Message, "hunter2") {
			t.Errorf("the buyer was told the facilitator's words: %+v", got)
		}
	}
	s.want(t, 1, 0) // Only the first job was done unpaid.

	proxy.Set(faultproxy.Every("/verify", faultproxy.Status(http.StatusForbidden, "")))
	s.post(t, "figs", s.sign(t)).wantReason(t, x402.ReasonFacilitatorDenied)

	proxy.Set()
	s.post(t, "figs", s.sign(t)).wantGoods(t, "figs")
	s.want(t, 2, 1)
}

func TestRefusalDoesNotUndoAnEarlierSubmission(t *testing.T) {
	t.Parallel()
	m := x402test.Start(t)
	facilitator, proxy := remote(t, m.Facilitator)
	s := openShop(t, m, stock{cfg: x402.PaywallConfig{Facilitator: facilitator}})
	refusal := faultproxy.Status(http.StatusOK, `{"success":false,"errorReason":"over_the_fee_cap"}`)
	for _, hash := range []string{strings.Repeat("ab", 32), ""} {
		pending := faultproxy.Status(http.StatusOK, `{"success":false,"errorReason":"settlement_pending","transaction":"`+hash+`"}`)
		proxy.Set(faultproxy.Next("/settle", pending, refusal))
		payment := s.sign(t)
		for range 2 {
			got := s.post(t, "figs", payment)
			got.wantReason(t, x402.ReasonPending)
			expect.Equal(t, "the pending transaction", got.settlement.Transaction, hash)
		}
		m.Settle(t, payment)
		s.post(t, "figs", payment).wantGoods(t, "figs")
	}
	s.want(t, 2, 2)
}

func TestChainOverrulesAFacilitatorThatSettledAndSaysOtherwise(t *testing.T) {
	t.Parallel()
	m := x402test.Start(t)
	facilitator, proxy := remote(t, m.Facilitator)
	s := openShop(t, m, stock{cfg: x402.PaywallConfig{Facilitator: facilitator}})
	proxy.Set(faultproxy.Next("/settle", faultproxy.Fault{DropReply: true}, faultproxy.Fault{Repeat: 1}))
	for range 2 {
		s.post(t, "figs", s.sign(t)).wantGoods(t, "figs")
	}
	s.want(t, 2, 2)
}

func TestNothingRunsWhileFacilitatorOrChainIsDown(t *testing.T) {
	t.Parallel()
	m := x402test.Start(t)
	facilitator, proxy := remote(t, m.Facilitator)
	s := openShop(t, m, stock{cfg: x402.PaywallConfig{Facilitator: facilitator}})
	payment := s.sign(t)

	proxy.Set(faultproxy.Every("/verify", faultproxy.Fault{DropRequest: true}))
	s.post(t, "figs").wantReason(t, "payment required")
	s.post(t, "figs", payment).wantStatus(t, http.StatusServiceUnavailable)
	proxy.Set()
	m.RPC.Set(faultproxy.Every("simulateTransaction", faultproxy.Status(502, "")))
	s.post(t, "figs", payment).wantStatus(t, http.StatusServiceUnavailable)
	s.want(t, 0, 0)

	m.RPC.Set()
	s.post(t, "figs", payment).wantGoods(t, "figs")
}

func TestSlowSettlementIsPendingAndLandsOnce(t *testing.T) {
	t.Parallel()
	m := x402test.Start(t)
	facilitator := m.NewFacilitator(t, stellar.FacilitatorConfig{SettleWait: 50 * time.Millisecond})
	s := openShop(t, m, stock{cfg: x402.PaywallConfig{Facilitator: facilitator}})
	payment := s.sign(t)
	sending, release := m.Hold(t, "sendTransaction")

	s.post(t, "figs", payment).wantReason(t, x402.ReasonPending)
	<-sending
	pending := s.post(t, "figs", payment)
	pending.wantReason(t, x402.ReasonPending)
	// That the chain cannot be asked is no refusal either.
	m.RPC.Set(faultproxy.Every("getLedgerEntries", faultproxy.Status(502, "")))
	s.post(t, "figs", payment).wantReason(t, x402.ReasonPending)
	s.want(t, 1, 0)

	m.RPC.Set()
	release()
	paid := do(t, s.transport(), request(t, s.url, "figs", payment))
	paid.wantGoods(t, "figs")
	if paid.settlement.Transaction != pending.settlement.Transaction {
		t.Errorf("%q was pending and %q landed", pending.settlement.Transaction, paid.settlement.Transaction)
	}
	s.want(t, 1, 1)
}

func TestPaymentSpentDuringTheWork(t *testing.T) {
	t.Parallel()
	m := x402test.Start(t)
	var meanwhile func()
	s := openShop(t, m, stock{handler: func(w http.ResponseWriter, r *http.Request) { meanwhile(); echo(w, r) }})
	for _, meanwhileDo := range []func(x402.Payment){
		func(payment x402.Payment) { m.Void(t, payment) },
		func(x402.Payment) { m.Net.Advance(6 * time.Minute) },
	} {
		payment := s.sign(t)
		meanwhile = func() { meanwhileDo(payment) }
		for range 2 {
			s.post(t, "figs", payment).wantReason(t, x402.ReasonInvalidState)
		}
	}
	s.want(t, 2, 0)

	payment := s.sign(t)
	meanwhile = func() { m.Settle(t, payment) } // Someone else submits it first, and the seller still has the money.
	s.post(t, "figs", payment).wantGoods(t, "figs")
	s.want(t, 3, 1)

	spent := s.sign(t)
	m.Settle(t, spent) // But a payment that it never claimed buys nothing.
	s.post(t, "figs", spent).wantReason(t, "invalid_exact_stellar_payload_simulation_failed")
	s.want(t, 3, 2)
}

// hooks notes the calls of a paywall's hooks, which fail while broken is set.
type hooks struct {
	broken atomic.Bool
	mu     sync.Mutex
	calls  []string
}

func (h *hooks) config(claims x402.ClaimStore) x402.PaywallConfig {
	note := func(name string) func(context.Context, x402.Claim) error {
		return func(_ context.Context, claim x402.Claim) error {
			h.mu.Lock()
			defer h.mu.Unlock()
			h.calls = append(h.calls, name+"/"+string(claim.State))
			if h.broken.Load() {
				return errors.New("the hook's database is down")
			}
			return nil
		}
	}
	return x402.PaywallConfig{Claims: claims, Settled: note("Settled"), Abandoned: note("Abandoned")}
}

// want checks the calls since it was last asked.
func (h *hooks) want(t *testing.T, calls ...string) {
	t.Helper()
	h.mu.Lock()
	defer h.mu.Unlock()
	if !slices.Equal(h.calls, calls) {
		t.Errorf("the hooks ran as %v, want %v", h.calls, calls)
	}
	h.calls = nil
}

func TestSettledHookIsReplayedUntilItWorks(t *testing.T) {
	t.Parallel()
	m, claims := x402test.Start(t), x402.NewMemoryStore()
	var h hooks
	h.broken.Store(true)
	s := openShop(t, m, stock{cfg: h.config(claims)})
	payment := s.sign(t)
	s.post(t, "figs", payment).wantReason(t, x402.ReasonPending)
	if err := s.paywall.Reconcile(t.Context()); err == nil {
		t.Error("Reconcile hid the hook's failure")
	}
	h.want(t, "Settled/settled", "Settled/settled")

	m.Net.Advance(30 * 24 * time.Hour) // The chain forgets the payment.
	h.broken.Store(false)
	restarted := openShop(t, m, stock{cfg: h.config(claims)})
	restarted.reconcile(t)
	restarted.reconcile(t)
	restarted.post(t, "figs", payment).wantGoods(t, "figs")
	h.want(t, "Settled/settled")
	restarted.want(t, 0, 1)
}

// dyingStore takes so many writes and then no more, which leaves what a crash would.
type dyingStore struct {
	x402.ClaimStore
	updates atomic.Int64
}

func (s *dyingStore) Update(ctx context.Context, claim x402.Claim) error {
	if s.updates.Add(-1) < 0 {
		return errors.New("the process has died")
	}
	return s.ClaimStore.Update(ctx, claim)
}

func TestSaleGoesOnAfterACrash(t *testing.T) {
	t.Parallel()
	m := x402test.Start(t)
	var h hooks
	// crash leaves a claim with no reply (0 updates), or one that was settled and not closed (1).
	crash := func(t *testing.T, updates int64) (*shop, x402.Payment) {
		store := &dyingStore{ClaimStore: x402.NewMemoryStore()}
		store.updates.Store(updates)
		dying := openShop(t, m, stock{cfg: x402.PaywallConfig{Claims: store}})
		payment := dying.sign(t)
		dying.post(t, "figs", payment).wantStatus(t, []int{503, 402}[updates])
		return openShop(t, m, stock{cfg: h.config(store.ClaimStore)}), payment
	}

	t.Run("before the reply was stored", func(t *testing.T) {
		s, payment := crash(t, 0)
		s.reconcile(t)
		s.want(t, 0, 0)
		s.post(t, "dates", payment).wantStatus(t, http.StatusConflict)
		s.post(t, "figs", payment).wantGoods(t, "figs")
		h.want(t, "Settled/settled")
		s.want(t, 1, 1)
	})
	t.Run("after the settlement", func(t *testing.T) {
		s, payment := crash(t, 1)
		s.reconcile(t)
		h.want(t, "Settled/settled")
		s.post(t, "figs", payment).wantGoods(t, "figs")
		s.want(t, 0, 2)
	})
	t.Run("cashed by someone else with no reply stored", func(t *testing.T) {
		s, payment := crash(t, 0)
		m.Settle(t, payment)
		s.reconcile(t)
		for range 2 {
			s.post(t, "figs", payment).wantGoods(t, "figs")
		}
		h.want(t, "Settled/settled")
		s.want(t, 1, 3)
	})
	t.Run("voided", func(t *testing.T) {
		s, payment := crash(t, 0)
		m.Void(t, payment)
		s.reconcile(t)
		s.post(t, "figs", payment).wantReason(t, x402.ReasonInvalidState)
		h.want(t, "Abandoned/voided")
		s.want(t, 0, 3)
	})
	t.Run("never asked for again", func(t *testing.T) {
		s, _ := crash(t, 0)
		s.reconcile(t)
		h.want(t)
		m.Net.Advance(6 * time.Minute)
		s.reconcile(t)
		s.reconcile(t)
		h.want(t, "Abandoned/expired")
	})
}

func TestReplyThatIsPaidForStaysOwed(t *testing.T) {
	t.Parallel()
	m, store := x402test.Start(t), &dyingStore{ClaimStore: x402.NewMemoryStore()}
	dying := openShop(t, m, stock{cfg: x402.PaywallConfig{Claims: store}})
	cashed, open := dying.sign(t), dying.sign(t)
	for _, payment := range []x402.Payment{cashed, open} {
		dying.post(t, "figs", payment).wantStatus(t, http.StatusServiceUnavailable)
	}
	hash := m.Settle(t, cashed)

	var work http.HandlerFunc
	s := openShop(t, m, stock{
		cfg:     x402.PaywallConfig{Claims: store.ClaimStore, MaxJobsPerPayer: 1},
		handler: func(w http.ResponseWriter, r *http.Request) { work(w, r) },
	})
	wantOwed := func() {
		got := s.post(t, "figs", cashed)
		if !got.settlement.Pending() || got.settlement.Transaction != hash || strings.Contains(got.body, "nothing was charged") {
			t.Errorf("got %d %q with %+v, want it pending as %s", got.status, got.body, got.settlement, hash)
		}
	}
	work = func(http.ResponseWriter, *http.Request) { panic("it broke") }
	wantOwed()
	work = func(w http.ResponseWriter, r *http.Request) { // While it runs, the payer has no room for another job.
		work = echo
		wantOwed()
		s.post(t, "figs", open).wantStatus(t, http.StatusTooManyRequests)
		echo(w, r)
	}
	s.post(t, "figs", s.sign(t)).wantGoods(t, "figs")
	s.post(t, "figs", cashed).wantGoods(t, "figs")
	s.want(t, 3, 2)
}

func TestReplyStaysOwedIfThePaymentIsCashedDuringWorkThatFails(t *testing.T) {
	t.Parallel()
	m := x402test.Start(t)
	var h hooks
	var work http.HandlerFunc
	s := openShop(t, m, stock{cfg: h.config(nil), handler: func(w http.ResponseWriter, r *http.Request) { work(w, r) }})
	payment := s.sign(t)
	work = func(w http.ResponseWriter, _ *http.Request) {
		work = echo
		m.Settle(t, payment)
		w.WriteHeader(http.StatusInternalServerError)
	}
	s.post(t, "figs", payment).wantReason(t, x402.ReasonPending)
	s.post(t, "figs", payment).wantGoods(t, "figs")
	h.want(t, "Settled/settled")
	s.want(t, 2, 1)
}

// distantStore takes its time over a lock, as a store far away does.
type distantStore struct{ x402.ClaimStore }

func (s distantStore) TryLock(ctx context.Context, key string) (func(), error) {
	if err := ctxsync.Sleep(ctx, time.Second); err != nil {
		return nil, err
	}
	return s.ClaimStore.TryLock(ctx, key)
}

func TestRunClosesEachClaimThatNoRequestHolds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var h hooks
		store := distantStore{x402.NewMemoryStore()}
		expect.NoError(t, store.Create(t.Context(), x402.Claim{Key: "free", State: x402.Expired}))
		expect.NoError(t, store.Create(t.Context(), x402.Claim{Key: "held", State: x402.Settled}))
		unlock := expect.Must(store.Lock(t.Context(), "held"))
		cfg := h.config(store)
		cfg.Facilitator, cfg.Chain = &x402.RemoteFacilitator{}, &stellar.Chain{} // Decided claims need neither.
		go expect.Must(x402.NewPaywall(cfg)).Run(t.Context())

		time.Sleep(time.Minute)
		h.want(t, "Abandoned/expired")
		unlock()
		time.Sleep(time.Minute)
		h.want(t, "Settled/settled")
	})
}

func TestAbandonedHookIsReplayedAfterFailedWork(t *testing.T) {
	t.Parallel()
	var h hooks
	s := openShop(t, x402test.Start(t), stock{cfg: h.config(nil), handler: http.NotFound})
	s.post(t, "", s.sign(t)).wantStatus(t, http.StatusNotFound)
	h.want(t, "Abandoned/open")

	h.broken.Store(true)
	s.post(t, "", s.sign(t)).wantStatus(t, http.StatusServiceUnavailable)
	h.broken.Store(false)
	s.Net.Advance(6 * time.Minute)
	s.reconcile(t)
	h.want(t, "Abandoned/open", "Abandoned/expired")
	s.want(t, 2, 0)
}

func TestFacilitatorOverHTTP(t *testing.T) {
	t.Parallel()
	m := x402test.Start(t)
	facilitator, proxy := remote(t, m.Facilitator)
	facilitator.URL, facilitator.APIKey = proxy.URL+"/x402/", "a-key"
	proxy.Set(func(r faultproxy.Request) faultproxy.Fault {
		if r.Header.Get("Authorization") != "Bearer a-key" {
			return faultproxy.Status(http.StatusUnauthorized, "who are you?")
		}
		return faultproxy.Fault{}
	})
	supported, err := facilitator.Supported(t.Context())
	if err != nil || len(supported.Kinds) != 1 || string(supported.Kinds[0].Extra) != `{"areFeesSponsored":true}` ||
		!slices.Equal(supported.Signers["stellar:*"], []string{m.Sponsor.Address()}) {
		t.Errorf("it supports %+v (%v)", supported, err)
	}
	facilitator.APIKey = ""
	if _, err := facilitator.Verify(t.Context(), m.Sign(t), m.Offer); err == nil || !strings.Contains(err.Error(), "401") {
		t.Errorf("with no key: %v", err)
	}

	proxy.Set()
	for _, body := range []string{"", "{}", "[]", `{"paymentPayload":7}`, `{"x":"` + strings.Repeat("x", 1<<20) + `"}`} {
		do(t, nil, request(t, proxy.URL+"/settle", body)).wantStatus(t, http.StatusBadRequest)
	}
	do(t, nil, request(t, proxy.URL+"/refund", "")).wantStatus(t, http.StatusNotFound)
}
