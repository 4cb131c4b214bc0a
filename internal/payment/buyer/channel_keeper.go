package buyer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"souk/internal/model/wire"
	"souk/internal/platform/store"
	"souk/x402/channel"
)

// restWindows is how long a channel or a payee is left alone after a failure or for want of money, in RetryWindows.
const restWindows = 12

// ErrNoChannel reports that there is nothing to close.
var ErrNoChannel = errors.New("there is no such payment channel")

// ChannelMarket is a Market that buys through payment channels too.
type ChannelMarket interface {
	// ChannelContract is the only contract into which the node deposits, or "" if there is none.
	ChannelContract(context.Context) (string, error)
	// Payees gives an agent for each payee that the registry names.
	Payees() map[string]string
}

// keeper opens, tops up and closes the channels of the first wallet. Nodes on one database take turns at its rounds.
type keeper struct {
	cfg    Config
	market Market
	listed ChannelMarket
	wake   chan struct{}
	// discovered is set once the books are known to have every channel that the chain has.
	discovered atomic.Bool

	mu   sync.Mutex
	tabs map[string]*tab
	// open has, by payee, the channels that took orders at the last look.
	open map[string]*tab
	// wishes has, by payee, the latest hire that could have gone through a channel.
	wishes map[string]wish
	// resting has, by channel or payee, the time before which nothing is submitted for it.
	resting map[string]time.Time
}

func newKeeper(cfg Config, market Market, listed ChannelMarket) *keeper {
	return &keeper{
		cfg: cfg, market: market, listed: listed, wake: make(chan struct{}, 1),
		tabs: map[string]*tab{}, wishes: map[string]wish{}, resting: map[string]time.Time{},
	}
}

func (k *keeper) wallet() string { return k.cfg.Wallets[0].Address() }

func (k *keeper) exec(ctx context.Context, query string, args ...any) error {
	return k.cfg.DB.Write(ctx, func(tx *store.Tx) error { return tx.Later().Exec(query, args...).Error })
}

// usable gives the channel to try for a payee, or nil. The hold decides.
func (k *keeper) usable(wallet, payee string) *tab {
	if k.cfg.DepositBudget == 0 || wallet != k.wallet() {
		return nil
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.open[payee]
}

// setAside keeps purchases from trying a payee's channel until the next look.
func (k *keeper) setAside(payee string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	delete(k.open, payee)
}

func (k *keeper) tabByID(ctx context.Context, id string) (*tab, error) {
	row, err := DepositOf(k.cfg.DB.Read(ctx), id)
	if err != nil {
		return nil, fmt.Errorf("read the channel %s: %w", id, err)
	}
	return k.tabOf(row)
}

func (k *keeper) tabOf(row Deposit) (_ *tab, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	t := k.tabs[row.ID]
	if t == nil {
		t = &tab{id: row.Hash()}
		if t.contract, t.payer, err = k.at(row.Contract); err != nil {
			return nil, err
		}
		k.tabs[row.ID] = t
	}
	return t, nil
}

func (k *keeper) at(address string) (*channel.Contract, *channel.Payer, error) {
	contract, err := channel.At(k.cfg.Chain, address, k.cfg.Channels)
	if err != nil {
		return nil, nil, err
	}
	payer, err := contract.Payer(k.cfg.Wallets[0])
	return contract, payer, err
}

// look reads the channels that have not closed, and tells purchases which of them to try.
func (k *keeper) look(ctx context.Context) ([]Deposit, error) {
	rows, err := liveDeposits(k.cfg.DB.Read(ctx))
	if err != nil {
		return nil, err
	}
	rows = slices.DeleteFunc(rows, func(row Deposit) bool { return row.Wallet != k.wallet() })
	open := map[string]*tab{}
	for _, row := range rows {
		if row.State == wire.ChannelOpen && row.Deposited-row.Total >= max(row.Price, 1) {
			if open[row.Payee], err = k.tabOf(row); err != nil {
				return nil, err
			}
		}
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.open = open
	maps.DeleteFunc(k.resting, func(_ string, until time.Time) bool { return time.Now().After(until) })
	return rows, nil
}

func (k *keeper) signal() {
	select {
	case k.wake <- struct{}{}:
	default:
	}
}

// noteRoom wakes the keeper once for each deposit that runs low.
func (k *keeper) noteRoom(t *tab, row Deposit) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if row.isLow() && t.lowAt != row.Deposited {
		t.lowAt = row.Deposited
		k.signal()
	}
}

func (k *keeper) rest(name string, length time.Duration) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.resting[name] = time.Now().Add(length)
}

func (k *keeper) isResting(name string) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return time.Now().Before(k.resting[name])
}

// KeepChannels opens, tops up and closes payment channels until ctx ends. Without it, no purchase uses one.
func (b *Buyer) KeepChannels(ctx context.Context) {
	for failing := false; b.keeper != nil && ctx.Err() == nil; {
		err := b.keeper.round(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			b.cfg.Log.WarnContext(ctx, "a payment channel could not be seen to, and will be tried again", "error", err)
		}
		failing = err != nil
		select {
		case <-b.keeper.wake:
		case <-time.After(b.cfg.RetryWindow):
		case <-ctx.Done():
		}
	}
}

// CloseChannels starts to close the channel with an id, those of an agent or a payee, or with "" all. It also ends the
// closes whose delay has passed. A channel with an open order starts to close in a later round.
func (b *Buyer) CloseChannels(ctx context.Context, which string) error {
	k := b.keeper
	if k == nil {
		return ErrNoChannel
	}
	unlock, err := k.cfg.DB.Lock(ctx, "channels")
	if err != nil {
		return err
	}
	defer unlock()
	if err := k.discover(ctx); err != nil {
		return err
	}
	rows, err := k.look(ctx)
	if err != nil {
		return err
	}
	payees := k.listed.Payees()
	rows = slices.DeleteFunc(rows, func(row Deposit) bool {
		return !slices.Contains([]string{"", row.ID, row.Agent, row.Payee, payees[row.Payee]}, which)
	})
	if len(rows) == 0 && which != "" {
		return ErrNoChannel
	}
	for _, row := range rows {
		if err := k.exec(ctx, "UPDATE channels SET state = 'ending' WHERE id = ? AND state = 'open'", row.ID); err != nil {
			return err
		}
		k.rest(row.ID, 0)
	}
	return k.tendAll(ctx)
}

func (k *keeper) round(ctx context.Context) error {
	rows, err := k.look(ctx)
	k.mu.Lock()
	wished := len(k.wishes) > 0
	k.mu.Unlock()
	if err != nil || len(rows) == 0 && !wished && (k.cfg.DepositBudget == 0 || k.discovered.Load()) {
		return err
	}
	unlock, err := k.cfg.DB.Lock(ctx, "channels")
	if err != nil {
		return err
	}
	defer unlock()
	return k.tendAll(ctx)
}
