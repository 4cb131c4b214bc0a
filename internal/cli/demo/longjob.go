package demo

import (
	"context"
	"encoding/json"
	"fmt"
	"math/big"
	"math/rand/v2"
	"net/http"
	"sync/atomic"
	"time"

	"souk/internal/cli/client"
	"souk/internal/model/capability"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/platform/ctxsync"
	"souk/internal/platform/plaintext"
	"souk/x402/escrow"
)

const (
	slowCounter = "demo_slow_counter"
	countPrimes = "count_primes"
	// A job is done in countParts parts, with partPause after each, so that its progress can be watched.
	countParts, partPause = 5, 1200 * time.Millisecond
	mostCounted           = 100_000
	// longJobPause is the pause between two of the demo's own long jobs.
	longJobPause = 30 * time.Second
	// disputeShown is how long the demo's own dispute stays open, for a visitor to see or to decide.
	disputeShown = 8 * time.Second
)

type countInput struct {
	Limit int64 `json:"limit"`
}

type countOutput struct {
	Primes int `json:"primes"`
}

// counter sells a slow job under escrow.
type counter struct {
	// miscounted is the input for which it is one out.
	miscounted atomic.Int64
}

func (c *counter) worker() *worker {
	return &worker{
		name: slowCounter, capability: countPrimes, priceMicro: 20_000, run: c.run, role: "PrimeCounter", escrow: true,
		description: "Counts the primes below a limit: slow, now and then wrong, and sold under escrow",
		inputSchema: fmt.Appendf(nil, `{"type":"object","required":["limit"],"properties":{"limit":{"type":"integer","minimum":2,"maximum":%d}}}`, mostCounted),
		example:     plaintext.MustJSON(countInput{Limit: 1000}), exampleRequests: []string{"count primes, limit 1000"},
	}
}

func (c *counter) run(ctx context.Context, job capability.Job) (any, error) {
	var in countInput
	if err := json.Unmarshal(job.Input, &in); err != nil || in.Limit < 2 || in.Limit > mostCounted {
		return nil, capability.Decline("limit is a whole number from 2 to %d", mostCounted)
	}
	var out countOutput
	for part := range int64(countParts) {
		escrow.Progress(ctx, int(100*part/countParts), fmt.Sprintf("%d primes so far", out.Primes))
		if err := ctxsync.Sleep(ctx, partPause); err != nil {
			return nil, err
		}
		out.Primes += primesBetween(in.Limit*part/countParts, in.Limit*(part+1)/countParts)
	}
	if in.Limit == c.miscounted.Load() {
		out.Primes++
	}
	return out, nil
}

// primesBetween counts from from, and stops short of to. ProbablyPrime is exact below 2⁶⁴.
func primesBetween(from, to int64) (primes int) {
	for n := from; n < to; n++ {
		if big.NewInt(n).ProbablyPrime(0) {
			primes++
		}
	}
	return primes
}

// keepOrdering has every second job go wrong, starting with the first.
func (d *demo) keepOrdering(ctx context.Context) {
	for wrong := true; ctxsync.Sleep(ctx, scenePause) == nil; wrong = !wrong {
		d.play(ctx, func(ctx context.Context) error { return d.longJob(ctx, wrong) })
		_ = ctxsync.Sleep(ctx, longJobPause)
	}
}

// longJob buys a count and checks it. It accepts a right one, and disputes a wrong one, which the worker then concedes.
func (d *demo) longJob(ctx context.Context, wrong bool) error {
	below := 1001 + 2*rand.Int64N(2000)
	if wrong {
		d.operator.counter.miscounted.Store(below)
		defer d.operator.counter.miscounted.Store(0)
	}
	d.Say("A long job begins: %s counts the primes below %d, and its price waits in escrow.", slowCounter, below)
	done, err := d.ask(ctx, wire.Query{
		Query:  fmt.Sprintf("Count the primes below %d", below),
		Choice: session.Choice{Capability: countPrimes, Input: plaintext.MustJSON(countInput{below}), Pin: []string{slowCounter}},
	})
	if err != nil {
		return err
	}
	var got countOutput
	if done.Status != session.Done || json.Unmarshal(done.Steps[0].Output, &got) != nil {
		return fmt.Errorf("the long job gave no count: %s", done.Answer)
	}
	right := primesBetween(0, below)
	if got.Primes == right {
		if _, err = d.Node.Accept(ctx, done.ID, ""); err == nil {
			d.Say("The count of %d is right, so the buyer releases the price.", right)
		}
		return err
	}
	dispute, err := d.Node.Dispute(ctx, done.ID, "")
	if err != nil || dispute.Escrow == nil {
		return err
	}
	d.Say("A dispute: %s counted %d primes, and there are %d. The buyer stops the money.", slowCounter, got.Primes, right)
	if err := ctxsync.Sleep(ctx, disputeShown); err != nil {
		return err
	}
	return d.concede(ctx, dispute.Escrow.ID)
}

// concede leaves alone a dispute that a visitor has ended.
func (d *demo) concede(ctx context.Context, id string) error {
	ended, err := client.Post[wire.EscrowDispute](ctx, d.Node, "/api/owner/disputes/"+id+"/refund", "", nil)
	if client.Status(err) == http.StatusConflict {
		return nil
	} else if err == nil {
		d.Say("A refund: %s concedes, and %s USDC comes back from escrow.", slowCounter, ended.Refunded)
	}
	return err
}
