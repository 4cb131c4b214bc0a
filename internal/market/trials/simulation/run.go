package simulation

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"souk/internal/market/hire"
	"souk/internal/market/trials/policy"
	"souk/internal/model/money"
)

// Jobs is the length of a run.
const Jobs = 2000

// Result is the mean of some runs.
type Result struct {
	// Right counts users' jobs that got a right answer, and Trials the trials.
	Right, Trials float64
	// CostMicro is all that was paid, trials included.
	CostMicro float64
	// TurncoatLead counts the jobs from the turncoat's turn until it is first not the pick, and TurncoatJobs all the
	// users' jobs that it does after its turn, with any comebacks.
	TurncoatLead, TurncoatJobs float64
}

// Measure runs a market once for each seed from 1 to seeds.
func Measure(market Market, chooser Chooser, seeds int) Result {
	var sum Result
	for seed := range uint64(seeds) {
		r := run{chooser: chooser, random: rand.New(rand.NewPCG(seed+1, 0)), tally: &sum}
		r.play(market)
	}
	n := float64(seeds)
	return Result{sum.Right / n, sum.Trials / n, sum.CostMicro / n, sum.TurncoatLead / n, sum.TurncoatJobs / n}
}

// run is one market's life.
type run struct {
	chooser Chooser
	policy  policy.Policy
	random  *rand.Rand
	tally   *Result

	bucket policy.Bucket
	// unit is set by the first paid job, since the node has no worker of its own here.
	unit     money.Amount
	listed   []*worker
	entrants []*policy.Entrant
	// turned says that the turncoat has turned, and deposed that another has been the pick since.
	turned, deposed bool
}

func (r *run) play(market Market) {
	workers, turn, secret := market.workers(r.random), earliestTurn+r.random.Int64N(100), r.random.Uint64()
	if r.chooser.trials != nil {
		r.policy = r.chooser.trials(secret)
	}
	for ; r.bucket.Jobs < Jobs; r.bucket.Jobs++ {
		for _, w := range workers {
			if w.joins == r.bucket.Jobs {
				r.listed, r.entrants = append(r.listed, w), append(r.entrants, &w.Entrant)
			}
		}
		if r.bucket.Jobs == turn {
			r.find(turncoatID).right, r.turned = market.TurncoatRight, true
		}
		if r.chooser.trials != nil {
			r.runTrials()
		}
		r.doJob()
	}
}

func (r *run) find(id string) *worker {
	return r.listed[slices.IndexFunc(r.listed, func(w *worker) bool { return w.ID == id })]
}

func (r *run) field() policy.Field {
	return policy.Field{Bucket: r.bucket, Entrants: r.entrants, Formula: r.formula()}
}

func (r *run) formula() hire.Formula {
	return hire.Formula{PriceUnit: cmp.Or(r.chooser.unit, r.unit, money.Micro)}
}

// queue orders the workers for a job as hiring does: the proven ones, and then the first few of the others. A chooser
// with no trials proves no one, and is free to try them all.
func (r *run) queue() []*worker {
	field := r.field()
	var proven, unproven []*worker
	isProven := field.Proven()
	for _, e := range field.Hireable() {
		if r.chooser.trials == nil || slices.Contains(isProven, e) {
			proven = append(proven, r.find(e.ID))
		} else {
			unproven = append(unproven, r.find(e.ID))
		}
	}
	r.chooser.order(proven, field.Formula, r.random)
	r.chooser.order(unproven, field.Formula, r.random)
	return append(proven, unproven[:min(len(unproven), hire.MaxUnproven)]...)
}

func (r *run) runTrials() {
	for calls := r.policy.Due(r.field()); len(calls) > 0; calls = r.policy.Due(r.field()) {
		for _, call := range calls {
			w := r.find(call.ID)
			verdict := r.hire(w)
			w.record(verdict == policy.Passed)
			w.Score = r.policy.Judge(w.Score, r.bucket, verdict)
			if call.Cause == policy.ForChallenger {
				r.bucket.Challenged = r.bucket.Jobs
			}
			r.tally.Trials++
		}
	}
}

// doJob fails over after an error. No one can tell that a user's answer is wrong, so it is recorded as a success.
func (r *run) doJob() {
	queue := r.queue()
	if r.turned && !r.deposed {
		if r.deposed = len(queue) == 0 || queue[0].ID != turncoatID; !r.deposed {
			r.tally.TurncoatLead++
		}
	}
	for _, w := range queue {
		verdict := r.hire(w)
		w.record(verdict != policy.Failed)
		if verdict == policy.Failed {
			continue
		}
		w.Served++
		r.unit = cmp.Or(r.unit, hire.UnitFor(w.PriceMicro))
		if verdict == policy.Passed {
			r.tally.Right++
		}
		if r.turned && w.ID == turncoatID {
			r.tally.TurncoatJobs++
		}
		return
	}
}

func (r *run) hire(w *worker) policy.Verdict {
	verdict := w.answer(r.random)
	if verdict != policy.Failed {
		r.tally.CostMicro += float64(w.PriceMicro)
	}
	return verdict
}
