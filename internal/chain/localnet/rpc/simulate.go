package rpc

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	protocol "github.com/stellar/go-stellar-sdk/protocols/rpc"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/localnet/apply"
	"souk/internal/chain/localnet/host"
	"souk/internal/chain/localnet/ledger"
	"souk/internal/chain/stellarrpc"
)

// simulateTransaction reports a fault of the transaction in its result, not as a JSON-RPC error. It asks for no
// existing source, sequence number or envelope signature.
func (s *Server) simulateTransaction(ctx context.Context, c call, params protocol.SimulateTransactionRequest) (*protocol.SimulateTransactionResponse, error) {
	if err := checkFormat(params.Format); err != nil {
		return nil, err
	}
	reply := protocol.SimulateTransactionResponse{LatestLedger: c.Sequence}
	simulation, unfit := parseSimulation(params)
	if unfit != nil {
		reply.Error = unfit.Error()
		return &reply, nil
	}
	simulation.Ledger = s.cfg.Chain.Next(c.Head)
	forecast, err := s.cfg.Simulator.Simulate(ctx, c.Snapshot, simulation)
	if errors.Is(err, host.ErrRefused) {
		forecast.Failure = err.Error()
	} else if err != nil {
		return nil, err
	}
	reply.EventsXDR = each(forecast.Diagnostics, toBase64)
	if forecast.Failure != "" {
		reply.Error = explain(forecast)
		return &reply, nil
	}

	var data xdr.SorobanTransactionData
	if err := data.UnmarshalBinary(forecast.TransactionData); err != nil {
		return nil, fmt.Errorf("decode the simulated resources: %w", err)
	}
	reply.TransactionDataXDR, reply.MinResourceFee = toBase64(forecast.TransactionData), int64(data.ResourceFee)
	if len(forecast.ReturnValue) > 0 {
		reply.Results = []protocol.SimulateHostFunctionResult{{
			AuthXDR:        new(each(forecast.Auth, toBase64)),
			ReturnValueXDR: new(toBase64(forecast.ReturnValue)),
		}}
	}
	reply.StateChanges, err = stateChanges(forecast.Diffs)
	return &reply, err
}

// explain gives a failure's first line, such as "HostError: Error(Contract, #10)", and then the latest events, which
// say why. Stellar RPC's build of the host adds those itself.
func explain(forecast host.SimulationResult) string {
	const maxLines, maxLineLength = 25, 500
	summary, _, _ := strings.Cut(forecast.Failure, "\n")
	lines := []string{summary}
	if len(forecast.Diagnostics) > 0 {
		lines = append(lines, "", "Event log (newest first):")
	}
	for _, encoded := range slices.Backward(forecast.Diagnostics) {
		var diagnostic xdr.DiagnosticEvent
		if len(lines) == maxLines || diagnostic.UnmarshalBinary(encoded) != nil {
			break
		}
		event := diagnostic.Event.Body.V0
		lines = append(lines, fmt.Sprintf("   %.*q", maxLineLength, fmt.Sprintf("topics: %v, data: %v", event.Topics, event.Data)))
	}
	return strings.Join(lines, "\n")
}

func parseSimulation(params protocol.SimulateTransactionRequest) (host.Simulation, error) {
	var envelope xdr.TransactionEnvelope
	if err := stellarrpc.DecodeXDR(params.Transaction, &envelope); err != nil {
		return host.Simulation{}, fmt.Errorf("the transaction is not a TransactionEnvelope in base64: %w", err)
	}
	if n := envelope.OperationsCount(); n != 1 {
		return host.Simulation{}, fmt.Errorf("a simulated transaction has one operation, not %d", n)
	}
	op, data := envelope.Operations()[0], apply.SorobanData(envelope)
	invokes := op.Body.InvokeHostFunctionOp != nil
	switch {
	case !apply.IsSorobanOperation(op):
		return host.Simulation{}, fmt.Errorf("only Soroban operations can be simulated, not %s", op.Body.Type)
	case envelope.Memo().Type != xdr.MemoTypeMemoNone:
		return host.Simulation{}, errors.New("a Soroban transaction cannot carry a memo")
	case !invokes && data == nil:
		return host.Simulation{}, errors.New("to extend or restore entries, name them in the footprint of the Soroban data")
	case !invokes && params.AuthMode != "":
		return host.Simulation{}, errors.New("authMode applies only to InvokeHostFunction")
	}

	simulation := host.Simulation{
		Source:       envelope.SourceAccount().ToAccountId(),
		Operation:    op.Body,
		UpgradedAuth: params.UseUpgradedAuth, //nolint:staticcheck // Clients still send it.
	}
	if op.SourceAccount != nil {
		simulation.Source = op.SourceAccount.ToAccountId()
	}
	if params.ResourceConfig != nil {
		simulation.InstructionLeeway = uint32(min(params.ResourceConfig.InstructionLeeway, math.MaxUint32))
	}
	var err error
	if invokes {
		simulation.AuthMode, err = authMode(params.AuthMode, len(op.Body.InvokeHostFunctionOp.Auth) > 0)
	} else {
		simulation.Footprint = data.Resources.Footprint
	}
	return simulation, err
}

func authMode(name string, hasAuth bool) (host.AuthMode, error) {
	switch {
	case name == protocol.AuthModeEnforce, name == "" && hasAuth:
		return host.Enforce, nil
	case name != "" && name != protocol.AuthModeRecord && name != protocol.AuthModeRecordAllowNonroot:
		return 0, errors.New("authMode must be enforce, record or record_allow_nonroot")
	case hasAuth:
		return 0, fmt.Errorf("authMode %s needs an operation with no auth entries", name)
	case name == protocol.AuthModeRecordAllowNonroot:
		return host.RecordAllowNonRoot, nil
	}
	return host.Record, nil
}

func stateChanges(diffs []host.Diff) ([]protocol.LedgerEntryChange, error) {
	var changes []protocol.LedgerEntryChange
	for _, diff := range diffs {
		change := protocol.LedgerEntryChange{
			Type:      protocol.LedgerEntryChangeTypeUpdated,
			BeforeXDR: new(toBase64(diff.Before)),
			AfterXDR:  new(toBase64(diff.After)),
		}
		subject := diff.After
		switch {
		case len(diff.Before) == 0 && len(diff.After) == 0:
			continue
		case len(diff.Before) == 0:
			change.Type, change.BeforeXDR = protocol.LedgerEntryChangeTypeCreated, nil
		case len(diff.After) == 0:
			change.Type, change.AfterXDR, subject = protocol.LedgerEntryChangeTypeDeleted, nil, diff.Before
		}
		entry, err := ledger.Entry{XDR: subject}.Decode()
		if err != nil {
			return nil, err
		}
		key, err := entry.LedgerKey()
		if err != nil {
			return nil, err
		}
		change.KeyXDR = xdrToBase64(key)
		changes = append(changes, change)
	}
	return changes, nil
}
