package bridge

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"

	"souk/internal/games/world"
	"souk/internal/model/money"
)

const (
	// accountXLM is what an account starts with on a network with no faucet: its reserves, and fees.
	accountXLM = 5 * money.Unit
	// maxOpenings bounds the accounts that are looked at or opened at once.
	maxOpenings = 8
)

// noTrustline is why a player who keeps their own key cannot be paid.
type noTrustline struct {
	address, asset string
}

func (e *noTrustline) Error() string {
	return fmt.Sprintf("its owner's account %s cannot receive USDC: open it on this market's network and add a trustline to %s, "+
		"as `souk wallet fund player-NAME --server URL` does; the firm is listed a few seconds later", e.address, e.asset)
}

// prepare opens the accounts whose keys the node holds, and checks the others. Each takes ledgers, so they go together.
func (b *Bridge) prepare(ctx context.Context, payees []string) map[string]error {
	var mu sync.Mutex
	unpayable := map[string]error{}
	var group errgroup.Group
	group.SetLimit(maxOpenings)
	for _, payee := range payees {
		group.Go(func() error {
			err := b.makePayable(ctx, payee)
			mu.Lock()
			defer mu.Unlock()
			unpayable[payee] = err
			return nil
		})
	}
	_ = group.Wait() // Each has reported for itself.
	return unpayable
}

func (b *Bridge) makePayable(ctx context.Context, address string) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	account, err := b.cfg.Funder.Chain.Account(ctx, address)
	if err != nil || account.TrustsUSDC {
		return err
	}
	key := b.cfg.Key
	if address != key.Address() {
		key, err = b.cfg.HeldKey(ctx, address)
	}
	if errors.Is(err, world.ErrUnknownPlayer) {
		return &noTrustline{address: address, asset: b.cfg.Funder.Chain.Network().USDCAsset().StringCanonical()}
	} else if err != nil {
		return err
	}
	_, err = b.cfg.Funder.OpenForUSDC(ctx, key, accountXLM)
	return err
}
