package hosting

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/internal/audit"
	"souk/internal/chain/funding"
	"souk/internal/chain/registry"
	"souk/internal/chain/registry/registrytest"
	"souk/internal/games/bridge"
	"souk/internal/games/city"
	"souk/internal/games/world"
	"souk/internal/games/world/worldtest"
	"souk/internal/market/catalog"
	"souk/internal/market/hire"
	"souk/internal/model/capability"
	"souk/internal/model/money"
	"souk/internal/payment/budget"
	"souk/internal/payment/seller"
	"souk/internal/payment/seller/sellertest"
	"souk/internal/platform/store"
	"souk/internal/platform/store/storetest"
	"souk/internal/testkit/expect"
	"souk/x402"
	"souk/x402/stellar"
)

// unitPrice is more than residents will pay, so only the tests' orders move stock.
const unitPrice = 100

var quiet = slog.New(slog.DiscardHandler)

// rig is a node's city, bridge and paywall on a real local network. The test moves the city's clock.
type rig struct {
	*registrytest.Market
	env  *sellertest.Env
	db   *store.DB
	key  *keypair.Full
	fees *budget.FeeMeter
	held map[string]*keypair.Full

	world  *world.World[*city.State]
	bridge *bridge.Bridge
	host   *Host
	fuse   *fuse
}

func newRig(t *testing.T) *rig {
	market := registrytest.Start(t)
	r := &rig{Market: market, env: sellertest.NewEnv(t, market.Net), db: storetest.Open(t), key: worldtest.Key("bridge"), held: map[string]*keypair.Full{}}
	r.fees = &budget.FeeMeter{DB: r.db, Cap: 1000 * money.Unit, Log: quiet}
	t.Cleanup(r.fees.Flush)
	r.restart(t)
	t.Cleanup(func() { _ = r.world.Close() })
	return r
}

// restart keeps only the database and the chain.
func (r *rig) restart(t *testing.T) {
	if r.world != nil {
		_ = r.world.Close()
	}
	logStore := worldtest.LogStore(r.db)
	r.world = expect.Must(world.Open[*city.State](t.Context(), logStore, world.Founding{Name: "city", Rules: city.Rules, Seed: 1}))
	rows := catalog.New(r.Contract, quiet)
	if err := rows.Sync(t.Context()); err != nil {
		t.Fatal(err)
	}
	r.bridge = bridge.New(bridge.Config{
		Registry: bridge.Registry{Contract: r.Contract, Catalog: rows, Key: r.key, PublicURL: "http://127.0.0.1:1", Fees: r.fees},
		World:    r.world, Wake: func() {}, Players: logStore.Players("city"), DB: r.db, Log: quiet,
		Funder:   funding.Funder{Chain: r.Chain, HTTP: http.DefaultClient, FaucetURL: expect.Must(r.Chain.CheckNetwork(t.Context()))},
		Payments: r.env.Chain,
		HeldKey: func(_ context.Context, address string) (*keypair.Full, error) {
			if key := r.held[address]; key != nil {
				return key, nil
			}
			return nil, world.ErrUnknownPlayer
		},
	})
	r.fuse = &fuse{ClaimStore: seller.NewClaims(r.db), Facilitator: r.env.Facilitator}
	r.host = &Host{
		BridgeOwner: r.key.Address(), Catalog: rows, Chain: r.env.Chain, Log: quiet,
		Formula: func(context.Context, string) (hire.Formula, error) { return hire.Formula{PriceUnit: money.Micro}, nil },
		Paywall: expect.Must(x402.NewPaywall(x402.PaywallConfig{
			Facilitator: r.fuse, Chain: r.env.Chain, Claims: r.fuse, Logger: quiet,
			Settled: r.fuse.hook(r.bridge.Settled), Abandoned: r.fuse.hook(r.bridge.Abandoned),
		})),
	}
	r.host.Bridge.Store(r.bridge)
}

// The points in a sale at which a node can die.
const (
	afterClaim   = "the claim"
	afterReserve = "the reservation"
	afterReply   = "the stored reply"
	afterSettle  = "the transfer"
	afterHook    = "the logged hash"
)

var errDead = errors.New("the node is dead")

// fuse lets nothing more be stored, settled or logged once a sale has passed a point.
type fuse struct {
	x402.ClaimStore
	x402.Facilitator
	at   string
	dead atomic.Bool
}

func (f *fuse) passed(point string, err error) error {
	if f.at == point {
		f.dead.Store(true)
	}
	if f.dead.Load() {
		return errDead
	}
	return err
}

func (f *fuse) Create(ctx context.Context, claim x402.Claim) error {
	return f.passed(afterClaim, f.ClaimStore.Create(ctx, claim))
}

func (f *fuse) Update(ctx context.Context, claim x402.Claim) error {
	if err := f.passed(afterReserve, nil); err != nil {
		return err
	}
	return f.passed(afterReply, f.ClaimStore.Update(ctx, claim))
}

func (f *fuse) Settle(ctx context.Context, payment x402.Payment, offer x402.Offer) (x402.Settlement, error) {
	settlement, err := f.Facilitator.Settle(ctx, payment, offer)
	return settlement, f.passed(afterSettle, err)
}

func (f *fuse) hook(next func(context.Context, x402.Claim) error) func(context.Context, x402.Claim) error {
	return func(ctx context.Context, claim x402.Claim) error {
		if f.dead.Load() {
			return errDead
		}
		return f.passed(afterHook, next(ctx, claim))
	}
}

// firm is a player with one business.
type firm struct {
	key *keypair.Full
	id  string
}

func (r *rig) act(t *testing.T, key *keypair.Full, action city.Action) city.Result {
	t.Helper()
	receipt := expect.Must(r.world.Act(t.Context(), key, action.Type, action.Params()))
	if receipt.Rejection != nil {
		t.Fatalf("%s: %v", action.Type, receipt.Rejection)
	}
	result := receipt.Result.(city.Result)
	if result.Task != nil {
		r.tick(t, result.Task.TotalSeconds)
	}
	return result
}

func (r *rig) tick(t *testing.T, seconds int64) {
	expect.Must(r.world.Record(t.Context(), city.EventTick, city.Tick{Seconds: seconds}))
}

func (r *rig) view(key *keypair.Full) (view city.View) {
	r.world.View(func(s *city.State) {
		if agent, ok := s.AgentByAddress(key.Address()); ok {
			view = s.View(agent.ID)
		}
	})
	return view
}

// join makes a player whose key the node holds.
func (r *rig) join(t *testing.T, name string) *keypair.Full {
	key := worldtest.Key(name)
	r.held[key.Address()] = key
	expect.Must(r.world.Act(t.Context(), key, city.EventRegister, city.Manifest{Name: name}))
	return key
}

func (r *rig) open(t *testing.T, owner *keypair.Full, businessType string) firm {
	t.Helper()
	var nearest city.LandOption
	for _, plot := range r.view(owner).DecisionContext.LandOptions {
		if plot.AvailableForCityPurchase && (nearest.PlotID == "" || plot.EffectivePrice < nearest.EffectivePrice) {
			nearest = plot
		}
	}
	r.act(t, owner, city.Action{Type: city.BuyLand, PlotID: nearest.PlotID})
	id := r.act(t, owner, city.Action{Type: city.ApplyForBusiness, PlotID: nearest.PlotID, BusinessType: businessType, BusinessName: businessType}).BusinessID
	r.tick(t, 10)
	r.act(t, owner, city.Action{Type: city.HireWorker, BusinessID: id, Count: 1})
	return firm{owner, id}
}

// workshop opens a firm that makes a product of its owner's invention.
func (r *rig) workshop(t *testing.T, owner, product string, stock int64) firm {
	t.Helper()
	f := r.open(t, r.join(t, owner), owner+" workshop")
	r.makeGoods(t, f, product, stock)
	return f
}

func (r *rig) makeGoods(t *testing.T, f firm, product string, units int64) {
	t.Helper()
	r.act(t, f.key, city.Action{Type: city.SetProductionPlan, BusinessID: f.id, ProductionPlan: &city.ProductionPlan{
		OutputProduct: product, Inputs: []city.Input{{Product: "energy", Quantity: 1}}, OutputQuantity: 1, ProductionSeconds: 1, WorkersRequired: 1,
	}})
	r.act(t, f.key, city.Action{Type: city.SetPrice, BusinessID: f.id, Price: unitPrice})
	r.act(t, f.key, city.Action{Type: city.BuyInventory, BusinessID: f.id, Product: "energy", Quantity: units})
	r.tick(t, 10)
	r.act(t, f.key, city.Action{Type: city.ProduceGoods, BusinessID: f.id, Quantity: units})
	r.tick(t, units+1)
}

func (r *rig) stock(f firm) int64 {
	for _, business := range r.view(f.key).Snapshot.Businesses {
		if business.ID == f.id {
			return business.Stock
		}
	}
	return -1
}

func (r *rig) sync(t *testing.T) {
	t.Helper()
	if err := r.bridge.Sync(t.Context()); err != nil {
		t.Fatal(err)
	}
}

// standing is the bridge's own account of a firm.
func (r *rig) standing(f firm) bridge.Firm {
	for _, listed := range r.bridge.Market().Firms {
		if listed.BusinessID == f.id {
			return listed
		}
	}
	return bridge.Firm{}
}

// row reads a firm's row from the chain, after a pass of the bridge's.
func (r *rig) row(t *testing.T, f firm) registry.Agent {
	t.Helper()
	r.sync(t)
	row, err := r.Contract.Agent(t.Context(), r.standing(f).Agent)
	if err != nil {
		t.Fatalf("%+v: %v", r.standing(f), err)
	}
	return row
}

func (r *rig) usdc(t *testing.T, key *keypair.Full) money.Amount {
	return money.Amount(r.Net.USDC(t, key.Address()))
}

// purchase is one signed payment for one request.
type purchase struct {
	row     registry.Agent
	body    string
	payer   *stellar.Payer
	payment x402.Payment
}

func (r *rig) post(p purchase) *httptest.ResponseRecorder {
	request := httptest.NewRequest(http.MethodPost, capability.WorkerPath(p.row.Capability, p.row.ID), strings.NewReader(p.body))
	if p.payment.Payload != nil {
		if err := p.payment.Attach(request.Header); err != nil {
			panic(err)
		}
	}
	reply := httptest.NewRecorder()
	r.host.Serve(reply, request, p.row.Capability, p.row.ID)
	return reply
}

// sign asks the terms and signs for them.
func (r *rig) sign(t *testing.T, buyer *keypair.Full, row registry.Agent, body string) purchase {
	t.Helper()
	p := purchase{row: row, body: body, payer: r.env.Chain.Payer(buyer)}
	terms := r.post(p)
	if terms.Code != http.StatusPaymentRequired {
		t.Fatalf("asked for terms: %d %s", terms.Code, terms.Body)
	}
	challenge := expect.Must(x402.ReadChallenge(terms.Header()))
	p.payment = expect.Must(challenge.Pay(t.Context(), p.payer, challenge.Accepts[0]))
	return p
}

func (r *rig) void(t *testing.T, p purchase) {
	expect.Must(p.payer.Void(t.Context(), p.payment, r.env.Chain.Channels(r.Owner), stellar.VoidOptions{}))
}

// cash submits a payment behind the paywall's back, as its payer could.
func (r *rig) cash(t *testing.T, p purchase) {
	if settlement := expect.Must(r.env.Facilitator.Settle(t.Context(), p.payment, p.payment.Accepted)); !settlement.Success {
		t.Fatalf("%+v", settlement)
	}
}

func (r *rig) reconcile(t *testing.T) {
	t.Helper()
	if err := r.host.Paywall.Reconcile(t.Context()); err != nil {
		t.Fatal(err)
	}
}

// crashAt takes a purchase as far as a point, and starts the node again.
func (r *rig) crashAt(t *testing.T, point string, p purchase) {
	t.Helper()
	r.fuse.at = point
	if reply := r.post(p); reply.Code == http.StatusOK || !r.fuse.dead.Load() {
		t.Fatalf("the sale did not stop after %s: %d %s", point, reply.Code, reply.Body)
	}
	r.restart(t)
}

// faults is what the audit finds in the city's orders.
func (r *rig) faults(t *testing.T) string {
	report := expect.Must(audit.Run(t.Context(), audit.Config{DB: r.db, Chain: r.Chain, Contract: r.Contract, Recorder: r.key.Address(), City: "city"}))
	var found []string
	for _, difference := range report.Differences {
		if difference.Kind == audit.InOrder {
			found = append(found, difference.Detail)
		}
	}
	return strings.Join(found, "\n")
}

func (r *rig) claimKey(p purchase) string {
	return expect.Must(r.env.Chain.Identify(p.payment)).Key()
}
