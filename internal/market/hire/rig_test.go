package hire_test

import (
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stellar/go-stellar-sdk/keypair"
	"gorm.io/gorm"

	"souk/internal/chain/registry"
	"souk/internal/chain/registry/registrytest"
	"souk/internal/chain/stellarrpc"
	"souk/internal/market/catalog"
	"souk/internal/market/hire"
	"souk/internal/market/journal"
	"souk/internal/model/money"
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

const cent = money.Unit / 100

var quiet = slog.New(slog.DiscardHandler)

// rig is a node's hiring on a market of its own. All its RPC goes through a proxy.
type rig struct {
	*sellertest.Env
	t        *testing.T
	market   *registrytest.Market
	rpc      *faultproxy.Proxy
	db       *store.DB
	recorder *keypair.Full
	sponsor  *keypair.Full
	wallet   string
	wallets  []stellar.Signer
	caps     []budget.Limit
	unit     money.Amount
	client   *http.Client
	lossCap  money.Amount
	passed   passedTrials

	hirer   *hire.Hirer
	outbox  *hire.Outbox
	journal *journal.Journal
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	market := registrytest.Start(t)
	r := &rig{
		Env: sellertest.NewEnv(t, market.Net), t: t, market: market, rpc: faultproxy.Start(t, market.Net.RPCURL),
		db: storetest.Open(t), recorder: market.Admin, sponsor: market.Net.AccountWithoutTrustline(t),
		client: safehttp.Trusted(true), lossCap: 20 * cent, passed: passedTrials{},
	}
	r.wallet = r.addWallet()
	r.restart()
	return r
}

// addWallet takes effect at the next restart.
func (r *rig) addWallet() string {
	key := r.Net.Account(r.t)
	r.wallets = append(r.wallets, key)
	return key.Address()
}

// restart forgets all that is not in the database.
func (r *rig) restart() {
	chain, err := stellar.NewChain(stellar.Config{Network: stellar.Testnet, RPCURL: r.rpc.URL})
	expect.NoError(r.t, err)
	contract := r.market.Through(r.t, stellarrpc.Config{URL: r.rpc.URL})
	r.outbox, r.journal = hire.NewOutbox(r.db, contract, r.recorder, quiet), journal.New(r.db)
	r.hirer = hire.New(hire.Config{
		DB: r.db, Registry: contract, Catalog: catalog.New(contract, quiet), Journal: r.journal, Outbox: r.outbox, PriceUnit: r.unit,
		WalletLimits: func(string) []budget.Limit { return r.caps }, Log: quiet, LossCap: r.lossCap, Vetter: r.passed,
		Own: func(agent registry.Agent) bool { return agent.Owner == r.market.Owner.Address() },
		Buyer: buyer.Config{
			DB: r.db, Chain: chain, Wallets: r.wallets, Channels: chain.Channels(r.sponsor), RetryWindow: 20 * time.Millisecond,
			RPC: stellarrpc.NewClient(stellarrpc.Config{URL: r.rpc.URL, Network: chain.Client().Network()}),
		},
		Route: func(order buyer.Order) buyer.Route { return buyer.Route{URL: order.Endpoint, Client: r.client} },
	})
}

// list registers a scripted math worker.
func (r *rig) list(id string, price money.Amount, script func(sellertest.Sale)) *sellertest.Seller {
	offer := r.Offer(r.t, price.String())
	seller := r.Seller(script, offer)
	r.register(r.listing(id, offer, seller))
	return seller
}

func (r *rig) listing(id string, offer x402.Offer, handler http.Handler) registry.Listing {
	units, err := offer.Units()
	expect.NoError(r.t, err)
	listing := r.market.Listing(id, "math", units/int64(money.Micro))
	listing.Payee, listing.Endpoint = offer.PayTo, sellertest.Serve(r.t, handler)
	return listing
}

func (r *rig) register(listing registry.Listing) {
	_, err := r.market.Contract.Register(r.t.Context(), r.market.Owner, listing)
	expect.NoError(r.t, err)
}

// job has a budget that it shares with every other job of the same scope.
func (r *rig) job(key, scope string, most money.Amount) hire.Job {
	return hire.Job{
		Key: key, Wallet: r.wallet, Capability: "math", Input: []byte(`{"expression":"2+2"}`),
		Limits: func(*gorm.DB) ([]budget.Limit, error) {
			return []budget.Limit{{Scope: scope, Max: most, Name: "the budget"}}, nil
		},
	}
}

func (r *rig) run(job hire.Job) hire.Result {
	result, err := r.hirer.Hire(r.t.Context(), job)
	if err != nil {
		r.t.Error(err)
	}
	return result
}

// hire runs a job with a budget of its own, and checks who was hired and how that ended.
func (r *rig) hire(key, want string) hire.Result {
	r.t.Helper()
	result := r.run(r.job(key, key, 5*cent))
	if got := story(result); got != want {
		r.t.Fatalf("job %s: got %q, want %q (%s)", key, got, want, result.Failure)
	}
	return result
}

func story(result hire.Result) string {
	var hires []string
	for _, purchase := range result.Purchases {
		hires = append(hires, fmt.Sprintf("%s %s", purchase.Agent, purchase.Status()))
	}
	return strings.Join(hires, ", ")
}

// expectSpent reads the chain. The faucet gave each wallet 100 USDC.
func (r *rig) expectSpent(wallet string, want money.Amount) {
	r.t.Helper()
	if got := 100*money.Unit - money.Amount(r.Net.USDC(r.t, wallet)); got != want {
		r.t.Errorf("the wallet is down %s, want %s", got, want)
	}
}

// expectRecord flushes the outbox and reads an agent's row from the contract.
func (r *rig) expectRecord(id string, done, failed int64) {
	r.t.Helper()
	expect.NoError(r.t, r.outbox.Flush(r.t.Context()))
	agent, err := r.market.Contract.Agent(r.t.Context(), id)
	expect.NoError(r.t, err)
	if agent.JobsDone != done || agent.JobsFailed != failed {
		r.t.Errorf("%s has %d jobs done and %d failed, want %d and %d", id, agent.JobsDone, agent.JobsFailed, done, failed)
	}
}

// passedOver gives the stored reason why an agent lost a job's first decision.
func (r *rig) passedOver(key, id string) string {
	var decision hire.Decision
	expect.NoError(r.t, r.db.Read(r.t.Context()).Take(&decision, "job = ? AND attempt = 1", key).Error)
	for _, candidate := range decision.Candidates {
		if candidate.Agent == id {
			return candidate.Reason
		}
	}
	return ""
}

func expectText(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("got %q, want it to have %q", got, want)
	}
}

func (r *rig) openSession(id string) {
	expect.NoError(r.t, r.db.Write(r.t.Context(), func(tx *store.Tx) error {
		return tx.Exec(`INSERT INTO sessions (id, caller, caller_cap, request_key, request_hash, node, query, text, budget, status,
			cancelled, answer, created, finished) VALUES (?, '', 0, '', '', '', '', '', 0, 'running', false, '', 0, 0)`, id).Error
	}))
}
