package localnet_test

import (
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stellar/go-stellar-sdk/keypair"
)

// BenchmarkPayments makes the chain's calls of an x402 payment over HTTP, from 32 callers: a recording and an enforcing
// simulation, two reads, the submission and its result. The callers' own work counts too.
func BenchmarkPayments(b *testing.B) {
	w := start(b)
	payer, payee := w.Account(b), w.Account(b)
	sponsors := make([]*keypair.Full, 32)
	for i := range sponsors {
		sponsors[i] = w.AccountWithoutTrustline(b)
	}
	b.ResetTimer()
	var started atomic.Int64
	var callers sync.WaitGroup
	for _, sponsor := range sponsors {
		callers.Go(func() {
			for started.Add(1) <= int64(b.N) {
				equal(b, "outcome", w.outcome(sign(w.prepare(w.build(sponsor, w.authorize(payer, payee, 1))), sponsor)), "SUCCESS")
			}
		})
	}
	callers.Wait()
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "payments/s")
}
