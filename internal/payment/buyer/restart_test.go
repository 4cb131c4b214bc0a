package buyer_test

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stellar/go-stellar-sdk/keypair"
	protocol "github.com/stellar/go-stellar-sdk/protocols/rpc"

	"souk/internal/model/session"
	"souk/internal/payment/buyer"
	"souk/internal/payment/seller"
	"souk/internal/payment/seller/sellertest"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/faultproxy"
	"souk/x402"
)

// paywall points the order at a real paywall with stored claims, through a proxy. It counts the runs of the work.
func (r *rig) paywall() (*faultproxy.Proxy, *atomic.Int32) {
	paywall, err := x402.NewPaywall(x402.PaywallConfig{Facilitator: r.Facilitator, Chain: r.Chain, Claims: seller.NewClaims(r.cfg.DB)})
	expect.NoError(r.t, err)
	runs := &atomic.Int32{}
	r.serve(paywall.Protect(x402.Route{Offer: r.offer}, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		runs.Add(1)
		answering(http.StatusOK)(w, request)
	})))
	proxy := faultproxy.Start(r.t, r.order.Endpoint+"/math")
	r.order.Endpoint = proxy.URL
	return proxy, runs
}

func whenPaid(f func(), fault faultproxy.Fault) faultproxy.Rule {
	return func(request faultproxy.Request) faultproxy.Fault {
		if request.Header.Get(x402.HeaderPayment) == "" {
			return faultproxy.Fault{}
		}
		f()
		return fault
	}
}

// afterReply runs f once the target has answered, and drops the answer.
func afterReply(f func()) faultproxy.Fault {
	return faultproxy.Fault{Rewrite: func(*faultproxy.Reply) { f() }, DropReply: true}
}

func nothing() {}

var dropRequest = faultproxy.Fault{DropRequest: true}

func TestARestartAtAnyStageOfASalePaysOnce(t *testing.T) {
	env := newEnv(t)
	for name, cutOff := range map[string]func(r *rig, seller *faultproxy.Proxy, die func()){
		"asking terms": func(_ *rig, seller *faultproxy.Proxy, die func()) { seller.Set(onCall("/math", die, dropRequest)) },
		"signing": func(r *rig, _ *faultproxy.Proxy, die func()) {
			r.rpc.Set(onCall("simulateTransaction", die, dropRequest))
		},
		"stored, not sent":  func(_ *rig, seller *faultproxy.Proxy, die func()) { seller.Set(whenPaid(die, dropRequest)) },
		"sent, in progress": func(_ *rig, seller *faultproxy.Proxy, die func()) { seller.Set(whenPaid(die, afterReply(nothing))) },
		"settled, reply lost": func(_ *rig, seller *faultproxy.Proxy, die func()) {
			seller.Set(whenPaid(nothing, afterReply(die)))
		},
		"confirming": func(r *rig, _ *faultproxy.Proxy, die func()) { r.rpc.Set(onCall("getTransaction", die, dropRequest)) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, env)
			r.cfg.RetryWindow = time.Second
			proxy, runs := r.paywall()
			ctx, die := context.WithCancel(t.Context())
			cutOff(r, proxy, die)
			r.crash(ctx)
			proxy.Set()
			if held := r.stored().Payment != nil; held != (r.used() == price) || held != (proxy.Count("/math") > 1) {
				t.Errorf("%s is held after %d requests", r.used(), proxy.Count("/math"))
			}
			if r.expect(r.buy(), paid); runs.Load() != 1 {
				t.Errorf("the work ran %d times", runs.Load())
			}
		})
	}
}

func TestARestartAtAnyStageOfAVoidGivesBackOnce(t *testing.T) {
	env := newEnv(t)
	for name, rule := range map[string]func(die func()) faultproxy.Rule{
		"not yet stored":   func(die func()) faultproxy.Rule { return onCall("getLedgerEntries", die, dropRequest) },
		"stored, not sent": func(die func()) faultproxy.Rule { return onCall("sendTransaction", die, dropRequest) },
		"sent":             func(die func()) faultproxy.Rule { return faultproxy.Every("sendTransaction", afterReply(die)) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, env)
			seller := r.sell(sellertest.Declines)
			ctx, die := context.WithCancel(t.Context())
			r.rpc.Set(rule(die))
			if r.crash(ctx); r.used() != price {
				t.Errorf("%s is held", r.used())
			}
			expect.NoError(t, buyer.New(r.cfg, r.market).Resume(t.Context()))
			r.expect(r.stored(), declinedVoided)
			r.expectOnePayment(seller)
		})
	}
}

func TestAHoldThatWasLeftOpenEndsWithNoRestart(t *testing.T) {
	r := newRig(t, newEnv(t))
	r.sell(sellertest.Declines)
	ctx, fail := context.WithCancel(t.Context())
	r.rpc.Set(onCall("getLedgerEntries", fail, dropRequest))
	life, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	running.Go(func() { buyer.New(r.cfg, r.market).Run(life) })
	r.crash(ctx)
	r.expect(r.await(func(p buyer.Purchase) bool { return p.Closed != 0 }), declinedVoided)
}

func TestResumeLeavesAloneWhatIsBeingFollowed(t *testing.T) {
	r := newRig(t, newEnv(t))
	r.sell(func(sale sellertest.Sale) {
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		expect.Equal(t, "Resume's error", buyer.New(r.cfg, r.market).Resume(ctx), nil)
		sellertest.Honest(sale)
	})
	r.expect(r.buy(), paid)
}

func TestTheSameOrderAtOnceIsPaidOnce(t *testing.T) {
	r := newRig(t, newEnv(t))
	r.sell(sellertest.Honest)
	b := buyer.New(r.cfg, r.market)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if purchase, err := b.Buy(t.Context(), r.order, withinBudget); err != nil || purchase.Status() != session.HirePaid {
				t.Errorf("got %s, %v", purchase.Status(), err)
			}
		})
	}
	group.Wait()
	r.expect(r.stored(), paid)
}

// sellOnce is a seller that keeps no replies, as the official paywall does not.
func sellOnce(sale sellertest.Sale) {
	if sale.Try == 1 {
		sellertest.Honest(sale)
	} else {
		sale.Reply(http.StatusPaymentRequired, "{}")
	}
}

func TestASellerThatKeepsNoReplies(t *testing.T) {
	env := newEnv(t)
	t.Run("an output survives a crash while the chain is away", func(t *testing.T) {
		r := newRig(t, env)
		r.sell(func(s sellertest.Sale) {
			r.rpc.Set(outage)
			sellOnce(s)
		})
		ctx, die := context.WithCancel(t.Context())
		dead := make(chan struct{})
		go func() {
			defer close(dead)
			_, _ = r.try(ctx)
		}()
		r.await(func(p buyer.Purchase) bool { return p.Output != nil })
		die()
		<-dead
		r.rpc.Set()
		r.expect(r.buy(), paid)
	})
	t.Run("it is not marked for an output that our crash lost", func(t *testing.T) {
		r := newRig(t, env)
		r.sell(sellOnce)
		ctx, die := context.WithCancel(t.Context())
		r.rpc.Set(onCall("getTransaction", die, dropRequest))
		r.crash(ctx)
		r.expect(r.buy(), outcome{session.HireLost, buyer.Interrupted, x402.Settled})
	})
}

func TestWithNoXLMTheHoldLastsUntilExpiry(t *testing.T) {
	for name, c := range map[string]struct {
		cashesLate bool
		want       outcome
	}{
		"left alone":  {false, outcome{session.HireDeclined, buyer.Declined, x402.Expired}},
		"cashed late": {true, lost},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, newEnv(t))
			r.cfg.Channels = r.cfg.Chain.Channels(keypair.MustRandom())
			seller := r.sell(sellertest.Declines)
			finish := r.buyLater()
			r.await(func(p buyer.Purchase) bool { return p.Verdict == buyer.Declined })
			r.Net.Advance(3 * time.Minute)
			looks := r.rpc.Count("getLedgerEntries")
			held := r.await(func(buyer.Purchase) bool { return r.rpc.Count("getLedgerEntries") > looks+3 })
			if held.Status() != session.HirePending || r.used() != price {
				t.Fatalf("before expiry the hire is %s, with %s held", held.Status(), r.used())
			}
			if c.cashesLate {
				seller.Sales()[0].Cash()
			}
			r.Net.Advance(time.Minute)
			r.expect(finish(), c.want)
		})
	}
}

func TestAfterALongSleep(t *testing.T) {
	const week = 7 * 24 * time.Hour
	for name, c := range map[string]struct {
		sleep   time.Duration
		arrives bool
		want    outcome
	}{
		"too little life is left": {180 * time.Second, false, excusedVoided},
		"expired":                 {time.Hour, false, outcome{session.HireFailed, buyer.Interrupted, x402.Expired}},
		"lapsed nonce, unspent":   {week / 3, false, outcome{session.HireFailed, buyer.Interrupted, x402.Expired}},
		"lapsed nonce, spent":     {week / 3, true, paid},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, newEnv(t))
			proxy, _ := r.paywall()
			ctx, die := context.WithCancel(t.Context())
			if proxy.Set(whenPaid(die, dropRequest)); c.arrives {
				proxy.Set(whenPaid(nothing, afterReply(die)))
			}
			r.crash(ctx)
			proxy.Set()
			r.Net.Advance(c.sleep)
			r.expect(r.buy(), c.want)
		})
	}
	t.Run("lapsed nonce, no history", func(t *testing.T) {
		r := newRig(t, newEnv(t))
		proxy, _ := r.paywall()
		ctx, die := context.WithCancel(t.Context())
		proxy.Set(whenPaid(die, dropRequest))
		r.crash(ctx)
		proxy.Set()
		r.Net.Advance(2 * week)
		r.rpc.Set(faultproxy.Every("getHealth", faultproxy.EditResult(func(h *protocol.GetHealthResponse) { h.OldestLedger = h.LatestLedger - 10 })))
		purchase := r.buy()
		if got := (outcome{purchase.Status(), purchase.Verdict, purchase.State}); got != (outcome{session.HireLost, buyer.Interrupted, x402.Unclear}) || r.used() != price {
			t.Errorf("got %v with %s used, want it counted as spent and nobody blamed", got, r.used())
		}
	})
}
