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
	// lookEvery is how soon a new listing is noticed. Looking spends nothing: only a job or a newcomer makes a trial due.
	lookEvery = 500 * time.Millisecond
	// maxPerCause bounds the trials that run at once. It is by cause, so that slow newcomers delay no spot check.
	maxPerCause = 16
	// After a trial that could not be had or brought no pass, a worker waits an eighth of the time that this has gone on.
	shortestRetry, longestRetry = 500 * time.Millisecond, 5 * time.Minute
	// longestCover bounds how long a spot check waits, so as not to come right on the heels of a job.
	longestCover = 30 * time.Second
)

// watch is the state of Run. Only Run's own goroutine touches it.
type watch struct {
	*Runner
	turns   map[string]*turn // By agent.
	running map[policy.Cause]int
	ended   chan ending
	group   sync.WaitGroup
}

// turn is a worker's wait for a trial that is due.
type turn struct {
	busy bool
	// troubled is when its trials began to bring nothing, and retry the time for the next.
	troubled, retry time.Time
	// A spot check waits until cover, or until the worker has done more than served jobs.
	cover  time.Time
	served int64
}

type ending struct {
	call     policy.Call
	answered bool
}

// Run starts the trials that fall due until accepting ends, and then waits for those that have begun.
func (r *Runner) Run(life, accepting context.Context) {
	w := &watch{Runner: r, turns: map[string]*turn{}, running: map[policy.Cause]int{}, ended: make(chan ending)}
	defer w.group.Wait()
	ticker := time.NewTicker(lookEvery)
	defer ticker.Stop()
	for {
		select {
		case <-accepting.Done():
			return
		case end := <-w.ended:
			if w.end(end); !end.answered {
				continue
			}
		case <-ticker.C:
		case <-r.cfg.Vetter.changed:
		}
		for _, capability := range exam.Capabilities() {
			if err := w.look(life, accepting, capability); err != nil && accepting.Err() == nil {
				r.cfg.Log.Warn("trials could not be planned", "capability", capability, "error", err)
			}
		}
	}
}

func (w *watch) look(life, accepting context.Context, capability string) error {
	field, err := w.cfg.Vetter.field(w.cfg.DB.Read(life), capability, w.cfg.Catalog.Snapshot().Bucket(capability))
	// With only its own workers to check, a node would pay fees to learn about its own code.
	if err != nil || !slices.ContainsFunc(field.Entrants, func(e *policy.Entrant) bool { return !e.Own || e.Strikes > 0 }) {
		return err
	}
	calls := slices.DeleteFunc(w.policy.Due(field), func(call policy.Call) bool { return w.tooDear(call.Agent) || !w.ready(call) })
	// The longest wait first, and then the latest listing, so that dead endpoints keep no one else waiting.
	slices.SortFunc(calls, func(a, b policy.Call) int {
		return cmp.Or(w.turns[a.ID].retry.Compare(w.turns[b.ID].retry), cmp.Compare(b.Number, a.Number))
	})
	for _, call := range calls {
		if w.running[call.Cause] == maxPerCause {
			continue
		}
		w.running[call.Cause]++
		w.turns[call.ID].busy = true
		w.group.Go(func() {
			end := ending{call, w.try(life, call, w.panels(capability, field, call)[0])}
			select {
			case w.ended <- end:
			case <-accepting.Done():
			}
		})
	}
	return nil
}

func (w *watch) ready(call policy.Call) bool {
	t := w.turns[call.ID]
	if t == nil {
		t = &turn{served: call.Served}
		if call.Cause == policy.ForSpotCheck {
			wait := rand.N(min(w.cfg.Vetter.gap(call.Capability), longestCover) + 1)
			t.cover = time.Now().Add(wait)
			time.AfterFunc(wait, w.cfg.Vetter.wake)
		}
		w.turns[call.ID] = t
	}
	now := time.Now()
	return !t.busy && now.After(t.retry) && (now.After(t.cover) || call.Served > t.served)
}

func (w *watch) end(end ending) {
	w.running[end.call.Cause]--
	if end.answered {
		delete(w.turns, end.call.ID)
		return
	}
	t, now := w.turns[end.call.ID], time.Now()
	if t.troubled.IsZero() {
		t.troubled = now
	}
	t.busy, t.retry = false, now.Add(min(max(now.Sub(t.troubled)/8, shortestRetry), longestRetry))
}

// try says whether the worker gave an answer that could be checked.
func (w *watch) try(ctx context.Context, call policy.Call, p panel) bool {
	// Operators list a worker before they start it, and that is no failure.
	waiting := call.Cause == policy.ForNewcomer || call.Cause == policy.ForComeback
	if waiting && !w.cfg.Hirer.Reachable(ctx, call.Agent, []byte(p.question.Input)) {
		return false
	}
	trials, err := w.sit(ctx, p)
	if _, stopped := errors.AsType[*hire.Stop](err); stopped {
		w.cfg.Log.Info("a trial has to wait", "agent", call.ID, "reason", err)
	} else if err != nil && ctx.Err() == nil {
		w.cfg.Log.Warn("a trial was not finished", "agent", call.ID, "error", err)
	}
	return err == nil && (trials[0].Verdict == policy.Passed || trials[0].Verdict == policy.Wrong)
}
