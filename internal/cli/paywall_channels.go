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

// leastCashingXLM covers an account's reserve, and the fees of some hundred cashings.
const leastCashingXLM = 2 * money.Unit

// prepareChannels lets the paywall take payment channels, if the listing's key is here to pay the fees of cashing them.
func (a *app) prepareChannels(ctx context.Context, s *paywallSetup, chain registryAccess, o paywallSpec) error {
	left, err := seller.HasChannels(s.db.Read(ctx))
	if err != nil || o.escrow && !left || len(o.agents) == 0 {
		return err
	}
	contracts, err := chain.registry.PaymentContracts(ctx)
	if errors.Is(err, registry.ErrNoPaymentContracts) {
		return nil
	} else if err != nil {
		return err
	}
	key, err := chain.dir.KeyOfAgent(o.agents[0])
	if errors.Is(err, datadir.ErrNoKey) {
		a.log.Info("payment channels are not offered, since the key that would pay for cashing them is not in this data folder")
		return nil
	} else if err != nil {
		return err
	}
	switch account, err := chain.Chain.Account(ctx, key.Address()); {
	case err != nil:
		return err
	case account.XLM < leastCashingXLM && !left:
		a.notify("Payment channels are not offered: %s needs %s XLM to cash them.", key.Address(), leastCashingXLM)
		return nil
	}
	scheme := stellar.ChainOf(stellarrpc.NewClient(stellarrpc.Config{
		URL: s.rpcURL, Fallbacks: s.fallbacks, Network: chain.Chain.Network(), HTTP: s.http, MaxInclusionFee: a.settings.MaxInclusionFee, Fees: a.paywallFees(s),
	}))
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
