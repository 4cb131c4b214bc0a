package host

import (
	"context"
	"crypto/rand"

	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/localnet/ledger"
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

// SimulationResult is a simulation's answer. Its values are XDR, and empty where they do not apply.
type SimulationResult struct {
	Failure         string
	TransactionData []byte
	ReturnValue     []byte
	Auth            [][]byte
	Diagnostics     [][]byte
	Diffs           []Diff
}

// Diff is a LedgerEntry before and after an operation.
type Diff struct{ Before, After []byte }

// Simulate runs an operation against state, and changes nothing. The result may be shared, so it is only to be read.
func (p *Pool) Simulate(ctx context.Context, state ledger.Reader, sim Simulation) (SimulationResult, error) {
	var request writer
	request.ledger(sim.Ledger)
	request.xdr(sim.Operation)
	request.xdr(sim.Footprint)
	request.xdr(sim.Source)
	request.uint32(uint32(sim.AuthMode))
	request.bool(sim.UpgradedAuth)
	request.uint32(sim.InstructionLeeway)
	cacheKey := string(request.encoded)
	if result, ok := p.cache.get(cacheKey, state); ok {
		return result, nil
	}

	var seed [32]byte // The nonces of recorded auth entries come from it.
	_, _ = rand.Read(seed[:])
	request.hash(seed)
	recording := recordingReader{state: state, read: map[ledger.Key]ledger.Entry{}}
	reply, err := p.call(ctx, "simulate", &request, recording)
	if err != nil {
		return SimulationResult{}, err
	}
	replyBytes := len(reply.rest)
	result := SimulationResult{
		Failure:         string(reply.bytes()),
		TransactionData: reply.bytes(),
		ReturnValue:     reply.bytes(),
		Auth:            list(reply, reply.bytes),
		Diagnostics:     list(reply, reply.bytes),
		Diffs:           list(reply, func() Diff { return Diff{Before: reply.bytes(), After: reply.bytes()} }),
	}
	if err := reply.finish(); err != nil {
		return SimulationResult{}, err
	}
	if sim.AuthMode == Enforce { // A recording must give new nonces each time.
		p.cache.put(cacheKey, cachedSimulation{result, recording.read}, replyBytes)
	}
	return result, nil
}
