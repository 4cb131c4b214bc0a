package seller

import (
	"context"
	"errors"

	"gorm.io/gorm"

	"souk/internal/chain/stellarrpc"
	"souk/internal/payment/budget"
	"souk/x402"
	"souk/x402/escrow"
	"souk/x402/stellar"
)

// EscrowConfig lets a paywall sell under escrow.
type EscrowConfig struct {
	Contract, Arbiter string
	// Signer delivers and concedes, and its account pays the network's fees for that and for the locks.
	Signer stellar.Signer
	RPC    stellarrpc.Config
	// Fees may be nil, for no cap, which is fit only for test money.
	Fees *budget.FeeMeter
}

// openEscrow gives the scheme, and a facilitator that submits its locks and leaves all else to the one given.
func openEscrow(cfg EscrowConfig, others x402.Facilitator) (_ *escrow.Seller, _ x402.Facilitator, closeBoth func(), _ error) {
	if cfg.Fees != nil {
		cfg.RPC.Fees = cfg.Fees
	}
	chain := stellar.ChainOf(stellarrpc.NewClient(cfg.RPC))
	via := chain.Channels(cfg.Signer)
	contract, err := escrow.At(chain, cfg.Contract, via)
	if err != nil {
		return nil, nil, nil, err
	}
	scheme, err := contract.Seller(escrow.SellerConfig{Signer: cfg.Signer, Arbiter: cfg.Arbiter})
	if err != nil {
		return nil, nil, nil, err
	}
	locks, err := stellar.NewFacilitator(via, stellar.FacilitatorConfig{Escrow: cfg.Contract})
	if err != nil {
		scheme.Close()
		return nil, nil, nil, err
	}
	return scheme, lockingFacilitator{others, locks, cfg.Fees}, func() { scheme.Close(); locks.Close() }, nil
}

type lockingFacilitator struct {
	x402.Facilitator
	locks x402.Facilitator
	fees  *budget.FeeMeter
}

// Verify takes no new job with the last of the day's fees, which the open jobs need: a refunded job costs its buyer nothing.
func (f lockingFacilitator) Verify(ctx context.Context, payment x402.Payment, offer x402.Offer) (x402.Verification, error) {
	if offer.Scheme != escrow.Scheme {
		return f.Facilitator.Verify(ctx, payment, offer)
	} else if f.fees == nil {
		return f.locks.Verify(ctx, payment, offer)
	}
	if err := f.fees.CheckOutsiders(ctx, 1); errors.Is(err, budget.ErrFeesReserved) {
		return x402.Verification{}, errors.New("the rest of today's cap on network fees (--daily-fee-cap) is kept for open jobs")
	} else if err != nil {
		return x402.Verification{}, err
	}
	return f.locks.Verify(ctx, payment, offer)
}

func (f lockingFacilitator) Settle(ctx context.Context, payment x402.Payment, offer x402.Offer) (x402.Settlement, error) {
	if offer.Scheme != escrow.Scheme {
		return f.Facilitator.Settle(ctx, payment, offer)
	}
	return f.locks.Settle(ctx, payment, offer)
}

// HasOpenEscrows says whether a job that was sold under escrow has yet to end.
func HasOpenEscrows(db *gorm.DB) (open bool, err error) {
	err = db.Raw("SELECT EXISTS (SELECT 1 FROM claims WHERE closed = 0 AND claim_key LIKE ?)", escrow.Scheme+"/%").Scan(&open).Error
	return open, err
}
