package cli

import (
	"cmp"
	"context"
	"errors"

	"souk/internal/chain/registry"
	"souk/internal/chain/stellarrpc"
	"souk/internal/model/money"
	"souk/internal/ops/config"
	"souk/internal/ops/datadir"
	"souk/internal/payment/budget"
	"souk/internal/payment/seller"
	"souk/x402/channel"
	"souk/x402/stellar"
)

// minCashingXLM covers an account's reserve, and the fees of some hundred cashings.
const minCashingXLM = 2 * money.Unit

// prepareChannels lets the paywall take payment channels, if the listing's key is here to pay the fees of cashing them.
func (a *app) prepareChannels(ctx context.Context, s *paywallSetup, chain registryAccess, spec paywallSpec) error {
	hasChannels, err := seller.HasChannels(s.db.Read(ctx))
	if err != nil || spec.escrow && !hasChannels || len(spec.agents) == 0 {
		return err
	}
	contracts, err := chain.registry.PaymentContracts(ctx)
	if errors.Is(err, registry.ErrNoPaymentContracts) {
		return nil
	} else if err != nil {
		return err
	}
	key, err := chain.dir.KeyOfAgent(spec.agents[0])
	if errors.Is(err, datadir.ErrNoKey) {
		a.log.Info("payment channels are not offered, since the key that would pay for cashing them is not in this data folder")
		return nil
	} else if err != nil {
		return err
	}
	switch account, err := chain.Chain.Account(ctx, key.Address()); {
	case err != nil:
		return err
	case account.XLM < minCashingXLM && !hasChannels:
		a.notify("Payment channels are not offered: %s needs %s XLM to cash them.", key.Address(), minCashingXLM)
		return nil
	}
	rpc := s.rpc
	rpc.Fees = a.paywallFees(s)
	scheme := stellar.ChainOf(stellarrpc.NewClient(rpc))
	s.channels, err = channel.At(scheme, contracts.Channel, scheme.Channels(key))
	return err
}

// paywallFees bounds the network fees that the paywall pays with the listing's key.
func (a *app) paywallFees(s *paywallSetup) *budget.FeeMeter {
	if s.fees == nil {
		s.fees = &budget.FeeMeter{DB: s.db, Cap: cmp.Or(a.settings.DailyFeeCap, config.DefaultFeeCap(s.network.Network)), Log: a.log}
		s.closers = append(s.closers, func() error { s.fees.Flush(); return nil })
	}
	return s.fees
}
