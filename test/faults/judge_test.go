package faults

import (
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"
	"testing"

	"souk/internal/chain/custody"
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
	t         *testing.T
	queries   []*query
	wire      *wire
	contracts registry.PaymentContracts
	books     books
	chain     history
	// The liars' payees.
	fickle, thieves, cheats string
	// trusted are the ids of the honest workers.
	trusted []string
	// days is how many UTC days the run touched.
	days int

	byTx     map[string]transfer
	findings map[string]int
	// outlays are what the steps have cost in the end, by any scheme.
	outlays []outlay
	// jobs and channels are as they ended, by their ids.
	jobs     map[string]job
	channels map[string]custody.Channel
}

// outlay is money that a payee has got for a step. The marker is 0 for a sub-hire or a trial.
type outlay struct {
	marker    int
	payee, by string
	amount    money.Amount
}

func (j *judge) rule() {
	j.byTx, j.findings = map[string]transfer{}, map[string]int{}
	for _, moved := range j.chain.transfers {
		if j.byTx[moved.tx] = moved; j.isDirect(moved) {
			j.outlays = append(j.outlays, outlay{j.wire.payments[moved.nonce].marker, moved.to, moved.tx, moved.amount})
		}
	}
	j.balancesAreTheTransfers()
	j.contractsEndedEmpty()
	j.escrowsEndedAsTheyShould()
	j.channelsPaidForWhatWasDelivered()
	j.depositsKeptWithinTheirBudget()
	j.honestFailuresWereFree()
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
	return payee != j.fickle && payee != j.thieves && payee != j.cheats
}

func (j *judge) isContract(address string) bool {
	return address == j.contracts.Escrow || address == j.contracts.Channel
}

// isDirect tells a payment by exact from a void, and from what enters or leaves a contract.
func (j *judge) isDirect(moved transfer) bool {
	return moved.amount > 0 && !j.isContract(moved.from) && !j.isContract(moved.to)
}

func (j *judge) queryOf(marker int) *query {
	return j.queries[sort.Search(len(j.queries), func(i int) bool { return j.queries[i].marker > marker })-1]
}

// contractsEndedEmpty also shows that the contracts' own events, by which they are judged, are what the token moved.
func (j *judge) contractsEndedEmpty() {
	type route struct{ contract, to string }
	held, unexplained := map[string]money.Amount{}, map[route]int64{}
	for _, moved := range j.chain.transfers {
		held[moved.to] += moved.amount
		if held[moved.from] -= moved.amount; j.isContract(moved.from) {
			unexplained[route{moved.from, moved.to}] += int64(moved.amount)
		}
	}
	for _, change := range j.chain.jobs {
		unexplained[route{j.contracts.Escrow, change.After.Terms.Buyer}] -= change.ToBuyer
		unexplained[route{j.contracts.Escrow, change.After.Terms.Payee}] -= change.ToPayee
	}
	for _, change := range j.chain.channels {
		unexplained[route{j.contracts.Channel, change.After.Terms.Buyer}] -= change.ToBuyer
		unexplained[route{j.contracts.Channel, change.After.Terms.Payee}] -= change.ToPayee
	}
	if held[j.contracts.Escrow] != 0 || held[j.contracts.Channel] != 0 {
		j.find("a contract is not empty", "%s is in escrow, and %s in channels", held[j.contracts.Escrow], held[j.contracts.Channel])
	}
	for way, amount := range unexplained {
		if amount != 0 {
			j.find("a contract's events differ from its transfers", "by %d, for %+v", amount, way)
		}
	}
}

func (j *judge) honestFailuresWereFree() {
	for _, paid := range j.outlays {
		if paid.marker == 0 {
			continue
		}
		if bucket := j.queryOf(paid.marker).Capability; (bucket == render || bucket == stamp) && failureOf(paid.marker) != 0 {
			j.find("a failure was paid for", "%+v", paid)
		}
	}
}

// balancesAreTheTransfers shows that the events, by which all else is judged, leave nothing out.
func (j *judge) balancesAreTheTransfers() {
	net := map[string]int64{}
	for _, moved := range j.chain.transfers {
		net[moved.from] -= int64(moved.amount)
		net[moved.to] += int64(moved.amount)
		if _, seen := j.wire.payments[moved.nonce]; !seen && (j.isDirect(moved) || moved.to == j.contracts.Escrow) {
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
	spent, paid := map[*query]money.Amount{}, map[hireOf]string{}
	for _, o := range j.outlays {
		if o.marker == 0 {
			continue
		}
		spent[j.queryOf(o.marker)] += o.amount
		// Thieves share a payee, so two of them can each rob one step.
		if first, again := paid[hireOf{o.marker, o.payee}]; again && o.payee != j.thieves {
			j.find("a hire was paid twice", "step %d, by %s and %s", o.marker, first, o.by)
		}
		paid[hireOf{o.marker, o.payee}] = o.by
	}
	for _, q := range j.queries {
		if spent[q] > q.Budget {
			j.find("a budget was passed", "query %d spent %s of %s", q.marker, spent[q], q.Budget)
		}
		if used := j.books.used["session/"+q.ended.ID]; q.ended.Spent != spent[q] || q.ended.Held != 0 || used != spent[q] {
			j.find("a session differs from the chain", "query %d shows %s spent and %s held, its budget is down %s, and the chain shows %s",
				q.marker, q.ended.Spent, q.ended.Held, used, spent[q])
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
	for key, sent := range j.wire.payments {
		if !spent[key] && sent.expiry >= j.chain.endLedger {
			j.find("a payment can still be cashed", "%+v for step %d, until ledger %d", key, sent.marker, sent.expiry)
		}
	}
}

func (j *judge) booksAreTheChain() {
	bought, sold := map[string]int{}, map[string]int{}
	for _, p := range j.books.purchases {
		if p.Scheme != buyer.Exact {
			continue
		}
		moved, void := j.byTx[p.Tx], j.byTx[p.VoidTx]
		switch {
		case p.Spent() && (moved.from != p.Wallet || moved.to != p.Payee || moved.amount != p.Price || claimKey(moved) != p.ClaimKey):
			j.find("a hire differs from its transfer", "%s #%d is %s for %s, and the chain shows %+v", p.Job, p.Attempt, p.State, p.Price, moved)
		case p.State == x402.Voided && (void.amount != 0 || claimKey(void) != p.ClaimKey):
			j.find("a hire differs from its void", "%s #%d, and the chain shows %+v", p.Job, p.Attempt, void)
		}
		bought[p.Tx]++
	}
	atWorker := map[string]bool{}
	for _, agent := range j.chain.agents {
		atWorker[agent.Payee] = j.isHonest(agent.Payee) && agent.ID != stall
	}
	for _, tx := range j.books.sold {
		if sold[tx]++; j.byTx[tx].amount == 0 {
			j.find("a sale has no transfer", "%q", tx)
		}
	}
	for _, moved := range j.chain.transfers {
		if j.isDirect(moved) && (bought[moved.tx] != 1 || sold[moved.tx] != 1 && atWorker[moved.to]) {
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
			if step.Rows != nil {
				j.rowsWerePaidOnce(q, step)
				continue
			}
			isPaid := slices.ContainsFunc(step.Hires, func(h session.Hire) bool { return h.Status == session.HirePaid })
			if isPaid != (step.Status == session.StepDone) || isPaid && len(step.Output) == 0 {
				j.find("a step lacks the output that was paid for", "session %s: %+v", q.ended.ID, step)
			}
		}
	}
}

// rowsWerePaidOnce goes by the sums that the user is shown, which the chain's are held to elsewhere.
func (j *judge) rowsWerePaidOnce(q *query, step session.Step) {
	paid := 0
	for _, h := range step.Hires {
		if h.Status == session.HirePaid {
			paid += max(h.Count, 1)
		}
	}
	if paid != step.Rows.Done {
		j.find("a table's rows differ from its hires", "query %d has %d paid for %+v", q.marker, paid, *step.Rows)
	}
}

// summarized gives the records that a summary on the chain stands for: those of a node's books that have its root.
func (j *judge) summarized(summary registry.Summary) []registry.Record {
	for _, byNumber := range j.books.records {
		var stored []hire.Record
		for number := summary.First; number <= summary.Last(); number++ {
			stored = append(stored, byNumber[number])
		}
		if tree, err := hire.TreeOf(stored); err == nil && tree.Root == summary.Root && tree.Agent == summary.Agent && slices.Equal(tree.Runs, summary.Runs) {
			return expect.Must(hire.ForRegistry(stored))
		}
	}
	j.find("a summary is not of the books' records", "%+v", summary)
	return nil
}

func (j *judge) resultsWereRecordedOnce() {
	for _, summary := range j.chain.summaries {
		j.chain.records = append(j.chain.records, j.summarized(summary)...)
	}
	recorded, jobs := map[[32]byte][]registry.Record{}, map[string]int64{}
	for _, record := range j.chain.records {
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
		if j.wasOverruled(p) {
			before := len(got)
			got = slices.DeleteFunc(got, func(r registry.Record) bool { return r.Outcome == registry.Dispute })
			if due++; len(got) != before-1 {
				j.find("a refund is not recorded once", "%s #%d has %d", p.Job, p.Attempt, before-len(got))
			}
		}
		if len(got) != 1 || got[0].Agent != p.Agent || got[0].Outcome != outcome || outcome == registry.Success && got[0].Tx != p.PaidIn() {
			j.find("a result is not recorded once", "%s #%d is a %s, and the chain has %+v", p.Job, p.Attempt, outcome, got)
		}
	}
	if due != len(j.chain.records) {
		j.find("records differ from results", "%d results, and %d records", due, len(j.chain.records))
	}
	for _, agent := range j.chain.agents {
		if agent.JobsDone+agent.JobsFailed != jobs[agent.ID] {
			j.find("an agent's row differs from its records", "%+v has %d", agent, jobs[agent.ID])
		}
	}
}

func (j *judge) summary() string {
	endings, hires, schemes, signed := map[session.Status]int{}, map[string]int{}, map[string]int{}, 0
	for _, q := range j.queries {
		endings[q.ended.Status]++
	}
	marks, reasons := 0, map[string]int{}
	for _, p := range j.books.purchases {
		// No fault in itself: a worker that is dead, or cut off from its facilitator, has failed its buyer.
		if p.Verdict == buyer.Failed && slices.Contains(j.trusted, p.Agent) && !strings.Contains(p.Reason, "500") {
			marks++
			reasons[p.Agent+": "+p.Reason]++
		}
		if p.ClaimKey == "" {
			continue
		}
		schemes[p.Scheme]++
		if signed++; p.Spent() {
			hires[string(p.Status())]++
		} else {
			hires[string(p.State)]++
		}
	}
	for reason, count := range reasons {
		j.t.Logf("%d × marked %s", count, reason)
	}
	return fmt.Sprintf("%d queries %v; %d hires with a signed payment %v %v; %d records, of which %d mark an honest worker",
		len(j.queries), endings, signed, schemes, hires, len(j.chain.records), marks)
}
