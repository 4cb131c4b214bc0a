package ledgerdb

import (
	"path/filepath"
	"testing"

	protocol "github.com/stellar/go-stellar-sdk/protocols/rpc"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/localnet/ledger"
)

func TestHistoryIsBounded(t *testing.T) {
	s, err := Open(t.Context(), filepath.Join(t.TempDir(), "chain.db"), Retention{Ledgers: 100, Transactions: 2})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	temporary := ledger.KeyOf(xdr.LedgerKey{Type: xdr.LedgerEntryTypeContractData, ContractData: &xdr.LedgerKeyContractData{
		Contract: xdr.ScAddress{Type: xdr.ScAddressTypeScAddressTypeContract, ContractId: &xdr.ContractId{}},
		Key:      xdr.ScVal{Type: xdr.ScValTypeScvVoid},
	}})
	persistent := ledger.KeyOf(xdr.LedgerKey{Type: xdr.LedgerEntryTypeContractCode, ContractCode: &xdr.LedgerKeyContractCode{}})

	var head Head
	for _, step := range []struct {
		sequence, oldest uint32
		transactions     uint32
		rows             [4]int // Transactions, events, entries and ledgers, which are deleted a step after they lapse.
	}{
		{sequence: 1, transactions: 1, oldest: 1, rows: [4]int{1, 1, 2, 1}},
		{sequence: 10, transactions: 1, oldest: 1, rows: [4]int{2, 2, 2, 2}},
		{sequence: 20, transactions: 1, oldest: 10, rows: [4]int{3, 3, 2, 3}},
		{sequence: 21, oldest: 10, rows: [4]int{2, 2, 1, 3}},
		{sequence: 500, oldest: 401, rows: [4]int{2, 2, 1, 4}},
		{sequence: 501, oldest: 402, rows: [4]int{0, 0, 1, 3}},
	} {
		batch := Batch{From: head, To: head, Entries: ledger.NewOverlay(s)}
		batch.To.Info, batch.To.Transactions = ledger.Info{Sequence: step.sequence, CloseTime: 5 * int64(step.sequence)}, step.transactions
		batch.Ledgers = []Head{batch.To}
		if head.Sequence == 0 {
			batch.Entries.Set(temporary, ledger.Entry{XDR: []byte{1}, LiveUntil: 10})
			batch.Entries.Set(persistent, ledger.Entry{XDR: []byte{1}, LiveUntil: 10})
		}
		if step.transactions > 0 {
			at, filler := protocol.Cursor{Ledger: step.sequence, Tx: 1}, []byte{byte(step.sequence)}
			batch.To.TotalTransactions++
			batch.Transactions = []Transaction{{At: at, Hash: filler, Envelope: filler, Result: filler, Meta: filler}}
			batch.Events = []Event{{At: at, Hash: filler, XDR: filler}}
		}
		if head, err = s.Commit(t.Context(), &batch); err != nil {
			t.Fatal(err)
		}

		if want := (ledger.Info{Sequence: step.oldest, CloseTime: 5 * int64(step.oldest)}); head.Oldest != want {
			t.Errorf("at ledger %d the oldest is %v, want %v", step.sequence, head.Oldest, want)
		}
		var rows [4]int
		for i, table := range []string{"transactions", "events", "entries", "ledgers"} {
			if err := s.readers.QueryRow("SELECT count(*) FROM " + table).Scan(&rows[i]); err != nil {
				t.Fatal(err)
			}
		}
		if rows != step.rows {
			t.Errorf("at ledger %d the tables hold %v rows, want %v", step.sequence, rows, step.rows)
		}
	}
}
