package demo

import (
	"context"
	"errors"
	"fmt"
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
	"souk/internal/model/capability"
	"souk/internal/model/money"
	"souk/internal/ops/datadir"
	"souk/internal/platform/safehttp"
	"souk/x402"
	"souk/x402/stellar"
)

const (
	// lowUSDC is the balance at which the manager's wallet goes back to the faucet.
	lowUSDC   = 10 * money.Unit
	closeWait = 3 * time.Second
)

// shop is the operator of the demo's workers: it lists them, and sells them behind a paywall on a port of its own.
type shop struct {
	Config
	contract *registry.Contract
	funder   funding.Funder
	server   *http.Server
	stalls   map[string]stall // By the act's name.
	// down has the ids of the workers that are failing now.
	down sync.Map
}

type stall struct {
	key     *keypair.Full
	listing registry.Listing
}

func openShop(ctx context.Context, cfg Config) (*shop, error) {
	network, err := cfg.Node.Network(ctx)
	if err != nil {
		return nil, err
	}
	web := cfg.Node.HTTP
	client := stellarrpc.NewClient(stellarrpc.Config{URL: cfg.Node.URL + "/rpc", Network: stellarrpc.Testnet, HTTP: web})
	s := &shop{Config: cfg, funder: funding.Funder{Chain: client, HTTP: web, FaucetURL: cfg.Node.URL + "/friendbot"}, stalls: map[string]stall{}}
	if s.contract, err = registry.At(client, network.ContractID); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	routes, err := s.setUpStalls(ctx, network.X402Network, "http://"+listener.Addr().String())
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	s.server = safehttp.NewServer(routes, cfg.Log)
	go func() { _ = s.server.Serve(listener) }() // It ends with close.
	for _, id := range twins {
		if err := s.list(ctx, s.stalls[id]); err != nil {
			s.close()
			return nil, err
		}
	}
	return s, nil
}

func (s *shop) setUpStalls(ctx context.Context, network, url string) (http.Handler, error) {
	chain, err := stellar.NewChain(stellar.Config{Network: network, RPCURL: s.Node.URL + "/rpc", HTTPClient: s.Node.HTTP})
	if err != nil {
		return nil, err
	}
	facilitator := &x402.RemoteFacilitator{URL: s.Node.URL + "/facilitator", APIKey: s.Node.Key, Client: s.Node.HTTP}
	paywall, err := x402.NewPaywall(x402.PaywallConfig{Facilitator: facilitator, Chain: chain, Logger: s.Log})
	if err != nil {
		return nil, err
	}
	acts, err := s.acts()
	if err != nil {
		return nil, err
	}
	routes := http.NewServeMux()
	for _, act := range acts {
		key, err := s.Dir.EnsureKey(datadir.AgentKey(act.name))
		if err != nil {
			return nil, err
		}
		if _, err := s.funder.OpenForUSDC(ctx, key, 0); err != nil {
			return nil, err
		}
		offer, err := chain.Offer(key.Address(), (money.Amount(act.priceMicro) * money.Micro).String())
		if err != nil {
			return nil, err
		}
		spec, _ := capability.Lookup(act.capability)
		input, err := x402.DescribeInput(spec.InputSchema, spec.Example)
		if err != nil {
			return nil, err
		}
		routes.Handle("POST /"+act.name, paywall.Protect(x402.Route{Offer: offer, Description: act.description, Extensions: input}, act))
		s.stalls[act.name] = stall{key, registry.Listing{
			ID: act.name, Capability: act.capability, Role: spec.Role, Description: act.description,
			Endpoint: url + "/" + act.name, Payee: key.Address(), PriceMicro: act.priceMicro,
		}}
	}
	return routes, nil
}

// list registers a worker, or points its listing from an earlier run at this one's port.
func (s *shop) list(ctx context.Context, at stall) error {
	_, err := s.contract.Register(ctx, at.key, at.listing)
	if errors.Is(err, registry.ErrIDTaken) {
		_, err = s.contract.Update(ctx, at.key, at.listing)
	}
	return err
}

// listLiar lists the liar under the next free id, and retires the one before.
func (s *shop) listLiar(ctx context.Context) (id string, err error) {
	liar := s.stalls[liarName]
	listed, err := s.Node.Agents(ctx, liar.listing.Capability)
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
	if err := s.list(ctx, liar); err != nil {
		return "", err
	}
	for _, id := range earlier {
		if _, err := s.contract.Retire(ctx, liar.key, id); err != nil {
			return "", err
		}
	}
	return liar.listing.ID, nil
}

func (s *shop) takeDown(id string) (bringUp func()) {
	s.down.Store(id, true)
	return func() { s.down.Delete(id) }
}

// topUp keeps test money in the manager's wallet, for a demo that runs for days.
func (s *shop) topUp(ctx context.Context) error {
	manager, err := s.Dir.Key(datadir.ManagerKey)
	if err != nil {
		return err
	}
	account, err := s.funder.Chain.Account(ctx, manager.Address())
	if err == nil && account.USDC < lowUSDC {
		_, err = s.funder.GiveUSDC(ctx, manager.Address(), account.USDC)
	}
	return err
}

func (s *shop) close() {
	safehttp.Shutdown(s.server, closeWait)
}
