package backend

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	"souk/agents"
	"souk/backend/internal/hosting"
	"souk/internal/chain/funding"
	"souk/internal/chain/registry"
	"souk/internal/model/capability"
	"souk/internal/ops/config"
	"souk/internal/ops/datadir"
	"souk/internal/platform/llm"
	"souk/internal/platform/safehttp"
)

// listingPolicy says what a node may write to the registry about its own workers.
type listingPolicy struct {
	// register adds the listings that are missing. On pubnet that costs real XLM, and is of no use without a server that
	// others can reach.
	register bool
	// besideOthers also lists the workers whose usual ids another party has. A command does not: it would leave rows that
	// nothing serves in a registry that is not its own.
	besideOthers bool
	// repoint writes the node's address into its listings. On a network that others use, forgetting --public-url once
	// must not point them at loopback.
	repoint bool
}

func serverListings(s config.Settings) listingPolicy {
	return listingPolicy{
		register: s.ListWorkers && (s.Network != config.Pubnet || s.PublicURL != ""), besideOthers: true,
		repoint: s.Network == config.Local || s.PublicURL != "",
	}
}

func commandListings(s config.Settings) listingPolicy {
	return listingPolicy{register: s.Network != config.Pubnet}
}

// WorkerConfig is what the built-in workers are given.
func WorkerConfig(settings config.Settings) agents.Config {
	return agents.Config{
		HTTP: safehttp.Trusted(settings.Offline), Sources: settings.Sources, Mainnet: settings.Network == config.Pubnet,
		AllowSources: settings.AllowSources, Contact: settings.Contact, Getenv: os.Getenv,
	}
}

func (n *Node) builtinWorkers() ([]capability.Worker, *llm.Model, error) {
	cfg := WorkerConfig(n.Settings)
	model, err := llm.FromEnv(os.Getenv, cfg.HTTP)
	if err != nil {
		return nil, nil, err
	}
	if model != nil {
		cfg.Complete = model.Complete
	}
	workers, err := agents.Builtin(cfg)
	return workers, model, err
}

// setUpWorkers funds the manager's wallet and lists the built-in workers, and returns those that this node hosts. It is
// idempotent.
func (m *market) setUpWorkers(ctx context.Context) ([]hosting.Hosted, error) {
	hosted, err := m.listAndFund(ctx)
	if err != nil {
		return nil, err
	}
	if m.listings.repoint {
		if err := m.relistWorkers(ctx, hosted); err != nil {
			return nil, err
		}
	}
	if err := m.setUpBridge(ctx); err != nil {
		return nil, err
	}
	if retiresCity := !m.hasBridge() && m.bridgeOwner() != ""; !retiresCity && !m.listings.repoint {
		return hosted, nil // Nothing has been written since the last sync.
	}
	return hosted, m.catalog.Sync(ctx)
}

// listAndFund lists the workers and, meanwhile, gets USDC to the wallets that pay.
func (m *market) listAndFund(ctx context.Context) (hosted []hosting.Hosted, err error) {
	ours, unlisted, err := m.classifyWorkers()
	if err != nil {
		return nil, err
	}
	if len(unlisted) > 0 {
		wants := make([]funding.Want, len(unlisted))
		for i, w := range unlisted {
			wants[i] = workerAccount(w.Key)
		}
		if err := m.funder.OpenAll(ctx, wants...); err != nil {
			return nil, fmt.Errorf("set up the workers' accounts: %w", err)
		}
	}
	steps, ctx := errgroup.WithContext(ctx)
	steps.Go(func() (err error) {
		hosted, err = m.listOwnWorkers(ctx)
		return err
	})
	steps.Go(func() error {
		if err := m.fundManager(ctx); err != nil {
			return err
		}
		return m.fundHirers(ctx, slices.Concat(ours, unlisted))
	})
	err = steps.Wait()
	return hosted, err
}

// classifyWorkers finds the workers whose listings are ours, and those to be listed. Each has its usual id, or else,
// where another party has that, a tagged one.
func (m *market) classifyWorkers() (ours, unlisted []hosting.Hosted, err error) {
	snapshot := m.catalog.Snapshot()
	for _, w := range m.builtin {
		usual, taken := snapshot.Agent(w.ID)
		mayList := m.listings.register && (!taken || m.listings.besideOthers)
		readKey := m.Dir.Key
		if mayList {
			readKey = m.Dir.EnsureKey
		}
		key, err := readKey(datadir.AgentKey(w.ID))
		if errors.Is(err, datadir.ErrNoKey) {
			continue
		} else if err != nil {
			return nil, nil, err
		}
		if taken && usual.Owner != key.Address() {
			w.ID = datadir.TaggedID(w.ID, key)
		}
		switch row, listed := snapshot.Agent(w.ID); {
		case listed && row.Owner == key.Address():
			ours = append(ours, hosting.Hosted{Worker: w, Key: key})
		case !listed && mayList:
			unlisted = append(unlisted, hosting.Hosted{Worker: w, Key: key})
		}
	}
	return ours, unlisted, nil
}

// listOwnWorkers gives the workers that the node hosts, once it has listed the missing ones.
func (m *market) listOwnWorkers(ctx context.Context) ([]hosting.Hosted, error) {
	// A party that starts at the same moment may take a usual id first. The second round lists that worker's tagged one.
	for round := 0; ; round++ {
		ours, unlisted, err := m.classifyWorkers()
		if err != nil || len(unlisted) == 0 {
			return ours, err
		}
		if round == 2 { // The RPC server is behind, and does not show them yet.
			return append(ours, unlisted...), nil
		}
		if err := m.listWorkers(ctx, unlisted); err != nil {
			return nil, err
		}
		if err := m.catalog.Sync(ctx); err != nil {
			return nil, err
		}
	}
}

// listWorkers registers the workers in one ledger, each from its own account. Where transactions are final at once, it
// goes one by one, so that they always get the same numbers.
func (m *market) listWorkers(ctx context.Context, workers []hosting.Hosted) error {
	if !m.Settings.Embedded() || m.Settings.LedgerClose != 0 {
		m.Notify("Registering %d workers.", len(workers))
	}
	writes, ctx := errgroup.WithContext(ctx)
	for _, w := range workers {
		register := func() error {
			_, err := m.contract.Register(ctx, w.Key, w.Listing(m.publicURL()))
			if err != nil && !errors.Is(err, registry.ErrIDTaken) { // By an attempt just before a crash, or by someone else.
				return fmt.Errorf("register %s: %w", w.ID, err)
			}
			return nil
		}
		if m.rpc.Queues() {
			writes.Go(register)
		} else if err := register(); err != nil {
			return errors.Join(err, writes.Wait())
		}
	}
	return writes.Wait()
}

// relistWorkers points the listings at this server. Their prices and payees stay as the operator last set them.
func (m *market) relistWorkers(ctx context.Context, workers []hosting.Hosted) error {
	updates, ctx := errgroup.WithContext(ctx)
	for _, w := range workers {
		row, _ := m.catalog.Snapshot().Agent(w.ID)
		listing := row.Listing
		listing.Endpoint = m.publicURL() + w.Path()
		if !row.Active || listing == row.Listing {
			continue
		}
		updates.Go(func() error {
			if _, err := m.contract.Update(ctx, w.Key, listing); err != nil {
				return fmt.Errorf("update the listing of %s: %w", w.ID, err)
			}
			return nil
		})
	}
	return updates.Wait()
}
