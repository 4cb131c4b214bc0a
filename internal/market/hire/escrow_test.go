package hire_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/internal/chain/custody"
	"souk/internal/chain/stellarrpc"
	"souk/internal/market/catalog"
	"souk/internal/market/disputes"
	"souk/internal/market/hire"
	"souk/internal/model/money"
	"souk/internal/payment/budget"
	"souk/internal/payment/buyer"
	"souk/internal/payment/seller"
	"souk/internal/payment/seller/sellertest"
	"souk/internal/platform/store"
	"souk/internal/platform/store/storetest"
	"souk/internal/testkit/expect"
	"souk/x402"
	"souk/x402/escrow"
)

// studio is a stranger who sells renders under escrow.
type studio struct {
	// begun gets a value as each job begins, and the job ends when it can take one from finish.
	begun, finish chan struct{}
	// hides has it keep its results to itself, and refuses has it lock nothing.
	hides, refuses atomic.Bool
}

const renderPrice = 25 * cent

func (r *rig) listStudio(id, contract string) *studio {
	s := &studio{begun: make(chan struct{}, 10), finish: make(chan struct{}, 10)}
	owner, db := r.Net.Account(r.t), storetest.Open(r.t)
	fees := &budget.FeeMeter{DB: db, Cap: 100 * money.Unit, Log: quiet}
	paywall := expect.Must(seller.NewPaywall(seller.Config{
		Chain: r.Chain, Facilitator: r.Facilitator, DB: db, Log: quiet,
		Escrow: &seller.EscrowConfig{
			Contract: contract, Arbiter: r.market.Admin.Address(), Signer: owner, Fees: fees,
			RPC: stellarrpc.Config{URL: r.Net.RPCURL, Network: r.Chain.Client().Network()},
		},
	}))
	r.t.Cleanup(func() { paywall.Close(); fees.Flush() })
	offer := r.Offer(r.t, renderPrice.String())
	route := x402.Route{Offer: offer, Schemes: []string{escrow.Scheme}, Timeout: time.Second}
	sold := paywall.Protect(route, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		s.begun <- struct{}{}
		select {
		case <-s.finish:
		case <-r.t.Context().Done():
		}
		_, _ = w.Write([]byte(`{"frames":24}`))
	}))
	listing := r.market.Listing(id, "render", int64(renderPrice/money.Micro))
	listing.Payee, listing.Endpoint = offer.PayTo, sellertest.Serve(r.t, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		switch paid, isPoll := request.Header.Get(x402.HeaderPayment) != "", request.ContentLength == 0; {
		case paid && s.refuses.Load():
			w.WriteHeader(http.StatusUnprocessableEntity)
		case isPoll && s.hides.Load():
			sold.ServeHTTP(httptest.NewRecorder(), request)
			w.WriteHeader(http.StatusBadGateway)
		default:
			sold.ServeHTTP(w, request)
		}
	}))
	expect.Must(r.market.Contract.Register(r.t.Context(), owner, listing))
	return s
}

func (r *rig) renderLater(key string) (wait func() hire.Result) {
	job := r.job(key, key, renderPrice)
	job.Capability, job.Input = "render", []byte(`{"query":"a teapot"}`)
	done := make(chan hire.Result, 1)
	go func() { done <- r.run(job) }()
	return func() hire.Result { return <-done }
}

func (r *rig) expectUsed(scope string, want money.Amount) {
	r.t.Helper()
	expect.Equal(r.t, scope, expect.Must(budget.Used(r.db.Read(r.t.Context()), scope)), want)
}

func TestAnEscrowThatIsNotLockedIsVoided(t *testing.T) {
	r := newRig(t)
	r.listStudio("studio", r.market.Payments(t).Escrow).refuses.Store(true)
	result := r.renderLater("job")()
	expect.Equal(t, "the hires", story(result), "studio declined")
	expect.Equal(t, "its payment", result.Purchases[0].State, x402.Voided)
	r.expectUsed("job", 0)
	r.expectSpent(r.wallet, 0)
}

func TestNothingIsLockedInAnotherContract(t *testing.T) {
	r := newRig(t)
	r.market.Payments(t)
	r.listStudio("studio", r.market.Contract.ID())
	result := r.renderLater("job")()
	expect.Contains(t, result.Failure, "the offer names the contract")
	expect.Equal(t, "a payment was signed", result.Purchases[0].Payment != nil, false)
}

func TestASilentSellerIsRefundedAndBenched(t *testing.T) {
	r := newRig(t)
	s := r.listStudio("studio", r.market.Payments(t).Escrow)
	stranger := r.Offer(t, cent.String())
	expect.Must(r.market.Contract.Register(t.Context(), r.Net.Account(t), r.listing("adder", stranger, r.Seller(sellertest.Honest, stranger))))
	wait := r.renderLater("job")
	<-s.begun
	r.expectUsed("job", renderPrice)
	r.hire("meanwhile", "adder paid") // The job is dearer than the cap on losses, and holds up no other stranger's.

	r.Net.Advance(2 * time.Minute)
	result := wait()
	expect.Equal(t, "the hires", story(result), "studio failed")
	expect.Equal(t, "its balance", result.Purchases[0].Balance, buyer.Balance{Refunded: renderPrice})
	r.expectUsed("job", 0)
	r.expectUsed(hire.RiskScope(buyer.Escrow, result.Purchases[0].Created.Time()), 0)
	r.expectSpent(r.wallet, cent)
	r.expectRecord("studio", 0, 1)
	expect.Contains(t, r.renderLater("next")().Failure, "run out of time")
}

func TestAHashWithNoResultIsDisputedAndCountsAsLostUntilItIsRefunded(t *testing.T) {
	r := newRig(t)
	s := r.listStudio("studio", r.market.Payments(t).Escrow)
	s.hides.Store(true)
	wait := r.renderLater("job")
	<-s.begun
	s.finish <- struct{}{}
	stored := func() buyer.Purchase { return expect.Must(buyer.OfJob(r.db.Read(t.Context()), "job"))[0] }
	lost := func() money.Amount { return expect.Must(buyer.LostToUnproven(r.db.Read(t.Context()), store.Millis(0))) }
	// A buyer waits for a result no longer than the review time allows.
	contract := expect.Must(custody.EscrowAt(r.Chain.Client(), stored().Escrow.Contract, nil))
	var id custody.Hash
	expect.NoError(t, id.UnmarshalText([]byte(stored().Escrow.ID)))
	awaitState := func(state custody.JobState) {
		for deadline := time.Now().Add(time.Minute); expect.Must(contract.Get(t.Context(), id)).State != state; time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("the job never became %s", state)
			}
		}
	}
	awaitState(custody.Delivered)
	r.Net.Advance(24*time.Hour - 5*time.Minute)
	result := wait()
	expect.Equal(t, "the hires", story(result), "studio lost")
	expect.Equal(t, "its escrow", stored().Escrow.State, "disputed")
	expect.Equal(t, "lost so far", lost(), renderPrice)

	desk := disputes.New(disputes.Config{
		Chain: r.Chain, Registry: r.market.Contract, Catalog: catalog.New(r.market.Contract, quiet), HTTP: r.client, Log: quiet,
		Keys: func() (map[string]*keypair.Full, error) {
			return map[string]*keypair.Full{r.market.Admin.Address(): r.market.Admin}, nil
		},
	})
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	rounds := 0
	desk.Arbitrate(ctx, func() time.Duration {
		switch rounds++; rounds {
		case 4:
			if open := expect.Must(desk.List(ctx)).Disputes; len(open) != 1 || !strings.Contains(open[0].Problem, "502") {
				t.Fatalf("while the seller may be restarting, the arbiter has %+v", open)
			}
			r.Net.Advance(11 * time.Minute)
		case 8:
			stop()
		}
		return 0
	}, func(context.Context) bool { return true })

	for range 2 { // The refund is posted once.
		expect.NoError(t, r.hirer.FollowEscrows(t.Context(), ""))
		expect.Equal(t, "its balance", stored().Balance, buyer.Balance{Refunded: renderPrice})
	}
	expect.Equal(t, "lost in the end", lost(), 0)
	r.expectUsed("job", 0)
	r.expectUsed(hire.RiskScope(buyer.Escrow, stored().Created.Time()), 0)
	r.expectSpent(r.wallet, 0)
	r.expectRecord("studio", 0, 1)
}
