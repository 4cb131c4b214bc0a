package backend

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"souk/backend/internal/hosting"
	"souk/internal/chain/registry"
	"souk/internal/model/capability"
	"souk/internal/model/money"
	"souk/internal/ops/config"
	"souk/internal/ops/datadir"
	"souk/internal/platform/ctxsync"
)

const (
	// What an account needs to start with on a network with no faucet: its reserves, and fees for its listing or records.
	managerXLM = 150 * money.Unit
	workerXLM  = 5 * money.Unit

	// floatJobs is how many jobs at once a worker that hires others can pay for before it has been paid itself.
	floatJobs = 10

	usdcWait = 30 * time.Minute
)

// setUp gets the manager's wallet and the built-in workers ready, as far as the node's role calls for, and returns
// the workers that it hosts. After the first time it finds nothing to do.
func (n *Node) setUp(ctx context.Context, workers []capability.Worker) ([]hosting.Hosted, error) {
	// On its own chain a node pays nothing for it, and even a first look should find a market.
	if !n.Role.Spends() && !n.Settings.Embedded() {
		return nil, nil
	}
	if err := n.fundManager(ctx); err != nil {
		return nil, fmt.Errorf("set up the manager's wallet: %w", err)
	}
	hosted, unlisted, err := n.sortWorkers(workers)
	if err != nil {
		return nil, err
	}
	if err := n.listWorkers(ctx, unlisted); err != nil {
		return nil, err
	}
	if n.repointsListings() {
		if err := n.relistWorkers(ctx, hosted); err != nil {
			return nil, err
		}
	}
	hosted = append(hosted, unlisted...)
	if err := n.setUpBridge(ctx); err != nil {
		return nil, err
	}
	if n.Role.Spends() {
		if err := n.fundHirers(ctx, hosted); err != nil {
			return nil, err
		}
	}
	return hosted, n.parts.Catalog.Sync(ctx)
}

// repointsListings says whether this run writes its own address into the node's listings. On a shared network, forgetting
// --public-url once must not point them at loopback.
func (n *Node) repointsListings() bool {
	return n.Role == config.Serve && (n.Settings.Network == config.Local || n.Settings.PublicURL != "")
}

func (n *Node) fundManager(ctx context.Context) error {
	if n.tie.Funded {
		return nil
	}
	address := n.funder.Treasury.Address()
	account, err := n.funder.OpenForUSDC(ctx, n.funder.Treasury, managerXLM)
	switch {
	case err != nil || account.USDC > 0:
	case n.Settings.Network == config.Local:
		_, err = n.funder.GiveUSDC(ctx, address, 0)
	case n.Settings.Network == config.Testnet:
		n.Notify("The wallet needs test USDC. Open %s, pick Stellar Testnet, and send some to\n\n    %s\n\nsouk goes on when it arrives.",
			config.TestUSDCPage, address)
		err = n.awaitUSDC(ctx, address)
	default:
		n.Notify("The wallet needs USDC. Send some to\n\n    %s\n\nsouk goes on when it arrives.", address)
		err = n.awaitUSDC(ctx, address)
	}
	if err != nil {
		return err
	}
	return n.saveTie(func(tie *datadir.Tie) { tie.Funded = true })
}

func (n *Node) awaitUSDC(ctx context.Context, address string) error {
	for pacer := ctxsync.StartPacer(); pacer.Elapsed() < usdcWait; {
		if account, err := n.parts.Chain.Account(ctx, address); err == nil && account.USDC > 0 {
			return nil
		}
		if err := ctxsync.Sleep(ctx, 500*time.Millisecond); err != nil {
			return err
		}
	}
	return fmt.Errorf("no USDC reached %s within %s", address, usdcWait)
}

// sortWorkers finds the workers whose listings are ours, and those to be listed. An id that someone else has
// registered is theirs, and is hired at their endpoint like any other.
func (n *Node) sortWorkers(workers []capability.Worker) (ours, unlisted []hosting.Hosted, err error) {
	// A listing on the public network costs real XLM, and is of no use without a server that others can reach.
	mayList := n.Settings.Network != config.Pubnet || n.Role == config.Serve && n.Settings.PublicURL != ""
	for _, w := range workers {
		row, listed := n.parts.Catalog.Snapshot().Agent(w.ID)
		readKey := n.Dir.Key
		if !listed && mayList {
			readKey = n.Dir.EnsureKey
		}
		key, err := readKey(datadir.AgentKey(w.ID))
		switch {
		case errors.Is(err, datadir.ErrNoKey):
		case err != nil:
			return nil, nil, err
		case listed && row.Owner == key.Address():
			ours = append(ours, hosting.Hosted{Worker: w, Key: key})
		case !listed && mayList:
			unlisted = append(unlisted, hosting.Hosted{Worker: w, Key: key})
		}
	}
	return ours, unlisted, nil
}

func (n *Node) listWorkers(ctx context.Context, workers []hosting.Hosted) error {
	if len(workers) > 0 && (!n.Settings.Embedded() || n.Settings.LedgerClose != 0) {
		n.Notify("Registering %d workers, which takes a ledger each.", len(workers))
	}
	accounts, groupCtx := errgroup.WithContext(ctx)
	for _, w := range workers {
		accounts.Go(func() error {
			_, err := n.funder.OpenForUSDC(groupCtx, w.Key, workerXLM)
			return err
		})
	}
	if err := accounts.Wait(); err != nil {
		return fmt.Errorf("set up the workers' accounts: %w", err)
	}
	for _, w := range workers { // One by one, since each takes the registry's next number.
		_, err := n.parts.Contract.Register(ctx, w.Key, w.Listing(n.publicURL()))
		if err != nil && !errors.Is(err, registry.ErrIDTaken) { // By an attempt just before a crash, or by someone else.
			return fmt.Errorf("register %s: %w", w.ID, err)
		}
	}
	return nil
}

// relistWorkers points the listings at this server. Their prices and payees stay as the operator last set them.
func (n *Node) relistWorkers(ctx context.Context, workers []hosting.Hosted) error {
	updates, ctx := errgroup.WithContext(ctx)
	for _, w := range workers {
		row, _ := n.parts.Catalog.Snapshot().Agent(w.ID)
		listing := row.Listing
		listing.Endpoint = n.publicURL() + w.Path()
		if !row.Active || listing == row.Listing {
			continue
		}
		updates.Go(func() error {
			if _, err := n.parts.Contract.Update(ctx, w.Key, listing); err != nil {
				return fmt.Errorf("update the listing of %s: %w", w.ID, err)
			}
			return nil
		})
	}
	return updates.Wait()
}

// fundHirers gives the workers that hire others a float, since they pay before they are paid.
func (n *Node) fundHirers(ctx context.Context, workers []hosting.Hosted) error {
	for _, w := range workers {
		if !w.HiresOthers {
			continue
		}
		fee := money.Amount(w.PriceMicro) * money.Micro
		account, err := n.parts.Chain.Account(ctx, w.Key.Address())
		switch {
		case err != nil:
			return err
		case account.USDC >= fee:
		case n.Settings.Network == config.Local:
			_, err = n.funder.GiveUSDC(ctx, w.Key.Address(), account.USDC)
		case n.Settings.Network == config.Testnet:
			n.Notify("Moving %s test USDC from the manager's wallet to %s, which pays others before it is paid.", floatJobs*fee, w.ID)
			_, err = n.funder.Send(ctx, n.funder.Treasury, w.Key.Address(), n.Settings.Stellar().USDCAsset(), floatJobs*fee)
		default:
			n.Notify("%s pays others before it is paid, and has too little USDC. To fund it: %s",
				w.ID, n.Dir.Command("wallet send", w.Key.Address(), (floatJobs*fee).String()))
		}
		if err != nil {
			n.Log.Warn("a worker has no money with which to hire others", "agent", w.ID, "error", err)
		}
	}
	return nil
}
