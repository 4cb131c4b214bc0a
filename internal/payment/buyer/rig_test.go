package buyer_test

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/stellar/go-stellar-sdk/keypair"
	"gorm.io/gorm"

	"souk/internal/chain/localnet/localnettest"
	"souk/internal/chain/stellarrpc"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/payment/budget"
	"souk/internal/payment/buyer"
	"souk/internal/payment/seller/sellertest"
	"souk/internal/platform/safehttp"
	"souk/internal/platform/store"
	"souk/internal/platform/store/storetest"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/faultproxy"
	"souk/x402"
	"souk/x402/stellar"
)

const (
	price       = money.Unit / 100
	queryBudget = 5 * price
)

// rig is a buyer with a wallet and a database of its own, whose RPC goes through a proxy.
type rig struct {
	*sellertest.Env
	t      *testing.T
	cfg    buyer.Config
	market market
	rpc    *faultproxy.Proxy
	wallet *keypair.Full
	funds  int64
	offer  x402.Offer
	order  buyer.Order
}

// market is a buyer.Market that records nothing.
type market struct {
	route          func(buyer.Order) buyer.Route
	listingChanged bool
}

func (m market) Route(order buyer.Order) buyer.Route              { return m.route(order) }
func (m market) ListingChanged(context.Context, buyer.Order) bool { return m.listingChanged }
func (market) Record(*store.Tx, buyer.Purchase) error             { return nil }

func newEnv(t *testing.T) *sellertest.Env {
	t.Parallel()
	return sellertest.NewEnv(t, localnettest.Start(t))
}

func newRig(t *testing.T, env *sellertest.Env) *rig {
	r := &rig{Env: env, t: t, rpc: faultproxy.Start(t, env.Net.RPCURL), wallet: env.Net.Account(t), offer: env.Offer(t, price.String())}
	r.funds = env.Net.USDC(t, r.wallet.Address())
	chain, err := stellar.NewChain(stellar.Config{Network: stellar.Testnet, RPCURL: r.rpc.URL})
	expect.NoError(t, err)
	client, health := safehttp.Trusted(true), stellarrpc.NewClient(stellarrpc.Config{URL: r.rpc.URL, Network: stellarrpc.Testnet})
	r.cfg = buyer.Config{
		DB: storetest.Open(t), Chain: chain, Wallets: []stellar.Signer{r.wallet}, Channels: chain.Channels(env.Net.AccountWithoutTrustline(t)),
		RPC:         health,
		RetryWindow: 20 * time.Millisecond,
	}
	r.market.route = func(order buyer.Order) buyer.Route { return buyer.Route{URL: order.Endpoint, Client: client} }
	r.order = buyer.Order{
		Job: "job", Attempt: 1, Wallet: r.wallet.Address(), Agent: "worker", Capability: "math", Payee: r.offer.PayTo, Price: price,
		Timeout: time.Minute, Body: []byte(`{"expression":"2+2"}`),
	}
	return r
}

// sell points the order at a scripted seller.
func (r *rig) sell(script func(sellertest.Sale)) *sellertest.Seller {
	seller := r.Seller(script, r.offer)
	r.serve(seller)
	return seller
}

func (r *rig) serve(handler http.Handler) {
	r.order.Endpoint = sellertest.Serve(r.t, handler)
}

func withinBudget(*gorm.DB) ([]budget.Limit, error) {
	return []budget.Limit{{Scope: "budget", Max: queryBudget, Name: "the budget"}}, nil
}

// try buys with a new Buyer, as a process does that has just started.
func (r *rig) try(ctx context.Context) (buyer.Purchase, error) {
	return buyer.New(r.cfg, r.market).Buy(ctx, r.order, withinBudget)
}

func (r *rig) buy() buyer.Purchase {
	r.t.Helper()
	purchase, err := r.try(r.t.Context())
	expect.NoError(r.t, err)
	return purchase
}

// buyLater buys in the background. The function that it returns waits for the end.
func (r *rig) buyLater() func() buyer.Purchase {
	var purchase buyer.Purchase
	done := make(chan error, 1)
	go func() {
		var err error
		purchase, err = r.try(r.t.Context())
		done <- err
	}()
	return func() buyer.Purchase {
		r.t.Helper()
		expect.NoError(r.t, <-done)
		return purchase
	}
}

// crash runs a purchase that the test cuts off by ending ctx, after which nothing can be written or sent.
func (r *rig) crash(ctx context.Context) {
	r.t.Helper()
	if purchase, err := r.try(ctx); err == nil {
		r.t.Fatalf("the purchase was not cut off: %s, %s", purchase.Status(), purchase.Reason)
	}
	r.rpc.Set()
}

func (r *rig) stored() buyer.Purchase {
	r.t.Helper()
	var purchase buyer.Purchase
	expect.NoError(r.t, r.cfg.DB.Read(r.t.Context()).Limit(1).Find(&purchase).Error)
	return purchase
}

// await waits until the stored purchase meets a condition.
func (r *rig) await(condition func(buyer.Purchase) bool) buyer.Purchase {
	r.t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
		if purchase := r.stored(); condition(purchase) {
			return purchase
		}
	}
	r.t.Fatalf("the purchase stays as it is: %+v", r.stored().Trace)
	return buyer.Purchase{}
}

func (r *rig) used() money.Amount {
	r.t.Helper()
	used, err := budget.Used(r.cfg.DB.Read(r.t.Context()), "budget")
	expect.NoError(r.t, err)
	return used
}

type outcome struct {
	status  session.HireStatus
	verdict buyer.Verdict
	state   x402.State
}

var (
	paid           = outcome{session.HirePaid, buyer.Delivered, x402.Settled}
	lost           = outcome{session.HireLost, buyer.Failed, x402.Settled}
	declinedVoided = outcome{session.HireDeclined, buyer.Declined, x402.Voided}
	failedVoided   = outcome{session.HireFailed, buyer.Failed, x402.Voided}
	failedUnsigned = outcome{session.HireFailed, buyer.Failed, ""}
	excusedVoided  = outcome{session.HireFailed, buyer.Interrupted, x402.Voided}
)

// expect holds a closed purchase against the database, the budget and the chain.
func (r *rig) expect(purchase buyer.Purchase, want outcome) {
	r.t.Helper()
	for _, p := range []buyer.Purchase{purchase, r.stored()} {
		if got := (outcome{p.Status(), p.Verdict, p.State}); got != want {
			r.t.Fatalf("got %v (%s), want %v\n%+v", got, p.Reason, want, p.Trace)
		}
		if (string(p.Output) == sellertest.Output) != (want.verdict == buyer.Delivered) {
			r.t.Errorf("the output is %q", p.Output)
		}
	}
	var cost money.Amount
	if want.state == x402.Settled {
		cost = price
	}
	if stored := expect.Must(buyer.OfJob(r.cfg.DB.Read(r.t.Context()), purchase.Job)); stored[0].Balance != (buyer.Balance{Spent: cost}) {
		r.t.Errorf("its postings come to %+v; want %d spent", stored[0].Balance, cost)
	}
	gone, earned := r.funds-r.Net.USDC(r.t, r.wallet.Address()), r.Net.USDC(r.t, r.offer.PayTo)
	if gone != int64(cost) || earned != int64(cost) || r.used() != cost {
		r.t.Errorf("the wallet lost %d, the payee has %d and the budget lost %d; want %d", gone, earned, r.used(), cost)
	}
	if (purchase.Tx != "") != (want.state == x402.Settled) || (purchase.VoidTx != "") != (want.state == x402.Voided) {
		r.t.Errorf("a %s payment has the transaction %q and the void %q", want.state, purchase.Tx, purchase.VoidTx)
	}
	if hash := purchase.Tx + purchase.VoidTx; hash != "" && r.Net.Await(r.t, hash).Status != "SUCCESS" {
		r.t.Errorf("the transaction %s did not succeed", hash)
	}
}

// expectOnePayment checks that every paid request had the same payment and the order's body.
func (r *rig) expectOnePayment(seller *sellertest.Seller) {
	r.t.Helper()
	sales := seller.Sales()
	for _, sale := range sales {
		if sale.Request.Header.Get(x402.HeaderPayment) != sales[0].Request.Header.Get(x402.HeaderPayment) || string(sale.Body) != string(r.order.Body) {
			r.t.Fatalf("the %d paid requests differ", len(sales))
		}
	}
}

// onCall runs f as each RPC call of a name arrives, and then applies the fault.
func onCall(name string, f func(), fault faultproxy.Fault) faultproxy.Rule {
	return func(request faultproxy.Request) faultproxy.Fault {
		if request.Name() != name {
			return faultproxy.Fault{}
		}
		f()
		return fault
	}
}

func outage(faultproxy.Request) faultproxy.Fault {
	return faultproxy.Status(http.StatusBadGateway, "")
}
