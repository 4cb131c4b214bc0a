package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"souk/internal/chain/funding"
	"souk/internal/chain/registry"
	"souk/internal/chain/stellarrpc"
	"souk/internal/cli/client"
	"souk/internal/market/gateway"
	"souk/internal/market/hire"
	"souk/internal/model/capability"
	"souk/internal/model/money"
	"souk/internal/ops/datadir"
	"souk/internal/payment/seller"
	"souk/x402"
	"souk/x402/stellar"
)

const (
	// lowUSDC is the balance at which the manager's wallet goes back to the faucet.
	lowUSDC   = 10 * money.Unit
	closeWait = 3 * time.Second
)

// operator lists the demo's workers, and sells them behind a paywall on a port of its own.
type operator struct {
	Config
	contract *registry.Contract
	funder   funding.Funder
	// close stops the paywall and waits for it.
	close   func()
	url     string
	workers []*worker
	counter counter
}

func startOperator(ctx context.Context, cfg Config) (*operator, error) {
	network, err := cfg.Node.Network(ctx)
	if err != nil {
		return nil, err
	}
	web := cfg.Node.HTTP
	chain := stellarrpc.NewClient(rpcOf(cfg.Node))
	o := &operator{Config: cfg, funder: funding.Funder{Chain: chain, HTTP: web, FaucetURL: cfg.Node.URL + "/friendbot"}}
	if o.contract, err = registry.At(chain, network.ContractID); err != nil {
		return nil, err
	}
	if err := o.setUpWorkers(ctx); err != nil {
		return nil, err
	}
	paywall, err := o.newPaywall(ctx, network.X402Network)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		paywall.Close()
		return nil, err
	}
	o.url = "http://" + listener.Addr().String()
	// The paywall outlives ctx, so that the last query can still pay its workers.
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	var server sync.WaitGroup
	server.Go(func() {
		if err := paywall.Serve(serving, listener, o.routes(paywall), closeWait); err != nil {
			o.Log.Warn("the demo's paywall stopped", "error", err)
		}
	})
	o.close = func() { stop(); server.Wait(); paywall.Close() }
	for _, id := range append([]string{slowCounter}, twins...) {
		if _, err := o.list(ctx, o.named(id), id); err != nil {
			o.close()
			return nil, err
		}
	}
	return o, nil
}

func (o *operator) newPaywall(ctx context.Context, network string) (*seller.Paywall, error) {
	chain, err := stellar.NewChain(stellar.Config{Network: network, RPCURL: o.Node.URL + "/rpc", HTTPClient: o.Node.HTTP})
	if err != nil {
		return nil, err
	}
	facilitator := &x402.RemoteFacilitator{URL: o.Node.URL + "/facilitator", APIKey: o.Node.Key, Client: o.Node.HTTP}
	contracts, err := o.contract.PaymentContracts(ctx)
	if err != nil {
		return nil, err
	}
	admin, err := o.contract.Admin(ctx)
	if err != nil {
		return nil, err
	}
	return seller.NewPaywall(seller.Config{Chain: chain, Facilitator: facilitator, Log: o.Log, Escrow: &seller.EscrowConfig{
		Contract: contracts.Escrow, Arbiter: admin, Signer: o.named(slowCounter).key, RPC: rpcOf(o.Node),
	}})
}

func rpcOf(node *client.Client) stellarrpc.Config {
	return stellarrpc.Config{URL: node.URL + "/rpc", Network: stellarrpc.Testnet, HTTP: node.HTTP}
}

// setUpWorkers gives each worker an account.
func (o *operator) setUpWorkers(ctx context.Context) (err error) {
	if o.workers, err = newWorkers(); err != nil {
		return err
	}
	o.workers = append(o.workers, o.counter.worker())
	for _, w := range o.workers {
		if w.key, err = o.Dir.EnsureKey(datadir.AgentKey(w.name)); err != nil {
			return err
		}
		if _, err := o.funder.OpenForUSDC(ctx, w.key, 0); err != nil {
			return err
		}
	}
	return nil
}

func (o *operator) named(name string) *worker {
	return o.workers[slices.IndexFunc(o.workers, func(w *worker) bool { return w.name == name })]
}

func (o *operator) workerOf(owner string) (*worker, bool) {
	at := slices.IndexFunc(o.workers, func(w *worker) bool { return w.key.Address() == owner })
	if at < 0 {
		return nil, false
	}
	return o.workers[at], true
}

// routes sells each worker's jobs on the terms that its listing has at that moment, since visitors change them.
func (o *operator) routes(paywall *seller.Paywall) http.Handler {
	routes := http.NewServeMux()
	for _, w := range o.workers {
		routes.HandleFunc("POST /"+w.name+"/{id}", func(rw http.ResponseWriter, r *http.Request) {
			gateway.Sell(paywall.Paywall, gateway.Worker{
				ID: r.PathValue("id"), Capability: w.capability, Description: w.description, Run: gateway.JSON(w.runJob), PublicError: error.Error,
				Escrow: w.escrow, InputSchema: w.inputSchema, Example: w.example, ExampleRequests: w.exampleRequests,
				Price: func(input []byte) (x402.Offer, error) {
					row, err := o.contract.Agent(r.Context(), r.PathValue("id"))
					if err != nil {
						return x402.Offer{}, err
					}
					return hire.Offer(paywall.Chain, row, input)
				},
				Log: slog.New(slog.DiscardHandler), // The failures are staged, and the scenes report them.
			}, rw, r)
		})
	}
	return routes
}

// list registers a worker under an id, or points its listing from an earlier run at this one's port.
func (o *operator) list(ctx context.Context, w *worker, id string) (tx string, err error) {
	spec, _ := capability.Lookup(w.capability)
	listing := registry.Listing{
		ID: id, Capability: w.capability, Role: cmp.Or(spec.Role, w.role), Description: w.description,
		Endpoint: o.url + "/" + w.name + "/" + id, Payee: w.key.Address(), PriceMicro: w.priceMicro,
	}
	result, err := o.contract.Register(ctx, w.key, listing)
	if errors.Is(err, registry.ErrIDTaken) {
		result, err = o.contract.Update(ctx, w.key, listing)
	}
	return result.Hash, err
}

// listLiar lists a liar under the next free id, and retires the one before.
func (o *operator) listLiar(ctx context.Context, name string) (id, tx string, err error) {
	liar := o.named(name)
	listed, err := o.Node.Agents(ctx, liar.capability)
	if err != nil {
		return "", "", err
	}
	var earlier []string
	latest := 0
	for _, agent := range listed.Agents {
		if agent.Owner == liar.key.Address() {
			number, _ := strconv.Atoi(strings.TrimPrefix(agent.ID, name+"_"))
			earlier, latest = append(earlier, agent.ID), max(latest, number)
		}
	}
	id = fmt.Sprintf("%s_%d", name, latest+1)
	if tx, err = o.list(ctx, liar, id); err != nil {
		return "", "", err
	}
	for _, old := range earlier {
		if _, err := o.contract.Retire(ctx, liar.key, old); err != nil {
			return "", "", err
		}
	}
	return id, tx, nil
}

// topUp keeps test money in the manager's wallet, for a demo that runs for days.
func (o *operator) topUp(ctx context.Context) error {
	manager, err := o.Dir.Key(datadir.ManagerKey)
	if err != nil {
		return err
	}
	account, err := o.funder.Chain.Account(ctx, manager.Address())
	if err == nil && account.USDC < lowUSDC {
		_, err = o.funder.GiveUSDC(ctx, manager.Address(), account.USDC)
	}
	return err
}
