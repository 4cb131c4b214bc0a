package host

import (
	"context"
	"crypto/rand"

	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/localnet/ledger"
)

// AuthMode says what a simulation does when a contract asks for authorization.
type AuthMode uint32

// The modes of Stellar RPC's simulateTransaction.
const (
	Enforce AuthMode = iota
	Record
	RecordAllowNonRoot
)

// Simulation asks what a Soroban operation would do.
type Simulation struct {
	Ledger            ledger.Info
	Source            xdr.AccountId
	Operation         xdr.OperationBody
	Footprint         xdr.LedgerFootprint // The entries to extend or restore.
	AuthMode          AuthMode
	UpgradedAuth      bool
	InstructionLeeway uint32
}

// Forecast is a simulation's answer. Its values are XDR, and empty where they do not apply.
type Forecast struct {
	Failure         string
	TransactionData []byte
	ReturnValue     []byte
	Auth            [][]byte
	Diagnostics     [][]byte
	Diffs           []Diff
}

// Diff is a LedgerEntry before and after an operation.
type Diff struct{ Before, After []byte }

// Simulate runs an operation against state, and changes nothing.
func (p *Pool) Simulate(ctx context.Context, state ledger.Reader, sim Simulation) (Forecast, error) {
	var seed [32]byte // The nonces of recorded auth entries come from it.
	_, _ = rand.Read(seed[:])

	var request writer
	request.ledger(sim.Ledger)
	request.xdr(sim.Operation)
	request.xdr(sim.Footprint)
	request.xdr(sim.Source)
	request.uint32(uint32(sim.AuthMode))
	request.bool(sim.UpgradedAuth)
	request.uint32(sim.InstructionLeeway)
	request.hash(seed)
	reply, err := p.call(ctx, "simulate", &request, state)
	if err != nil {
		return Forecast{}, err
	}
	forecast := Forecast{
		Failure:         string(reply.bytes()),
		TransactionData: reply.bytes(),
		ReturnValue:     reply.bytes(),
		Auth:            list(reply, reply.bytes),
		Diagnostics:     list(reply, reply.bytes),
		Diffs:           list(reply, func() Diff { return Diff{Before: reply.bytes(), After: reply.bytes()} }),
	}
	return forecast, reply.finish()
}
