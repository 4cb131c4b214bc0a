package channel

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"souk/internal/chain/custody"
	"souk/x402"
)

const (
	// payoutRetry is how often a share that the token refuses is asked for again. Each try costs a fee.
	payoutRetry = time.Hour
	// worthCashing is 0.001 USDC. Less would hardly cover the fee, and waits for more or for the close.
	worthCashing = 10_000
)

// Reconcile implements [x402.Scheme]. It cashes what is due, writes off unpaid orders, and closes their claims. Idle
// channels cost one RPC call for every 200.
func (s *Seller) Reconcile(ctx context.Context, books x402.Books, unclosed []string) error {
	accounts, channels, err := s.read(ctx)
	if err != nil {
		return err
	}
	now := time.Now()
	failure := s.cash(ctx, accounts, channels, func(a account, channel Channel) bool {
		waiting, waited := a.Voucher.Total-channel.Cashed, now.Sub(time.Unix(a.Since, 0))
		return channel.State == Closing || waiting >= s.cfg.CashAt || waiting >= worthCashing && waited >= s.cfg.CashEvery
	})
	ordered := map[string]bool{}
	for _, a := range accounts {
		for _, o := range a.Orders {
			ordered[ClaimKey(a.Channel, o.Nonce)] = true
		}
		if channel, found := channels[a.Channel]; found {
			failure = errors.Join(failure, s.closeOrders(ctx, books, a, channel), s.retryPayout(ctx, channel))
		}
	}
	// The accounts were read after the claims were listed, so such a claim has been closed since, or has lost its order.
	for _, key := range unclosed {
		if !ordered[key] {
			failure = errors.Join(failure, closeOrphan(ctx, books, key))
		}
	}
	return failure
}

// Cash cashes every voucher now. Call it before a seller goes off for long.
func (s *Seller) Cash(ctx context.Context) error {
	accounts, channels, err := s.read(ctx)
	if err != nil {
		return err
	}
	return s.cash(ctx, accounts, channels, func(account, Channel) bool { return true })
}

// read leaves out of channels those of other contracts, whose accounts may be in the same store.
func (s *Seller) read(ctx context.Context) (accounts []account, channels map[Hash]Channel, err error) {
	if accounts, err = s.accounts(ctx); err != nil {
		return nil, nil, err
	}
	ids := make([]Hash, len(accounts))
	for i, a := range accounts {
		ids[i] = a.Channel
	}
	channels, err = s.contract.GetAll(ctx, ids...)
	for _, channel := range channels {
		s.see(channel)
	}
	return accounts, channels, err
}

// cash goes on past a batch that fails, and keeps channels up to date.
func (s *Seller) cash(ctx context.Context, accounts []account, channels map[Hash]Channel, due func(account, Channel) bool) (failure error) {
	var vouchers []Voucher
	for _, a := range accounts {
		if channel, found := channels[a.Channel]; found && channel.State != Closed && a.Voucher.Total > channel.Cashed && due(a, channel) {
			vouchers = append(vouchers, a.Voucher)
		}
	}
	for batch := range slices.Chunk(vouchers, custody.MaxVouchers) {
		changes, err := s.contract.Cash(ctx, batch...)
		failure = errors.Join(failure, err)
		for _, change := range changes {
			channel := change.After
			channels[channel.ID] = channel
			s.see(channel)
			if s.cfg.Cashed != nil {
				s.cfg.Cashed(ctx, change)
			}
			_, err := s.update(ctx, channel, func(a *account) error {
				if a.Since = 0; a.Voucher.Total > channel.Cashed {
					a.Since = time.Now().Unix()
				}
				return nil
			})
			failure = errors.Join(failure, err)
		}
	}
	return failure
}

// closeOrders writes off an account's overdue orders, closes the claims of all that have ended, and forgets them.
func (s *Seller) closeOrders(ctx context.Context, books x402.Books, a account, channel Channel) (err error) {
	now := time.Now()
	ended := func(o order) bool { return o.State != x402.Open || o.Due <= now.UnixMilli() }
	if !slices.ContainsFunc(a.Orders, ended) && !a.spent(channel) {
		return nil
	}
	if a, err = s.update(ctx, channel, func(a *account) error { a.expire(now); return nil }); err != nil {
		return err
	}
	for _, o := range a.Orders {
		if o.State != x402.Open {
			err = errors.Join(err, s.closeClaim(ctx, books, books.TryLock, channel, a.Voucher, o))
		}
	}
	return err
}

func (s *Seller) retryPayout(ctx context.Context, channel Channel) error {
	s.mu.Lock()
	due := channel.OwedPayee > 0 && time.Since(s.payoutTried[channel.ID]) >= payoutRetry
	if due {
		s.payoutTried[channel.ID] = time.Now()
	} else if channel.OwedPayee == 0 {
		delete(s.payoutTried, channel.ID)
	}
	s.mu.Unlock()
	if !due {
		return nil
	}
	if _, err := s.contract.Settle(ctx, channel.ID); err != nil && !errors.Is(err, ErrNothingDue) {
		return fmt.Errorf("channel %s: %w", channel.ID, err)
	}
	return nil
}

// closeOrphan closes a claim that no account knows, as after a restore of the accounts alone.
func closeOrphan(ctx context.Context, books x402.Books, key string) error {
	unlock, err := books.TryLock(ctx, key)
	if errors.Is(err, x402.ErrClaimLocked) {
		return nil
	} else if err != nil {
		return err
	}
	defer unlock()
	claim, err := books.Load(ctx, key)
	if errors.Is(err, x402.ErrNoClaim) || err == nil && claim.Closed {
		return nil
	} else if err != nil {
		return err
	}
	claim.State = x402.Unclear
	return books.Close(ctx, &claim)
}
