package backend

import (
	"context"
	"errors"
	"fmt"

	"souk/internal/chain/registry"
	"souk/internal/ops/config"
	"souk/internal/ops/datadir"
	"souk/internal/payment/buyer"
	"souk/internal/payment/seller"
	"souk/x402/channel"
)

// channelContract gives the contract through which the node's workers are paid, or nil. A command needs it only for the
// channels that a server has left.
func (m *market) channelContract(ctx context.Context, paying payments) (*channel.Contract, error) {
	if m.Role != config.Serve {
		if left, err := seller.HasChannels(m.db.Read(ctx)); err != nil || !left {
			return nil, err
		}
	}
	contracts, err := m.contract.PaymentContracts(ctx)
	if errors.Is(err, registry.ErrNoPaymentContracts) {
		if m.Settings.DepositBudget > 0 {
			m.Notify("--deposit-budget has no effect: %v. Its admin adds them with: souk deploy --upgrade", err)
		}
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("find the channel contract: %w", err)
	}
	deposits, err := buyer.Deposits(m.db.Read(ctx).Limit(1)) // Another node on the same database may have made them.
	if err != nil {
		return nil, err
	}
	if m.Settings.DepositBudget > 0 || len(deposits) > 0 {
		if err := m.saveMetadata(func(meta *datadir.Metadata) { meta.Deposits = true }); err != nil {
			return nil, err
		}
	}
	return channel.At(paying.chain, contracts.Channel, paying.channels)
}

// finishChannels lets the last vouchers reach their sellers, and cashes the node's own once its port has closed.
func (t *trader) finishChannels(paywall *seller.Paywall) {
	t.stoppers = append(t.stoppers, func() error {
		ctx, cancel := context.WithTimeout(context.Background(), closeWait)
		defer cancel()
		t.hirer.AwaitVouchers(ctx)
		return nil
	})
	t.closers = append(t.closers, func() error {
		if paywall.Close(); t.running && !t.handingOver && !t.evicted() {
			paywall.CashChannels()
		}
		return nil
	})
}
