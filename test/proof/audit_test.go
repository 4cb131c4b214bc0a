package proof

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"souk/internal/audit"
	"souk/internal/chain/localnet/localnettest"
	"souk/internal/chain/registry"
	"souk/internal/chain/stellarrpc"
	"souk/internal/ops/datadir"
	"souk/internal/platform/store"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
)

func honestBooks(t *testing.T, m *market) {
	report := souktest.JSON[audit.Report](m.User, "audit")
	expect.Equal(t, "whole history", report.WholeHistory, true)
	// Four hires of the node's own workers were paid, and one of an outsider was lost. Offline, the sources decline.
	expect.Equal(t, "sales", report.Sales, audit.Tally{Checked: 4})
	expect.Equal(t, "records", report.Records, audit.Tally{Checked: 5})
	expect.Equal(t, "purchases that are not checked", report.Purchases.Open+report.Purchases.Unchecked, 0)
	expect.Equal(t, "sessions", report.Sessions, audit.Tally{Checked: 3})
	var others []string
	for _, other := range report.OtherTransfers {
		others = append(others, fmt.Sprint(other.Kind, " ", other.Amount))
	}
	expect.Equal(t, "other transfers", strings.Join(slices.Compact(others), ", "), "issued 100, payment 2, deposit 0.5")
}

// auditEdited audits a copy of a stopped node's books, after some statements.
func (m *market) auditEdited(t *testing.T, rpcURL, statements string) audit.Report {
	path := filepath.Join(t.TempDir(), "souk.db")
	if err := os.WriteFile(path, expect.Must(os.ReadFile(filepath.Join(m.Dir, "souk.db"))), 0o600); err != nil {
		t.Fatal(err)
	}
	if statements != "" {
		edit(t, path, statements)
	}
	db := expect.Must(store.Open(t.Context(), path))
	defer db.Close()
	chain := stellarrpc.NewClient(stellarrpc.Config{URL: rpcURL, Network: stellarrpc.Testnet})
	worker := expect.Must(datadir.Dir{Path: m.Dir}.Key(datadir.AgentKey("mth_exact"))).Address()
	return expect.Must(audit.Run(t.Context(), audit.Config{
		DB: db, Chain: chain, Contract: expect.Must(registry.At(chain, m.server.ContractID)), Recorder: m.manager,
		Wallets: map[string]string{m.manager: "manager", worker: "worker"},
	}))
}

func finds(t *testing.T, report audit.Report, kind audit.Kind, detail string) {
	t.Helper()
	found := slices.ContainsFunc(report.Differences, func(d audit.Difference) bool { return d.Kind == kind && strings.Contains(d.Detail, detail) })
	if !found || report.OK {
		t.Errorf("no difference in a %s says %q: %v", kind, detail, report.Differences)
	}
}

const (
	ofPaid    = " WHERE agent = 'mth_exact'"
	ofItsSale = " WHERE path LIKE '%mth_exact'"
	madeUp    = "lower(hex(zeroblob(32)))"
)

func editedBooks(t *testing.T, m *market, rpcURL string) {
	for _, c := range []struct {
		statements string
		kind       audit.Kind
		detail     string
	}{
		{"UPDATE purchases SET price = price + 1" + ofPaid, audit.InPurchase, "it moves 0.001 USDC"},
		{"UPDATE purchases SET payee = wallet" + ofPaid, audit.InPurchase, "it moves 0.001 USDC"},
		{"UPDATE purchases SET tx = " + madeUp + ofPaid, audit.InPurchase, "the chain has no transaction"},
		{"UPDATE purchases SET tx = (SELECT tx FROM purchases WHERE agent = 'thief')" + ofPaid, audit.InPurchase, "shares transaction"},
		{"UPDATE purchases SET state = 'expired', tx = '' WHERE agent = 'thief'", audit.InPurchase, "spent its nonce"},
		{"UPDATE purchases SET state = 'voided'" + ofPaid, audit.InPurchase, "counts as paid"},
		{"UPDATE purchases SET state = 'open' WHERE agent = 'thief'", audit.InPurchase, "still open"},
		{"UPDATE purchases SET void_tx = " + madeUp + " WHERE agent = 'shy'", audit.InPurchase, "the chain has no transaction"},
		{"UPDATE purchases SET verdict = 'delivered' WHERE agent = 'thief'", audit.InPurchase, "bought 2 times"},
		{"DELETE FROM purchases" + ofPaid, audit.InTransfer, "belongs to no purchase"},
		{"DELETE FROM purchases WHERE agent = 'shy'", audit.InTransfer, "belongs to no purchase"},
		{"DELETE FROM postings WHERE kind = 'release'", audit.InPurchase, "its postings show 0.0001 held"},
		{"INSERT INTO postings SELECT job, attempt, 'refund', 1, 0 FROM purchases" + ofPaid, audit.InPurchase, "0.0000001 refunded"},
		{"UPDATE claims SET amount = amount * 2" + ofItsSale, audit.InSale, "it moves 0.001 USDC"},
		{"UPDATE claims SET tx = " + madeUp + ofItsSale, audit.InSale, "the chain has no transaction"},
		{"UPDATE claims SET state = 'expired'" + ofItsSale, audit.InSale, "spent its nonce"},
		{"UPDATE allowances SET used = used - 1 WHERE scope LIKE 'session/%'", audit.InAllowance, "its purchases come to 0.0012"},
		{"DELETE FROM allowances WHERE scope LIKE 'wallet/%'", audit.InAllowance, "shows 0 USDC used"},
		{"UPDATE purchases SET closed = 0 WHERE agent = 'shy'", audit.InHold, "still holds 0.0001"},
		{"UPDATE sessions SET budget = 11999 WHERE query = 'what is 2+2'", audit.InBudget, "has used 0.0012"},
		{"UPDATE sessions SET after_id = 'gone', earlier_id = 'gone'", audit.InFollowUp, "is missing"},
		{"UPDATE sessions SET caller = id, earlier_id = id, after_id = (SELECT MIN(id) FROM sessions)", audit.InFollowUp, "another caller's"},
		{"UPDATE records SET outcome = 'dispute' WHERE agent = 'thief'", audit.InRecord, "not as the chain has it"},
		{"UPDATE records SET agent = 'shy' WHERE agent = 'thief'", audit.InRecord, "not as the chain has it"},
		{"UPDATE records SET number = 99" + ofPaid, audit.InRecord, "on the chain 0 times"},
		{"UPDATE records SET number = 0, recorded = false" + ofPaid, audit.InRecord, "and the books do not"},
		{"INSERT INTO answer_disputes SELECT job_hash, '', '', agent, tx, '', 'upheld', '', false, true, 1 FROM records" + ofPaid, audit.InRecord, "counts against"},
		{"DELETE FROM records" + ofPaid, audit.InRecord, "no such record"},
	} {
		t.Run(c.statements, func(t *testing.T) { finds(t, m.auditEdited(t, rpcURL, c.statements), c.kind, c.detail) })
	}

	// A crash, a trial or a dispute can leave the books so.
	for _, statements := range []string{
		"UPDATE records SET recorded = false, chain_tx = ''",
		"INSERT INTO records SELECT job_hash, 'dispute', agent, '', 0, false, '', created, 0 FROM records" + ofPaid,
		"UPDATE sessions SET status = 'running'; UPDATE purchases SET closed = 0, state = 'open', tx = '' WHERE state = 'settled';" +
			"DELETE FROM postings WHERE kind = 'spend'",
		"UPDATE claims SET state = 'open', tx = '', closed = 0",
		"UPDATE purchases SET session_id = '', verdict = 'delivered' WHERE agent = 'thief'",
	} {
		if report := m.auditEdited(t, rpcURL, statements); !report.OK {
			t.Errorf("a false alarm after %s: %v", statements, report.Differences)
		}
	}
}

// editedChain takes events out of the local network's file, so that its state no longer follows from its history.
func editedChain(t *testing.T, m *market) {
	user := m.Clone(t)
	edit(t, filepath.Join(user.Dir, "localnet.db"),
		"DELETE FROM events WHERE instr(event, CAST('mint' AS BLOB)) OR instr(event, CAST('recorded' AS BLOB)) AND instr(event, CAST('thief' AS BLOB))")
	result := user.Run("audit")
	expect.Equal(t, "exit status", result.Status, 1)
	expect.Contains(t, result.Stdout, "FAILED", "Difference (balance): "+m.manager, "Difference (record)",
		"Difference (reputation): the registry has thief at 4900 with 0 done and 1 failed, and its events give 5000")
}

func historyGone(t *testing.T, m *market, sum, rpcURL string) {
	expect.Contains(t, souktest.New(t).Must("receipt", "verify", save(t, sum), "--rpc-url", rpcURL),
		"Transfers confirmed: 0", "beyond the RPC server's history")

	report := m.auditEdited(t, rpcURL, "")
	expect.Equal(t, "differences", fmt.Sprint(report.Differences), "[]")
	for name, tally := range map[string]audit.Tally{"purchases": report.Purchases, "sales": report.Sales, "records": report.Records} {
		if tally.Checked != 0 || tally.Unchecked == 0 {
			t.Errorf("%s: %+v", name, tally)
		}
	}
	if report.WholeHistory || report.Balances.Unchecked == 0 || report.Reputations.Unchecked == 0 {
		t.Errorf("it does not say what it could not check: %+v", report)
	}
	// The contract's state outlives its events.
	finds(t, m.auditEdited(t, rpcURL, "DELETE FROM records WHERE number = (SELECT MAX(number) FROM records)"), audit.InRecord, "the books end at")
	finds(t, m.auditEdited(t, rpcURL, "UPDATE records SET outcome = 'success' WHERE agent = 'thief'"), audit.InReputation, "this node alone")
}

func TestHistoryThatStartsHalfWay(t *testing.T) {
	t.Parallel()
	net := localnettest.Start(t)
	user := souktest.New(t, "SOUK_RPC_URL="+net.RPCURL)
	user.Must("ask", "what is 2+2")
	net.Advance(8 * 24 * time.Hour)
	user.Must("ask", "what is 3+3")

	report := souktest.JSON[audit.Report](user, "audit")
	oneOfEach := audit.Tally{Checked: 1, Unchecked: 1}
	expect.Equal(t, "purchases", report.Purchases, oneOfEach)
	expect.Equal(t, "sales", report.Sales, oneOfEach)
	expect.Equal(t, "records", report.Records, oneOfEach)

	edit(t, filepath.Join(user.Dir, "souk.db"), "UPDATE purchases SET tx = "+madeUp+" WHERE created = (SELECT MAX(created) FROM purchases)")
	result := user.Run("audit")
	expect.Equal(t, "exit status", result.Status, 1)
	expect.Contains(t, result.Stdout, "history was read from ledger", "the chain has no transaction")
}
