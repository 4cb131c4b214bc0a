package apply

import (
	"strings"

	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/localnet/ledger"
	"souk/internal/chain/localnet/settings"
)

func checkManageData(op xdr.ManageDataOp) xdr.ManageDataResultCode {
	unprintable := func(r rune) bool { return r < ' ' || r > '~' }
	if op.DataName == "" || strings.ContainsFunc(string(op.DataName), unprintable) {
		return xdr.ManageDataResultCodeManageDataInvalidName
	}
	return xdr.ManageDataResultCodeManageDataSuccess
}

// manageData sets one of an account's named values, or with no value deletes it.
func manageData(s *state, source *xdr.AccountEntry, op xdr.ManageDataOp) (xdr.OperationResult, bool) {
	key := ledger.KeyOf(xdr.LedgerKey{Type: xdr.LedgerEntryTypeData, Data: &xdr.LedgerKeyData{AccountId: source.AccountId, DataName: op.DataName}})
	switch exists := s.get(key).Exists(); {
	case op.DataValue == nil && !exists:
		return manageDataResult(xdr.ManageDataResultCodeManageDataNameNotFound)
	case op.DataValue == nil:
		s.Set(key, ledger.Entry{})
		source.NumSubEntries--
		s.putAccount(source)
		return manageDataResult(xdr.ManageDataResultCodeManageDataSuccess)
	case exists:
	case source.NumSubEntries >= settings.MaxSubentries:
		return xdr.OperationResult{Code: xdr.OperationResultCodeOpTooManySubentries}, false
	case spendable(source) < settings.BaseReserve:
		return manageDataResult(xdr.ManageDataResultCodeManageDataLowReserve)
	default:
		source.NumSubEntries++
		s.putAccount(source)
	}
	data := xdr.DataEntry{AccountId: source.AccountId, DataName: op.DataName, DataValue: *op.DataValue}
	s.put(key, xdr.LedgerEntryData{Type: xdr.LedgerEntryTypeData, Data: &data})
	return manageDataResult(xdr.ManageDataResultCodeManageDataSuccess)
}
