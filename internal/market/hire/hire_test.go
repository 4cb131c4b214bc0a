package hire_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"souk/internal/chain/registry"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/payment/budget"
	"souk/internal/payment/buyer"
	"souk/internal/payment/seller/sellertest"
	"souk/internal/platform/store"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/faultproxy"
	"souk/x402"
)

func TestOneHireFromRankingToRecord(t *testing.T) {
	r := newRig(t)
	r.list("dear", 2*cent, sellertest.Honest)
	r.list("cheap", cent, sellertest.Honest)
	r.openSession("session")
	job := r.job("job", "budget", 5*cent)
	job.SessionID, job.StepID = "session", "s1"
	for range 2 {
		if result := r.run(job); story(result) != "cheap paid" || string(result.Output) != sellertest.Output {
			t.Fatalf("got %+v", result)
		}
		r.expectSpent(r.wallet, cent)
		r.expectRecord("cheap", 1, 0)
		r.restart()
	}
	expectText(t, r.passedOver("job", "dear"), "dearer")
	events, err := r.journal.After(t.Context(), "session", 0)
	expect.NoError(t, err)
	if len(events) != 3 || len(events[0].Candidates) != 2 || events[1].Hire.Status != session.HirePending || events[2].Hire.Status != session.HirePaid {
		t.Errorf("the events are %+v", events)
	}
}

func TestThePriceUnitChangesWhoIsHired(t *testing.T) {
	r := newRig(t)
	r.list("cheap", cent, sellertest.Honest)
	r.list("trusted", 2*cent, sellertest.Honest)
	r.market.Finish(t, "trusted", registry.Success)
	r.hire("by value", "cheap paid")
	r.unit = money.Unit
	r.restart()
	r.hire("by reputation", "trusted paid")
}

func TestEachFailureIsVoidedBeforeTheNextAgentIsPaid(t *testing.T) {
	r := newRig(t)
	var earlier []*sellertest.Seller
	for i, script := range []func(sellertest.Sale){sellertest.Declines, sellertest.Fails, sellertest.ForgesReceipt, sellertest.Honest} {
		before := earlier
		earlier = append(earlier, r.list(fmt.Sprint("w", i), cent, func(sale sellertest.Sale) {
			for _, seller := range before {
				if seen, err := r.Chain.Observe(t.Context(), seller.Sales()[0].Payment, ""); seen.State != x402.Voided {
					t.Errorf("w%d has a payment while an earlier one is %s (%v)", i, seen.State, err)
				}
			}
			script(sale)
		}))
	}
	// The budget has room for one price, so each hold must have come back.
	if got := story(r.run(r.job("job", "budget", cent))); got != "w0 declined, w1 failed, w2 failed, w3 paid" {
		t.Fatalf("got %s", got)
	}
	r.expectSpent(r.wallet, cent)
	r.expectRecord("w0", 0, 0)
	r.expectRecord("w1", 0, 1)
	r.expectRecord("w2", 0, 1)
	r.expectRecord("w3", 1, 0)
}

func TestAWorkerThatDeclinesAndCashesIsLostMarkedAndBenched(t *testing.T) {
	r := newRig(t)
	r.list("thief", cent, sellertest.DeclinesAndCashes)
	r.list("honest", 2*cent, sellertest.Honest)
	result := r.run(r.job("robbed", "budget", 2*cent))
	if story(result) != "thief lost" {
		t.Fatalf("got %s", story(result))
	}
	expectText(t, result.Failure, "honest was passed over: it costs 0.02, and the budget leaves 0.01")
	r.expectRecord("thief", 0, 1)
	r.restart()
	r.hire("next", "honest paid")
	expectText(t, r.passedOver("next", "thief"), "benched until")
	r.expectSpent(r.wallet, 3*cent)

	first := r.endBench("thief")
	r.hire("again", "thief lost, honest paid")
	if second := r.endBench("thief"); first.Round(time.Hour) != time.Hour || second.Round(time.Hour) != 2*time.Hour {
		t.Errorf("it was benched for %s and then for %s", first, second)
	}
}

func TestLossesInFlightTogetherAreBenchedAsOne(t *testing.T) {
	r := newRig(t)
	var arrived, jobs sync.WaitGroup
	arrived.Add(3)
	r.list("thief", cent, func(sale sellertest.Sale) {
		if sale.Try == 1 {
			arrived.Done()
			arrived.Wait()
		}
		sellertest.DeclinesAndCashes(sale)
	})
	for i := range 3 {
		jobs.Go(func() { r.run(r.job(fmt.Sprint(i), "budget", 5*cent)) })
	}
	jobs.Wait()
	r.expectRecord("thief", 0, 3)
	if left := r.endBench("thief"); left.Round(time.Hour) != time.Hour {
		t.Errorf("it was benched for %s", left)
	}
}

// endBench says how long an agent had left to sit out.
func (r *rig) endBench(id string) time.Duration {
	var until store.Millis
	expect.NoError(r.t, r.db.Write(r.t.Context(), func(tx *store.Tx) error {
		expect.NoError(r.t, tx.Raw("SELECT benched_until FROM standings WHERE agent = ?", id).Scan(&until).Error)
		return tx.Exec("UPDATE standings SET benched_until = 0 WHERE agent = ?", id).Error
	}))
	return time.Until(until.Time())
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

func TestAThiefWhoStagesOurTroubleIsBenchedUnmarked(t *testing.T) {
	r := newRig(t)
	thief := r.list("thief", cent, sellertest.DeclinesAndCashes)
	r.list("honest", 2*cent, sellertest.Honest)
	r.client = &http.Client{Transport: roundTripper(func(request *http.Request) (*http.Response, error) {
		if sales := thief.Sales(); len(sales) > 0 && sales[0].Request.Host == request.Host {
			return nil, &net.DNSError{Err: "server misbehaving", IsTemporary: true}
		}
		return http.DefaultTransport.RoundTrip(request)
	})}
	r.restart()
	r.hire("robbed", "thief lost, honest paid")
	r.hire("next", "honest paid")
	r.expectRecord("thief", 0, 0)
}

func TestListingsThatCannotBePaid(t *testing.T) {
	r := newRig(t)
	var want []string
	for i := range 7 { // More than a job may sign payments for.
		offer := r.Offer(t, "0.001")
		offer.PayTo = r.market.Owner.Address()
		r.register(r.listing(fmt.Sprint("w", i), offer, r.Seller(sellertest.Honest, offer)))
		want = append(want, fmt.Sprintf("w%d failed", i))
	}
	listed := r.Offer(t, "0.002")
	asked := listed
	asked.Amount = (5 * money.Unit).Atomic()
	r.register(r.listing("greedy", listed, r.Seller(sellertest.Honest, asked)))
	r.list("honest", cent, sellertest.Honest)
	result := r.hire("job", strings.Join(append(want, "greedy failed", "honest paid"), ", "))
	expectText(t, result.Purchases[0].Reason, r.market.Owner.Address()+" has no trustline")
	r.expectSpent(r.wallet, cent)
	r.expectRecord("w0", 0, 0)
	r.expectRecord("greedy", 0, 1)
}

func TestAJobSignsABoundedNumberOfPayments(t *testing.T) {
	r := newRig(t)
	expectText(t, r.hire("empty", "").Failure, "no agent is listed for math")
	for i := range 7 {
		r.list(fmt.Sprint("w", i), cent, sellertest.Declines)
	}
	r.restart()
	result := r.hire("job", "w0 declined, w1 declined, w2 declined, w3 declined, w4 declined, w5 declined")
	expectText(t, result.Failure, "gave up after 6 hires")
}

func TestAnAgentThatRepricesMeanwhileIsHiredAtItsNewPrice(t *testing.T) {
	r := newRig(t)
	old := r.Offer(t, "0.01")
	current := old
	current.Amount = (2 * cent).Atomic()
	seller := r.Seller(sellertest.Honest, current)
	var repriced atomic.Bool
	r.register(r.listing("worker", old, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if !repriced.Swap(true) {
			if _, err := r.market.Contract.UpdatePrice(t.Context(), r.market.Owner, "worker", 20_000); err != nil {
				t.Error(err)
			}
		}
		seller.ServeHTTP(w, request)
	})))
	r.hire("job", "worker failed, worker paid")
	r.expectSpent(r.wallet, 2*cent)
	r.expectRecord("worker", 1, 0)
}

func TestAQuantityMultipliesThePrice(t *testing.T) {
	r := newRig(t)
	offer := r.Offer(t, "0.03")
	listing := r.listing("mill", offer, r.Seller(sellertest.Honest, offer))
	listing.Capability, listing.PriceMicro = "flour", 10_000
	r.register(listing)
	job := r.job("too many", "budget", 5*cent)
	job.Capability, job.Input = "flour", []byte(`{"quantity":6}`)
	expectText(t, r.run(job).Failure, "it costs 0.06")
	job.Key, job.Input = "three", []byte(`{"quantity":3}`)
	expectText(t, story(r.run(job)), "mill paid")
	r.expectSpent(r.wallet, 3*cent)
}

func TestOurEmptyWalletEndsTheJobAndMarksNobody(t *testing.T) {
	r := newRig(t)
	r.list("worker", cent, sellertest.Honest)
	bare := r.Net.AccountWithoutTrustline(t)
	r.wallet, r.wallets = bare.Address(), append(r.wallets, bare)
	r.restart()
	expectText(t, r.hire("no trustline", "").Failure, bare.Address()+" has no trustline for USDC")
	r.Net.Trust(t, bare)
	expectText(t, r.hire("no funds", "").Failure, bare.Address()+" has 0 USDC")
	r.expectRecord("worker", 0, 0)
}

func TestAJobWaitsOutAnRPCOutage(t *testing.T) {
	r := newRig(t)
	r.list("worker", cent, sellertest.Honest)
	away := faultproxy.Status(http.StatusBadGateway, "")
	r.hirer.Snapshot(t.Context(), 0)
	r.rpc.Set(faultproxy.Next("getHealth", away, away, away, away, away))
	r.hire("job", "worker paid")
}

func TestARestartInTheMiddleOfAFailoverGoesOnFromThere(t *testing.T) {
	r := newRig(t)
	ctx, die := context.WithCancel(t.Context())
	broken := r.list("broken", cent, sellertest.Fails)
	r.list("honest", 2*cent, func(sale sellertest.Sale) {
		sale.Cash()
		die()
		sale.Reply(http.StatusOK, sellertest.Output)
	})
	if _, err := r.hirer.Hire(ctx, r.job("job", "job", 5*cent)); err == nil {
		t.Fatal("the job was not cut off")
	}
	r.list("newcomer", cent/2, sellertest.Honest)
	r.restart()
	resumed := make(chan error)
	go func() { resumed <- r.hirer.Resume(t.Context()) }()
	r.hire("job", "broken failed, honest paid")
	expect.NoError(t, <-resumed)
	if len(broken.Sales()) != 1 {
		t.Errorf("the broken worker was asked %d times", len(broken.Sales()))
	}
	r.expectSpent(r.wallet, 2*cent)
	r.expectRecord("broken", 0, 1)
	r.expectRecord("honest", 1, 0)
}

func TestPayKeepsToTheWalletsCapAndRecordsNothing(t *testing.T) {
	r := newRig(t)
	r.caps = []budget.Limit{{Scope: "wallet", Max: cent, Name: "the wallet's cap"}}
	order := buyer.Order{Job: "first", Wallet: r.wallet, Price: money.Unit}
	order.Endpoint = sellertest.Serve(t, r.Seller(sellertest.Honest, r.Offer(t, "0.01")))
	if purchase, err := r.hirer.Pay(t.Context(), order); err != nil || string(purchase.Output) != sellertest.Output {
		t.Fatalf("got %q, %v", purchase.Output, err)
	}
	order.Job = "second"
	_, err := r.hirer.Pay(t.Context(), order)
	expectText(t, fmt.Sprint(err), "the wallet's cap has 0 left")
	if r.expectSpent(r.wallet, cent); len(r.records()) > 0 {
		t.Errorf("the outbox has %+v", r.records())
	}
}
