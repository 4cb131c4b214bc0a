package proof

import (
	"fmt"
	"path/filepath"
	"syscall"
	"testing"

	"souk/internal/audit"
	"souk/internal/testkit/souktest"
)

// BenchmarkAudit multiplies one real purchase, with its sale and its transfer's event, and gives each copy a record
// that is waiting. The copies move no money and take no allowance, so the audit also has differences to report.
func BenchmarkAudit(b *testing.B) {
	m := newMarket(b)
	m.stop(b)
	for _, copies := range []int{1_000, 100_000} {
		b.Run(fmt.Sprint(copies), func(b *testing.B) {
			user := m.Clone(b)
			multiply(b, user.Dir, m.sum.Steps[0].Hires[2].Tx, copies)
			for b.Loop() {
				cmd := user.Command("audit", "--json")
				output, _ := cmd.Output() // Its status is 1.
				report := souktest.Decode[audit.Report](b, string(output))
				if report.Purchases.Checked < copies || report.Sales.Checked < copies || report.DifferenceCount > 10 {
					b.Fatalf("%.3000s", output)
				}
				b.ReportMetric(float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024, "peak-MiB")
			}
		})
	}
}

func multiply(b *testing.B, dir, tx string, copies int) {
	const numbers = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?2) "
	const hash = "printf('%064x', i)"
	for _, insert := range []string{
		`purchases (job, attempt, session_id, step_id, parent_claim, wallet, agent, capability, endpoint, payee, price, timeout, payment,
			claim_key, scopes, state, verdict, reason, output, tx, void_tx, fee, trace, created, closed)
		SELECT 'copy/' || i, 1, '', '', '', wallet, agent, capability, endpoint, payee, price, timeout, payment,
			claim_key || i, scopes, state, verdict, reason, output, ` + hash + `, '', fee, trace, created, closed FROM n, purchases`,
		`claims (claim_key, payer, identifier, fingerprint, path, payee, amount, payment, reply, state, tx, created, closed)
		SELECT claim_key || i, payer, '', fingerprint, path, payee, amount, payment, reply, state, ` + hash + `, created, closed FROM n, claims`,
		`records SELECT ` + hash + `, outcome, agent, ` + hash + `, 0, false, '', created FROM n, records`,
	} {
		edit(b, filepath.Join(dir, "souk.db"), numbers+"INSERT INTO "+insert+" WHERE tx = ?1", tx, copies)
	}
	edit(b, filepath.Join(dir, "localnet.db"), numbers+`INSERT INTO events SELECT position, number + i, contract, unhex(`+hash+`), close_time, event
		FROM n, events WHERE hash = unhex(?1) AND instr(event, CAST('transfer' AS BLOB))`, tx, copies)
}
