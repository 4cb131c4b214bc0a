package localnet_test

import (
	"crypto/sha256"
	"encoding"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stellar/go-stellar-sdk/keypair"
	"github.com/stellar/go-stellar-sdk/network"
	protocol "github.com/stellar/go-stellar-sdk/protocols/rpc"
	"github.com/stellar/go-stellar-sdk/strkey"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/localnet/ledger"
	"souk/internal/chain/localnet/localnettest"
	"souk/internal/chain/localnet/settings"
)

const (
	unit         = settings.Unit
	usdcContract = "CBIELTK6YBZJU5UP2WWQEUCYKLPU6AUNZ2BQ4WWFEIE3USCIHMXQDAMA" // The id that the official x402 clients expect.
	nobody       = "GAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAWHF"
)

// wallet drives a network as a client would, through the Stellar SDK's RPC client.
type wallet struct {
	*localnettest.Net
	t testing.TB
}

func start(t testing.TB, opts ...localnettest.Options) wallet {
	if t, ok := t.(*testing.T); ok {
		t.Parallel()
	}
	return wallet{localnettest.Start(t, opts...), t}
}

// must is for calls that fail only if the test itself is broken, or the network is not there.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func encode(value encoding.BinaryMarshaler) string {
	return base64.StdEncoding.EncodeToString(ledger.Encode(value))
}

func decode[T any](encoded string) (value T) {
	if err := xdr.SafeUnmarshalBase64(encoded, &value); err != nil {
		panic(fmt.Sprintf("decode %T from %q: %v", value, encoded, err))
	}
	return value
}

func id(key *keypair.Full) xdr.AccountId { return xdr.MustAddress(key.Address()) }

func operation(kind xdr.OperationType, body any) xdr.Operation {
	return xdr.Operation{Body: must(xdr.NewOperationBody(kind, body))}
}

func pay(to *keypair.Full, asset xdr.Asset, amount int64) xdr.Operation {
	return operation(xdr.OperationTypePayment, xdr.PaymentOp{Destination: xdr.MustMuxedAddress(to.Address()), Asset: asset, Amount: xdr.Int64(amount)})
}

func payXLM(to *keypair.Full, amount int64) xdr.Operation {
	return pay(to, xdr.MustNewNativeAsset(), amount)
}

func create(key *keypair.Full, balance int64) xdr.Operation {
	return operation(xdr.OperationTypeCreateAccount, xdr.CreateAccountOp{Destination: id(key), StartingBalance: xdr.Int64(balance)})
}

func trust(asset xdr.Asset, limit int64) xdr.Operation {
	return operation(xdr.OperationTypeChangeTrust, xdr.ChangeTrustOp{Line: asset.ToChangeTrustAsset(), Limit: xdr.Int64(limit)})
}

func from(source *keypair.Full, op xdr.Operation) xdr.Operation {
	op.SourceAccount = xdr.MustMuxedAddressPtr(source.Address())
	return op
}

func hostFunction(kind xdr.HostFunctionType, body any) xdr.Operation {
	return operation(xdr.OperationTypeInvokeHostFunction, xdr.InvokeHostFunctionOp{HostFunction: must(xdr.NewHostFunction(kind, body))})
}

func invoke(contract, function string, args ...xdr.ScVal) xdr.Operation {
	call := xdr.InvokeContractArgs{ContractAddress: *address(contract).Address, FunctionName: xdr.ScSymbol(function), Args: args}
	return hostFunction(xdr.HostFunctionTypeHostFunctionTypeInvokeContract, call)
}

func transfer(payer, payee *keypair.Full, amount int64) xdr.Operation {
	return invoke(usdcContract, "transfer", address(payer.Address()), address(payee.Address()), i128(amount))
}

func address(text string) xdr.ScVal {
	var a xdr.ScAddress
	if text[0] == 'C' {
		contract := xdr.ContractId(strkey.MustDecode(strkey.VersionByteContract, text))
		a = must(xdr.NewScAddress(xdr.ScAddressTypeScAddressTypeContract, contract))
	} else {
		a = must(xdr.NewScAddress(xdr.ScAddressTypeScAddressTypeAccount, xdr.MustAddress(text)))
	}
	return must(xdr.NewScVal(xdr.ScValTypeScvAddress, a))
}

func i128(n int64) xdr.ScVal {
	return must(xdr.NewScVal(xdr.ScValTypeScvI128, xdr.Int128Parts{Lo: xdr.Uint64(n)}))
}
func symbol(s string) xdr.ScVal { return must(xdr.NewScVal(xdr.ScValTypeScvSymbol, xdr.ScSymbol(s))) }
func blob(b []byte) xdr.ScVal   { return must(xdr.NewScVal(xdr.ScValTypeScvBytes, xdr.ScBytes(b))) }

func (w wallet) latest() protocol.GetLatestLedgerResponse {
	return must(w.Client.GetLatestLedger(w.t.Context()))
}

// build returns the source's next transaction, with the least fee.
func (w wallet) build(source *keypair.Full, ops ...xdr.Operation) xdr.Transaction {
	tx := xdr.Transaction{SourceAccount: xdr.MustMuxedAddress(source.Address()), Fee: xdr.Uint32(100 * max(1, len(ops))), Operations: ops}
	if account := w.Entry(w.t, ledger.AccountKey(id(source))).Account; account != nil {
		tx.SeqNum = account.SeqNum + 1
	}
	return tx
}

func decorate(hash [32]byte, keys []*keypair.Full) (signatures []xdr.DecoratedSignature) {
	for _, key := range keys {
		signatures = append(signatures, must(key.SignDecorated(hash[:])))
	}
	return signatures
}

func sign(tx xdr.Transaction, keys ...*keypair.Full) xdr.TransactionEnvelope {
	signatures := decorate(must(network.HashTransaction(tx, settings.Passphrase)), keys)
	return xdr.TransactionEnvelope{Type: xdr.EnvelopeTypeEnvelopeTypeTx, V1: &xdr.TransactionV1Envelope{Tx: tx, Signatures: signatures}}
}

func bump(inner xdr.TransactionEnvelope, payer *keypair.Full, fee int64, keys ...*keypair.Full) xdr.TransactionEnvelope {
	tx := xdr.FeeBumpTransaction{
		FeeSource: xdr.MustMuxedAddress(payer.Address()),
		Fee:       xdr.Int64(fee),
		InnerTx:   xdr.FeeBumpTransactionInnerTx{Type: xdr.EnvelopeTypeEnvelopeTypeTx, V1: inner.V1},
	}
	signatures := decorate(must(network.HashFeeBumpTransaction(tx, settings.Passphrase)), keys)
	return xdr.TransactionEnvelope{Type: xdr.EnvelopeTypeEnvelopeTypeTxFeeBump, FeeBump: &xdr.FeeBumpTransactionEnvelope{Tx: tx, Signatures: signatures}}
}

func hashOf(envelope xdr.TransactionEnvelope) string {
	return xdr.Hash(must(network.HashTransactionInEnvelope(envelope, settings.Passphrase))).HexString()
}

func (w wallet) simulate(tx xdr.Transaction) protocol.SimulateTransactionResponse {
	return must(w.Client.SimulateTransaction(w.t.Context(), protocol.SimulateTransactionRequest{Transaction: encode(sign(tx))}))
}

// prepare gives a transaction the resources, fee and auth entries of its simulation.
func (w wallet) prepare(tx xdr.Transaction) xdr.Transaction {
	w.t.Helper()
	simulation := w.simulate(tx)
	if simulation.Error != "" {
		w.t.Fatalf("simulate: %s", simulation.Error)
	}
	tx.Ext = xdr.TransactionExt{V: 1, SorobanData: new(decode[xdr.SorobanTransactionData](simulation.TransactionDataXDR))}
	tx.Fee = xdr.Uint32(100 + simulation.MinResourceFee)
	for _, result := range simulation.Results {
		op := xdr.InvokeHostFunctionOp{HostFunction: tx.Operations[0].Body.InvokeHostFunctionOp.HostFunction}
		for _, entry := range *result.AuthXDR {
			op.Auth = append(op.Auth, decode[xdr.SorobanAuthorizationEntry](entry))
		}
		tx.Operations = []xdr.Operation{operation(xdr.OperationTypeInvokeHostFunction, op)}
	}
	return tx
}

// authorize returns a transfer that the payer has signed for anyone to submit, as an x402 payment is.
func (w wallet) authorize(payer, payee *keypair.Full, amount int64) xdr.Operation {
	w.t.Helper()
	op := w.prepare(xdr.Transaction{SourceAccount: xdr.MustMuxedAddress(nobody), Operations: []xdr.Operation{transfer(payer, payee, amount)}}).Operations[0]
	entry := &op.Body.InvokeHostFunctionOp.Auth[0]
	credentials := entry.Credentials.Address
	credentials.SignatureExpirationLedger = xdr.Uint32(w.latest().Sequence + 60)
	preimage := must(xdr.NewHashIdPreimage(xdr.EnvelopeTypeEnvelopeTypeSorobanAuthorization, xdr.HashIdPreimageSorobanAuthorization{
		NetworkId:                 network.ID(settings.Passphrase),
		Nonce:                     credentials.Nonce,
		SignatureExpirationLedger: credentials.SignatureExpirationLedger,
		Invocation:                entry.RootInvocation,
	}))
	hash := sha256.Sum256(ledger.Encode(preimage))
	signature := must(xdr.NewScVal(xdr.ScValTypeScvMap, &xdr.ScMap{
		{Key: symbol("public_key"), Val: blob(id(payer).Ed25519[:])},
		{Key: symbol("signature"), Val: blob(must(payer.Sign(hash[:])))},
	}))
	credentials.Signature = must(xdr.NewScVal(xdr.ScValTypeScvVec, &xdr.ScVec{signature}))
	return op
}

func (w wallet) send(envelope xdr.TransactionEnvelope) protocol.SendTransactionResponse {
	return must(w.Client.SendTransaction(w.t.Context(), protocol.SendTransactionRequest{Transaction: encode(envelope)}))
}

func (w wallet) find(hash string) protocol.GetTransactionResponse {
	return must(w.Client.GetTransaction(w.t.Context(), protocol.GetTransactionRequest{Hash: hash}))
}

// outcome submits a transaction and puts its fate in words, such as "FAILED TxFailed PaymentNoTrust".
func (w wallet) outcome(envelope xdr.TransactionEnvelope) string {
	w.t.Helper()
	sent := w.send(envelope)
	if sent.Status != "PENDING" {
		return verdict(sent.Status, sent.ErrorResultXDR)
	}
	applied := w.Await(w.t, sent.Hash)
	if applied.Status == "SUCCESS" {
		return applied.Status
	}
	return verdict(applied.Status, applied.ResultXDR)
}

func verdict(status, encodedResult string) string {
	if encodedResult == "" {
		return status
	}
	result := decode[xdr.TransactionResult](encodedResult)
	words := []string{status, result.Result.Code.String()}
	operations := result.Result.Results
	if inner := result.Result.InnerResultPair; inner != nil {
		words, operations = append(words, inner.Result.Result.Code.String()), inner.Result.Result.Results
	}
	if operations != nil {
		for _, op := range *operations {
			if op.Tr == nil {
				words = append(words, op.Code.String())
			} else {
				words = append(words, must(op.Tr.MapOperationResultTr()))
			}
		}
	}
	for i, word := range words[1:] {
		_, words[i+1], _ = strings.Cut(word, "ResultCode")
	}
	return strings.Join(words, " ")
}

// run simulates if need be, signs and submits operations that must succeed.
func (w wallet) run(source *keypair.Full, ops ...xdr.Operation) protocol.GetTransactionResponse {
	w.t.Helper()
	tx := w.build(source, ops...)
	if ops[0].Body.InvokeHostFunctionOp != nil {
		tx = w.prepare(tx)
	}
	return w.succeed(sign(tx, source))
}

func (w wallet) succeed(envelope xdr.TransactionEnvelope) protocol.GetTransactionResponse {
	w.t.Helper()
	if got := w.outcome(envelope); got != "SUCCESS" {
		w.t.Fatalf("the transaction ended as %s", got)
	}
	return w.find(hashOf(envelope))
}

func metaOf(applied protocol.GetTransactionResponse) *xdr.TransactionMetaV4 {
	return decode[xdr.TransactionMeta](applied.ResultMetaXDR).V4
}

func feeOf(applied protocol.GetTransactionResponse) int64 {
	return int64(decode[xdr.TransactionResult](applied.ResultXDR).FeeCharged)
}

func mentions(encodedDiagnostics []string, text string) bool {
	return slices.ContainsFunc(encodedDiagnostics, func(encoded string) bool {
		return strings.Contains(decode[xdr.DiagnosticEvent](encoded).String(), text)
	})
}
