// Package localnet is a Stellar network inside the process: the real Soroban host under mainnet's limits and fees,
// behind Stellar RPC and a faucet. docs/reference/local-network.md describes it.
package localnet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"runtime"
	"sync"
	"time"

	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/localnet/apply"
	"souk/internal/chain/localnet/chain"
	"souk/internal/chain/localnet/faucet"
	"souk/internal/chain/localnet/host"
	"souk/internal/chain/localnet/ledgerdb"
	"souk/internal/chain/localnet/rpc"
)

const (
	// Faster ledgers would use up the ledger numbers, and slower ones would make clients time out.
	minLedgerClose = 10 * time.Millisecond
	maxLedgerClose = time.Minute
	// maxSimulations bounds memory: each runs on an instance of the host.
	maxSimulations = 4
)

// retention is Stellar RPC's default of seven days, with a bound that keeps a busy network's file near a gigabyte.
var retention = ledgerdb.Retention{Ledgers: 120_960, Transactions: 200_000}

// Version is how a client tells this network from testnet, whose passphrase it shares.
const Version = rpc.Version

// Config describes a network. Only Path is required.
type Config struct {
	Path        string           // Its own SQLite file.
	CacheDir    string           // Where the compiled host is kept between runs; "" for nowhere.
	LedgerClose time.Duration    // The time between ledgers; 0 makes transactions final at once.
	Now         func() time.Time // Defaults to time.Now.
	Logger      *slog.Logger     // Defaults to none.
}

// Network is a running local network.
type Network struct {
	rpc    *rpc.Server
	faucet *faucet.Faucet
	close  func() error
}

// Open resumes the network in cfg.Path, or starts a new one there. The context bounds only the opening.
// A resumed network answers at once, and loads the Soroban host meanwhile.
func Open(ctx context.Context, cfg Config) (*Network, error) {
	if cfg.Path == "" {
		return nil, errors.New("the local network needs the path of its file")
	}
	if cfg.LedgerClose != 0 && (cfg.LedgerClose < minLedgerClose || cfg.LedgerClose > maxLedgerClose) {
		return nil, fmt.Errorf("the time between ledgers must be from %s to %s, not %s", minLedgerClose, maxLedgerClose, cfg.LedgerClose)
	}
	if cfg.Now == nil {
		cfg.Now = time.Now
	}
	cfg.Logger = cmp.Or(cfg.Logger, slog.New(slog.DiscardHandler))

	db, err := ledgerdb.Open(ctx, cfg.Path, retention)
	if err != nil {
		return nil, fmt.Errorf("open the local network's file %s: %w", cfg.Path, err)
	}
	n, err := start(ctx, cfg, db)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start the local network: %w", err), db.Close())
	}
	return n, nil
}

func start(ctx context.Context, cfg Config, db *ledgerdb.Store) (*Network, error) {
	root, err := db.Root(ctx)
	if err != nil {
		return nil, err
	}
	module := host.Load(cfg.CacheDir, cfg.Logger)
	// Transactions have an instance of their own, so that they never wait behind simulations.
	validator := module.NewPool(1)
	running, err := chain.Start(ctx, chain.Config{
		Store:       db,
		Engine:      apply.Engine{Host: validator},
		Root:        xdr.MustAddress(root.Address()),
		LedgerClose: cfg.LedgerClose,
		Now:         cfg.Now,
		Logger:      cfg.Logger,
	})
	if err != nil {
		validator.Close()
		return nil, err
	}
	simulator := module.NewPool(min(runtime.GOMAXPROCS(0), maxSimulations))
	n := &Network{
		rpc:    rpc.New(rpc.Config{Chain: running, Store: db, Simulator: simulator, RetentionLedgers: retention.Ledgers, Logger: cfg.Logger}),
		faucet: faucet.Start(ctx, running, root),
	}
	n.close = sync.OnceValue(func() error {
		n.faucet.Close()
		running.Close()
		simulator.Close()
		validator.Close()
		return db.Close()
	})
	return n, nil
}

// RPC serves Stellar's JSON-RPC by POST, at any path.
func (n *Network) RPC() http.Handler { return n.rpc }

// Friendbot serves the faucet, which getNetwork places at /friendbot. Asked with ?addr=G…, it creates the account with
// 10,000 XLM, or gives 100 USDC to one that trusts USDC. It replies once the funds are there.
func (n *Network) Friendbot() http.Handler { return n.faucet }

// Close stops the network. All that it has reported as applied is on disk already.
func (n *Network) Close() error { return n.close() }
