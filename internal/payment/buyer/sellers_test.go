package buyer_test

import (
	"context"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"souk/internal/model/session"
	"souk/internal/payment/buyer"
	"souk/internal/payment/seller/sellertest"
	"souk/internal/platform/safehttp"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/faultproxy"
	"souk/x402"
)

func endless(sale sellertest.Sale) {
	for chunk := make([]byte, 64<<10); ; {
		if _, err := sale.Writer.Write(chunk); err != nil {
			return
		}
	}
}

func pending(sale sellertest.Sale, hash string) {
	sale.Receipt(x402.Settlement{Reason: x402.ReasonPending, Transaction: hash})
	sale.Reply(http.StatusPaymentRequired, "{}")
}

func TestWhateverASellerDoesItCostsAtMostItsPrice(t *testing.T) {
	env := newEnv(t)
	for name, c := range map[string]struct {
		script func(sellertest.Sale)
		want   outcome
		reason string
	}{
		"honest":              {sellertest.Honest, paid, ""},
		"gives no receipt":    {func(s sellertest.Sale) { s.Cash(); s.Reply(200, sellertest.Output) }, paid, ""},
		"cashes, forges":      {func(s sellertest.Sale) { s.Cash(); sellertest.ForgesReceipt(s) }, paid, ""},
		"declines":            {sellertest.Declines, declinedVoided, "not this input"},
		"throttled":           {func(s sellertest.Sale) { s.Reply(429, "slow down") }, declinedVoided, "slow down"},
		"fails":               {sellertest.Fails, failedVoided, "500: it broke"},
		"stays unavailable":   {func(s sellertest.Sale) { s.Reply(503, "") }, failedVoided, "503"},
		"hangs up":            {sellertest.Sale.HangUp, failedVoided, "did not arrive"},
		"refuses the payment": {func(s sellertest.Sale) { s.Reply(402, "{}") }, failedVoided, "402"},
		"pending for ever":    {func(s sellertest.Sale) { pending(s, "") }, failedVoided, x402.ReasonPending},
		"forges a receipt":    {sellertest.ForgesReceipt, failedVoided, "no such payment"},
		"never stops":         {endless, failedVoided, "too large"},
		"terminal codes":      {func(s sellertest.Sale) { s.Reply(500, "\x1b[2J\n"+strings.Repeat("x", 9000)) }, failedVoided, "xxx"},
		"declines and cashes": {sellertest.DeclinesAndCashes, lost, "took the payment"},
		"cashes for rubbish":  {sellertest.CashesForRubbish, lost, "not valid"},
		"cashes, never stops": {func(s sellertest.Sale) { s.Cash(); endless(s) }, lost, "too large"},
		"cashes, disappears":  {func(s sellertest.Sale) { s.Cash(); s.HangUp() }, lost, "did not arrive"},
		"loses its first reply": {func(s sellertest.Sale) {
			if s.Cash(); s.Try == 1 {
				s.HangUp()
			}
			s.Reply(200, sellertest.Output)
		}, paid, ""},
		"cashes, fails, makes good": {func(s sellertest.Sale) {
			if s.Cash(); s.Try == 1 {
				sellertest.Fails(s)
				return
			}
			s.Reply(200, sellertest.Output)
		}, paid, ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, env)
			r.order.Body = []byte(`{"expression":"2+2","padding":"` + strings.Repeat("x", 50_000) + `"}`)
			seller := r.sell(c.script)
			purchase := r.buy()
			r.expect(purchase, c.want)
			r.expectOnePayment(seller)
			if !strings.Contains(purchase.Reason, c.reason) || len(purchase.Reason) > 1000 || strings.ContainsAny(purchase.Reason, "\x1b\n") {
				t.Errorf("the reason is %q, want one short line with %q", purchase.Reason, c.reason)
			}
			if seller.Sales()[0].Cash().Success {
				t.Error("the payment could be cashed after its hold had ended")
			}
			sales := len(seller.Sales())
			if r.expect(r.buy(), c.want); len(seller.Sales()) != sales {
				t.Error("a repeat of the order went to the seller")
			}
		})
	}
}

func TestASellerThatStallsIsTimedOut(t *testing.T) {
	r := newRig(t, newEnv(t))
	r.order.Timeout = time.Second
	r.sell(func(s sellertest.Sale) {
		s.Reply(200, `{"result":`)
		s.Writer.(http.Flusher).Flush()
		<-s.Request.Context().Done()
	})
	purchase := r.buy()
	if r.expect(purchase, failedVoided); !strings.Contains(purchase.Reason, "within 1s") {
		t.Errorf("the reason is %q", purchase.Reason)
	}
}

func TestASellerThatIsStartingGetsTimeOnlyIfItAsks(t *testing.T) {
	env := newEnv(t)
	for retryAfter, want := range map[string]outcome{"1": paid, "": failedUnsigned} {
		r := newRig(t, env)
		r.cfg.RetryWindow = time.Minute
		r.sell(sellertest.Honest)
		proxy := faultproxy.Start(t, r.order.Endpoint+"/math")
		starting := faultproxy.Fault{Answer: &faultproxy.Reply{Status: 503, Header: http.Header{"Retry-After": {retryAfter}}}}
		proxy.Set(faultproxy.Next("/math", starting, starting, starting, starting))
		r.order.Endpoint = proxy.URL
		r.expect(r.buy(), want)
	}
}

func TestAnotherPaymentsReceiptProvesNothing(t *testing.T) {
	env := newEnv(t)
	first, second := newRig(t, env), newRig(t, env)
	first.sell(sellertest.Honest)
	old := first.buy().Tx
	second.sell(func(s sellertest.Sale) {
		s.Receipt(x402.Settlement{Success: true, Transaction: old})
		s.Reply(200, sellertest.Output)
	})
	second.expect(second.buy(), failedVoided)
}

func TestASellerMayBeatTheVoid(t *testing.T) {
	r := newRig(t, newEnv(t))
	seller := r.sell(sellertest.Declines)
	r.rpc.Set(onCall("sendTransaction", func() { seller.Sales()[0].Cash() }, faultproxy.Fault{}))
	r.expect(r.buy(), lost)
}

func TestAPendingSettlementStaysHeldAndShowsItsHash(t *testing.T) {
	r := newRig(t, newEnv(t))
	r.cfg.RetryWindow = time.Minute
	hash := strings.Repeat("cd", 32)
	var landed atomic.Bool
	seller := r.sell(func(s sellertest.Sale) {
		if landed.Load() {
			sellertest.Honest(s)
		} else {
			pending(s, hash)
		}
	})
	finish := r.buyLater()
	hire := r.await(func(p buyer.Purchase) bool { return p.Tx != "" }).Hire()
	if hire.Status != session.HirePending || hire.Tx != hash || r.used() != price {
		t.Errorf("the hire is %+v, with %s held", hire, r.used())
	}
	landed.Store(true)
	r.expect(finish(), paid)
	r.expectOnePayment(seller)
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	env := newEnv(t)
	elsewhere := sellertest.Serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	redirect := http.RedirectHandler(elsewhere, http.StatusTemporaryRedirect)

	r := newRig(t, env)
	r.serve(redirect)
	r.expect(r.buy(), failedUnsigned)

	r = newRig(t, env)
	r.sell(func(s sellertest.Sale) { redirect.ServeHTTP(s.Writer, s.Request) })
	r.expect(r.buy(), failedVoided)
}

func TestOurGuardBlamesOnlyASellerThatMovesBehindIt(t *testing.T) {
	env := newEnv(t)
	open, guarded := safehttp.Trusted(true), safehttp.Guarded(safehttp.Guard{Offline: true})

	r := newRig(t, env)
	r.sell(sellertest.Honest)
	r.market.route = func(o buyer.Order) buyer.Route { return buyer.Route{URL: o.Endpoint, Client: guarded} }
	r.expect(r.buy(), outcome{session.HireFailed, buyer.Unusable, ""})

	r = newRig(t, env)
	seller := r.sell(sellertest.DeclinesAndCashes)
	r.market.route = func(o buyer.Order) buyer.Route {
		if len(seller.Sales()) > 0 { // As when its name has come to mean a private address.
			return buyer.Route{URL: o.Endpoint, Client: guarded}
		}
		return buyer.Route{URL: o.Endpoint, Client: open}
	}
	r.expect(r.buy(), lost)
}

func TestAPaidReplyIsCollectedThroughAProxyWhoseSellerRestarts(t *testing.T) {
	env := newEnv(t)
	for _, status := range []int{http.StatusNotFound, http.StatusRequestTimeout, 521} {
		r := newRig(t, env)
		var asked atomic.Int32
		r.sell(func(s sellertest.Sale) {
			switch asked.Add(1) {
			case 1:
				s.Cash()
				s.Reply(status, "")
			case 2:
				s.Reply(status, "")
			default:
				s.Reply(http.StatusOK, sellertest.Output)
			}
		})
		r.expect(r.buy(), paid)
	}
}

// paidSender carries the requests that have a payment. With it a test can time one out, and wait for no clock.
type paidSender func(*http.Request) (*http.Response, error)

func (send paidSender) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Header.Get(x402.HeaderPayment) == "" {
		return http.DefaultTransport.RoundTrip(request)
	}
	return send(request)
}

func ownRouteBy(send paidSender) func(buyer.Order) buyer.Route {
	return func(order buyer.Order) buyer.Route {
		return buyer.Route{URL: order.Endpoint, Client: &http.Client{Transport: send}, Own: true}
	}
}

func TestOurOwnWorkerFailsIfItIsTooSlow(t *testing.T) {
	r := newRig(t, newEnv(t))
	r.market.route = ownRouteBy(http.DefaultTransport.RoundTrip)
	paywall := expect.Must(x402.NewPaywall(x402.PaywallConfig{Facilitator: r.Facilitator, Chain: r.Chain, Logger: slog.New(slog.DiscardHandler)}))
	slow := func(_ http.ResponseWriter, request *http.Request) { <-request.Context().Done() }
	r.serve(paywall.Protect(x402.Route{Offer: r.offer, Timeout: time.Millisecond}, http.HandlerFunc(slow)))
	r.expect(r.buy(), failedVoided)
}

func TestTroubleOfOursMarksNobody(t *testing.T) {
	env := newEnv(t)
	t.Run("our own seller cannot settle", func(t *testing.T) {
		r := newRig(t, env)
		r.sell(func(s sellertest.Sale) { s.Reply(503, "") })
		r.market.route = ownRouteBy(http.DefaultTransport.RoundTrip)
		r.expect(r.buy(), excusedVoided)
	})
	t.Run("our own paywall is held up after the sale", func(t *testing.T) {
		r := newRig(t, env)
		seller := r.sell(func(s sellertest.Sale) { s.Cash(); s.Reply(200, sellertest.Output) })
		r.market.route = ownRouteBy(func(paid *http.Request) (*http.Response, error) {
			response, err := http.DefaultTransport.RoundTrip(paid)
			if err == nil && len(seller.Sales()) <= 2 {
				response.Body.Close()
				return nil, context.DeadlineExceeded
			}
			return response, err
		})
		r.expect(r.buy(), paid)
	})
	t.Run("our own paywall never answers", func(t *testing.T) {
		r := newRig(t, env)
		r.sell(sellertest.Honest)
		r.market.route = ownRouteBy(func(*http.Request) (*http.Response, error) { return nil, context.DeadlineExceeded })
		r.expect(r.buy(), excusedVoided)
	})
	t.Run("our listing is out of date", func(t *testing.T) {
		r := newRig(t, env)
		r.sell(sellertest.Honest)
		r.order.Price--
		r.market.listingChanged = true
		r.expect(r.buy(), outcome{session.HireFailed, buyer.Interrupted, ""})
	})
	t.Run("a changed listing does not excuse a theft", func(t *testing.T) {
		r := newRig(t, env)
		r.sell(sellertest.DeclinesAndCashes)
		r.market.listingChanged = true
		r.expect(r.buy(), lost)
	})
	t.Run("the chain is away for longer than our patience", func(t *testing.T) {
		r := newRig(t, env)
		var away atomic.Bool
		seller := r.sell(func(s sellertest.Sale) {
			if s.Try == 1 {
				away.Store(true)
				r.rpc.Set(outage)
			}
			if away.Load() {
				s.Reply(503, "")
			} else {
				sellertest.Honest(s)
			}
		})
		finish := r.buyLater()
		r.await(func(buyer.Purchase) bool { return r.rpc.Count("getHealth") > 10 })
		away.Store(false)
		r.rpc.Set()
		r.expect(finish(), paid)
		r.expectOnePayment(seller)
	})
}
