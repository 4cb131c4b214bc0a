package apply

import (
	"bytes"
	"math"
	"regexp"

	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/localnet/ledger"
	"souk/internal/chain/localnet/settings"
)

func checkCreateAccount(source xdr.AccountId, op xdr.CreateAccountOp) xdr.CreateAccountResultCode {
	if op.StartingBalance < 0 || op.Destination.Equals(source) {
		return xdr.CreateAccountResultCodeCreateAccountMalformed
	}
	return xdr.CreateAccountResultCodeCreateAccountSuccess
}

func (r *run) createAccount(s *state, source *xdr.AccountEntry, op xdr.CreateAccountOp) xdr.CreateAccountResultCode {
	created := newAccount(op.Destination, op.StartingBalance, s.ledger.Sequence)
	switch {
	case s.account(op.Destination) != nil:
		return xdr.CreateAccountResultCodeCreateAccountAlreadyExist
	case spendable(created) < 0:
		return xdr.CreateAccountResultCodeCreateAccountLowReserve
	case spendable(source) < int64(op.StartingBalance):
		return xdr.CreateAccountResultCodeCreateAccountUnderfunded
	}
	source.Balance -= op.StartingBalance
	s.putAccount(source)
	s.putAccount(created)
	payment := xdr.PaymentOp{Destination: op.Destination.ToMuxedAccount(), Asset: xdr.MustNewNativeAsset(), Amount: op.StartingBalance}
	r.events = append(r.events, paymentEvent(source.AccountId, payment, r.tx.Envelope.Memo()))
	return xdr.CreateAccountResultCodeCreateAccountSuccess
}

func checkPayment(op xdr.PaymentOp) xdr.PaymentResultCode {
	if op.Amount <= 0 || !validAsset(op.Asset) {
		return xdr.PaymentResultCodePaymentMalformed
	}
	return xdr.PaymentResultCodePaymentSuccess
}

// pay credits before it debits, as stellar-core does; that decides the code when both sides are at fault.
func (r *run) pay(s *state, from xdr.AccountId, op xdr.PaymentOp) xdr.PaymentResultCode {
	to := op.Destination.ToAccountId()
	if s.account(to) == nil {
		return xdr.PaymentResultCodePaymentNoDestination
	}
	move := moveCredit
	if op.Asset.IsNative() {
		move = moveXLM
	}
	code := move(s, from, to, op)
	if code == xdr.PaymentResultCodePaymentSuccess {
		r.events = append(r.events, paymentEvent(from, op, r.tx.Envelope.Memo()))
	}
	return code
}

func moveXLM(s *state, from, to xdr.AccountId, op xdr.PaymentOp) xdr.PaymentResultCode {
	if from.Equals(to) {
		return xdr.PaymentResultCodePaymentSuccess
	}
	payer, payee := s.account(from), s.account(to)
	switch {
	case payer == nil || payee == nil:
		return xdr.PaymentResultCodePaymentNoDestination
	case payee.Balance > math.MaxInt64-op.Amount:
		return xdr.PaymentResultCodePaymentLineFull
	case spendable(payer) < int64(op.Amount):
		return xdr.PaymentResultCodePaymentUnderfunded
	}
	payer.Balance -= op.Amount
	payee.Balance += op.Amount
	s.putAccount(payee)
	s.putAccount(payer)
	return xdr.PaymentResultCodePaymentSuccess
}

// moveCredit moves an issued asset. Its issuer has no trustline: paying mints, and being paid burns.
func moveCredit(s *state, from, to xdr.AccountId, op xdr.PaymentOp) xdr.PaymentResultCode {
	if !isIssuer(to, op.Asset) {
		line := s.trustline(to, op.Asset)
		switch {
		case line == nil:
			return xdr.PaymentResultCodePaymentNoTrust
		case !xdr.TrustLineFlags(line.Flags).IsAuthorized():
			return xdr.PaymentResultCodePaymentNotAuthorized
		case line.Limit-line.Balance < op.Amount:
			return xdr.PaymentResultCodePaymentLineFull
		}
		line.Balance += op.Amount
		s.putTrustline(line)
	}
	if !isIssuer(from, op.Asset) {
		line := s.trustline(from, op.Asset)
		switch {
		case line == nil:
			return xdr.PaymentResultCodePaymentSrcNoTrust
		case !xdr.TrustLineFlags(line.Flags).IsAuthorized():
			return xdr.PaymentResultCodePaymentSrcNotAuthorized
		case line.Balance < op.Amount:
			return xdr.PaymentResultCodePaymentUnderfunded
		}
		line.Balance -= op.Amount
		s.putTrustline(line)
	}
	return xdr.PaymentResultCodePaymentSuccess
}

func checkChangeTrust(source xdr.AccountId, op xdr.ChangeTrustOp) xdr.ChangeTrustResultCode {
	if asset := op.Line.ToAsset(); op.Limit < 0 || asset.IsNative() || !validAsset(asset) || isIssuer(source, asset) {
		return xdr.ChangeTrustResultCodeChangeTrustMalformed
	}
	return xdr.ChangeTrustResultCodeChangeTrustSuccess
}

func changeTrust(s *state, source *xdr.AccountEntry, op xdr.ChangeTrustOp) (xdr.OperationResult, bool) {
	asset := op.Line.ToAsset()
	line := s.trustline(source.AccountId, asset)
	switch {
	case line == nil && op.Limit == 0, line != nil && op.Limit < line.Balance:
		return changeTrustResult(xdr.ChangeTrustResultCodeChangeTrustInvalidLimit)
	case op.Limit == 0:
		s.Set(ledger.TrustlineKey(source.AccountId, asset), ledger.Entry{})
		source.NumSubEntries--
		s.putAccount(source)
	case line != nil:
		line.Limit = op.Limit
		s.putTrustline(line)
	case s.account(*issuer(asset)) == nil:
		return changeTrustResult(xdr.ChangeTrustResultCodeChangeTrustNoIssuer)
	case source.NumSubEntries >= settings.MaxSubentries:
		return xdr.OperationResult{Code: xdr.OperationResultCodeOpTooManySubentries}, false
	case spendable(source) < settings.BaseReserve:
		return changeTrustResult(xdr.ChangeTrustResultCodeChangeTrustLowReserve)
	default:
		// No issuer here can demand authorization, since no operation sets an account's flags.
		s.putTrustline(&xdr.TrustLineEntry{
			AccountId: source.AccountId,
			Asset:     asset.ToTrustLineAsset(),
			Limit:     op.Limit,
			Flags:     xdr.Uint32(xdr.TrustLineFlagsAuthorizedFlag),
		})
		source.NumSubEntries++
		s.putAccount(source)
	}
	return changeTrustResult(xdr.ChangeTrustResultCodeChangeTrustSuccess)
}

var (
	shortAssetCode = regexp.MustCompile(`^[a-zA-Z0-9]{1,4}$`)
	longAssetCode  = regexp.MustCompile(`^[a-zA-Z0-9]{5,12}$`)
)

func validAsset(asset xdr.Asset) bool {
	switch {
	case asset.AlphaNum4 != nil:
		return shortAssetCode.Match(bytes.TrimRight(asset.AlphaNum4.AssetCode[:], "\x00"))
	case asset.AlphaNum12 != nil:
		return longAssetCode.Match(bytes.TrimRight(asset.AlphaNum12.AssetCode[:], "\x00"))
	}
	return asset.IsNative()
}

// issuer is nil for XLM.
func issuer(asset xdr.Asset) *xdr.AccountId {
	switch {
	case asset.AlphaNum4 != nil:
		return &asset.AlphaNum4.Issuer
	case asset.AlphaNum12 != nil:
		return &asset.AlphaNum12.Issuer
	}
	return nil
}

func isIssuer(id xdr.AccountId, asset xdr.Asset) bool {
	return !asset.IsNative() && issuer(asset).Equals(id)
}
