package apply

import "github.com/stellar/go-stellar-sdk/xdr"

// result builds a transaction's result from the code of the transaction proper, which a fee bump wraps.
func result(tx *Tx, code xdr.TransactionResultCode, operations []xdr.OperationResult, fee int64) xdr.TransactionResult {
	var results *[]xdr.OperationResult
	if code == xdr.TransactionResultCodeTxSuccess || code == xdr.TransactionResultCodeTxFailed {
		results = &operations
	}
	if !tx.Envelope.IsFeeBump() {
		return xdr.TransactionResult{FeeCharged: xdr.Int64(fee), Result: xdr.TransactionResultResult{Code: code, Results: results}}
	}
	outer := xdr.TransactionResultCodeTxFeeBumpInnerFailed
	if code == xdr.TransactionResultCodeTxSuccess {
		outer = xdr.TransactionResultCodeTxFeeBumpInnerSuccess
	}
	inner := xdr.InnerTransactionResultPair{
		TransactionHash: tx.InnerHash,
		Result:          xdr.InnerTransactionResult{Result: xdr.InnerTransactionResultResult{Code: code, Results: results}},
	}
	return xdr.TransactionResult{FeeCharged: xdr.Int64(fee), Result: xdr.TransactionResultResult{Code: outer, InnerResultPair: &inner}}
}

// Each of the following wraps an operation's code, and reports whether it is the code of success, which is always 0.

func createAccountResult(code xdr.CreateAccountResultCode) (xdr.OperationResult, bool) {
	tr := xdr.OperationResultTr{Type: xdr.OperationTypeCreateAccount, CreateAccountResult: &xdr.CreateAccountResult{Code: code}}
	return xdr.OperationResult{Tr: &tr}, code == 0
}

func paymentResult(code xdr.PaymentResultCode) (xdr.OperationResult, bool) {
	tr := xdr.OperationResultTr{Type: xdr.OperationTypePayment, PaymentResult: &xdr.PaymentResult{Code: code}}
	return xdr.OperationResult{Tr: &tr}, code == 0
}

func changeTrustResult(code xdr.ChangeTrustResultCode) (xdr.OperationResult, bool) {
	tr := xdr.OperationResultTr{Type: xdr.OperationTypeChangeTrust, ChangeTrustResult: &xdr.ChangeTrustResult{Code: code}}
	return xdr.OperationResult{Tr: &tr}, code == 0
}

func manageDataResult(code xdr.ManageDataResultCode) (xdr.OperationResult, bool) {
	tr := xdr.OperationResultTr{Type: xdr.OperationTypeManageData, ManageDataResult: &xdr.ManageDataResult{Code: code}}
	return xdr.OperationResult{Tr: &tr}, code == 0
}

func invokeResult(code xdr.InvokeHostFunctionResultCode, success xdr.Hash) (xdr.OperationResult, bool) {
	outcome := xdr.InvokeHostFunctionResult{Code: code, Success: &success}
	tr := xdr.OperationResultTr{Type: xdr.OperationTypeInvokeHostFunction, InvokeHostFunctionResult: &outcome}
	return xdr.OperationResult{Tr: &tr}, code == 0
}

func extendResult(code xdr.ExtendFootprintTtlResultCode) (xdr.OperationResult, bool) {
	outcome := xdr.ExtendFootprintTtlResult{Code: code}
	tr := xdr.OperationResultTr{Type: xdr.OperationTypeExtendFootprintTtl, ExtendFootprintTtlResult: &outcome}
	return xdr.OperationResult{Tr: &tr}, code == 0
}

func restoreResult(code xdr.RestoreFootprintResultCode) (xdr.OperationResult, bool) {
	outcome := xdr.RestoreFootprintResult{Code: code}
	tr := xdr.OperationResultTr{Type: xdr.OperationTypeRestoreFootprint, RestoreFootprintResult: &outcome}
	return xdr.OperationResult{Tr: &tr}, code == 0
}
