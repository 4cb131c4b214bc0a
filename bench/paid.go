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

// paidServers starts a network and a seller, and says how a buyer reaches that network.
func (r *rig) paidServers(ctx context.Context) (network, seller *server, cfg stellar.Config, err error) {
	if network, err = r.listen(ctx, "network", "localnet", "--tls-listen", "127.0.0.1:0"); err != nil {
		return nil, nil, cfg, err
	}
	if seller, err = r.serve(ctx, "seller", "--rpc-url", network.URL+"/rpc", "--channels", strconv.Itoa(signers)); err != nil {
		return nil, nil, cfg, err
	}
	// The official client insists on HTTPS, so ours pays for that too.
	secure, err := trusting(network.Certificate)
	return network, seller, stellar.Config{RPCURL: network.TLSURL + "/rpc", HTTPClient: secure}, err
}

// paidCalls runs both stacks against one network. Each has a buyer's process and a seller's, which holds the facilitator.
func paidCalls(ctx context.Context, r *rig) ([]row, error) {
	network, seller, cfg, err := r.paidServers(ctx)
	if err != nil {
		return nil, err
	}
	ours, err := r.exactBuyer(ctx, network, seller, cfg)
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
// before sending it, checks the output, confirms a transfer on the chain, and stores the result.
type storingBuyer struct {
	*buyer.Buyer
	cfg    buyer.Config
	worker registry.Agent
	side   side
}

func (r *rig) exactBuyer(ctx context.Context, network, seller *server, cfg stellar.Config) (side, error) {
	b, err := r.newBuyer(ctx, network, seller, cfg, "")
	if err != nil {
		return side{}, err
	}
	b.side.round = repeat(func(ctx context.Context) error {
		_, err := b.buy(ctx)
		return err
	})
	return b.side, nil
}

// newBuyer makes one that may open channels in a contract, unless that is "".
func (r *rig) newBuyer(ctx context.Context, network, seller *server, cfg stellar.Config, channels string) (*storingBuyer, error) {
	wallet, err := network.newAccount(ctx)
	if err != nil {
		return nil, err
	}
	worker, err := seller.listing(ctx, network, mathWorker)
	if err != nil {
		return nil, err
	}
	cfg.Network = stellar.Testnet
	chain, err := stellar.NewChain(cfg)
	if err != nil {
		return nil, err
	}
	db, err := store.Open(ctx, filepath.Join(r.dir, "buyer.db"))
	if err != nil {
		return nil, err
	}
	r.onClose(func() { _ = db.Close() })
	b := &storingBuyer{
		worker: worker, cfg: buyer.Config{DB: db, Chain: chain, RPC: network.chain, Wallets: []stellar.Signer{wallet}},
		side: side{
			name: "souk's paid calls", chain: network.chain, payer: wallet.Address(), payee: worker.Payee,
			pids: []int{os.Getpid(), seller.pid, network.pid},
		},
	}
	if channels != "" {
		b.cfg.Channels, b.cfg.DepositBudget = chain.Channels(wallet), depositBudget
	}
	b.Buyer = buyer.New(b.cfg, channelMarket{contract: channels})
	return b, nil
}

func (b *storingBuyer) buy(ctx context.Context) (buyer.Purchase, error) {
	purchase, err := b.Buy(ctx, buyer.Order{
		Job: rand.Text(), Attempt: 1, Wallet: b.side.payer, Timeout: time.Minute, Body: []byte(mathInput), Proof: session.Trusted,
		Agent: b.worker.ID, Capability: b.worker.Capability, Endpoint: b.worker.Endpoint, Payee: b.worker.Payee, Price: price,
	}, func(*gorm.DB) ([]budget.Limit, error) {
		return []budget.Limit{budget.Daily("wallet", 100*money.Unit, "the cap")}, nil
	})
	if err == nil && purchase.Status() != session.HirePaid {
		err = fmt.Errorf("a call is %s: %s", purchase.Status(), purchase.Reason)
	}
	return purchase, err
}
