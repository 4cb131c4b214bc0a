package localnet_test

import (
	"crypto/sha256"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stellar/go-stellar-sdk/keypair"
	protocol "github.com/stellar/go-stellar-sdk/protocols/rpc"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/localnet/settings"
)

// scratchpad assembles a contract with three functions: put(key, value) and del(key) on persistent storage, and
// emit(topics, data).
func scratchpad() []byte {
	const i64, localGet, i64Const, call, end, persistent = 0x7e, 0x20, 0x42, 0x10, 0x0b, 1
	sized := func(parts ...[]byte) []byte { // Every length here fits in one byte.
		body := slices.Concat(parts...)
		return append([]byte{byte(len(body))}, body...)
	}
	name := func(s string) []byte { return sized([]byte(s)) }
	section := func(kind byte, items ...[]byte) []byte {
		return append([]byte{kind}, sized([]byte{byte(len(items))}, slices.Concat(items...))...)
	}
	signature := func(params int) []byte {
		return slices.Concat([]byte{0x60}, sized(slices.Repeat([]byte{i64}, params)), []byte{1, i64})
	}
	imported := func(module, field string, params byte) []byte {
		return slices.Concat(name(module), name(field), []byte{0, params - 1})
	}
	exported := func(field string, index byte) []byte { return append(name(field), 0, index) }
	return slices.Concat(
		[]byte("\x00asm\x01\x00\x00\x00"),
		section(1, signature(1), signature(2), signature(3)),
		section(2, imported("l", "_", 3), imported("l", "2", 2), imported("x", "1", 2)),
		section(3, []byte{1}, []byte{0}, []byte{1}),
		section(7, exported("put", 3), exported("del", 4), exported("emit", 5)),
		section(10,
			sized([]byte{0, localGet, 0, localGet, 1, i64Const, persistent, call, 0, end}),
			sized([]byte{0, localGet, 0, i64Const, persistent, call, 1, end}),
			sized([]byte{0, localGet, 0, localGet, 1, call, 2, end})),
		[]byte{0}, sized(name("contractenvmetav0"), []byte{0, 0, 0, 0, 0, 0, 0, settings.Protocol, 0, 0, 0, 0}),
	)
}

func (w wallet) deployScratchpad() (owner *keypair.Full, contract string) {
	owner = w.AccountWithoutTrustline(w.t)
	w.run(owner, hostFunction(xdr.HostFunctionTypeHostFunctionTypeUploadContractWasm, scratchpad()))
	created := w.run(owner, hostFunction(xdr.HostFunctionTypeHostFunctionTypeCreateContractV2, xdr.CreateContractArgsV2{
		ContractIdPreimage: xdr.ContractIdPreimage{FromAddress: &xdr.ContractIdPreimageFromAddress{Address: *address(owner.Address()).Address}},
		Executable:         xdr.ContractExecutable{WasmHash: new(xdr.Hash(sha256.Sum256(scratchpad())))},
	}))
	return owner, must(metaOf(created).SorobanMeta.ReturnValue.Address.String())
}

func put(contract, key string, size int) xdr.Operation {
	return invoke(contract, "put", symbol(key), blob(make([]byte, size)))
}

func emit(contract string, size int, topics ...xdr.ScVal) xdr.Operation {
	return invoke(contract, "emit", must(xdr.NewScVal(xdr.ScValTypeScvVec, new(xdr.ScVec(topics)))), blob(make([]byte, size)))
}

// liveUntil returns -1 for an absent entry.
func (w wallet) liveUntil(key xdr.LedgerKey) int64 {
	for _, entry := range must(w.Client.GetLedgerEntries(w.t.Context(), protocol.GetLedgerEntriesRequest{Keys: []string{encode(key)}})).Entries {
		return int64(*entry.LiveUntilLedgerSeq)
	}
	return -1
}

func changeKinds(applied protocol.GetTransactionResponse) string {
	var kinds []string
	for _, change := range metaOf(applied).Operations[0].Changes {
		kinds = append(kinds, strings.TrimPrefix(change.Type.String(), "LedgerEntryChangeTypeLedgerEntry"))
	}
	return strings.Join(kinds, " ")
}

func TestContractStorage(t *testing.T) {
	w := start(t)
	owner, contract := w.deployScratchpad()
	key := w.prepare(w.build(owner, put(contract, "k", 1))).Ext.SorobanData.Resources.Footprint.ReadWrite[0]

	created := w.run(owner, put(contract, "k", 1))
	equal(t, "changes of a first write", changeKinds(created), "Created Created")
	equal(t, "lifetime", w.liveUntil(key), int64(created.Ledger)+settings.MinPersistentTTL-1)
	grown := w.run(owner, put(contract, "k", 1000))
	equal(t, "changes of a second write", changeKinds(grown), "State Updated")
	equal(t, "growing pays rent", metaOf(grown).SorobanMeta.Ext.V1.RentFeeCharged > 1_000_000, true)
	equal(t, "changes of a deletion", changeKinds(w.run(owner, invoke(contract, "del", symbol("k")))), "State Removed State Removed")
	equal(t, "lifetime once deleted", w.liveUntil(key), -1)
}

func TestSorobanLimits(t *testing.T) {
	w := start(t)
	owner, contract := w.deployScratchpad()
	const (
		invalid   = "ERROR TxSorobanInvalid"
		overLimit = "FAILED TxFailed InvokeHostFunctionResourceLimitExceeded"
	)
	type (
		tx   = xdr.Transaction
		data = xdr.SorobanTransactionData
	)
	small, payment := put(contract, "k", 100), transfer(w.Account(t), w.Account(t), 0)
	manyKeys := func(like xdr.LedgerKey, n int) (keys []xdr.LedgerKey) {
		for i := range n {
			key := *like.ContractData
			key.Key = i128(int64(i))
			keys = append(keys, xdr.LedgerKey{Type: like.Type, ContractData: &key})
		}
		return keys
	}

	for _, c := range []struct {
		name      string
		op        xdr.Operation
		change    func(*tx, *data)
		want, why string
	}{
		{"16 KB of events", emit(contract, 16_000), nil, "SUCCESS", ""},
		{"20 KB of events", emit(contract, 20_000), nil, overLimit, "bytes of events"},
		{"an entry of 66 KB", put(contract, "big", 66_000), nil, overLimit, "bytes in one entry"},
		{"a transaction of 133 KB", emit(contract, 133_000), nil, invalid, "bytes of transaction"},
		{"a long key", invoke(contract, "put", blob(make([]byte, 250)), i128(1)), nil, invalid, "bytes of key"},
		{"too few instructions", small, func(_ *tx, d *data) { d.Resources.Instructions /= 2 }, overLimit, "instructions"},
		{"too few bytes to write", small, func(_ *tx, d *data) { d.Resources.WriteBytes-- }, overLimit, "bytes written"},
		{"too few bytes to read", payment, func(_ *tx, d *data) { d.Resources.DiskReadBytes = 1 }, overLimit, "read from disk"},
		{"a key left out", small, func(_ *tx, d *data) { d.Resources.Footprint.ReadWrite = nil }, "FAILED TxFailed InvokeHostFunctionTrapped", "footprint"},
		{"no money for rent", small, func(_ *tx, d *data) { d.ResourceFee = 20_000 }, "FAILED TxFailed InvokeHostFunctionInsufficientRefundableFee", "rent"},
		{"no money for resources", small, func(_ *tx, d *data) { d.ResourceFee = 10 }, invalid, "resources cost"},
		{"a negative resource fee", small, func(_ *tx, d *data) { d.ResourceFee = -1 }, invalid, "resources cost"},
		{"a resource fee over the fee", small, func(t *tx, _ *data) { t.Fee = 100 }, invalid, "fee allows"},
		{"no inclusion fee", small, func(t *tx, _ *data) { t.Fee-- }, "ERROR TxInsufficientFee", ""},
		{"too many instructions", small, func(_ *tx, d *data) { d.Resources.Instructions = 400_000_001 }, invalid, "instructions"},
		{"too many bytes to write", small, func(_ *tx, d *data) { d.Resources.WriteBytes = 132_097 }, invalid, "bytes written"},
		{"too many bytes to read", small, func(_ *tx, d *data) { d.Resources.DiskReadBytes = 200_001 }, invalid, "read from disk"},
		{"too many writes", small, func(_ *tx, d *data) {
			d.Resources.Footprint.ReadWrite = manyKeys(d.Resources.Footprint.ReadWrite[0], 201)
		}, invalid, "entries written"},
		{"too many keys", small, func(_ *tx, d *data) {
			d.Resources.Footprint.ReadOnly = manyKeys(d.Resources.Footprint.ReadWrite[0], 400)
		}, invalid, "footprint entries"},
		{"a key twice", small, func(_ *tx, d *data) { d.Resources.Footprint.ReadOnly = d.Resources.Footprint.ReadWrite }, invalid, "twice"},
		{"an archived index past the end", small, func(_ *tx, d *data) {
			d.Ext = xdr.SorobanTransactionDataExt{V: 1, ResourceExt: &xdr.SorobanResourcesExtV0{ArchivedSorobanEntries: []xdr.Uint32{1}}}
		}, invalid, "archived entry 1"},
		{"a memo", small, func(t *tx, _ *data) { t.Memo = xdr.MemoID(1) }, invalid, "memo"},
		{"no resources", small, func(t *tx, _ *data) { t.Ext = xdr.TransactionExt{} }, "ERROR TxMalformed", "resources"},
		{"two operations", small, func(t *tx, _ *data) { t.Operations = append(t.Operations, small) }, "ERROR TxMalformed", "one Soroban"},
	} {
		prepared := w.prepare(w.build(owner, c.op))
		if c.change != nil {
			c.change(&prepared, prepared.Ext.SorobanData)
		}
		envelope := sign(prepared, owner)
		equal(t, c.name, w.outcome(envelope), c.want)
		diagnostics := slices.Concat(w.find(hashOf(envelope)).DiagnosticEventsXDR, w.send(envelope).DiagnosticEventsXDR)
		if c.why != "" && !mentions(diagnostics, c.why) {
			t.Errorf("%s: no diagnostic mentions %q", c.name, c.why)
		}
	}
	equal(t, "events of all these", len(w.events(protocol.GetEventsRequest{StartLedger: 1, Filters: byContract(contract)}).Events), 1)
}

const pastPersistentTTL = (settings.MinPersistentTTL + 1) * 5 * time.Second

func TestArchivedEntriesAreRestoredOnUse(t *testing.T) {
	w := start(t)
	owner, contract := w.deployScratchpad()
	w.run(owner, put(contract, "k", 10))
	stale := w.prepare(w.build(owner, put(contract, "k", 10)))
	key := stale.Ext.SorobanData.Resources.Footprint.ReadWrite[0]

	w.Advance(pastPersistentTTL)
	equal(t, "an archived entry's lifetime", w.liveUntil(key), 0)
	equal(t, "simulated before", w.outcome(sign(stale, owner)), "FAILED TxFailed InvokeHostFunctionEntryArchived")

	fresh := w.prepare(w.build(owner, put(contract, "k", 10)))
	equal(t, "entries to restore (data, instance, code)", len(fresh.Ext.SorobanData.Ext.ResourceExt.ArchivedSorobanEntries), 3)
	applied := w.succeed(sign(fresh, owner))
	equal(t, "restored entries and lifetimes", strings.Count(changeKinds(applied), "Restored"), 6)
	for _, key := range fresh.Ext.SorobanData.Resources.Footprint.ReadWrite {
		equal(t, "lifetime", w.liveUntil(key), int64(applied.Ledger)+settings.MinPersistentTTL-1)
	}

	// The entries that it lists as archived are live by now, which is no fault.
	fresh.SeqNum++
	equal(t, "rent of a second restoration", metaOf(w.succeed(sign(fresh, owner))).SorobanMeta.Ext.V1.RentFeeCharged, 0)
}

func TestExtendAndRestore(t *testing.T) {
	w := start(t)
	owner, contract := w.deployScratchpad()
	footprint := w.prepare(w.build(owner, put(contract, "k", 10))).Ext.SorobanData.Resources.Footprint
	w.run(owner, put(contract, "k", 10))
	data, codeAndInstance := footprint.ReadWrite, footprint.ReadOnly
	prepare := func(op xdr.Operation, footprint xdr.LedgerFootprint) xdr.Transaction {
		tx := w.build(owner, op)
		tx.Ext = xdr.TransactionExt{V: 1, SorobanData: &xdr.SorobanTransactionData{Resources: xdr.SorobanResources{Footprint: footprint}}}
		return w.prepare(tx)
	}
	extend := func(to xdr.Uint32) xdr.Operation {
		return operation(xdr.OperationTypeExtendFootprintTtl, xdr.ExtendFootprintTtlOp{ExtendTo: to})
	}
	restore := operation(xdr.OperationTypeRestoreFootprint, xdr.RestoreFootprintOp{})
	stingy := func(tx xdr.Transaction) xdr.TransactionEnvelope {
		tx.Ext.SorobanData.ResourceFee = 20_000
		return sign(tx, owner)
	}

	keep := xdr.LedgerFootprint{ReadOnly: codeAndInstance}
	equal(t, "extending too far", w.outcome(sign(prepare(extend(settings.MaxTTL), keep), owner)), "ERROR TxFailed ExtendFootprintTtlMalformed")
	equal(t, "extending cheaply", w.outcome(stingy(prepare(extend(3_000_000), keep))), "FAILED TxFailed ExtendFootprintTtlInsufficientRefundableFee")
	tx := prepare(extend(3_000_000), keep)
	extended := w.succeed(sign(tx, owner))
	equal(t, "extended lifetime", w.liveUntil(codeAndInstance[0]), int64(extended.Ledger)+3_000_000)
	if offered, paid := int64(tx.Fee), feeOf(extended); paid < offered*85/100 {
		t.Errorf("paid %d of the simulated %d, whose margin on rent is 15%%", paid, offered)
	}

	w.Advance(pastPersistentTTL)
	equal(t, "the data's lifetime", w.liveUntil(data[0]), 0)
	back := xdr.LedgerFootprint{ReadWrite: data}
	equal(t, "restoring cheaply", w.outcome(stingy(prepare(restore, back))), "FAILED TxFailed RestoreFootprintInsufficientRefundableFee")
	tx = prepare(restore, back)
	tx.Ext.SorobanData.Resources.WriteBytes--
	equal(t, "restoring more than declared", w.outcome(sign(tx, owner)), "FAILED TxFailed RestoreFootprintResourceLimitExceeded")
	restored := w.succeed(sign(prepare(restore, back), owner))
	equal(t, "changes", changeKinds(restored), "Restored Restored")
	equal(t, "restored lifetime", w.liveUntil(data[0]), int64(restored.Ledger)+settings.MinPersistentTTL-1)
	equal(t, "anything left to restore", w.prepare(w.build(owner, put(contract, "k", 10))).Ext.SorobanData.Ext.V, 0)
}
