// Package registry deploys and calls the contract that lists agents and keeps their reputations.
// docs/reference/registry.md describes the contract.
package registry

import (
	"context"
	"errors"
	"fmt"

	"github.com/stellar/go-stellar-sdk/keypair"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/stellarrpc"
)

// maxWriteTries bounds the fees that one write can lose to races.
const maxWriteTries = 5

// Contract is one deployed registry. It is safe for concurrent use.
type Contract struct {
	chain   *stellarrpc.Client
	id      string
	address xdr.ScAddress
}

// At names a registry that is already deployed, without connecting.
func At(chain *stellarrpc.Client, contractID string) (*Contract, error) {
	address, err := stellarrpc.ParseAddress(contractID)
	if err != nil || address.ContractId == nil {
		return nil, fmt.Errorf("%w: a contract id has 56 characters and starts with C", ErrInvalidAddress)
	}
	return &Contract{chain: chain, id: contractID, address: address}, nil
}

// ID is the contract's address (C…).
func (c *Contract) ID() string { return c.id }

// read simulates a call and decodes its result. It also gives the ledger that it saw.
func read[T any](ctx context.Context, c *Contract, decode func(*decoder, xdr.ScVal) T, function string, args ...xdr.ScVal) (result T, ledger uint32, err error) {
	simulation, err := c.chain.Simulate(ctx, stellarrpc.Nobody, stellarrpc.Call(c.address, function, args...))
	if err != nil {
		return result, 0, c.named(err)
	}
	var d decoder
	decoded := decode(&d, simulation.Return)
	if d.Err != nil {
		return result, 0, fmt.Errorf("decode the result of %s: %w", function, d.Err)
	}
	return decoded, simulation.Ledger, nil
}

// write submits a call, with the signer as its first argument.
//
// A call that passed its simulation and then failed in a ledger met a change in between, such as a
// registration that took the last slot of a page. It had no effect, so it is simulated again: that
// gives the footprint that it now needs, or the contract's reason to refuse it.
func (c *Contract) write(ctx context.Context, signer *keypair.Full, function string, args ...xdr.ScVal) (stellarrpc.Result, error) {
	from, err := addressValue("signer", signer.Address())
	if err != nil {
		return stellarrpc.Result{}, err
	}
	call := stellarrpc.Call(c.address, function, append([]xdr.ScVal{from}, args...)...)
	for try := 1; ; try++ {
		result, err := c.chain.Invoke(ctx, signer, call)
		if !errors.Is(err, stellarrpc.ErrFailed) || try == maxWriteTries {
			return result, c.named(err)
		}
	}
}
