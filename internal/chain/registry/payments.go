package registry

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/stellar/go-stellar-sdk/keypair"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/contracts"
	"souk/internal/chain/stellarrpc"
)

// PaymentContracts are the addresses of the only contracts that a market's buyers put money into.
type PaymentContracts struct {
	Escrow, Channel string
}

// PaymentContracts gives ErrNoPaymentContracts until the admin has deployed them.
func (c *Contract) PaymentContracts(ctx context.Context) (PaymentContracts, error) {
	if _, err := c.Admin(ctx); err != nil { // A missing contract would look like a missing function.
		return PaymentContracts{}, err
	}
	payments, _, err := read(ctx, c, (*decoder).paymentContracts, "get_payment_contracts")
	if errors.Is(err, ErrNoRegistry) {
		err = ErrOutdated
	} else if err == nil && payments == (PaymentContracts{}) {
		err = ErrNoPaymentContracts
	}
	return payments, err
}

// BringUpToDate gives a registry what this release has: its own code, and the payment contracts that it records. It does only
// what is missing, so it can be repeated after a failure, and a repeat after a success spends nothing.
func (c *Contract) BringUpToDate(ctx context.Context, admin *keypair.Full) (PaymentContracts, error) {
	if err := c.checkAdmin(ctx, admin); err != nil {
		return PaymentContracts{}, err
	}
	payments, err := c.update(ctx, admin)
	if err != nil {
		return payments, fmt.Errorf("update the registry, at the cost of its admin %s: %w", admin.Address(), err)
	}
	return payments, nil
}

func (c *Contract) update(ctx context.Context, admin *keypair.Full) (none PaymentContracts, _ error) {
	current, err := c.runs(ctx, c.id, contracts.RegistryWasm())
	if err == nil && !current {
		_, err = c.Upgrade(ctx, admin, contracts.RegistryWasm())
	}
	if err != nil {
		return none, err
	}
	switch payments, err := c.PaymentContracts(ctx); {
	case errors.Is(err, ErrNoPaymentContracts):
	case err != nil:
		return none, err
	default:
		escrow, escrowErr := c.runs(ctx, payments.Escrow, contracts.EscrowWasm())
		channel, channelErr := c.runs(ctx, payments.Channel, contracts.ChannelWasm())
		if err := errors.Join(escrowErr, channelErr); err != nil || escrow && channel {
			return payments, err
		}
	}
	token, err := stellarrpc.ParseAddress(c.chain.Network().USDC)
	if err != nil {
		return none, err
	}
	args := []xdr.ScVal{stellarrpc.AddressValue(token)}
	for _, wasm := range [][]byte{contracts.EscrowWasm(), contracts.ChannelWasm()} {
		hash, err := c.upload(ctx, admin, wasm)
		if err != nil {
			return none, err
		}
		args = append(args, stellarrpc.BytesValue(hash[:]))
	}
	if _, err := c.write(ctx, admin, "deploy_payment_contracts", args...); err != nil {
		return none, err
	}
	return c.PaymentContracts(ctx)
}

// runs says whether the contract at an address has this code.
func (c *Contract) runs(ctx context.Context, address string, wasm []byte) (bool, error) {
	other, err := At(c.chain, address)
	if err != nil {
		return false, err
	}
	entries, _, err := c.chain.Entries(ctx, other.instanceKey())
	if err != nil || entries[0] == nil {
		return false, err
	}
	data, _ := entries[0].Data.GetContractData()
	instance, _ := data.Val.GetInstance()
	return instance.Executable.WasmHash != nil && *instance.Executable.WasmHash == sha256.Sum256(wasm), nil
}
