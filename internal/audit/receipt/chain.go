package receipt

import (
	"context"
	"errors"
	"fmt"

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

// CheckChain looks up each transfer and void. An error says that the chain could not be asked, or is another one.
func (r Receipt) CheckChain(ctx context.Context, chain *stellarrpc.Client) (ChainCheck, error) {
	if err := r.Market.recognize(ctx, chain); err != nil {
		return ChainCheck{}, err
	}
	check := ChainCheck{Unchecked: []string{}}
	for _, payment := range r.payments() {
		if payment.Channel != nil {
			continue
		}
		call := transfer.Call{Asset: r.Market.Asset, From: payment.Payer, To: payment.receiver(), Amount: payment.Amount, Nonce: payment.Nonce}
		var err error
		switch payment.Status {
		case x402.Settled:
			err = check.lookUp(ctx, chain, payment, payment.Tx, call, &check.Transfers)
		case x402.Voided:
			err = check.lookUp(ctx, chain, payment, payment.VoidTx, call.Void(), &check.Voids)
		default:
			check.Unchecked = append(check.Unchecked, fmt.Sprintf("%s: the payment is %s, so there is no transaction to compare; it was signed for ledgers %d to %d",
				payment.where, payment.Status, payment.earliest, payment.ExpiryLedger))
		}
		if err == nil && payment.Escrow != nil && payment.Status == x402.Settled {
			err = check.compareEscrow(ctx, chain, r.Market.Registry, payment)
		}
		if err != nil {
			return ChainCheck{}, err
		}
	}
	if err := check.compareChannels(ctx, chain, r.Market.Registry, r.payments()); err != nil {
		return ChainCheck{}, err
	}
	if err := check.compareRecords(ctx, chain, r); err != nil {
		return ChainCheck{}, err
	}
	return check, nil
}

// recognize goes by the registry as well as the passphrase, which testnet and every local network share.
func (m Market) recognize(ctx context.Context, chain *stellarrpc.Client) error {
	if chain.Network() != m.Stellar() {
		return fmt.Errorf("it is not the %s network", m.Network)
	}
	if _, err := chain.CheckNetwork(ctx); err != nil {
		return err
	}
	contract, err := registry.At(chain, m.Registry)
	if err != nil {
		return fmt.Errorf("the receipt's registry: %w", err)
	}
	deployed, err := contract.Deployed(ctx)
	if err == nil && !deployed {
		return errors.New("it does not have the receipt's registry, so it is another chain")
	}
	return err
}

func (c *ChainCheck) lookUp(ctx context.Context, chain *stellarrpc.Client, p placedPayment, hash string, want transfer.Call, confirmed *int) error {
	if !transfer.IsHash(hash) {
		return nil // A fault of the receipt's own logic.
	}
	result, err := chain.Transaction(ctx, hash)
	if errors.Is(err, stellarrpc.ErrNotFound) {
		return c.explainAbsence(ctx, chain, p, hash)
	} else if err != nil {
		return err
	}
	mismatch := transfer.Mismatch(result, want)
	if fee := money.Amount(result.Fee); mismatch == "" && fee != p.NetworkFeeXLM {
		mismatch = fmt.Sprintf("its fee was %s XLM", fee)
	}
	if mismatch != "" {
		c.Faults = append(c.Faults, fmt.Sprintf("%s: transaction %s is not as the receipt says: %s", p.where, hash, mismatch))
		return nil
	}
	*confirmed++
	return nil
}

func (c *ChainCheck) explainAbsence(ctx context.Context, chain *stellarrpc.Client, p placedPayment, hash string) error {
	health, err := chain.Health(ctx)
	if err != nil {
		return err
	}
	if transfer.WholeHistory(health.OldestLedger) || health.OldestLedger <= p.earliest {
		c.Faults = append(c.Faults, fmt.Sprintf("%s: the chain has no transaction %s", p.where, hash))
		return nil
	}
	c.Unchecked = append(c.Unchecked, fmt.Sprintf("%s: transaction %s is beyond the RPC server's history, which starts at ledger %d; the receipt puts it after %d",
		p.where, hash, health.OldestLedger, p.earliest))
	return nil
}
