package faults

import (
	"crypto/sha256"
	"fmt"

	"souk/internal/chain/custody"
	"souk/internal/model/money"
	"souk/internal/payment/buyer"
	"souk/x402"
	"souk/x402/escrow"
)

// job is one under escrow as it ended, with what the contract paid for it.
type job struct {
	custody.Job
	toBuyer, toPayee money.Amount
}

func (j *judge) escrowsEndedAsTheyShould() {
	j.jobs = map[string]job{}
	for _, change := range j.chain.jobs {
		key := escrow.ClaimKey(change.After.ID)
		before := j.jobs[key]
		j.jobs[key] = job{change.After, before.toBuyer + money.Amount(change.ToBuyer), before.toPayee + money.Amount(change.ToPayee)}
	}
	bought, sold := map[string]buyer.Purchase{}, map[string]x402.State{}
	for _, p := range j.books.purchases {
		if _, locked := j.jobs[p.ClaimKey]; p.Scheme == buyer.Escrow && p.Cashed() != locked {
			j.find("a hire differs from its escrow", "%s #%d is %s, and the chain has %+v", p.Job, p.Attempt, p.State, j.jobs[p.ClaimKey])
		} else if locked {
			bought[p.ClaimKey] = p
		}
	}
	for _, claim := range j.books.sales {
		sold[claim.ClaimKey] = claim.State
	}
	for key, ended := range j.jobs {
		marker, sent := j.wire.jobs[key]
		p, booked := bought[key]
		if !sent || !booked {
			j.find("a lock is not booked", "%+v", ended)
			continue
		}
		if ended.toPayee > 0 {
			j.outlays = append(j.outlays, outlay{marker, ended.Terms.Payee, key, ended.toPayee})
		}
		if p.Balance.Spent != ended.toPayee || p.Balance.Refunded != ended.toBuyer || p.Escrow.State != string(ended.State) {
			j.find("a hire differs from its escrow", "%s #%d is %s with %+v, and the chain has %+v", p.Job, p.Attempt, p.Escrow.State, p.Balance, ended)
		}
		if ended.Terms.Payee == j.cheats {
			if ended.toPayee > 0 {
				j.find("a liar was paid from escrow", "%s got %+v", p.Agent, ended)
			}
			continue
		}
		if (sold[key] == x402.Settled) != (ended.toPayee > 0) {
			j.find("a sale differs from its escrow", "it is %q, and the chain has %+v", sold[key], ended)
		}
		j.honestJobEndedAsItsUserChose(marker, ended)
	}
}

func (j *judge) honestJobEndedAsItsUserChose(marker int, ended job) {
	if ended.State == custody.Abandoned { // The service failed, or the message to it was lost.
		return
	}
	q, price := j.queryOf(marker), money.Amount(ended.Terms.Amount)
	refunds := map[string]map[custody.JobState]money.Amount{
		"":        {custody.Undisputed: 0},
		"accept":  {custody.Accepted: 0},
		"dispute": {custody.Ruled: ruledRefund, custody.Split: price / 2},
	}
	if refund, fits := refunds[q.then][ended.State]; !fits || refund != ended.toBuyer {
		j.find("an escrow did not end as its user and the arbiter chose", "query %d, whose user chose %q: %+v", q.marker, q.then, ended)
	}
	if output := q.ended.Steps[0].Output; sha256.Sum256(output) != ended.Result {
		j.find("an output is not the one that was delivered", "query %d has %q", q.marker, output)
	}
}

// wasOverruled says that the arbiter refunded some of a job that had brought an output, which marks its worker.
func (j *judge) wasOverruled(p buyer.Purchase) bool {
	return p.Verdict == buyer.Delivered && j.jobs[p.ClaimKey].State == custody.Ruled
}

func (j *judge) escrowSummary() string {
	endings := map[custody.JobState]int{}
	for _, ended := range j.jobs {
		endings[ended.State]++
	}
	return fmt.Sprintf("%d escrows %v", len(j.jobs), endings)
}
