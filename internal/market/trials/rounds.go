package trials

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"souk/internal/market/hire"
	"souk/internal/market/trials/exam"
	"souk/internal/market/trials/policy"
	"souk/internal/model/wire"
	"souk/internal/payment/budget"
)

const (
	// MaxRounds and maxRequested bound one request.
	MaxRounds    = 50
	maxRequested = 400
	// maxPerBucket bounds a bucket's trials in one round, and maxCompared where they share a question.
	maxPerBucket, maxCompared = 50, 10
	requestedAtOnce           = 8
)

// Request asks for rounds of trials.
type Request struct {
	// Key names the request. A repeat gives the first one's trials, and pays nothing more.
	Key string
	// Capability is "" for every one that has an exam.
	Capability string
	Rounds     int
	// Limits are caps beside the trials' budget.
	Limits []budget.Limit
}

// CheckCapability says why a capability cannot be asked for.
func CheckCapability(name string) error {
	if name == "" || hasExam(name) {
		return nil
	}
	return fmt.Errorf("there are trials for %s; the answers of %.48q cannot be checked", strings.Join(exam.Capabilities(), ", "), name)
}

// rounds is one request in progress.
type rounds struct {
	*Runner
	Request
	mu        sync.Mutex
	trialsRun int
	notes     []string
}

// Rounds gives each agent a trial in each round. Once the context `wanted` ends it starts no more; those begun run
// under `life`.
func (r *Runner) Rounds(life, wanted context.Context, request Request) (wire.Trials, error) {
	unlock, err := r.cfg.DB.Lock(wanted, "trial-request/"+request.Key)
	if err != nil {
		return wire.Trials{}, err
	}
	defer unlock()
	var panels []string
	if err := r.cfg.DB.Read(life).Model(&trial{}).Where("request <> '' AND request = ?", request.Key).Distinct().Pluck("panel", &panels).Error; err != nil {
		return wire.Trials{}, err
	}
	run := &rounds{Runner: r, Request: request}
	if len(panels) == 0 {
		err = run.runRounds(life, wanted)
	} else {
		run.note("These are the trials of an earlier request with the same key.")
	}
	for _, id := range panels {
		err = errors.Join(err, r.resume(life, id))
	}
	if err != nil {
		return wire.Trials{}, err
	}
	return run.result(life)
}

func (r *rounds) runRounds(life, wanted context.Context) error {
	defer r.cfg.Vetter.wake()
	for round := range r.Request.Rounds {
		panels, err := r.plan(life)
		if err != nil {
			return err
		}
		var group errgroup.Group
		group.SetLimit(requestedAtOnce)
		for _, p := range panels {
			group.Go(func() error { return r.runUnlessCancelled(life, wanted, p) })
		}
		if err := group.Wait(); err != nil {
			return err
		}
		if r.trialsRun >= maxRequested && round+1 < r.Request.Rounds {
			r.note("Stopped after %d rounds: a request starts no new round after %d trials.", round+1, maxRequested)
			break
		}
	}
	return nil
}

func (r *rounds) runUnlessCancelled(life, wanted context.Context, p panel) error {
	if err := wanted.Err(); err != nil {
		return err
	}
	p.request, p.limits = r.Key, r.Limits
	trials, err := r.runPanel(life, p)
	if stop, ok := errors.AsType[*hire.Stop](err); ok {
		r.note("Some %s trials were not run: %s.", p.capability, stop.Reason)
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.trialsRun += len(trials)
	return err
}

// plan lists one round's panels.
func (r *rounds) plan(ctx context.Context) ([]panel, error) {
	snapshot := r.cfg.Hirer.Snapshot(ctx, 0)
	var panels []panel
	for _, capability := range exam.Capabilities() {
		if r.Capability != "" && capability != r.Capability {
			continue
		}
		field, _, err := r.field(ctx, snapshot, capability)
		if err != nil {
			return nil, err
		}
		panels = append(panels, r.panels(capability, field, r.calls(capability, field)...)...)
	}
	return panels, nil
}

// calls picks from a crowded bucket the agents that have had the fewest trials.
func (r *rounds) calls(capability string, field policy.Field) []policy.Call {
	var calls []policy.Call
	for _, e := range field.Entrants {
		if r.tooExpensive(e.Agent) {
			r.note("Some %s agents were left out: a trial may cost at most %s USDC (see --trial-budget).", capability, r.maxTrialPrice())
		} else {
			calls = append(calls, policy.Call{Entrant: e, Cause: policy.ForRequest})
		}
	}
	most := maxPerBucket
	if e, _ := exam.For(capability); e.Compared {
		most = maxCompared
	}
	if len(calls) <= most {
		return calls
	}
	r.note("A round tries %d of the %d %s agents: those with the fewest trials so far.", most, len(calls), capability)
	had := func(call policy.Call) int64 { return call.Passed + call.Wrong + max(call.Failed, call.Misses) }
	slices.SortStableFunc(calls, func(a, b policy.Call) int { return cmp.Compare(had(a), had(b)) })
	return calls[:most]
}

func (r *rounds) note(format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if note := fmt.Sprintf(format, args...); !slices.Contains(r.notes, note) {
		r.notes = append(r.notes, note)
	}
}

func (r *rounds) result(ctx context.Context) (wire.Trials, error) {
	var trials []trial
	err := r.cfg.DB.Read(ctx).Order("capability, agent, created").Find(&trials, "request <> '' AND request = ?", r.Key).Error
	result := wire.Trials{Trials: make([]wire.Trial, len(trials)), Notes: r.notes}
	for i, t := range trials {
		result.Trials[i] = t.show()
		result.Spent += t.Spent
	}
	return result, err
}
