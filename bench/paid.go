package main

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"gorm.io/gorm"

	"souk/internal/chain/registry"
	"souk/internal/chain/stellarrpc"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/ops/datadir"
	"souk/internal/payment/budget"
	"souk/internal/payment/buyer"
	"souk/internal/platform/store"
	"souk/x402/stellar"
)

const (
	callers = 32
	// signers is twice the callers, since the official facilitator takes its signers in turn, busy or not.
	signers = 2 * callers

	mathWorker = "mth_exact"
	mathInput  = `{"expression":"17 * 23"}`
)

// paidCalls runs both stacks against one network. Each has a buyer's process and a seller's, which holds the facilitator.
func paidCalls(ctx context.Context, r *rig) ([]row, error) {
	network, err := r.listen(ctx, "network", "localnet", "--tls-listen", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	seller, err := r.serve(ctx, "seller", "--rpc-url", network.URL+"/rpc", "--channels", strconv.Itoa(signers))
	if err != nil {
		return nil, err
	}
	// The official client insists on HTTPS, so ours pays for that too.
	secure, err := trusting(network.Certificate)
	if err != nil {
		return nil, err
	}
	ours, err := r.storingBuyer(ctx, network, seller, stellar.Config{RPCURL: network.TLSURL + "/rpc", HTTPClient: secure})
	if err != nil {
		return nil, err
	}
	official, err := r.officialStack(ctx, network)
	if err != nil {
		return nil, err
	}

	busy, err := alternate(ctx, r.rounds(5), load{Callers: callers, Calls: math.MaxInt32, Length: 4 * time.Second}, ours, official)
	if err != nil {
		return nil, err
	}
	alone, err := alternate(ctx, r.rounds(5), load{Callers: 1, Calls: 30, Length: time.Minute}, ours, official)
	if err != nil {
		return nil, err
	}
	rate := rateRow(fmt.Sprintf("paid calls a second, %d callers", callers), busy[0], "the official stack", busy[1], 5)
	rate.note = fmt.Sprintf("Under load, souk made %s. The official stack made %s.", account(busy[0]), account(busy[1]))
	return []row{rate, timeRow("one paid call", alone[0].medianTime(), "the official stack", alone[1].medianTime(), 1.0/3)}, nil
}

func account(s series) string {
	succeeded, failed := s.calls()
	return fmt.Sprintf("%d calls, and %d more failed; each took %s of CPU in the buyer, %s in the seller and %s in the network",
		succeeded, failed, millis(s.cpuPerCall(0)), millis(s.cpuPerCall(1)), millis(s.cpuPerCall(2)))
}

func trusting(certificatePath string) (*http.Client, error) {
	certificate, err := os.ReadFile(certificatePath)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certificate)
	return &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, MaxIdleConnsPerHost: signers}}, err
}

// listing reads a built-in worker's row, whose payee is the worker's own key.
func (s *server) listing(ctx context.Context, network *server, id string) (registry.Agent, error) {
	contract, err := registry.At(network.chain, s.ContractID)
	if err != nil {
		return registry.Agent{}, err
	}
	return contract.Agent(ctx, id)
}

func (s *server) folder() datadir.Dir {
	return datadir.Dir{Path: s.dir}
}

// directMarket is a buyer.Market that dials each order's endpoint and records nothing.
type directMarket struct{}

func (directMarket) Route(order buyer.Order) buyer.Route {
	return buyer.Route{URL: order.Endpoint, Client: loopback}
}
func (directMarket) ListingChanged(context.Context, buyer.Order) bool { return false }
func (directMarket) Record(*store.Tx, buyer.Purchase) error           { return nil }

// storingBuyer buys from the seller's math worker with souk's own buyer, in this process: it stores each payment
// before sending it, checks the output, confirms the transfer on the chain, and stores the result.
func (r *rig) storingBuyer(ctx context.Context, network, seller *server, cfg stellar.Config) (side, error) {
	wallet, err := network.newAccount(ctx)
	if err != nil {
		return side{}, err
	}
	worker, err := seller.listing(ctx, network, mathWorker)
	if err != nil {
		return side{}, err
	}
	cfg.Network = stellar.Testnet
	chain, err := stellar.NewChain(cfg)
	if err != nil {
		return side{}, err
	}
	db, err := store.Open(ctx, filepath.Join(r.dir, "buyer.db"))
	if err != nil {
		return side{}, err
	}
	r.onClose(func() { _ = db.Close() })
	buying := buyer.New(buyer.Config{
		DB: db, Chain: chain, RPC: stellarrpc.NewClient(stellarrpc.Config{URL: cfg.RPCURL}), Wallets: []stellar.Signer{wallet},
	}, directMarket{})
	dailyCap := func(*gorm.DB) ([]budget.Limit, error) {
		return []budget.Limit{budget.Daily("wallet", 100*money.Unit, "the cap")}, nil
	}
	buy := func(ctx context.Context) error {
		purchase, err := buying.Buy(ctx, buyer.Order{
			Job: rand.Text(), Attempt: 1, Wallet: wallet.Address(), Timeout: time.Minute, Body: []byte(mathInput),
			Agent: worker.ID, Capability: worker.Capability, Endpoint: worker.Endpoint, Payee: worker.Payee, Price: price,
		}, dailyCap)
		if err == nil && purchase.Status() != session.HirePaid {
			return fmt.Errorf("a call is %s: %s", purchase.Status(), purchase.Reason)
		}
		return err
	}
	return side{
		name: "souk's paid calls", round: repeat(buy), chain: network.chain, payer: wallet.Address(), payee: worker.Payee,
		pids: []int{os.Getpid(), seller.pid, network.pid},
	}, nil
}
