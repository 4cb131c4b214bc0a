package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"souk/internal/chain/stellarrpc"
	"souk/internal/model/money"
	"souk/internal/platform/ctxsync"
)

const (
	// price is that of every call here: the cheapest workers', and the official paywall's.
	price = money.Unit / 1000
	// rest lets one side's background work end before the other's round.
	rest = 300 * time.Millisecond
)

// load is one round's work. Each caller makes one call after another, until either bound is reached.
type load struct {
	Callers int           `json:"callers"`
	Calls   int           `json:"calls"`
	Length  time.Duration `json:"nanoseconds"`
}

// outcome is what a round came to.
type outcome struct {
	// Times has an entry for each call that succeeded.
	Times   []time.Duration `json:"times"`
	Failed  int             `json:"failed"`
	Elapsed time.Duration   `json:"elapsed"`
	cpu     []time.Duration
}

// side is one of the things compared.
type side struct {
	name  string
	round func(context.Context, load) (outcome, error)
	// Each call must move the price from payer to payee on the chain.
	chain        *stellarrpc.Client
	payer, payee string
	// read, if set, gives their balances in place of the accounts' own.
	read func(context.Context) (payer, payee money.Amount, err error)
	// pids are the processes whose CPU time is counted.
	pids []int
}

// repeat makes a round of calls. The first failure ends it.
func repeat(call func(context.Context) error) func(context.Context, load) (outcome, error) {
	return func(ctx context.Context, l load) (outcome, error) {
		ctx, fail := context.WithCancelCause(ctx)
		defer fail(nil)
		times := make([][]time.Duration, l.Callers)
		var begun atomic.Int64
		var callers sync.WaitGroup
		start := time.Now()
		for i := range l.Callers {
			callers.Go(func() {
				for ctx.Err() == nil && time.Since(start) < l.Length && begun.Add(1) <= int64(l.Calls) {
					sent := time.Now()
					if err := call(ctx); err != nil {
						fail(err)
					}
					times[i] = append(times[i], time.Since(sent))
				}
			})
		}
		callers.Wait()
		return outcome{Times: slices.Concat(times...), Elapsed: time.Since(start)}, context.Cause(ctx)
	}
}

// alternate gives each side a round to warm up, and then the rounds that count. Who goes first changes every time.
func alternate(ctx context.Context, rounds int, l load, sides ...side) ([]series, error) {
	results := make([]series, len(sides))
	for round := range rounds + 1 {
		for turn := range sides {
			i := (round + turn) % len(sides)
			got, err := sides[i].checkedRound(ctx, l)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", sides[i].name, err)
			}
			if round > 0 {
				results[i] = append(results[i], got)
			}
		}
	}
	return results, nil
}

// checkedRound counts a round only if the chain shows exactly one payment for each call that succeeded.
func (s side) checkedRound(ctx context.Context, l load) (outcome, error) {
	payerHad, payeeHad, err := s.balances(ctx)
	if err != nil {
		return outcome{}, err
	}
	before := s.cpuTimes()
	got, err := s.round(ctx, l)
	if err = cmp.Or(err, ctxsync.Sleep(ctx, rest)); err != nil {
		return got, err
	}
	for i, after := range s.cpuTimes() {
		got.cpu = append(got.cpu, after-before[i])
	}
	payerHas, payeeHas, err := s.balances(ctx)
	due := price * money.Amount(len(got.Times))
	if err == nil && (due == 0 || payerHad-payerHas != due || payeeHas-payeeHad != due) {
		err = fmt.Errorf("%d calls succeeded, for which the payer paid %s USDC and the payee got %s",
			len(got.Times), payerHad-payerHas, payeeHas-payeeHad)
	}
	return got, err
}

func (s side) balances(ctx context.Context) (payer, payee money.Amount, err error) {
	if s.read != nil {
		return s.read(ctx)
	}
	from, err := s.chain.Account(ctx, s.payer)
	if err != nil {
		return 0, 0, err
	}
	to, err := s.chain.Account(ctx, s.payee)
	return from.USDC, to.USDC, err
}

func (s side) cpuTimes() (times []time.Duration) {
	for _, pid := range s.pids {
		times = append(times, cpuTime(pid))
	}
	return times
}

// series is one side's rounds.
type series []outcome

func (s series) medianTime() time.Duration {
	return s.percentile(50)
}

func (s series) percentile(percent int) time.Duration {
	var times []time.Duration
	for _, round := range s {
		times = append(times, round.Times...)
	}
	slices.Sort(times)
	return times[len(times)*percent/100]
}

// medianRate is in calls a second.
func (s series) medianRate() float64 {
	var rates []float64
	for _, round := range s {
		rates = append(rates, float64(len(round.Times))/round.Elapsed.Seconds())
	}
	return median(rates)
}

func (s series) calls() (succeeded, failed int) {
	for _, round := range s {
		succeeded, failed = succeeded+len(round.Times), failed+round.Failed
	}
	return succeeded, failed
}

// cpuPerCall is that of one of the side's processes.
func (s series) cpuPerCall(process int) time.Duration {
	var total time.Duration
	for _, round := range s {
		total += round.cpu[process]
	}
	succeeded, _ := s.calls()
	return total / time.Duration(succeeded)
}

func median[T time.Duration | float64](values []T) T {
	sorted := slices.Sorted(slices.Values(values))
	return sorted[len(sorted)/2]
}
