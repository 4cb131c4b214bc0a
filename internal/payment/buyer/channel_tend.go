package buyer

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"souk/internal/chain/stellarrpc"
	"souk/internal/model/money"
	"souk/internal/model/wire"
	"souk/internal/platform/store"
	"souk/x402/channel"
)

const (
	// idleAfter is how long a channel may go unused before it is closed.
	idleAfter = 24 * time.Hour
	// depositLands is how long after it was stored a deposit may still reach the chain.
	depositLands = time.Hour
	// channelsAtOnce bounds the transactions that one round has under way.
	channelsAtOnce = 8
)

// tendAll needs the lock "channels", which keeps the nodes' deposits within the budget together.
func (k *keeper) tendAll(ctx context.Context) error {
	failure := k.discover(ctx)
	onChain, err := followChannels(ctx, k.cfg.DB, k.cfg.RPC)
	if failure = errors.Join(failure, err); onChain == nil {
		return failure
	}
	if err := k.exec(ctx, "UPDATE channels SET state = 'ending' WHERE state = 'open' AND used_at < ?", store.Now().Add(-idleAfter)); err != nil {
		return err
	}
	if failure == nil {
		failure = k.planDeposits(ctx)
	}
	rows, err := k.look(ctx)
	if err != nil {
		return err
	}
	var locked money.Amount
	for _, row := range rows {
		locked += row.Locked()
	}
	var group errgroup.Group
	var changed atomic.Bool
	group.SetLimit(channelsAtOnce)
	for _, row := range rows {
		group.Go(func() error {
			submitted, err := k.tend(ctx, row, onChain[row.ID], locked)
			if err != nil {
				if !errors.Is(err, stellarrpc.ErrUnreachable) { // Any other failure may have cost a fee.
					k.rest(row.ID, restWindows*k.cfg.RetryWindow)
				}
				return fmt.Errorf("the channel to %s: %w", row.Agent, err)
			}
			changed.CompareAndSwap(false, submitted)
			return nil
		})
	}
	if failure = errors.Join(failure, group.Wait()); !changed.Load() {
		return failure
	}
	_, followErr := followChannels(ctx, k.cfg.DB, k.cfg.RPC)
	_, err = k.look(ctx)
	return errors.Join(failure, followErr, err)
}

// tend does what is due for one channel. seen has no State if the chain does not have it.
func (k *keeper) tend(ctx context.Context, row Deposit, seen channel.Channel, locked money.Amount) (submitted bool, _ error) {
	t, err := k.tabOf(row)
	if err == nil && row.Total > money.Amount(seen.Cashed) {
		err = k.remitLate(ctx, t, row)
	}
	switch {
	case err != nil || k.isResting(row.ID):
		return false, err
	case row.State == wire.ChannelOpen:
		return k.fund(ctx, t, row, locked)
	case row.Held > 0:
		return false, nil
	case seen.State == "" && row.Deposited == 0 && row.FundedAt.Add(depositLands) < store.Now():
		return false, k.exec(ctx, "DELETE FROM channels WHERE id = ? AND deposited = 0", row.ID)
	case seen.State == "":
		return false, nil
	}
	return k.end(ctx, t, row, seen)
}

// end takes a channel one step towards its close. It first cashes the last voucher itself, so that whatever the books
// show as paid is paid, even to a seller that is off.
func (k *keeper) end(ctx context.Context, t *tab, row Deposit, seen channel.Channel) (submitted bool, err error) {
	if submitted = seen.State != channel.Closed && min(row.Total, row.Deposited) > money.Amount(seen.Cashed); submitted {
		if err := k.cash(ctx, t, row); err != nil {
			return false, err
		}
	}
	if seen.State == channel.Open {
		_, err = t.contract.StartClose(ctx, k.cfg.Wallets[0], t.id)
		return true, err
	}
	now, err := t.contract.Now(ctx)
	if err != nil || seen.State == channel.Closing && !seen.Due(now) {
		return submitted, err
	}
	if seen.State == channel.Closed { // The token has refused a share.
		k.rest(row.ID, owedPause)
	}
	if _, err = t.contract.Settle(ctx, t.id); errors.Is(err, channel.ErrNothingDue) {
		err = nil
	}
	return true, err
}

// cash signs the stored total again, which gives the same voucher.
func (*keeper) cash(ctx context.Context, t *tab, row Deposit) error {
	voucher, err := t.payer.Sign(t.id, int64(row.Total))
	if err == nil {
		_, err = t.contract.Cash(ctx, voucher)
	}
	return err
}
