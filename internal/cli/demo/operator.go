package demo

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/internal/chain/funding"
	"souk/internal/chain/registry"
	"souk/internal/chain/stellarrpc"
	"souk/internal/market/gateway"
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
	close  func()
	listed map[string]listedWorker // By the worker's name.
	// down has the ids of the workers that are failing now.
	down sync.Map
}

type listedWorker struct {
	key     *keypair.Full
	listing registry.Listing
}

func startOperator(ctx context.Context, cfg Config) (*operator, error) {
	network, err := cfg.Node.Network(ctx)
	if err != nil {
		return nil, err
	}
	web := cfg.Node.HTTP
	client := stellarrpc.NewClient(stellarrpc.Config{URL: cfg.Node.URL + "/rpc", Network: stellarrpc.Testnet, HTTP: web})
	o := &operator{Config: cfg, funder: funding.Funder{Chain: client, HTTP: web, FaucetURL: cfg.Node.URL + "/friendbot"}, listed: map[string]listedWorker{}}
	if o.contract, err = registry.At(client, network.ContractID); err != nil {
		return nil, err
	}
	paywall, err := o.newPaywall(network.X402Network)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	routes, err := o.setUpWorkers(ctx, paywall, "http://"+listener.Addr().String())
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	// The paywall outlives ctx, so that the last query can still pay its workers.
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	var server sync.WaitGroup
	server.Go(func() {
		if err := paywall.Serve(serving, listener, routes, closeWait); err != nil {
			o.Log.Warn("the demo's paywall stopped", "error", err)
		}
	})
	o.close = func() { stop(); server.Wait() }
	for _, id := range twins {
		if err := o.list(ctx, o.listed[id]); err != nil {
			o.close()
			return nil, err
		}
	}
	return o, nil
}

func (o *operator) newPaywall(network string) (*seller.Paywall, error) {
	chain, err := stellar.NewChain(stellar.Config{Network: network, RPCURL: o.Node.URL + "/rpc", HTTPClient: o.Node.HTTP})
	if err != nil {
		return nil, err
	}
	facilitator := &x402.RemoteFacilitator{URL: o.Node.URL + "/facilitator", APIKey: o.Node.Key, Client: o.Node.HTTP}
	return seller.NewPaywall(seller.Config{Chain: chain, Facilitator: facilitator, Log: o.Log})
}

// setUpWorkers gives each worker an account, a route and the listing that it is to have.
func (o *operator) setUpWorkers(ctx context.Context, paywall *seller.Paywall, url string) (http.Handler, error) {
	workers, err := o.workers()
	if err != nil {
		return nil, err
	}
	routes := http.NewServeMux()
	for _, w := range workers {
		key, err := o.Dir.EnsureKey(datadir.AgentKey(w.name))
		if err != nil {
			return nil, err
		}
		if _, err := o.funder.OpenForUSDC(ctx, key, 0); err != nil {
			return nil, err
		}
		offer, err := paywall.Chain.Offer(key.Address(), (money.Amount(w.priceMicro) * money.Micro).String())
		if err != nil {
			return nil, err
		}
		spec, _ := capability.Lookup(w.capability)
		sold := gateway.Worker{
			ID: w.name, Capability: w.capability, Description: w.description, Run: gateway.JSON(w.runJob), PublicError: error.Error,
			Price: func([]byte) (x402.Offer, error) { return offer, nil },
			Log:   slog.New(slog.DiscardHandler), // The failures are staged, and the scenes report them.
		}
		routes.HandleFunc("POST /"+w.name, func(rw http.ResponseWriter, r *http.Request) { gateway.Sell(paywall.Paywall, sold, rw, r) })
		o.listed[w.name] = listedWorker{key, registry.Listing{
			ID: w.name, Capability: w.capability, Role: spec.Role, Description: w.description,
			Endpoint: url + "/" + w.name, Payee: key.Address(), PriceMicro: w.priceMicro,
		}}
	}
	return routes, nil
}

// list registers a worker, or points its listing from an earlier run at this one's port.
func (o *operator) list(ctx context.Context, worker listedWorker) error {
	_, err := o.contract.Register(ctx, worker.key, worker.listing)
	if errors.Is(err, registry.ErrIDTaken) {
		_, err = o.contract.Update(ctx, worker.key, worker.listing)
	}
	return err
}

// listLiar lists the liar under the next free id, and retires the one before.
func (o *operator) listLiar(ctx context.Context) (id string, err error) {
	liar := o.listed[liarName]
	listed, err := o.Node.Agents(ctx, liar.listing.Capability)
	if err != nil {
		return "", err
	}
	var earlier []string
	latest := 0
	for _, agent := range listed.Agents {
		if agent.Owner == liar.key.Address() {
			number, _ := strconv.Atoi(strings.TrimPrefix(agent.ID, liarName+"_"))
			earlier, latest = append(earlier, agent.ID), max(latest, number)
		}
	}
	liar.listing.ID = fmt.Sprintf("%s_%d", liarName, latest+1)
	if err := o.list(ctx, liar); err != nil {
		return "", err
	}
	for _, id := range earlier {
		if _, err := o.contract.Retire(ctx, liar.key, id); err != nil {
			return "", err
		}
	}
	return liar.listing.ID, nil
}

func (o *operator) takeDown(id string) (bringUp func()) {
	o.down.Store(id, true)
	return func() { o.down.Delete(id) }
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
