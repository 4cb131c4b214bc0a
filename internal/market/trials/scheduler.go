package trials

import (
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
	// maxPerLane bounds the trials that run at once.
	maxPerLane = 8
	// gatherFor is how long newcomers whose answers are compared wait to share their witnesses, once half of the
	// allowance is used.
	gatherFor = time.Minute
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
	running map[lane]int
	random  *rand.Rand
	// lastCompared is when newcomers last got a panel with witnesses.
	lastCompared time.Time
	ended        chan trialResult
	group        sync.WaitGroup
}

// lane keeps slow newcomers from delaying a spot check, or another bucket's newcomers.
type lane struct {
	capability string
	cause      policy.Cause
}

// dueTrial is the scheduling state of a worker whose trial is due.
type dueTrial struct {
	// busy says that call is running.
	busy bool
	call policy.Call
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
	s := &scheduler{Runner: r, waiting: map[string]*dueTrial{}, running: map[lane]int{}, random: newRandom(), ended: make(chan trialResult)}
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
	field, allowance, err := s.field(life, s.cfg.Catalog.Snapshot(), capability)
	// Skip a bucket of the node's own workers with no strikes: trials there would only cost fees.
	if err != nil || !slices.ContainsFunc(field.Entrants, func(e *policy.Entrant) bool { return !e.Own || e.Strikes > 0 }) {
		return err
	}
	leader := field.Leader()
	var newcomers []policy.Call
	for _, call := range s.policy.Due(field) {
		switch {
		case s.whyTooDear(call, leader, allowance) != "" || !s.ready(call):
		case call.Cause == policy.ForNewcomer:
			newcomers = append(newcomers, call)
		case s.running[lane{capability, call.Cause}] < maxPerLane:
			s.start(life, accepting, field, call)
		}
	}
	drawn := s.draw(capability, newcomers, leader, allowance)
	if e, _ := exam.For(capability); e.Compared && len(drawn) > 0 {
		s.start(life, accepting, field, drawn...)
		s.lastCompared = time.Now()
		return nil
	}
	for _, call := range drawn {
		s.start(life, accepting, field, call)
	}
	return nil
}

// draw picks the newcomers whose trials start now. It does so before any is contacted, so that answering fast is no way
// to the front.
func (s *scheduler) draw(capability string, due []policy.Call, leader *policy.Entrant, allowance policy.Allowance) (drawn []policy.Call) {
	running := s.running[lane{capability, policy.ForNewcomer}]
	room := maxPerLane - running
	if e, _ := exam.For(capability); e.Compared {
		if room = maxCompared; running > 0 || allowance.Left < allowance.Size/2 && time.Since(s.lastCompared) < gatherFor {
			return nil
		}
	}
	for _, t := range s.waiting {
		if t.busy && t.call.Capability == capability && t.call.Cause == policy.ForNewcomer {
			allowance.Take(t.call.Price())
		}
	}
	for _, call := range policy.Draw(due, s.random) {
		if len(drawn) < room && allowance.Admits(call.Entrant, leader) {
			allowance.Take(call.Price())
			drawn = append(drawn, call)
		}
	}
	return drawn
}

// start runs one panel.
func (s *scheduler) start(life, accepting context.Context, field policy.Field, calls ...policy.Call) {
	for _, call := range calls {
		s.running[lane{call.Capability, call.Cause}]++
		s.waiting[call.ID].busy, s.waiting[call.ID].call = true, call
	}
	s.group.Go(func() {
		trials := s.try(life, field, calls)
		for _, call := range calls {
			answered := slices.ContainsFunc(trials, func(t trial) bool {
				return t.Agent == call.ID && (t.Verdict == policy.Passed || t.Verdict == policy.Wrong)
			})
			select {
			case s.ended <- trialResult{call, answered}:
			case <-accepting.Done():
			}
		}
	})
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
	s.running[lane{end.call.Capability, end.call.Cause}]--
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

// try gives the trials that were judged.
func (s *scheduler) try(ctx context.Context, field policy.Field, calls []policy.Call) []trial {
	if calls = s.reachable(ctx, calls); len(calls) == 0 {
		return nil
	}
	trials, err := s.runPanel(ctx, s.panels(calls[0].Capability, field, calls...)[0])
	if _, stopped := errors.AsType[*hire.Stop](err); stopped {
		s.cfg.Log.Info("a trial has to wait", "agent", calls[0].ID, "reason", err)
	} else if err != nil && ctx.Err() == nil {
		s.cfg.Log.Warn("a trial was not finished", "agent", calls[0].ID, "error", err)
	}
	if err != nil {
		return nil
	}
	return trials
}

// reachable leaves out the workers that are not up yet. Operators list one before they start it, and that is no failure.
func (s *scheduler) reachable(ctx context.Context, calls []policy.Call) (up []policy.Call) {
	if cause := calls[0].Cause; cause != policy.ForNewcomer && cause != policy.ForComeback {
		return calls
	}
	e, _ := exam.For(calls[0].Capability)
	probe, answers := []byte(e.Basic(newRandom()).Input), make([]bool, len(calls))
	var group sync.WaitGroup
	for i, call := range calls {
		group.Go(func() { answers[i] = s.cfg.Hirer.Reachable(ctx, call.Agent, probe) })
	}
	group.Wait()
	for i, call := range calls {
		if answers[i] {
			up = append(up, call)
		}
	}
	return up
}
