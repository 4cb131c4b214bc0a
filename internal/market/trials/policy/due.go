package policy

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"souk/internal/chain/registry"
	"souk/internal/market/hire"
)

// longestWait keeps a product of jobs and price far from overflow.
const longestWait = 1_000_000

// Cause is why a trial is run.
type Cause string

// The causes. The policy gives the first four.
const (
	ForNewcomer   Cause = "newcomer"
	ForSpotCheck  Cause = "spot check"
	ForComeback   Cause = "comeback"
	ForChallenger Cause = "challenger"
	ForRequest    Cause = "requested"
	// ForWitness buys an answer to compare another's with.
	ForWitness Cause = "witness"
)

// Call is a trial that is due.
type Call struct {
	*Entrant
	Cause Cause
}

// Due lists the trials to run now, at most one for each worker. Once they are judged, more may be due; with no new job
// or worker, that comes to an end.
func (p Policy) Due(f Field) []Call {
	var calls []Call
	for _, e := range f.Entrants {
		if cause, due := p.cause(f.Bucket, e); due {
			calls = append(calls, Call{e, cause})
		}
	}
	challenger, due := p.challenger(f)
	if due && !slices.ContainsFunc(calls, func(call Call) bool { return call.ID == challenger.ID }) {
		calls = append(calls, Call{challenger, ForChallenger})
	}
	return calls
}

func (p Policy) cause(bucket Bucket, e *Entrant) (cause Cause, due bool) {
	switch standing := bucket.Standing(e); {
	case standing == Benched:
		return "", false
	case standing == Probation && e.new(): // Anyone can list many such, so they share the newcomers' allowance.
		return ForNewcomer, !bucket.BackingOff(e)
	case standing == Probation:
		return ForComeback, !bucket.BackingOff(e)
	case standing == Newcomer && !bucket.BackingOff(e):
		return ForNewcomer, true
	}
	again := e.Dodges > 0 && !e.Own // A declined check is made again at the next job.
	return ForSpotCheck, e.Disputed || e.Served > e.ServedWhenTried && (again || p.lastSpot(e) > e.ServedWhenTried)
}

// BackingOff says that a worker's next trial must wait, because its last ones brought no answer. Each further miss
// doubles the wait.
func (b Bucket) BackingOff(e *Entrant) bool {
	return e.Misses >= missesBeforeBackoff && b.Jobs < e.LastTried+checkEvery<<min(e.Misses-missesBeforeBackoff, maxDoublings)
}

// lastSpot is the latest of a worker's jobs that was to be followed by a trial, or 0. Counting its own jobs, not the
// bucket's, also covers a worker that gets them by a pin or by another's declines.
func (p Policy) lastSpot(e *Entrant) int64 {
	every := int64(checkEvery)
	if e.Strikes > 0 {
		every = cmp.Or(p.WatchEvery, every)
	}
	for run := e.Served / every; run >= 0; run-- {
		random := rand.NewPCG(p.Secret^uint64(e.Number), uint64(run))
		if spot := run*every + 1 + int64(random.Uint64()%uint64(every)); spot <= e.Served {
			return spot
		}
	}
	return 0
}

// challenger picks a worker that is cheaper than the leader, and lacks only the reputation that trials can give it.
func (p Policy) challenger(f Field) (*Entrant, bool) {
	leader := f.Leader()
	if leader == nil || f.Jobs == f.Challenged {
		return nil, false
	}
	cheaper := slices.DeleteFunc(f.Proven(), func(e *Entrant) bool {
		return e.PriceMicro >= leader.PriceMicro || f.Standing(e) == Newcomer || f.BackingOff(e)
	})
	if len(cheaper) == 0 {
		return nil, false
	}
	best := slices.MinFunc(cheaper, func(a, b *Entrant) int {
		return cmp.Or(cmp.Compare(a.Strikes, b.Strikes), f.Formula.Compare(a.Agent, b.Agent))
	})
	waited, saving := min(f.Jobs-f.Challenged, longestWait), leader.PriceMicro-best.PriceMicro
	forgone := waited * saving // What hiring it would have saved since the last such trial.
	if waited >= checkEvery && forgone >= p.SavingsPerTrialCost*best.PriceMicro {
		return best, true
	}
	return best, best.Strikes == 0 && forgone >= best.PriceMicro && p.paysBack(f.Formula, best.Agent, leader.Agent)
}

// paysBack says whether the trials that would put a challenger ahead cost less than it would then save in PaybackJobs.
func (p Policy) paysBack(formula hire.Formula, challenger, leader registry.Agent) bool {
	saving := leader.PriceMicro - challenger.PriceMicro
	for spent := challenger.PriceMicro; spent <= saving*p.PaybackJobs; spent += challenger.PriceMicro {
		before := challenger.Reputation
		challenger.Reputation = registry.NextReputation(before, registry.Success)
		leader.Reputation = registry.NextReputation(leader.Reputation, registry.Success)
		if ahead := formula.Compare(challenger, leader) < 0; ahead || challenger.Reputation == before {
			return ahead
		}
	}
	return false
}
