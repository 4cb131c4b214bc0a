package proof

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/libtnb/sqlite"

	"souk/internal/audit"
	"souk/internal/audit/receipt"
	"souk/internal/chain/registry"
	"souk/internal/chain/stellarrpc"
	"souk/internal/market/operator"
	"souk/internal/model/wire"
	"souk/internal/ops/datadir"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
)

func TestJobsThatAreRecordedInASummary(t *testing.T) {
	t.Parallel()
	m := &market{User: souktest.New(t)}
	m.server = m.Serve("--trials=false", "--city=false", "--open")
	m.manager = souktest.JSON[wire.Wallet](m.User, "wallet").Address
	folder := datadir.Dir{Path: m.Dir}
	chain := stellarrpc.NewClient(stellarrpc.Config{URL: m.server.URL + "/rpc", Network: stellarrpc.Testnet})
	contract, admin := expect.Must(registry.At(chain, m.server.ContractID)), expect.Must(folder.Key(datadir.AdminKey))

	// Results wait while the node is no recorder, so the 12 behind the first go in one summary.
	expect.Must(contract.SetRecorder(t.Context(), admin, m.manager, false))
	m.ask(t, `{"query": "what is 2+2"}`)
	books := expect.Must(sql.Open(sqlite.DriverName, folder.File(datadir.BooksFile)))
	souktest.Eventually(t, "the first result has its number", func() bool {
		var number int
		return books.QueryRowContext(t.Context(), "SELECT number FROM records").Scan(&number) == nil && number == 1
	})
	expect.NoError(t, books.Close())
	m.ask(t, `{"query": "1+2, 3+4, 5+6, 7+8, 9+10, 11+12"}`)
	asked := m.ask(t, `{"query": "1*2, 3*4, 5*6, 7*8, 9*10, 11*12"}`)
	expect.Must(contract.SetRecorder(t.Context(), admin, m.manager, true))
	m.stop(t)
	expect.Equal(t, "records", souktest.JSON[audit.Report](m.User, "audit").Records, audit.Tally{Checked: 13})

	earned := souktest.JSON[operator.Earnings](m.User, "agent", "earnings", "mth_exact")
	expect.Equal(t, "jobs, and those in summaries", fmt.Sprint(earned.Count, earned.Summarized), "13 12")

	file, rpcURL := m.Must("receipt", asked.ID), m.serveChain(t, 0)
	verify := func(file, rpcURL string) souktest.Result {
		return m.Run("receipt", "verify", save(t, file), "--rpc-url", rpcURL)
	}
	expect.Contains(t, verify(file, rpcURL).Stdout, "Records proved in the registry's summaries: 6.")
	expect.Contains(t, verify(file, m.serveChain(t, 8*24*time.Hour)).Stdout, "is not in the RPC server's history")

	forged := expect.Must(receipt.Open([]byte(file)))
	proofOf := func(step int) *receipt.RecordProof { return &forged.Steps[step].Attempts[0].Hire.RecordProofs[0] }
	proofOf(0).Outcome, proofOf(0).PaidIn = registry.Failure, ""
	proofOf(1).Number += 100
	proofOf(2).Path[0] = "zz"
	proofOf(3).PaidIn = proofOf(4).PaidIn
	result := verify(string(expect.Must(forged.Sign(expect.Must(folder.Key(datadir.ManagerKey))))), rpcURL)
	expect.Equal(t, "exit status", result.Status, 1)
	expect.Equal(t, "false proofs", strings.Count(result.Stdout, "no summary in the registry holds"), 4)
	expect.Contains(t, result.Stdout, "names another payment")

	for statement, want := range map[string]string{
		"UPDATE records SET tx = " + madeUp + " WHERE number = 5": "of records 2 to 13, is not as the chain has it",
		"UPDATE records SET batch = 0 WHERE number = 5":           "of records 2 to 13, is not as the chain has it",
		"DELETE FROM records WHERE number = 5":                    "of records 2 to 13, is not as the chain has it",
		"UPDATE records SET number = 0, recorded = false":         "a summary of mth_exact, and the books do not",
		"UPDATE records SET chain_tx = " + madeUp:                 "is not as the chain has it",
	} {
		finds(t, m.auditEdited(t, rpcURL, statement), audit.InRecord, want)
	}
}
