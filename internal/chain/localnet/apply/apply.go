package apply

import (
	"context"
	"errors"

	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/localnet/ledger"
)

// Outcome is what the history keeps of a transaction.
type Outcome struct {
	Result xdr.TransactionResult
	Meta   xdr.TransactionMetaV4
}

// Apply runs a transaction that has just passed [Engine.Check] on the same state, and charges baseFee for each
// operation. One that fails still pays and uses its sequence number. After a Go error, target is unchanged.
func (e Engine) Apply(ctx context.Context, target *ledger.Overlay, info ledger.Info, tx *Tx, baseFee int64) (Outcome, error) {
	s := newState(target, info)
	r := run{Engine: e, tx: tx}
	fee := baseFee*tx.Operations() + tx.resourceFee()
	r.charge(s, fee, xdr.TransactionEventStageTransactionEventStageBeforeAllTxs)
	r.useSequence(s)
	if tx.IsSoroban() {
		r.startResourceFee(ctx, s)
	}

	code := xdr.TransactionResultCodeTxFailed
	if effects := s.layer(); r.runOperations(ctx, effects) {
		code = xdr.TransactionResultCodeTxSuccess
		s.Absorb(effects.Overlay)
	} else {
		r.meta.Operations = nil
	}

	if refund := r.unspentResourceFee(); refund > 0 {
		fee -= refund
		r.charge(s, -refund, xdr.TransactionEventStageTransactionEventStageAfterAllTxs)
	}
	if *s.err != nil {
		return Outcome{}, *s.err
	}
	target.Absorb(s.Overlay)
	return Outcome{Result: result(tx, code, r.results, fee), Meta: r.meta}, nil
}

// run is one transaction being applied.
type run struct {
	Engine
	tx      *Tx
	results []xdr.OperationResult
	meta    xdr.TransactionMetaV4
	events  []xdr.ContractEvent // Of the current operation.
}

var errUnchecked = errors.New("a transaction was applied without its check")

func (r *run) charge(s *state, fee int64, stage xdr.TransactionEventStage) {
	payer := s.account(r.tx.FeeSource())
	if payer == nil {
		s.fail(errUnchecked)
		return
	}
	payer.Balance -= xdr.Int64(fee)
	s.putAccount(payer)
	r.meta.Events = append(r.meta.Events, xdr.TransactionEvent{Stage: stage, Event: feeEvent(payer.AccountId, fee)})
}

func (r *run) useSequence(s *state) {
	step := s.layer()
	source := step.account(r.tx.Source())
	if source == nil {
		s.fail(errUnchecked)
		return
	}
	useSequence(source, r.tx.Envelope.SeqNum(), s.ledger)
	step.putAccount(source)
	r.meta.TxChangesBefore = step.changes()
	s.Absorb(step.Overlay)
}

// runOperations runs every operation, even after one has failed, since each has a result.
func (r *run) runOperations(ctx context.Context, s *state) bool {
	succeeded := true
	for _, op := range r.tx.Envelope.Operations() {
		step := s.layer()
		r.events = nil
		outcome, ok := r.runOperation(ctx, step, op)
		r.results = append(r.results, outcome)
		if ok {
			r.meta.Operations = append(r.meta.Operations, xdr.OperationMetaV2{Changes: step.changes(), Events: r.events})
			s.Absorb(step.Overlay)
		}
		succeeded = succeeded && ok
	}
	return succeeded
}

func (r *run) runOperation(ctx context.Context, s *state, op xdr.Operation) (xdr.OperationResult, bool) {
	source := s.account(r.tx.operationSource(op))
	switch body := op.Body; {
	case source == nil:
		return xdr.OperationResult{Code: xdr.OperationResultCodeOpNoAccount}, false
	case body.CreateAccountOp != nil:
		return createAccountResult(r.createAccount(s, source, *body.CreateAccountOp))
	case body.PaymentOp != nil:
		return paymentResult(r.pay(s, source.AccountId, *body.PaymentOp))
	case body.ChangeTrustOp != nil:
		return changeTrust(s, source, *body.ChangeTrustOp)
	case body.ManageDataOp != nil:
		return manageData(s, source, *body.ManageDataOp)
	case body.InvokeHostFunctionOp != nil:
		return invokeResult(r.invoke(ctx, s, source.AccountId, *body.InvokeHostFunctionOp))
	case body.ExtendFootprintTtlOp != nil:
		return extendResult(r.extend(ctx, s, *body.ExtendFootprintTtlOp))
	case body.RestoreFootprintOp != nil:
		return restoreResult(r.restore(ctx, s))
	}
	return xdr.OperationResult{Code: xdr.OperationResultCodeOpNotSupported}, false
}

func (r *run) explain(code xdr.ScErrorCode, fault string) {
	r.meta.DiagnosticEvents = append(r.meta.DiagnosticEvents, diagnostic(code, fault))
}

// startResourceFee takes the part of the resource fee that is never refunded.
func (r *run) startResourceFee(ctx context.Context, s *state) {
	nonRefundable, _, err := r.Host.ResourceFee(ctx, r.tx.Usage())
	s.fail(err)
	fees := xdr.SorobanTransactionMetaExtV1{TotalNonRefundableResourceFeeCharged: xdr.Int64(nonRefundable)}
	r.meta.SorobanMeta = &xdr.SorobanTransactionMetaV2{Ext: xdr.SorobanTransactionMetaExt{V: 1, V1: &fees}}
}

// payRefundable takes rent and the fee for events from what is left of the resource fee, if that is enough.
// It is an operation's last step, so a failed one pays neither.
func (r *run) payRefundable(rent, events int64) bool {
	if fault := over("stroops for rent and events", rent+events, r.unspentResourceFee()); fault != "" {
		r.explain(xdr.ScErrorCodeScecExceededLimit, fault)
		return false
	}
	fees := r.meta.SorobanMeta.Ext.V1
	fees.RentFeeCharged, fees.TotalRefundableResourceFeeCharged = xdr.Int64(rent), xdr.Int64(rent+events)
	return true
}

func (r *run) unspentResourceFee() int64 {
	if !r.tx.IsSoroban() {
		return 0
	}
	fees := r.meta.SorobanMeta.Ext.V1
	return r.tx.resourceFee() - int64(fees.TotalNonRefundableResourceFeeCharged+fees.TotalRefundableResourceFeeCharged)
}
