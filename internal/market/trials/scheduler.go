package trials

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"souk/internal/market/hire"
	"souk/internal/market/trials/exam"
	"souk/internal/market/trials/policy"
)

const (
	// pollEvery is how soon a new listing is noticed. Polling spends nothing: only a job or a newcomer makes a trial
	// due.
	pollEvery = 500 * time.Millisecond
	// maxPerCause bounds the trials that run at once. It is by cause, so that slow newcomers delay no spot check.
	maxPerCause = 16
	// After a trial that could not be run or checked, the retry waits an eighth of the time since the first such
	// failure, within these bounds.
	shortestRetry, longestRetry = 500 * time.Millisecond, 5 * time.Minute
	// maxSpotCheckDelay bounds the random delay that keeps a worker from recognizing a spot check by its timing.
	maxSpotCheckDelay = 30 * time.Second
)

// scheduler is the state of Run. Only Run's own goroutine touches it.
type scheduler struct {
	*Runner
	waiting map[string]*dueTrial // By agent.
	running map[policy.Cause]int
	ended   chan trialResult
	group   sync.WaitGroup
}

// dueTrial is the scheduling state of a worker whose trial is due.
type dueTrial struct {
	busy bool
	// failingSince is when its trials began to bring no answer, and retry the earliest time for the next.
	failingSince, retry time.Time
	// A spot check waits until notBefore, or until the worker's count of jobs exceeds served.
	notBefore time.Time
	served    int64
}

type trialResult struct {
	call     policy.Call
	answered bool
}

// Run starts the trials that fall due until accepting ends, and then waits for those that have begun.
func (r *Runner) Run(life, accepting context.Context) {
	s := &scheduler{Runner: r, waiting: map[string]*dueTrial{}, running: map[policy.Cause]int{}, ended: make(chan trialResult)}
	defer s.group.Wait()
	ticker := time.NewTicker(pollEvery)
	defer ticker.Stop()
	for {
		select {
		case <-accepting.Done():
			return
		case end := <-s.ended:
			if s.end(end); !end.answered {
				continue
			}
		case <-ticker.C:
		case <-r.cfg.Vetter.changed:
		}
		for _, capability := range exam.Capabilities() {
			if err := s.startDue(life, accepting, capability); err != nil && accepting.Err() == nil {
				r.cfg.Log.Warn("trials could not be planned", "capability", capability, "error", err)
			}
		}
	}
}

func (s *scheduler) startDue(life, accepting context.Context, capability string) error {
	field, err := s.cfg.Vetter.field(s.cfg.DB.Read(life), capability, s.cfg.Catalog.Snapshot().Bucket(capability))
	// Skip a bucket of the node's own workers with no strikes: trials there would only cost fees.
	if err != nil || !slices.ContainsFunc(field.Entrants, func(e *policy.Entrant) bool { return !e.Own || e.Strikes > 0 }) {
		return err
	}
	if field.Formula, err = s.cfg.Hirer.Formula(life, capability); err != nil {
		return err
	}
	calls := slices.DeleteFunc(s.policy.Due(field), func(call policy.Call) bool { return s.tooExpensive(call.Agent) || !s.ready(call) })
	// The longest wait first, and then the latest listing, so that dead endpoints keep no one else waiting.
	slices.SortFunc(calls, func(a, b policy.Call) int {
		return cmp.Or(s.waiting[a.ID].retry.Compare(s.waiting[b.ID].retry), cmp.Compare(b.Number, a.Number))
	})
	for _, call := range calls {
		if s.running[call.Cause] == maxPerCause {
			continue
		}
		s.running[call.Cause]++
		s.waiting[call.ID].busy = true
		s.group.Go(func() {
			end := trialResult{call, s.try(life, call, s.panels(capability, field, call)[0])}
			select {
			case s.ended <- end:
			case <-accepting.Done():
			}
		})
	}
	return nil
}

func (s *scheduler) ready(call policy.Call) bool {
	t := s.waiting[call.ID]
	if t == nil {
		t = &dueTrial{served: call.Served}
		if call.Cause == policy.ForSpotCheck {
			wait := rand.N(min(s.cfg.Vetter.gap(call.Capability), maxSpotCheckDelay) + 1)
			t.notBefore = time.Now().Add(wait)
			time.AfterFunc(wait, s.cfg.Vetter.wake)
		}
		s.waiting[call.ID] = t
	}
	now := time.Now()
	return !t.busy && now.After(t.retry) && (now.After(t.notBefore) || call.Served > t.served)
}

func (s *scheduler) end(end trialResult) {
	s.running[end.call.Cause]--
	if end.answered {
		delete(s.waiting, end.call.ID)
		return
	}
	t, now := s.waiting[end.call.ID], time.Now()
	if t.failingSince.IsZero() {
		t.failingSince = now
	}
	t.busy, t.retry = false, now.Add(min(max(now.Sub(t.failingSince)/8, shortestRetry), longestRetry))
}

// try says whether the worker gave an answer that could be checked.
func (s *scheduler) try(ctx context.Context, call policy.Call, p panel) bool {
	// Operators list a worker before they start it, and that is no failure.
	mayNotBeUp := call.Cause == policy.ForNewcomer || call.Cause == policy.ForComeback
	if mayNotBeUp && !s.cfg.Hirer.Reachable(ctx, call.Agent, []byte(p.question.Input)) {
		return false
	}
	trials, err := s.runPanel(ctx, p)
	if _, stopped := errors.AsType[*hire.Stop](err); stopped {
		s.cfg.Log.Info("a trial has to wait", "agent", call.ID, "reason", err)
	} else if err != nil && ctx.Err() == nil {
		s.cfg.Log.Warn("a trial was not finished", "agent", call.ID, "error", err)
	}
	return err == nil && (trials[0].Verdict == policy.Passed || trials[0].Verdict == policy.Wrong)
}
