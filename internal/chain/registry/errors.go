package registry

import (
	"errors"
	"fmt"
	"regexp"

	"souk/internal/chain/stellarrpc"
)

// The contract's refusals.
var (
	ErrInvalidID          = errors.New("invalid agent id")
	ErrInvalidCapability  = errors.New("invalid capability")
	ErrInvalidRole        = errors.New("invalid role")
	ErrInvalidDescription = errors.New("invalid description")
	ErrInvalidEndpoint    = errors.New("invalid endpoint")
	ErrInvalidPrice       = errors.New("invalid price")

	ErrNotFound   = errors.New("no such agent in the registry")
	ErrIDTaken    = errors.New("the agent id is already registered")
	ErrNotOwner   = errors.New("the agent belongs to another key")
	ErrBucketFull = errors.New("the capability has no room for another agent")

	ErrNotRecorder      = errors.New("the key is not one of the registry's recorders")
	ErrInvalidBatch     = fmt.Errorf("a batch holds 1 to %d records", MaxBatch)
	ErrRecordOutOfOrder = errors.New("a recorder's records must be numbered 1, 2, 3… with no gap")

	ErrNotAdmin         = errors.New("the key is not the registry's admin")
	ErrTooManyRecorders = errors.New("the registry has no room for another recorder")
)

// Refusals that have no number in the contract.
var (
	ErrInvalidAddress = errors.New("invalid address")
	ErrInvalidRecord  = errors.New("invalid record")
	ErrNoRegistry     = errors.New("this network has no registry contract at that address")

	ErrNoPaymentContracts = errors.New("the registry records no escrow or channel contract; its admin adds them with souk deploy --upgrade")
	// ErrOutdated reports a registry of an earlier release, which takes no summaries either.
	ErrOutdated = fmt.Errorf("the code is of an earlier release, so %w", ErrNoPaymentContracts)
)

// byNumber mirrors contracts/registry/src/error.rs.
var byNumber = map[int]error{
	101: ErrInvalidID,
	102: ErrInvalidCapability,
	103: ErrInvalidRole,
	104: ErrInvalidDescription,
	105: ErrInvalidEndpoint,
	106: ErrInvalidPrice,
	201: ErrNotFound,
	202: ErrIDTaken,
	203: ErrNotOwner,
	204: ErrBucketFull,
	301: ErrNotRecorder,
	302: ErrInvalidBatch,
	303: ErrRecordOutOfOrder,
	401: ErrNotAdmin,
	402: ErrTooManyRecorders,
}

// noSuchFunction matches what the host says of a missing contract, of a function that a contract
// lacks, and of one that an asset's built-in contract lacks.
var noSuchFunction = regexp.MustCompile(`Error\((\w+, MissingValue|Value, InvalidInput)\)`)

// named turns a failed simulation into one of this package's errors, where there is one for it.
func (c *Contract) named(err error) error {
	if number, ok := stellarrpc.ContractCode(err); ok && byNumber[number] != nil {
		return byNumber[number]
	}
	if failure, ok := errors.AsType[*stellarrpc.SimulationError](err); ok && noSuchFunction.MatchString(failure.Error()) {
		return fmt.Errorf("%s: %w (%w)", c.id, ErrNoRegistry, err)
	}
	return err
}
