package faults

import (
	"fmt"
	"slices"
	"strconv"
	"testing"

	"souk/internal/chain/registry"
	"souk/internal/market/hire"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/payment/buyer"
	"souk/internal/testkit/expect"
	"souk/x402"
)

// maxFindings keeps one fault, repeated, from burying the others.
const maxFindings = 3

// judge holds what users were told, and what the books say, against the chain.
type judge struct {
	t       *testing.T
	queries []*query
	wire    map[nonce]payment
	books   books
	chain   history
	// The liars' payees.
	fickle, thieves string
	// trusted are the ids of the honest workers, and leaks the requests to any other that held a document.
	trusted, leaks []string
	// days is how many UTC days the run touched.
	days int

	byTx     map[string]transfer
	findings map[string]int
}

func (j *judge) rule() {
	j.byTx, j.findings = map[string]transfer{}, map[string]int{}
	for _, moved := range j.chain.transfers {
		j.byTx[moved.tx] = moved
	}
	j.balancesAreTheTransfers()
	j.budgetsHeldAndNoHireWasPaidTwice()
	j.nothingCanStillBeCashed()
	j.booksAreTheChain()
	j.subHiresKeptWithinTheirFees()
	j.paidResultsWereCollected()
	j.resultsWereRecordedOnce()
	j.noStrangerSawADocument()
	j.provenWorkersGotTheirTurn()
	j.lossesKeptTheirBounds()
}

func (j *judge) find(fault, format string, args ...any) {
	if j.findings[fault]++; j.findings[fault] <= maxFindings {
		j.t.Errorf("%s: %s", fault, fmt.Sprintf(format, args...))
	}
}

func (j *judge) isHonest(payee string) bool {
	return payee != j.fickle && payee != j.thieves
}

// balancesAreTheTransfers shows that the events, by which all else is judged, leave nothing out.
func (j *judge) balancesAreTheTransfers() {
	net := map[string]int64{}
	for _, moved := range j.chain.transfers {
		net[moved.from] -= int64(moved.amount)
		net[moved.to] += int64(moved.amount)
		if _, seen := j.wire[moved.nonce]; !seen && moved.amount > 0 {
			j.find("a transfer that no one was sent", "%+v", moved)
		}
	}
	for account, gain := range j.chain.gains {
		if gain != net[account] {
			j.find("a balance differs from the transfers", "%s gained %d, and its transfers come to %d", account, gain, net[account])
		}
	}
}

func (j *judge) budgetsHeldAndNoHireWasPaidTwice() {
	type hireOf struct {
		marker int
		payee  string
	}
	spent, paid := make([]money.Amount, len(j.queries)), map[hireOf]string{}
	for _, moved := range j.chain.transfers {
		marker := j.wire[moved.nonce].marker
		if marker == 0 || moved.amount == 0 {
			continue
		}
		spent[queryOf(marker)] += moved.amount
		// Thieves share a payee, so two of them can each rob one step.
		if first, again := paid[hireOf{marker, moved.to}]; again && moved.to != j.thieves {
			j.find("a hire was paid twice", "step %d, by %s and %s", marker, first, moved.tx)
		}
		paid[hireOf{marker, moved.to}] = moved.tx
	}
	for i, q := range j.queries {
		if spent[i] > q.Budget {
			j.find("a budget was passed", "query %d spent %s of %s", i, spent[i], q.Budget)
		}
		if used := j.books.used["session/"+q.ended.ID]; q.ended.Spent != spent[i] || q.ended.Held != 0 || used != spent[i] {
			j.find("a session differs from the chain", "query %d shows %s spent and %s held, its budget is down %s, and the chain shows %s",
				i, q.ended.Spent, q.ended.Held, used, spent[i])
		}
	}
	if j.books.sessions != int64(len(j.queries)) {
		j.find("a query ran twice", "%d queries made %d sessions", len(j.queries), j.books.sessions)
	}
}

func (j *judge) nothingCanStillBeCashed() {
	spent := map[nonce]bool{}
	for _, moved := range j.chain.transfers {
		spent[moved.nonce] = true
	}
	for key, sent := range j.wire {
		if !spent[key] && sent.expiry >= j.chain.endLedger {
			j.find("a payment can still be cashed", "%+v for step %d, until ledger %d", key, sent.marker, sent.expiry)
		}
	}
}

func (j *judge) booksAreTheChain() {
	bought, sold := map[string]int{}, map[string]int{}
	for _, p := range j.books.purchases {
		moved, void := j.byTx[p.Tx], j.byTx[p.VoidTx]
		switch {
		case p.Spent() && (moved.from != p.Wallet || moved.to != p.Payee || moved.amount != p.Price || claimKey(moved) != p.ClaimKey):
			j.find("a hire differs from its transfer", "%s #%d is %s for %s, and the chain shows %+v", p.Job, p.Attempt, p.State, p.Price, moved)
		case p.State == x402.Voided && (void.amount != 0 || claimKey(void) != p.ClaimKey):
			j.find("a hire differs from its void", "%s #%d, and the chain shows %+v", p.Job, p.Attempt, void)
		}
		bought[p.Tx]++
	}
	for _, tx := range j.books.sold {
		if sold[tx]++; j.byTx[tx].amount == 0 {
			j.find("a sale has no transfer", "%q", tx)
		}
	}
	for _, moved := range j.chain.transfers {
		if moved.amount > 0 && (bought[moved.tx] != 1 || sold[moved.tx] != 1 && j.isHonest(moved.to)) {
			j.find("a transfer is not booked once", "%+v has %d hires and %d sales", moved, bought[moved.tx], sold[moved.tx])
		}
	}
}

func claimKey(moved transfer) string {
	return x402.Identity{Network: "stellar:testnet", Payer: moved.nonce.payer, Nonce: strconv.FormatInt(moved.nonce.value, 10)}.Key()
}

func (j *judge) subHiresKeptWithinTheirFees() {
	fees, spent, paid := map[string]money.Amount{}, map[string]money.Amount{}, map[string]int{}
	for _, p := range j.books.purchases {
		fees[p.ClaimKey] = p.Price
		if p.ParentClaim != "" && p.Spent() {
			spent[p.ParentClaim] += j.byTx[p.Tx].amount
			if paid[p.Job]++; paid[p.Job] > 1 {
				j.find("a sub-hire was paid twice", "%s", p.Job)
			}
		}
	}
	for parent, amount := range spent {
		if amount >= fees[parent] {
			j.find("sub-hires cost the whole fee", "%s of %s for %s", amount, fees[parent], parent)
		}
	}
}

func (j *judge) paidResultsWereCollected() {
	for _, p := range j.books.purchases {
		switch isLost := p.Status() == session.HireLost; {
		case isLost && p.Payee != j.thieves:
			j.find("a paid result was lost", "%s #%d, from %s: %s\n%+v", p.Job, p.Attempt, p.Agent, p.Reason, p.Trace)
		case isLost && p.Verdict != buyer.Failed:
			j.find("a theft left no mark", "%s #%d, by %s: %s\n%+v", p.Job, p.Attempt, p.Agent, p.Reason, p.Trace)
		}
	}
	for _, q := range j.queries {
		for _, step := range q.ended.Steps {
			isPaid := slices.ContainsFunc(step.Hires, func(h session.Hire) bool { return h.Status == session.HirePaid })
			if isPaid != (step.Status == session.StepDone) || isPaid && len(step.Output) == 0 {
				j.find("a step lacks the output that was paid for", "session %s: %+v", q.ended.ID, step)
			}
		}
	}
}

// recordsOnChain takes a summary's records from the books, but only if they give its runs and its root.
func (j *judge) recordsOnChain() []registry.Record {
	records := slices.Clone(j.chain.records)
	for _, summary := range j.chain.summaries {
		var stored []hire.Record
		for number := summary.First; number <= summary.Last(); number++ {
			stored = append(stored, j.books.summarized[number])
		}
		if tree, err := hire.TreeOf(stored); err != nil || tree.Root != summary.Root || tree.Agent != summary.Agent || !slices.Equal(tree.Runs, summary.Runs) {
			j.find("a summary is not of the books' records", "%+v: %v", summary, err)
			continue
		}
		records = append(records, expect.Must(hire.ForRegistry(stored))...)
	}
	return records
}

func (j *judge) resultsWereRecordedOnce() {
	onChain := j.recordsOnChain()
	recorded, jobs := map[[32]byte][]registry.Record{}, map[string]int64{}
	for _, record := range onChain {
		recorded[record.Job] = append(recorded[record.Job], record)
		jobs[record.Agent]++
	}
	due := 0
	for _, p := range j.books.purchases {
		outcome, counts := hire.OutcomeOf(p)
		if !counts {
			continue
		}
		if due++; slices.Contains(j.books.wrong, p.Job) {
			outcome = registry.Failure
		}
		got := recorded[p.Hash()]
		if len(got) != 1 || got[0].Agent != p.Agent || got[0].Outcome != outcome || outcome == registry.Success && got[0].Tx != p.Tx {
			j.find("a result is not recorded once", "%s #%d is a %s, and the chain has %+v", p.Job, p.Attempt, outcome, got)
		}
	}
	if due != len(onChain) {
		j.find("records differ from results", "%d results, and %d records", due, len(onChain))
	}
	for _, agent := range j.chain.agents {
		if agent.JobsDone+agent.JobsFailed != jobs[agent.ID] {
			j.find("an agent's row differs from its records", "%+v has %d", agent, jobs[agent.ID])
		}
	}
}

func (j *judge) summary() string {
	endings, hires, signed := map[session.Status]int{}, map[string]int{}, 0
	for _, q := range j.queries {
		endings[q.ended.Status]++
	}
	marks := 0
	for _, p := range j.books.purchases {
		// No fault in itself: a worker that is dead, or cut off from its facilitator, has failed its buyer.
		if p.Verdict == buyer.Failed && j.isHonest(p.Payee) {
			marks++
			j.t.Logf("%s was marked: %s", p.Agent, p.Reason)
		}
		if p.Payment == nil {
			continue
		}
		if signed++; p.Spent() {
			hires[string(p.Status())]++
		} else {
			hires[string(p.State)]++
		}
	}
	return fmt.Sprintf("%d queries %v; %d hires with a signed payment %v; %d records, of which %d mark an honest worker",
		len(j.queries), endings, signed, hires, len(j.chain.records), marks)
}
