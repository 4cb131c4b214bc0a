package localnet_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stellar/go-stellar-sdk/keypair"
	"github.com/stellar/go-stellar-sdk/network"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/localnet/ledger"
	"souk/internal/chain/localnet/settings"
)

func serve(handler http.Handler, method, target, body string) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	handler.ServeHTTP(reply, httptest.NewRequest(method, target, strings.NewReader(body)))
	return reply
}

func contains(t testing.TB, what, got, part string) {
	t.Helper()
	if !strings.Contains(got, part) {
		t.Errorf("%s = %.300s, want it to contain %s", what, got, part)
	}
}

func request(method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, method, params)
}

func keysParam(n int, key xdr.LedgerKey) string {
	return fmt.Sprintf(`{"keys":[%s%q]}`, strings.Repeat(fmt.Sprintf("%q,", encode(key)), n-1), encode(key))
}

// exchanges pairs requests with a part of their replies.
func exchanges() [][2]string {
	const badParams, badRequest = `"code":-32602`, `"code":-32600`
	absent := xdr.LedgerKey{Account: &xdr.LedgerKeyAccount{AccountId: xdr.MustAddress(keypair.MustRandom().Address())}}
	setting := xdr.LedgerKey{Type: xdr.LedgerEntryTypeConfigSetting, ConfigSetting: &xdr.LedgerKeyConfigSetting{}}
	return [][2]string{
		{request("getHealth", "null"), `{"jsonrpc":"2.0","id":1,"result":{"status":"healthy",`},
		{request("getHealth", "[]"), `"ledgerRetentionWindow":120960`},
		{`{"jsonrpc":"2.0","id":"abc","method":"getVersionInfo"}`, `"id":"abc","result":`},
		{request("getFeeStats", "{}"), `"sorobanInclusionFee":{"max":"0",`},
		{request("getLedgerEntries", keysParam(200, absent)), `"entries":[],`},
		{request("getLedgerEntries", keysParam(1, setting)), `"xdr":"AAAACAAAAAAAAgAA"`},
		{request("getLedgerEntries", keysParam(201, absent)), badParams},
		{request("getLedgerEntries", keysParam(1, xdr.LedgerKey{Type: xdr.LedgerEntryTypeTtl, Ttl: &xdr.LedgerKeyTtl{}})), badParams},
		{request("getLedgerEntries", `{"keys":["AAAA"]}`), badParams},
		{request("getLedgerEntries", `{"keys":7}`), badParams},
		{request("getTransaction", `{"hash":"`+strings.Repeat("0", 64)+`"}`), `"status":"NOT_FOUND"`},
		{request("getTransaction", `{"hash":"00"}`), badParams},
		{request("getTransaction", `{"xdrFormat":"json"}`), "xdrFormat must be"},
		{request("sendTransaction", `{"transaction":"AAAA"}`), badParams},
		{request("sendTransaction", "null"), badParams},
		{request("getEvents", `{"startLedger":1,"filters":[{"type":"contract","topics":[["*","**"]]}]}`), `"events":[],`},
		{request("getEvents", `{}`), badParams},
		{request("getEvents", `{"startLedger":1,"pagination":{"cursor":"0000000004294967296-0000000000"}}`), badParams},
		{request("getEvents", `{"startLedger":1,"pagination":{"limit":10001}}`), badParams},
		{request("getEvents", `{"startLedger":1,"filters":[{},{},{},{},{},{}]}`), badParams},
		{request("getEvents", `{"startLedger":1,"filters":[{"contractIds":["C"]}]}`), badParams},
		{request("getEvents", `{"pagination":{"cursor":"x"}}`), badParams},
		{request("getLedgers", "{}"), `"code":-32601`},
		{`[` + request("getHealth", "null") + `]`, badRequest},
		{`{"id":1,"method":"getHealth"}`, badRequest},
		{`{"jsonrpc":`, `"id":null,"error":{"code":-32700`},
		{``, `"code":-32700`},
	}
}

func TestWire(t *testing.T) {
	rpc := start(t).Network.RPC()
	for _, exchange := range exchanges() {
		reply := serve(rpc, http.MethodPost, "/any/path", exchange[0])
		equal(t, "status", reply.Code, http.StatusOK)
		contains(t, fmt.Sprintf("the reply to %.100s", exchange[0]), reply.Body.String(), exchange[1])
	}
	equal(t, "GET", serve(rpc, http.MethodGet, "/", "").Code, http.StatusMethodNotAllowed)
	equal(t, "a notification", serve(rpc, http.MethodPost, "/", `{"jsonrpc":"2.0","method":"getHealth"}`).Code, http.StatusNoContent)
	equal(t, "a large request", serve(rpc, http.MethodPost, "/", strings.Repeat(" ", 512<<10+1)).Code, http.StatusRequestEntityTooLarge)
}

func TestNetworkAndLatestLedger(t *testing.T) {
	w := start(t)
	identity := must(w.Client.GetNetwork(t.Context()))
	equal(t, "passphrase", identity.Passphrase, network.TestNetworkPassphrase)
	equal(t, "friendbot", identity.FriendbotURL, w.FriendbotURL)

	w.Advance(time.Hour)
	before := w.Now().Unix()
	latest := w.latest()
	if latest.LedgerCloseTime < before-5 || latest.LedgerCloseTime > w.Now().Unix() || latest.Sequence < 721 || latest.Sequence > 740 {
		t.Errorf("an hour on, at %d: ledger %d closed at %d", before, latest.Sequence, latest.LedgerCloseTime)
	}
	header, meta := decode[xdr.LedgerHeader](latest.LedgerHeader), decode[xdr.LedgerCloseMeta](latest.LedgerMetadata)
	equal(t, "id", latest.Hash, xdr.Hash(sha256.Sum256(ledger.Encode(header))).HexString())
	equal(t, "the header's close time", int64(header.ScpValue.CloseTime), latest.LedgerCloseTime)
	equal(t, "the meta's ledger", meta.LedgerSequence(), latest.Sequence)

	w.Advance(-24 * time.Hour)
	w.latest()
	w.Advance(10 * time.Second)
	if after := w.latest(); after.Sequence < latest.Sequence+2 || after.LedgerCloseTime < latest.LedgerCloseTime {
		t.Errorf("with the clock set back, ledger %d at %d follows %d at %d", after.Sequence, after.LedgerCloseTime, latest.Sequence, latest.LedgerCloseTime)
	}
}

func TestDeepValuesDoNotHarmTheHost(t *testing.T) {
	w := start(t)
	owner, contract := w.deployScratchpad()
	tx := w.prepare(w.build(owner, put(contract, "k", 1)))
	for _, depth := range []int{110, 300} {
		value := i128(1)
		for range depth {
			value = must(xdr.NewScVal(xdr.ScValTypeScvVec, &xdr.ScVec{value}))
		}
		tx.Operations = []xdr.Operation{invoke(contract, "put", symbol("k"), value)}
		tx.SeqNum = w.build(owner).SeqNum
		tx.Ext.SorobanData.ResourceFee, tx.Fee = unit, 2*unit
		equal(t, "the simulation fails", w.simulate(tx).Error != "", true)
		contains(t, "outcome", w.outcome(sign(tx, owner)), "FAILED TxFailed")
	}
	w.run(owner, put(contract, "k", 1))
}

// answersCleanly fails on any reply but a result or the caller's own fault.
func answersCleanly(t *testing.T, rpc http.Handler, body string) {
	reply := serve(rpc, http.MethodPost, "/", body)
	if reply.Code == http.StatusNoContent || reply.Code == http.StatusRequestEntityTooLarge {
		return
	}
	var parsed struct {
		Result json.RawMessage
		Error  *struct{ Code int }
	}
	err := json.Unmarshal(reply.Body.Bytes(), &parsed)
	if err != nil || (parsed.Result == nil) == (parsed.Error == nil) || parsed.Error != nil && parsed.Error.Code == -32603 {
		t.Fatalf("%d: %s", reply.Code, reply.Body)
	}
}

func FuzzRPC(f *testing.F) {
	rpc := start(f).Network.RPC()
	for _, exchange := range exchanges() {
		if len(exchange[0]) < 1000 {
			f.Add(exchange[0])
		}
	}
	f.Fuzz(func(t *testing.T, body string) { answersCleanly(t, rpc, body) })
}

// FuzzTransaction signs what it is given, so that it gets past the envelope's checks.
func FuzzTransaction(f *testing.F) {
	w := start(f)
	a, b := w.Account(f), w.Account(f)
	for _, tx := range []xdr.Transaction{
		w.build(a, payXLM(b, 1), pay(b, settings.USDC(), 1), trust(xdr.MustNewCreditAsset("X", b.Address()), 1), create(b, unit)),
		w.prepare(w.build(a, transfer(a, b, 1))),
		w.prepare(w.build(a, w.authorize(b, a, 1))),
		w.prepare(w.build(a, hostFunction(xdr.HostFunctionTypeHostFunctionTypeUploadContractWasm, scratchpad()))),
	} {
		f.Add(ledger.Encode(tx))
	}
	f.Fuzz(func(t *testing.T, encoded []byte) {
		var tx xdr.Transaction
		if tx.UnmarshalBinary(encoded) != nil {
			return
		}
		next := wallet{w.Net, t}.build(a)
		tx.SourceAccount, tx.SeqNum = next.SourceAccount, next.SeqNum
		params := fmt.Sprintf(`{"transaction":%q}`, encode(sign(tx, a)))
		answersCleanly(t, w.Network.RPC(), request("simulateTransaction", params))
		answersCleanly(t, w.Network.RPC(), request("sendTransaction", params))
		answersCleanly(t, w.Network.RPC(), request("getTransaction", fmt.Sprintf(`{"hash":%q}`, hashOf(sign(tx, a)))))
	})
}
