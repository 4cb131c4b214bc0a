package receipt

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"souk/internal/chain/registry"
	"souk/internal/chain/stellarrpc"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/ops/config"
	"souk/x402"
)

// faults are sentences, each of which names a place in the receipt.
type faults []string

func (f *faults) add(format string, args ...any) {
	*f = append(*f, fmt.Sprintf(format, args...))
}

// Faults lists the ways in which a receipt contradicts itself. It needs no network.
func (r Receipt) Faults() []string {
	var f faults
	known := slices.Contains([]string{config.Local, config.Testnet, config.Pubnet}, r.Market.Network)
	if !known || r.Market.Asset != r.Market.Stellar().USDC {
		f.add("the asset is not the USDC of a known network")
	}
	f.checkPlan(r)
	f.checkTotals(r)
	f.checkProofs(r)
	used := map[string]bool{}
	offline := stellarrpc.NewClient(stellarrpc.Config{Network: r.Market.Stellar()})
	for _, payment := range r.payments() {
		if !payment.subHire && payment.Payer != r.Signer {
			f.add("%s: the payer is %s, who is not the signer", payment.where, payment.Payer)
		}
		if !payment.subHire && payment.Status == x402.Open {
			f.add("%s: the query has ended, and the payment is still open", payment.where)
		}
		names := []string{payment.Payer + "/" + payment.Nonce, payment.Tx, payment.VoidTx}
		if payment.Channel != nil { // One transaction cashes many.
			names = names[:1]
			f.checkVoucher(offline, payment)
		}
		for _, name := range names {
			if name != "" && used[name] {
				f.add("%s: another payment has the same nonce or transaction", payment.where)
			}
			used[name] = true
		}
	}
	return f
}

func (f *faults) checkPlan(r Receipt) {
	done := map[string]bool{}
	rowsDone := map[string]map[int]bool{}
	finished, begun := 0, 0
	for _, step := range r.Steps {
		where := "step " + step.ID
		if _, repeated := done[step.ID]; repeated {
			f.add("%s: there are two of that name", where)
		}
		if step.Rows != nil {
			rowsDone[step.ID], done[step.ID] = f.checkRows(step, rowsDone), step.Status == session.StepDone
			if done[step.ID] {
				finished++
			} else if step.Status == session.StepPartial {
				begun++
			}
			continue
		}
		if len(step.Attempts) > 0 && slices.ContainsFunc(step.Needs, func(need string) bool { return !done[need] }) {
			f.add("%s: it was hired for without the steps that it needs", where)
		}
		if done[step.ID] = f.checkJob(where, step.Job); done[step.ID] {
			finished++
		}
		if done[step.ID] != (step.Status == session.StepDone) {
			f.add("%s: its status, %s, does not follow from its hires", where, step.Status)
		}
	}
	if !r.statusFits(finished, begun) {
		f.add("the query is %s, with %d of %d steps done", r.Status, finished, len(r.Steps))
	}
}

// statusFits says whether a query can have ended with its status, given how many of its steps were done, and how many in part.
func (r Receipt) statusFits(finished, begun int) bool {
	if len(r.Steps) == 0 {
		return r.Status == session.Declined
	}
	// A query whose steps are all done is still not done if the planner left part of it out, which a note then says.
	unfinished := finished < len(r.Steps) || len(r.Notes) > 0
	switch r.Status {
	case session.Done:
		return finished == len(r.Steps)
	case session.Partial:
		return finished+begun > 0 && unfinished
	case session.Cancelled:
		return unfinished
	case session.Failed:
		return finished+begun == 0
	}
	return false
}

func (f *faults) checkTotals(r Receipt) {
	sum, ok := r.sum()
	if !ok {
		f.add("the payments are too large to add up")
		return
	}
	if sum != r.Totals {
		f.add("the totals are wrong: the payments come to %s USDC, %s USDC of sub-hires and %s XLM of fees",
			sum.Spent, sum.SubHires, sum.NetworkFeesXLM)
	}
	if sum.Spent > sum.Budget {
		f.add("%s USDC was spent, which is over the budget of %s", sum.Spent, sum.Budget)
	}
}

// checkJob says whether the job was done.
func (f *faults) checkJob(where string, job Job) (done bool) {
	f.checkTrust(where, job)
	for _, attempt := range job.Attempts {
		if done {
			f.add("%s: it was tried again after it was done", where)
		}
		f.checkDecision(where, attempt.Decision)
		if attempt.Hire != nil {
			f.checkHire(where+", "+attempt.Hire.Agent, *attempt.Hire, attempt.Decision, job.Units)
			done = done || attempt.Hire.Status == session.HirePaid
		}
	}
	return done
}

func (f *faults) checkDecision(where string, d Decision) {
	if d.PriceUnit <= 0 {
		f.add("%s: the price unit is zero", where)
		return
	}
	chosen, listed := d.candidate(d.Chosen)
	if d.Chosen != "" && (!listed || !chosen.Eligible) {
		f.add("%s: %s was chosen, and is not an eligible candidate", where, d.Chosen)
	}
	for _, c := range d.Candidates {
		score := c.score(d.PriceUnit)
		if shown := strings.TrimSuffix(strings.TrimRight(score.FloatString(7), "0"), "."); c.Score != shown {
			f.add("%s: the score of %s is %s by the formula, not %s", where, c.Agent, shown, c.Score)
		}
		if want := c.Reputation*1000 - c.PriceMicro; c.ChainScore != want {
			f.add("%s: the chain's score of %s is %d by the formula, not %d", where, c.Agent, want, c.ChainScore)
		}
		if c.Eligible && (d.Chosen == "" || listed && score.Cmp(chosen.score(d.PriceUnit)) > 0) {
			f.add("%s: %s was eligible, and was passed over with no one better chosen", where, c.Agent)
		}
	}
}

func (d Decision) candidate(agent string) (Candidate, bool) {
	at := slices.IndexFunc(d.Candidates, func(c Candidate) bool { return c.Agent == agent })
	if at < 0 {
		return Candidate{}, false
	}
	return d.Candidates[at], true
}

func (c Candidate) row() registry.Agent {
	return registry.Agent{Listing: registry.Listing{ID: c.Agent, PriceMicro: c.PriceMicro}, Reputation: c.Reputation}
}

// score is reputation × 0.7 − price × 0.3. It is worked out here, exactly, so that the manager does not check itself
// and a receipt outlives any change to the manager's formula.
func (c Candidate) score(priceUnit money.Amount) *big.Rat {
	reputation := new(big.Rat).Mul(big.NewRat(c.Reputation, 1), big.NewRat(7, 10))
	price := new(big.Rat).Mul(big.NewRat(c.PriceMicro, int64(priceUnit)), big.NewRat(3*int64(money.Micro), 10))
	return reputation.Sub(reputation, price)
}

// paymentStates are those that each status of a hire allows. "" is no payment.
var paymentStates = map[session.HireStatus][]x402.State{
	session.HirePending:  {x402.Open},
	session.HirePaid:     {x402.Settled, x402.Unclear},
	session.HireLost:     {x402.Settled, x402.Unclear},
	session.HireDeclined: {"", x402.Voided, x402.Expired},
	session.HireFailed:   {"", x402.Voided, x402.Expired},
}

func (f *faults) checkHire(where string, h Hire, d Decision, units int64) {
	if h.Agent != d.Chosen {
		f.add("%s: it was hired, and %q was chosen", where, d.Chosen)
	}
	if (h.Status == session.HirePaid) != (h.Output != nil) {
		f.add("%s: a hire has an output if, and only if, it is paid", where)
	}
	f.checkFiles(where, h)
	var payment Payment
	if h.Payment != nil {
		payment = *h.Payment
		f.checkPayment(where, payment, d, units)
	}
	state := payment.Status
	if payment.refunded() > payment.Amount || payment.refunded() > 0 && state != x402.Settled {
		f.add("%s: more was refunded than was paid", where)
	} else if payment.refunded() > 0 && payment.refunded() == payment.Amount && h.Status != session.HirePaid {
		state = x402.Voided // It cost nothing in the end.
	}
	if !slices.Contains(paymentStates[h.Status], state) {
		f.add("%s: the hire is %s, and its payment is %q", where, h.Status, payment.Status)
	}
	left := payment.Amount
	for _, job := range h.SubHires {
		f.checkJob(where, job)
		for _, attempt := range job.Attempts {
			if attempt.Hire != nil && attempt.Hire.Payment.spent() {
				left = left.Minus(attempt.Hire.Payment.Amount)
			}
		}
	}
	if len(h.SubHires) > 0 && left == 0 {
		f.add("%s: its sub-hires cost all of its fee, or more", where)
	}
}

func (f *faults) checkPayment(where string, p Payment, d Decision, units int64) {
	chosen, _ := d.candidate(d.Chosen)
	listed, err := money.FromMicro(chosen.PriceMicro)
	if err == nil {
		listed, err = listed.Times(units)
	}
	if err != nil || listed != p.Amount {
		f.add("%s: the payment of %s USDC is not its listed price", where, p.Amount)
	}
	var named bool
	switch p.Status {
	case x402.Settled:
		named = (stellarrpc.IsHash(p.Tx) || p.Tx == "" && (p.Escrow != nil || p.Channel != nil)) && p.VoidTx == "" // A job or a voucher proves it.
	case x402.Voided:
		named = stellarrpc.IsHash(p.VoidTx) && p.Tx == ""
	case x402.Expired:
		named = p.Tx == "" && p.VoidTx == ""
	default:
		named = p.Status != ""
	}
	if !named {
		f.add("%s: the payment is %q, which does not fit the transactions that it names", where, p.Status)
	}
}
