package hire

import (
	"context"
	"errors"

	"souk/internal/chain/registry"
)

// ChannelContract implements buyer.ChannelMarket.
func (m market) ChannelContract(ctx context.Context) (string, error) {
	contracts, err := m.cfg.Registry.PaymentContracts(ctx)
	if errors.Is(err, registry.ErrNoPaymentContracts) {
		return "", nil
	}
	return contracts.Channel, err
}

// Payees implements buyer.ChannelMarket. Each payee's agent is the first that named it.
func (m market) Payees() map[string]string {
	agents := map[string]string{}
	for _, row := range m.cfg.Catalog.Snapshot().Rows() {
		if agents[row.Payee] == "" {
			agents[row.Payee] = row.ID
		}
	}
	return agents
}

// KeepChannels is buyer.KeepChannels.
func (h *Hirer) KeepChannels(ctx context.Context) { h.buyer.KeepChannels(ctx) }

// CloseChannels is buyer.CloseChannels.
func (h *Hirer) CloseChannels(ctx context.Context, which string) error {
	return h.buyer.CloseChannels(ctx, which)
}

// AwaitVouchers is buyer.AwaitVouchers.
func (h *Hirer) AwaitVouchers(ctx context.Context) { h.buyer.AwaitVouchers(ctx) }
