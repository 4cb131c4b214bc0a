package stellarrpc

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/stellar/go-stellar-sdk/keypair"
	rpc "github.com/stellar/go-stellar-sdk/protocols/rpc"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/platform/plaintext"
)

// Nobody is the all-zero account: the source of a simulation that no one in particular will submit.
const Nobody = "GAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAWHF"

// Simulation is what an invocation would do.
type Simulation struct {
	// Draft is the invocation with its authorizations, footprint and resource fee, ready to submit.
	Draft  Draft
	Return xdr.ScVal
	// Events are the contract events of the calls that succeeded.
	Events []xdr.ContractEvent
	Ledger uint32
	// Restore, if set, must be submitted first.
	Restore *Draft
}

// SimulationError reports an invocation that would fail.
type SimulationError struct {
	// Message is the host's, with its diagnostic log.
	Message string
}

func (e *SimulationError) Error() string {
	first, _, _ := strings.Cut(e.Message, "\n")
	return "simulation failed: " + plaintext.Line(first, 300)
}

var contractError = regexp.MustCompile(`^[^\n]*?Error\(Contract, #(\d{1,9})\)`)

// ContractCode gives the number of the contract's own error, if that is why a simulation failed.
func ContractCode(err error) (int, bool) {
	failure, ok := errors.AsType[*SimulationError](err)
	if !ok {
		return 0, false
	}
	match := contractError.FindStringSubmatch(failure.Message)
	if match == nil {
		return 0, false
	}
	code, err := strconv.Atoi(match[1])
	return code, err == nil
}

// Simulate runs an invocation without effect. It enforces the authorizations given; with none, it records those needed.
func (c *Client) Simulate(ctx context.Context, source string, function xdr.HostFunction, auth ...xdr.SorobanAuthorizationEntry) (Simulation, error) {
	return c.simulate(ctx, nil, source, function, auth...)
}

func (c *Client) simulate(ctx context.Context, room *rpc.ResourceConfig, source string, function xdr.HostFunction, auth ...xdr.SorobanAuthorizationEntry) (Simulation, error) {
	invoke := &xdr.InvokeHostFunctionOp{HostFunction: function, Auth: auth}
	draft := Draft{Operations: []xdr.Operation{{
		Body: xdr.OperationBody{Type: xdr.OperationTypeInvokeHostFunction, InvokeHostFunctionOp: invoke},
	}}}
	envelope, err := draft.Unsigned(source, 1, MinInclusionFee, 0)
	if err != nil {
		return Simulation{}, err
	}
	encoded, err := xdr.MarshalBase64(envelope)
	if err != nil {
		return Simulation{}, fmt.Errorf("encode the invocation: %w", err)
	}
	var reply rpc.SimulateTransactionResponse
	if err := call(ctx, c, rpc.SimulateTransactionMethodName, rpc.SimulateTransactionRequest{Transaction: encoded, ResourceConfig: room}, &reply); err != nil {
		return Simulation{}, err
	}
	if reply.Error != "" {
		return Simulation{}, &SimulationError{Message: reply.Error}
	}
	simulation, err := readSimulation(reply, draft, invoke)
	if err != nil {
		return Simulation{}, fmt.Errorf("decode the simulation: %w", err)
	}
	return simulation, nil
}

func readSimulation(reply rpc.SimulateTransactionResponse, draft Draft, invoke *xdr.InvokeHostFunctionOp) (Simulation, error) {
	if len(reply.Results) != 1 || reply.Results[0].ReturnValueXDR == nil {
		return Simulation{}, errors.New("it has no result")
	}
	result := reply.Results[0]
	draft.Soroban = &xdr.SorobanTransactionData{}
	simulation := Simulation{Draft: draft, Ledger: reply.LatestLedger}
	failures := []error{
		DecodeXDR(reply.TransactionDataXDR, draft.Soroban),
		DecodeXDR(*result.ReturnValueXDR, &simulation.Return),
	}
	if len(invoke.Auth) == 0 && result.AuthXDR != nil {
		invoke.Auth = make([]xdr.SorobanAuthorizationEntry, len(*result.AuthXDR))
		for i, encoded := range *result.AuthXDR {
			failures = append(failures, DecodeXDR(encoded, &invoke.Auth[i]))
		}
	}
	for _, encoded := range reply.EventsXDR {
		var event xdr.DiagnosticEvent
		failures = append(failures, DecodeXDR(encoded, &event))
		if event.InSuccessfulContractCall && event.Event.Type == xdr.ContractEventTypeContract {
			simulation.Events = append(simulation.Events, event.Event)
		}
	}
	if reply.RestorePreamble != nil {
		simulation.Restore = &Draft{
			Operations: []xdr.Operation{{
				Body: xdr.OperationBody{Type: xdr.OperationTypeRestoreFootprint, RestoreFootprintOp: &xdr.RestoreFootprintOp{}},
			}},
			Soroban: &xdr.SorobanTransactionData{},
		}
		failures = append(failures, DecodeXDR(reply.RestorePreamble.TransactionDataXDR, simulation.Restore.Soroban))
	}
	return simulation, errors.Join(failures...)
}

// instructionLeeway covers the entries that other transactions write between a simulation and its ledger, which the
// invocation must then read. It costs a few hundred stroops, where a failure costs a ledger and the whole fee.
const instructionLeeway = 500_000

// Invoke simulates and submits an invocation that needs no authority but its source account's.
func (c *Client) Invoke(ctx context.Context, source *keypair.Full, function xdr.HostFunction) (Result, error) {
	submit := func(ctx context.Context, draft Draft) (Result, error) { return c.Submit(ctx, source, draft) }
	simulation, err := c.simulateRestoring(ctx, submit, source.Address(), function)
	if err != nil {
		return Result{}, err
	}
	for _, entry := range simulation.Draft.Operations[0].Body.InvokeHostFunctionOp.Auth {
		if credentials, ok := AddressCredentials(entry); ok {
			signer, _ := credentials.Address.String()
			return Result{}, fmt.Errorf("%w: it needs %s, not %s", ErrWrongSigner, signer, source.Address())
		}
	}
	return c.Submit(ctx, source, simulation.Draft)
}

// simulateRestoring simulates an invocation that is about to be submitted, and first restores what it needs.
func (c *Client) simulateRestoring(
	ctx context.Context, submit func(context.Context, Draft) (Result, error),
	source string, function xdr.HostFunction, auth ...xdr.SorobanAuthorizationEntry,
) (Simulation, error) {
	room := &rpc.ResourceConfig{InstructionLeeway: instructionLeeway}
	simulation, err := c.simulate(ctx, room, source, function, auth...)
	if err != nil || simulation.Restore == nil {
		return simulation, err
	}
	if _, err := submit(ctx, *simulation.Restore); err != nil {
		return Simulation{}, fmt.Errorf("restore archived entries: %w", err)
	}
	return c.simulate(ctx, room, source, function, auth...)
}

// ErrWrongSigner reports an invocation that someone else must authorize.
var ErrWrongSigner = errors.New("this key may not make the call")
