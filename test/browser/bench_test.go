package browser

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/internal/audit/report"
	"souk/internal/chain/registry"
	"souk/internal/chain/stellarrpc"
	"souk/internal/market/hire"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/payment/buyer"
	"souk/internal/platform/store"
	"souk/x402"
)

const (
	manyAgents   = 1000
	manyPayments = 100_000
)

// BenchmarkPages fetches each page from a node with 1,000 agents in its registry, half of them in one bucket, and
// 100,000 generated payments with a record each. One in 20 failed over, and the latest have decisions with 100 candidates.
func BenchmarkPages(b *testing.B) {
	m := serve(b)
	agents := m.listMany(b)
	m.Interrupt()
	m.Wait()
	generatePayments(b, filepath.Join(m.operator.Dir, "souk.db"), agents)
	m.Server = m.operator.Serve("--trials=false")
	m.await(b, "/payments", "100,000 hires")

	for _, page := range [][2]string{
		{"market", "/"}, {"buckets", "/competition"}, {"bucket", "/competition/math?agent=agent_0&price=0.001"},
		{"bucket, last page", "/competition/math?page=99"}, {"agents", "/agents"}, {"search", "/agents?q=agent_7"}, {"agent", "/agent/agent_0"},
		{"timeline", "/timeline"}, {"old timeline", "/timeline?capability=math&before=" + fmt.Sprint(store.Now()-50_000_000)},
		{"timeline as JSON", "/api/timeline"}, {"retired", "/agents?sort=retired"},
		{"payments", "/payments"}, {"old payments", "/payments?to=agent_0&before=50000"},
	} {
		b.Run(page[0], func(b *testing.B) {
			for b.Loop() {
				if reply := m.get(b, page[1]); reply.Status != http.StatusOK {
					b.Fatal(reply.Body)
				}
			}
		})
	}
}

func (m market) listMany(b *testing.B) []registry.Listing {
	owner := keypair.MustRandom()
	m.get(b, "/friendbot?addr="+owner.Address())
	contract, err := registry.At(stellarrpc.NewClient(stellarrpc.Config{URL: m.URL + "/rpc", Network: stellarrpc.Testnet}), m.ContractID)
	if err != nil {
		b.Fatal(err)
	}
	agents := make([]registry.Listing, manyAgents)
	for i := range agents {
		agents[i] = registry.Listing{
			ID: fmt.Sprint("agent_", i), Capability: "math", Role: "Worker", Description: "A worker in a benchmark",
			Endpoint: m.URL + "/nowhere", Payee: owner.Address(), PriceMicro: int64(2000 + i),
		}
		if i%2 == 1 {
			agents[i].Capability = fmt.Sprint("work_", i%100)
		}
		if _, err := contract.Register(b.Context(), owner, agents[i]); err != nil {
			b.Fatal(err)
		}
	}
	return agents
}

// generatePayments writes purchases, which the node then reports as it would its own.
func generatePayments(b *testing.B, path string, agents []registry.Listing) {
	db, err := store.Open(b.Context(), path)
	if err != nil {
		b.Fatal(err)
	}
	defer db.Close()
	random := rand.New(rand.NewPCG(1, 1))
	purchases, records := make([]buyer.Purchase, manyPayments), make([]report.Change, manyPayments)
	var decisions []hire.Decision
	for i := range purchases {
		agent, at := agents[random.IntN(1+random.IntN(len(agents)))], store.Now()-store.Millis(1000*(manyPayments-i))
		purchases[i] = buyer.Purchase{
			Order: buyer.Order{
				Job: fmt.Sprint("job/", i), Attempt: 1, Agent: agent.ID, Capability: agent.Capability, Price: money.Amount(agent.PriceMicro) * money.Micro,
			},
			ClaimKey: fmt.Sprint(i), State: x402.Settled, Verdict: buyer.Delivered, Tx: fmt.Sprintf("%064x", i), Created: at, Closed: at + 50,
		}
		if i%20 == 1 {
			failed := &purchases[i-1]
			failed.Job, failed.Verdict, failed.State, purchases[i].Attempt = purchases[i].Job, buyer.Failed, x402.Voided, 2
		}
		if i >= manyPayments-1000 && i%20 > 1 {
			decisions = append(decisions, decisionBehind(purchases[i], agents))
		}
		records[i] = report.Change{
			EventID: fmt.Sprintf("%019d-0", i), Agent: agent.ID, Capability: agent.Capability, Kind: registry.Recorded, Outcome: registry.Success,
			JobHash: fmt.Sprintf("%x", purchases[i].Hash()), Reputation: 5000 + random.Int64N(500), Ledger: 1, Tx: purchases[i].Tx, At: at,
		}
	}
	err = db.Write(b.Context(), func(tx *store.Tx) error {
		if err := tx.CreateInBatches(purchases, 50).Error; err != nil {
			return err
		}
		for _, agent := range agents { // A bucket's first paid hire stores its unit of price.
			if err := tx.Exec("INSERT INTO price_units VALUES (?, ?) ON CONFLICT DO NOTHING", agent.Capability, money.Micro).Error; err != nil {
				return err
			}
		}
		if err := tx.CreateInBatches(decisions, 50).Error; err != nil {
			return err
		}
		return tx.CreateInBatches(records, 100).Error
	})
	if err != nil {
		b.Fatal(err)
	}
}

func decisionBehind(purchase buyer.Purchase, agents []registry.Listing) hire.Decision {
	decision := hire.Decision{
		Job: purchase.Job, Attempt: 1, SessionID: "s", Capability: purchase.Capability, PriceUnit: money.Micro, Chosen: purchase.Agent, Created: purchase.Created,
	}
	for _, agent := range slices.Backward(agents[:hire.MaxCandidates]) {
		decision.Candidates = append(decision.Candidates, session.Candidate{
			Agent: agent.ID, Reputation: 5000, PriceMicro: agent.PriceMicro, Score: "2900", Proof: session.Tested, Reason: "dearer, with the same reputation",
		})
	}
	return decision
}
