package localnet_test

import (
	"crypto/sha256"
	"math"
	"testing"
	"time"

	"github.com/stellar/go-stellar-sdk/keypair"
	"github.com/stellar/go-stellar-sdk/network"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/localnet/settings"
)

func TestEnvelopeChecks(t *testing.T) {
	w := start(t)
	a, b, stranger, poor := w.Account(t), w.Account(t), keypair.MustRandom(), keypair.MustRandom()
	w.run(a, create(poor, unit+99))
	w.Advance(time.Minute)
	latest := w.latest()
	now, sequence := xdr.TimePoint(latest.LedgerCloseTime), xdr.Uint32(latest.Sequence)

	next := func() xdr.Transaction { return w.build(a, payXLM(b, 1)) }
	changed := func(change func(*xdr.Transaction)) xdr.TransactionEnvelope {
		tx := next()
		change(&tx)
		return sign(tx, a)
	}
	given := func(cond xdr.PreconditionsV2) xdr.TransactionEnvelope {
		return changed(func(tx *xdr.Transaction) { tx.Cond = xdr.Preconditions{Type: xdr.PreconditionTypePrecondV2, V2: &cond} })
	}
	tampered := sign(next(), a)
	tampered.V1.Tx.Fee++
	otherNetwork := sign(next())
	otherNetwork.V1.Signatures = decorate(must(network.HashTransaction(next(), network.PublicNetworkPassphrase)), []*keypair.Full{a})
	inner := sign(next(), a)

	before := w.XLM(t, a.Address()) + w.XLM(t, b.Address())
	for name, c := range map[string]struct {
		envelope xdr.TransactionEnvelope
		want     string
	}{
		"unsigned":              {sign(next()), "TxBadAuth"},
		"signed by another":     {sign(next(), b), "TxBadAuth"},
		"changed after signing": {tampered, "TxBadAuth"},
		"signed for pubnet":     {otherNetwork, "TxBadAuth"},
		"a needless signature":  {sign(next(), a, b), "TxBadAuthExtra"},
		"another's money":       {sign(w.build(a, from(b, payXLM(a, 1))), a), "TxFailed OpBadAuth"},
		"the issuer's money": {changed(func(tx *xdr.Transaction) {
			tx.Operations[0].SourceAccount = xdr.MustMuxedAddressPtr(settings.USDCIssuer)
		}), "TxFailed OpBadAuth"},
		"an extra signer missing": {given(xdr.PreconditionsV2{ExtraSigners: []xdr.SignerKey{xdr.MustSigner(b.Address())}}), "TxBadAuth"},
		"a used sequence number":  {changed(func(tx *xdr.Transaction) { tx.SeqNum-- }), "TxBadSeq"},
		"a sequence gap":          {changed(func(tx *xdr.Transaction) { tx.SeqNum++ }), "TxBadSeq"},
		"a low fee":               {changed(func(tx *xdr.Transaction) { tx.Fee = 99 }), "TxInsufficientFee"},
		"a fee from the reserve":  {sign(w.build(poor, payXLM(a, 1)), poor), "TxInsufficientBalance"},
		"no account":              {sign(w.build(stranger, payXLM(a, 1)), stranger), "TxNoAccount"},
		"no operation":            {sign(w.build(a), a), "TxMissingOperation"},
		"an unknown operation":    {sign(w.build(a, operation(xdr.OperationTypeSetOptions, xdr.SetOptionsOp{})), a), "TxFailed OpNotSupported"},
		"before its time":         {given(xdr.PreconditionsV2{TimeBounds: &xdr.TimeBounds{MinTime: now + 600}}), "TxTooEarly"},
		"after its time":          {given(xdr.PreconditionsV2{TimeBounds: &xdr.TimeBounds{MaxTime: now - 1}}), "TxTooLate"},
		"before its ledger":       {given(xdr.PreconditionsV2{LedgerBounds: &xdr.LedgerBounds{MinLedger: sequence + 100}}), "TxTooEarly"},
		"at its excluded ledger":  {given(xdr.PreconditionsV2{LedgerBounds: &xdr.LedgerBounds{MaxLedger: sequence}}), "TxTooLate"},
		"too soon after the last": {given(xdr.PreconditionsV2{MinSeqAge: 3600}), "TxBadMinSeqAgeOrGap"},
		"too near the last":       {given(xdr.PreconditionsV2{MinSeqLedgerGap: 1000}), "TxBadMinSeqAgeOrGap"},
		"bump: unsigned":          {bump(inner, b, 200), "TxBadAuth"},
		"bump: needless signer":   {bump(inner, b, 200, b, a), "TxBadAuthExtra"},
		"bump: low fee":           {bump(inner, b, 199, b), "TxInsufficientFee"},
		"bump: under the inner":   {bump(changed(func(tx *xdr.Transaction) { tx.Fee = 500 }), b, 999, b), "TxInsufficientFee"},
		"bump: negative fee":      {bump(inner, b, math.MinInt64, b), "TxMalformed"},
		"bump: unpayable fee":     {bump(inner, b, math.MaxInt64, b), "TxInsufficientBalance"},
		"bump: no account":        {bump(inner, stranger, 200, stranger), "TxNoAccount"},
		"bump: inner unsigned":    {bump(sign(next()), b, 200, b), "TxFeeBumpInnerFailed TxBadAuth"},
	} {
		equal(t, name, w.outcome(c.envelope), "ERROR "+c.want)
		equal(t, name+": in the history", w.find(hashOf(c.envelope)).Status, "NOT_FOUND")
	}
	equal(t, "XLM after the refusals", w.XLM(t, a.Address())+w.XLM(t, b.Address()), before)

	secret := []byte("open sesame")
	lock := xdr.SignerKey{Type: xdr.SignerKeyTypeSignerKeyTypeHashX, HashX: new(xdr.Uint256(sha256.Sum256(secret)))}
	tx := next()
	tx.Cond = xdr.Preconditions{Type: xdr.PreconditionTypePrecondV2, V2: &xdr.PreconditionsV2{
		TimeBounds:      &xdr.TimeBounds{MinTime: now, MaxTime: now + 600},
		LedgerBounds:    &xdr.LedgerBounds{MinLedger: sequence, MaxLedger: sequence + 100},
		MinSeqNum:       new(tx.SeqNum - 1),
		MinSeqAge:       30,
		MinSeqLedgerGap: 5,
		ExtraSigners:    []xdr.SignerKey{xdr.MustSigner(b.Address()), lock},
	}}
	tx.SeqNum += 10
	envelope := sign(tx, a, b)
	envelope.V1.Signatures = append(envelope.V1.Signatures, xdr.DecoratedSignature{Hint: xdr.SignatureHint(lock.HashX[28:]), Signature: secret})
	equal(t, "every precondition met", w.outcome(envelope), "SUCCESS")
	equal(t, "the next sequence number", next().SeqNum, tx.SeqNum+1)
}

func TestOldEnvelopeForm(t *testing.T) {
	w := start(t)
	a := w.AccountWithoutTrustline(t)
	signed := sign(w.build(a, payXLM(a, 1)), a).V1
	old := xdr.TransactionV0{SourceAccountEd25519: *id(a).Ed25519, Fee: 100, SeqNum: signed.Tx.SeqNum, Operations: signed.Tx.Operations}
	w.succeed(xdr.TransactionEnvelope{V0: &xdr.TransactionV0Envelope{Tx: old, Signatures: signed.Signatures}})
}

func TestFeeBump(t *testing.T) {
	w := start(t)
	a, b, sponsor := w.Account(t), w.Account(t), w.AccountWithoutTrustline(t)
	before := w.XLM(t, a.Address())
	inner := sign(w.prepare(w.build(a, transfer(a, b, unit))), a)
	outer := bump(inner, sponsor, 3*int64(inner.Fee()), sponsor)
	applied := w.succeed(outer)

	byInner := w.find(hashOf(inner))
	equal(t, "found by its inner hash", byInner.EnvelopeXDR, encode(outer))
	equal(t, "marked as a fee bump", byInner.FeeBump, true)
	equal(t, "result", verdict(applied.Status, applied.ResultXDR), "SUCCESS TxFeeBumpInnerSuccess TxSuccess InvokeHostFunctionSuccess")
	fees := metaOf(applied).SorobanMeta.Ext.V1
	equal(t, "fee", feeOf(applied), 200+int64(fees.TotalNonRefundableResourceFeeCharged+fees.TotalRefundableResourceFeeCharged))
	equal(t, "sponsor's XLM", w.XLM(t, sponsor.Address()), 10_000*unit-feeOf(applied))
	equal(t, "source's XLM", w.XLM(t, a.Address()), before)
	equal(t, "the inner transaction again", w.outcome(inner), "ERROR TxBadSeq")

	failing := bump(sign(w.build(a, pay(b, settings.USDC(), 1000*unit)), a), sponsor, 200, sponsor)
	equal(t, "a failure inside", w.outcome(failing), "FAILED TxFeeBumpInnerFailed TxFailed PaymentUnderfunded")
}

func TestClassicOperations(t *testing.T) {
	w := start(t)
	a, b, untrusting := w.Account(t), w.Account(t), w.AccountWithoutTrustline(t)
	stranger, poor := keypair.MustRandom(), keypair.MustRandom()
	usdc, own := settings.USDC(), xdr.MustNewCreditAsset("LONGERCODE", a.Address())
	badCode := xdr.Asset{Type: xdr.AssetTypeAssetTypeCreditAlphanum4, AlphaNum4: &xdr.AlphaNum4{AssetCode: xdr.AssetCode4{'A', 0, 'B'}, Issuer: id(b)}}

	// In order: later rows build on earlier ones.
	for i, c := range []struct {
		source *keypair.Full
		op     xdr.Operation
		want   string
	}{
		{a, create(b, unit), "FAILED TxFailed CreateAccountAlreadyExist"},
		{a, create(poor, unit-1), "FAILED TxFailed CreateAccountLowReserve"},
		{a, create(poor, 9_999*unit), "FAILED TxFailed CreateAccountUnderfunded"},
		{a, create(poor, -1), "ERROR TxFailed CreateAccountMalformed"},
		{a, create(poor, unit+1000), "SUCCESS"},
		{poor, trust(usdc, unit), "FAILED TxFailed ChangeTrustLowReserve"},
		{poor, payXLM(a, 1000), "FAILED TxFailed PaymentUnderfunded"},
		{poor, payXLM(a, 700), "SUCCESS"},
		{a, payXLM(stranger, 1), "FAILED TxFailed PaymentNoDestination"},
		{a, payXLM(b, math.MaxInt64), "FAILED TxFailed PaymentLineFull"},
		{a, payXLM(b, 0), "ERROR TxFailed PaymentMalformed"},
		{a, pay(b, badCode, 1), "ERROR TxFailed PaymentMalformed"},
		{a, pay(untrusting, usdc, 1), "FAILED TxFailed PaymentNoTrust"},
		{untrusting, pay(a, usdc, 1), "FAILED TxFailed PaymentSrcNoTrust"},
		{a, pay(b, usdc, 100*unit+1), "FAILED TxFailed PaymentUnderfunded"},
		{a, pay(a, usdc, 5), "SUCCESS"},
		{a, pay(b, usdc, 40*unit), "SUCCESS"},
		{b, trust(usdc, 140*unit-1), "FAILED TxFailed ChangeTrustInvalidLimit"},
		{b, trust(usdc, 140*unit), "SUCCESS"},
		{a, pay(b, usdc, 1), "FAILED TxFailed PaymentLineFull"},
		{a, trust(own, 1), "ERROR TxFailed ChangeTrustMalformed"},
		{a, trust(xdr.MustNewNativeAsset(), 1), "ERROR TxFailed ChangeTrustMalformed"},
		{a, trust(xdr.MustNewCreditAsset("X", stranger.Address()), 1), "FAILED TxFailed ChangeTrustNoIssuer"},
		{b, trust(own, 0), "FAILED TxFailed ChangeTrustInvalidLimit"},
		{b, trust(own, 10), "SUCCESS"},
		{a, pay(b, own, 10), "SUCCESS"},
		{b, trust(own, 0), "FAILED TxFailed ChangeTrustInvalidLimit"},
		{b, pay(a, own, 10), "SUCCESS"},
		{b, trust(own, 0), "SUCCESS"},
		{a, pay(b, own, 1), "FAILED TxFailed PaymentNoTrust"},
	} {
		if got := w.outcome(sign(w.build(c.source, c.op), c.source)); got != c.want {
			t.Errorf("row %d: %s, want %s", i, got, c.want)
		}
	}
	equal(t, "a's USDC", w.USDC(t, a.Address()), 60*unit)
	equal(t, "b's USDC", w.USDC(t, b.Address()), 140*unit)
	equal(t, "the poor account's XLM", w.XLM(t, poor.Address()), unit)
}

func TestOperationsSucceedOrFailTogether(t *testing.T) {
	w := start(t)
	a, fresh, usdc := w.Account(t), keypair.MustRandom(), settings.USDC()
	before := w.XLM(t, a.Address())
	setUp := func(gift int64) xdr.TransactionEnvelope {
		return sign(w.build(a, create(fresh, 5*unit), from(fresh, trust(usdc, math.MaxInt64)), pay(fresh, usdc, gift)), a, fresh)
	}
	equal(t, "outcome", w.outcome(setUp(101*unit)), "FAILED TxFailed CreateAccountSuccess ChangeTrustSuccess PaymentUnderfunded")
	equal(t, "the new account's XLM", w.XLM(t, fresh.Address()), 0)
	equal(t, "the source's XLM", w.XLM(t, a.Address()), before-300)

	w.succeed(setUp(unit))
	equal(t, "the new account's USDC", w.USDC(t, fresh.Address()), unit)
}
