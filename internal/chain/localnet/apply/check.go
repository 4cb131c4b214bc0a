package apply

import (
	"context"
	"math"

	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/localnet/host"
	"souk/internal/chain/localnet/ledger"
	"souk/internal/chain/localnet/settings"
)

// Engine checks and applies transactions.
type Engine struct{ Host *host.Pool }

// Rejection says why a transaction may not enter a ledger.
type Rejection struct {
	Result      xdr.TransactionResult
	Diagnostics []xdr.DiagnosticEvent
}

// Reject returns a rejection with the given code. Its fee is the one that would have been enough.
func Reject(code xdr.TransactionResultCode, fee int64) *Rejection {
	return &Rejection{Result: xdr.TransactionResult{FeeCharged: xdr.Int64(fee), Result: xdr.TransactionResultResult{Code: code}}}
}

// valid is the code with which a step of the check passes.
const valid = xdr.TransactionResultCodeTxSuccess

// Check returns nil if the transaction may enter the given ledger. The fee source must also be able to pay
// otherFees, which it has offered for transactions that are still waiting.
func (e Engine) Check(ctx context.Context, base ledger.Reader, info ledger.Info, tx *Tx, otherFees int64) (*Rejection, error) {
	c := check{Engine: e, state: newState(base, info), tx: tx, otherFees: otherFees}
	rejection := c.run(ctx)
	return rejection, *c.state.err
}

// check takes the rules in stellar-core's order, so that a transaction with several faults gets the same code.
type check struct {
	Engine
	state     *state
	tx        *Tx
	otherFees int64

	operations  []xdr.OperationResult
	diagnostics []xdr.DiagnosticEvent
}

func (c *check) run(ctx context.Context) *Rejection {
	leastFee := c.tx.resourceFee() + settings.BaseFee*c.tx.Operations()
	if c.tx.Envelope.IsFeeBump() {
		if code := c.feeBump(); code != valid {
			return Reject(code, leastFee)
		}
	}
	if code := c.inner(ctx); code != valid {
		return &Rejection{Result: result(c.tx, code, c.operations, leastFee), Diagnostics: c.diagnostics}
	}
	return nil
}

func (c *check) feeBump() xdr.TransactionResultCode {
	tx := c.tx
	innerBid := (int64(tx.Envelope.Fee()) - tx.resourceFee()) / (tx.Operations() - 1)
	if tx.MaxFee() < 0 {
		return xdr.TransactionResultCodeTxMalformed
	}
	if tx.Bid() < max(settings.BaseFee, innerBid) {
		return xdr.TransactionResultCodeTxInsufficientFee
	}
	payer := c.state.account(tx.FeeSource())
	signed := newSignatures(tx.Hash, tx.Envelope.FeeBumpSignatures())
	switch {
	case payer == nil:
		return xdr.TransactionResultCodeTxNoAccount
	case !signed.authorize(payer, payer.ThresholdLow()):
		return xdr.TransactionResultCodeTxBadAuth
	case !c.canPay(payer):
		return xdr.TransactionResultCodeTxInsufficientBalance
	case !signed.allUsed():
		return xdr.TransactionResultCodeTxBadAuthExtra
	}
	return valid
}

func (c *check) canPay(payer *xdr.AccountEntry) bool {
	return spendable(payer)-c.otherFees >= c.tx.MaxFee()
}

func (c *check) inner(ctx context.Context) xdr.TransactionResultCode {
	if code := c.form(ctx); code != valid {
		return code
	}
	if code := c.bounds(); code != valid {
		return code
	}
	paysItself := !c.tx.Envelope.IsFeeBump()
	if paysItself && c.tx.Bid() < settings.BaseFee {
		return xdr.TransactionResultCodeTxInsufficientFee
	}
	source := c.state.account(c.tx.Source())
	if source == nil {
		return xdr.TransactionResultCodeTxNoAccount
	}
	if code := c.sequence(source); code != valid {
		return code
	}
	signed := newSignatures(c.tx.InnerHash, c.tx.Envelope.Signatures())
	if !signed.authorize(source, source.ThresholdLow()) {
		return xdr.TransactionResultCodeTxBadAuth
	}
	for _, key := range c.tx.Envelope.ExtraSigners() {
		if !signed.signedBy(key) {
			return xdr.TransactionResultCodeTxBadAuth
		}
	}
	switch {
	case paysItself && !c.canPay(source):
		return xdr.TransactionResultCodeTxInsufficientBalance
	case !c.operationsValid(signed):
		return xdr.TransactionResultCodeTxFailed
	case !signed.allUsed():
		return xdr.TransactionResultCodeTxBadAuthExtra
	}
	return valid
}

// form checks what needs no ledger state.
func (c *check) form(ctx context.Context) xdr.TransactionResultCode {
	extra := c.tx.Envelope.ExtraSigners()
	if len(extra) == 2 && extra[0].Equals(extra[1]) {
		return xdr.TransactionResultCodeTxMalformed
	}
	for _, key := range extra {
		if key.Ed25519SignedPayload != nil && len(key.Ed25519SignedPayload.Payload) == 0 {
			return xdr.TransactionResultCodeTxMalformed
		}
	}
	operations := c.tx.Envelope.Operations()
	if len(operations) == 0 {
		return xdr.TransactionResultCodeTxMissingOperation
	}
	for _, op := range operations {
		if IsSorobanOperation(op) != c.tx.IsSoroban() || c.tx.IsSoroban() && len(operations) > 1 {
			c.explain("a Soroban transaction has one Soroban operation and its resources; others have neither")
			return xdr.TransactionResultCodeTxMalformed
		}
	}
	if c.tx.IsSoroban() {
		if fault := c.sorobanFault(ctx); fault != "" {
			c.explain(fault)
			return xdr.TransactionResultCodeTxSorobanInvalid
		}
	}
	return valid
}

func (c *check) explain(fault string) {
	c.diagnostics = append(c.diagnostics, diagnostic(xdr.ScErrorCodeScecInvalidInput, fault))
}

func (c *check) bounds() xdr.TransactionResultCode {
	now, sequence := xdr.TimePoint(c.state.ledger.CloseTime), xdr.Uint32(c.state.ledger.Sequence)
	times, ledgers := c.tx.Envelope.TimeBounds(), c.tx.Envelope.LedgerBounds()
	if times != nil && times.MinTime > now || ledgers != nil && ledgers.MinLedger > sequence {
		return xdr.TransactionResultCodeTxTooEarly
	}
	// The last second is inside its bound, and the last ledger is outside.
	if times != nil && times.MaxTime != 0 && times.MaxTime < now ||
		ledgers != nil && ledgers.MaxLedger != 0 && ledgers.MaxLedger <= sequence {
		return xdr.TransactionResultCodeTxTooLate
	}
	return valid
}

func (c *check) sequence(source *xdr.AccountEntry) xdr.TransactionResultCode {
	envelope, info := c.tx.Envelope, c.state.ledger
	current, number := int64(source.SeqNum), envelope.SeqNum()
	follows := current != math.MaxInt64 && number == current+1
	if least := envelope.MinSeqNum(); least != nil {
		follows = *least <= current && current < number
	}
	if !follows || number == int64(info.Sequence)<<32 {
		return xdr.TransactionResultCodeTxBadSeq
	}
	age, gap := envelope.MinSeqAge(), envelope.MinSeqLedgerGap()
	if age != nil && uint64(*age) > uint64(info.CloseTime)-uint64(source.SeqTime()) ||
		gap != nil && uint32(*gap) > info.Sequence-uint32(source.SeqLedger()) {
		return xdr.TransactionResultCodeTxBadMinSeqAgeOrGap
	}
	return valid
}

func (c *check) operationsValid(signed *signatures) bool {
	allValid := true
	for _, op := range c.tx.Envelope.Operations() {
		id := c.tx.operationSource(op)
		source := c.state.account(id)
		if source == nil { // An earlier operation may create it; until then only its own key can sign for it.
			source = newAccount(id, 0, 0)
		}
		outcome, ok := checkOperation(c.tx, op)
		if !signed.authorize(source, source.ThresholdMedium()) {
			outcome, ok = xdr.OperationResult{Code: xdr.OperationResultCodeOpBadAuth}, false
		}
		c.operations = append(c.operations, outcome)
		allValid = allValid && ok
	}
	return allValid
}

// checkOperation reports whether an operation is well formed, and gives the result that says so.
func checkOperation(tx *Tx, op xdr.Operation) (xdr.OperationResult, bool) {
	switch body, source := op.Body, tx.operationSource(op); {
	case body.CreateAccountOp != nil:
		return createAccountResult(checkCreateAccount(source, *body.CreateAccountOp))
	case body.PaymentOp != nil:
		return paymentResult(checkPayment(*body.PaymentOp))
	case body.ChangeTrustOp != nil && body.ChangeTrustOp.Line.LiquidityPool == nil:
		return changeTrustResult(checkChangeTrust(source, *body.ChangeTrustOp))
	case body.ManageDataOp != nil:
		return manageDataResult(checkManageData(*body.ManageDataOp))
	case body.InvokeHostFunctionOp != nil:
		return invokeResult(xdr.InvokeHostFunctionResultCodeInvokeHostFunctionSuccess, xdr.Hash{})
	case body.ExtendFootprintTtlOp != nil:
		return extendResult(checkExtend(tx.soroban.Resources.Footprint, *body.ExtendFootprintTtlOp))
	case body.RestoreFootprintOp != nil:
		return restoreResult(checkRestore(tx.soroban.Resources.Footprint))
	}
	return xdr.OperationResult{Code: xdr.OperationResultCodeOpNotSupported}, false
}
