package proof

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"souk/internal/audit/receipt"
	"souk/internal/chain/stellarrpc"
	"souk/internal/model/capability"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/ops/datadir"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
	"souk/x402"
)

func digest(text string) receipt.Digest {
	return receipt.Digest{SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(text))), Bytes: len(text)}
}

func receiptContent(t *testing.T, m *market, sumFile, researchFile string) {
	sum := expect.Must(receipt.Open([]byte(sumFile)))
	expect.Equal(t, "signer", sum.Signer, m.manager)
	expect.Equal(t, "registry", sum.Market.Registry, m.server.ContractID)
	expect.Equal(t, "answer", sum.Answer, m.sum.Answer)
	expect.Equal(t, "spent", sum.Totals.Spent.String(), "0.0012")
	var story []string
	for i, attempt := range sum.Steps[0].Attempts {
		story = append(story, fmt.Sprint(attempt.Hire.Agent, " ", attempt.Hire.Status, " ", attempt.Hire.Payment.Status))
		expect.Equal(t, "transaction", attempt.Hire.Payment.Tx, m.sum.Steps[0].Hires[i].Tx)
	}
	expect.Equal(t, "hires", strings.Join(story, ", "), "shy declined voided, thief lost settled, mth_exact paid settled")
	expect.Equal(t, "input", *sum.Steps[0].Input, digest(string(m.sum.Steps[0].Input)))
	expect.Equal(t, "output", *sum.Steps[0].Attempts[2].Hire.Output, digest(string(m.sum.Steps[0].Output)))

	research := expect.Must(receipt.Open([]byte(researchFile)))
	expect.Equal(t, "text", *research.Text, digest(document))
	hire := research.Steps[0].Attempts[0].Hire
	if len(hire.SubHires) < 2 || research.Totals.SubHires == 0 || research.Totals.Spent != hire.Payment.Amount {
		t.Errorf("%d sub-hires, with totals %+v", len(hire.SubHires), research.Totals)
	}
	mood := slices.IndexFunc(hire.SubHires, func(job receipt.Job) bool { return job.Capability == capability.Sentiment })
	expect.Equal(t, "a sub-hire's input", *hire.SubHires[mood].Input, digest(string(expect.Must(json.Marshal(capability.SentimentInput{Text: document})))))
	seed := expect.Must(datadir.Dir{Path: m.Dir}.Key(datadir.ManagerKey)).Seed()
	for _, secret := range []string{seed, "AAAAAg" /* How a transaction begins in base64. */} {
		expect.Equal(t, "a secret in a receipt", strings.Contains(sumFile+researchFile, secret), false)
	}
}

func verifyFromElsewhere(t *testing.T, m *market, sum string) {
	stranger := souktest.New(t)
	stranger.Dir = filepath.Join(stranger.Dir, "unmade")
	expect.Equal(t, "the receipt through --server", stranger.Must("receipt", m.sum.ID, "--server", m.server.URL), sum)
	file := save(t, sum)
	expect.Contains(t, stranger.Must("receipt", "verify", file), "valid offline", "Signed by "+m.manager, "Not checked against the chain")
	const confirmed = "Transfers confirmed: 2. Voids confirmed: 1."
	expect.Contains(t, stranger.Must("receipt", "verify", file, "--server", m.server.URL, "--signer", m.manager), confirmed)
	windows := expect.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(sum, "\n", "\r\n")))
	expect.Contains(t, stranger.StartWithInput(strings.NewReader(windows), "receipt", "verify", "-", "--rpc-url", m.server.URL+"/rpc").Wait().Stdout, confirmed)

	for want, args := range map[string][]string{
		"does not match its content": {save(t, strings.Replace(sum, "2+2", "2+3", 1))},
		"is not signed by":           {file, "--signer", stellarrpc.Testnet.USDCIssuer},
		"the chain that you named":   {file, "--rpc-url", m.server.URL + "/api/network"},
	} {
		result := stranger.Run(append([]string{"receipt", "verify"}, args...)...)
		expect.Equal(t, want+": exit status", result.Status, 1)
		expect.Contains(t, result.Stdout, "FAILED", want)
	}
	_, err := os.Stat(stranger.Dir)
	expect.Equal(t, "no data folder was made", os.IsNotExist(err), true)
}

func receiptAccess(t *testing.T, m *market) {
	key := "Bearer " + souktest.JSON[wire.Key](m.User, "keys", "create", "alice").Secret
	declined := m.ask(t, `{"query": "what is 3+3", "budget": "0.0000001"}`, "Authorization", key)
	expect.Equal(t, "status", declined.Status, session.Declined)
	own := m.server.Call(t, http.MethodGet, "/api/receipt/"+declined.ID, "", "Authorization", key)
	expect.Equal(t, "faults in a declined query's receipt", len(expect.Must(receipt.Open([]byte(own.Body))).Faults()), 0)
	status := func(path string, headers ...string) int {
		return m.server.Call(t, http.MethodGet, path, "", headers...).Status
	}
	expect.Equal(t, "another's receipt", status("/api/receipt/"+m.sum.ID, "Authorization", key), http.StatusNotFound)
	expect.Equal(t, "a key's receipt, with no key", status("/api/receipt/"+declined.ID), http.StatusNotFound)
	expect.Equal(t, "no such session", status("/api/receipt/nothing"), http.StatusNotFound)
	expect.Equal(t, "the audit, with a key", status("/api/owner/audit", "Authorization", key), http.StatusForbidden)
	expect.Contains(t, m.server.Call(t, http.MethodGet, "/api/openapi.json", "").Body, `"#/components/schemas/Receipt"`, `"ReceiptPayment"`)
}

func verifyAtHome(t *testing.T, m *market, sum, research string) {
	expect.Equal(t, "the receipt, made again", m.Must("receipt", m.sum.ID), sum)
	expect.Contains(t, m.Must("receipt", "verify", save(t, research)), "this data folder's manager", "Checked against the chain")
}

// forgedPayments signs receipts that are sound in themselves, so that only the chain can expose them.
func forgedPayments(t *testing.T, m *market, sum, rpcURL string) {
	chain := stellarrpc.NewClient(stellarrpc.Config{URL: rpcURL, Network: stellarrpc.Testnet})
	key := expect.Must(datadir.Dir{Path: m.Dir}.Key(datadir.ManagerKey))
	var forged receipt.Receipt
	for want, forge := range map[string]func(voided, lost, paid *receipt.Payment){
		"the chain has no transaction": func(_, _, paid *receipt.Payment) { paid.Tx = strings.Repeat("ab", 32) },
		"it moves 0.001 USDC":          func(_, _, paid *receipt.Payment) { paid.Payee = m.manager },
		"it spends another payment":    func(voided, _, _ *receipt.Payment) { voided.Nonce = "7" },
		"its fee was":                  func(_, lost, paid *receipt.Payment) { lost.NetworkFeeXLM++; paid.NetworkFeeXLM-- },
		"it moves 0.0002 USDC":         func(voided, lost, _ *receipt.Payment) { voided.VoidTx, lost.Tx = lost.Tx, voided.VoidTx },
	} {
		forged = expect.Must(receipt.Open([]byte(sum)))
		attempts := forged.Steps[0].Attempts
		expect.Equal(t, "the first payment", attempts[0].Hire.Payment.Status, x402.Voided)
		forge(attempts[0].Hire.Payment, attempts[1].Hire.Payment, attempts[2].Hire.Payment)
		expect.Equal(t, want+": faults offline", len(forged.Faults()), 0)
		expect.Contains(t, strings.Join(expect.Must(forged.CheckChain(t.Context(), chain)).Faults, "\n"), want)
	}
	result := souktest.New(t).Run("receipt", "verify", save(t, string(expect.Must(forged.Sign(key)))), "--rpc-url", rpcURL)
	expect.Equal(t, "exit status", result.Status, 1)

	forged.Market.Registry = stellarrpc.Pubnet.USDC
	_, err := forged.CheckChain(t.Context(), chain)
	expect.Contains(t, fmt.Sprint(err), "it is another chain")
}
