package receipt

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"souk/internal/audit/transfer"
	"souk/internal/chain/registry"
	"souk/internal/chain/stellarrpc"
	"souk/internal/model/money"
	"souk/internal/ops/config"
	"souk/x402"
)

// ChainCheck is what the chain says of a receipt's payments.
type ChainCheck struct {
	// Transfers and Voids count those that the chain shows just as the receipt does.
	Transfers int `json:"transfers"`
	Voids     int `json:"voids"`
	// Escrows counts the jobs that the escrow contract has as the receipt does.
	Escrows int `json:"escrows,omitempty"`
	// Vouchers counts the totals that a channel covers. Uncashed are still to be cashed, and CashedIn cashed the others.
	Vouchers int      `json:"vouchers,omitempty"`
	Uncashed int      `json:"uncashed,omitempty"`
	CashedIn []string `json:"cashedIn,omitempty"`
	// Records counts the proofs that lead to the root of a summary in the registry.
	Records int `json:"records,omitempty"`
	// Unchecked says of each other payment or proof why the chain proves nothing.
	Unchecked []string `json:"unchecked"`
	Faults    []string `json:"-"`
}

// Stellar is the network whose passphrase and USDC the market uses.
func (m Market) Stellar() stellarrpc.Network {
	return config.Settings{Network: m.Network}.Stellar()
}

// CheckChain looks up each payment and proof. An error says that the chain could not be asked, or is another one.
func (r Receipt) CheckChain(ctx context.Context, chain *stellarrpc.Client) (ChainCheck, error) {
	v, err := newVerifier(ctx, chain, r.Market)
	if err != nil {
		return ChainCheck{}, err
	}
	for _, compare := range []func(context.Context, Receipt) error{v.compareTransfers, v.compareEscrows, v.compareChannels, v.compareRecords} {
		if err := compare(ctx, r); err != nil {
			return ChainCheck{}, err
		}
	}
	return v.ChainCheck, nil
}

// verifier is one run of CheckChain.
type verifier struct {
	ChainCheck
	chain    *stellarrpc.Client
	registry *registry.Contract
	history  stellarrpc.History
	// contracts gives the payment contracts that the registry records. Any other could say what it likes.
	contracts func() (registry.PaymentContracts, error)
}

// newVerifier knows the market's chain by its registry as well as its passphrase, which testnet and local networks share.
func newVerifier(ctx context.Context, chain *stellarrpc.Client, market Market) (_ *verifier, err error) {
	v := &verifier{ChainCheck: ChainCheck{Unchecked: []string{}}, chain: chain}
	if chain.Network() != market.Stellar() {
		return nil, fmt.Errorf("it is not the %s network", market.Network)
	}
	if _, err := chain.CheckNetwork(ctx); err != nil {
		return nil, err
	}
	if v.registry, err = registry.At(chain, market.Registry); err != nil {
		return nil, fmt.Errorf("the receipt's registry: %w", err)
	}
	if deployed, err := v.registry.Deployed(ctx); err != nil {
		return nil, err
	} else if !deployed {
		return nil, errors.New("it does not have the receipt's registry, so it is another chain")
	}
	v.contracts = sync.OnceValues(func() (registry.PaymentContracts, error) {
		contracts, err := v.registry.PaymentContracts(ctx)
		if errors.Is(err, registry.ErrNoPaymentContracts) {
			err = nil
		}
		return contracts, err
	})
	v.history, err = chain.History(ctx)
	return v, err
}

func (v *verifier) fault(at place, format string, args ...any) {
	v.Faults = append(v.Faults, at.where+": "+fmt.Sprintf(format, args...))
}

func (v *verifier) unchecked(at place, format string, args ...any) {
	v.Unchecked = append(v.Unchecked, at.where+": "+fmt.Sprintf(format, args...))
}

// compareTransfers covers the payments that have a transaction of their own, to their payee or into escrow.
func (v *verifier) compareTransfers(ctx context.Context, r Receipt) (err error) {
	for _, p := range r.payments() {
		call := transfer.Call{Asset: r.Market.Asset, From: p.Payer, To: p.receiver(), Amount: p.Amount, Nonce: p.Nonce}
		switch {
		case p.Channel != nil:
		case p.Status == x402.Settled:
			err = v.compareTransaction(ctx, p, p.Tx, call, &v.Transfers)
		case p.Status == x402.Voided:
			err = v.compareTransaction(ctx, p, p.VoidTx, call.Void(), &v.Voids)
		default:
			v.unchecked(p.place, "the payment is %s, so there is no transaction to compare; it was signed for ledgers %d to %d",
				p.Status, p.earliest, p.ExpiryLedger)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (v *verifier) compareTransaction(ctx context.Context, p placedPayment, hash string, want transfer.Call, confirmed *int) error {
	if !stellarrpc.IsHash(hash) {
		return nil // Receipt.Faults reports it.
	}
	result, err := v.chain.Transaction(ctx, hash)
	switch missing := errors.Is(err, stellarrpc.ErrNotFound); {
	case missing && v.history.Covers(p.earliest):
		v.fault(p.place, "the chain has no transaction %s", hash)
		return nil
	case missing:
		v.unchecked(p.place, "transaction %s is beyond the RPC server's history, which starts at ledger %d; the receipt puts it after %d",
			hash, v.history.First, p.earliest)
		return nil
	case err != nil:
		return err
	}
	mismatch := transfer.Mismatch(result, want)
	if fee := money.Amount(result.Fee); mismatch == "" && fee != p.NetworkFeeXLM {
		mismatch = fmt.Sprintf("its fee was %s XLM", fee)
	}
	if mismatch != "" {
		v.fault(p.place, "transaction %s is not as the receipt says: %s", hash, mismatch)
		return nil
	}
	*confirmed++
	return nil
}
