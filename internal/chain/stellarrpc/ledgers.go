package stellarrpc

import (
	"context"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"souk/internal/platform/ctxsync"
)

const (
	// pollsPerLedger bounds how late a new ledger is noticed: by this part of the time between two.
	pollsPerLedger = 6
	// forgetAfter ends the trust in a height that no reply has reached since, for when no close time can show
	// that it is false, as with a wrong clock.
	forgetAfter = 10 * time.Minute
	// clockTolerance is how far a ledger's close time may be from our clock for the two to count as the same time.
	clockTolerance = 30 * time.Second
	// mostLag is more ledgers than a public network closes within clockTolerance.
	mostLag = 12
	// paceWindow is how many ledgers the pace by our own clock is measured over, at most.
	paceWindow = 64
)

// ledgerRange is the range of ledgers that a reply's server had. Close times are Unix seconds. What a reply omits is 0.
type ledgerRange struct {
	latest, oldest           uint32
	latestClose, oldestClose int64
}

// isCurrent says that the latest ledger has only just closed, by our own clock.
func (h ledgerRange) isCurrent(now time.Time) bool {
	return now.Sub(time.Unix(h.latestClose, 0)).Abs() < clockTolerance
}

// sighting is a ledger, and a time that goes with it.
type sighting struct {
	ledger uint32
	at     time.Time
}

// ledgers is what all replies together tell of the chain's height and pace. No call is made for it.
type ledgers struct {
	mu sync.Mutex
	// top is the highest ledger, and when a reply last showed it.
	top sighting
	// appeared estimates when the top ledger could first be seen.
	appeared time.Time
	// guessed says that the ledger before the top one was not seen, so that appeared is only the earliest possible.
	guessed bool
	// closed is the highest ledger whose close time we know, and inStep says that this time was near our clock's.
	closed sighting
	inStep bool
	// mean is the time between ledgers by their close times, over a server's whole history.
	mean time.Duration
	// since is where the pace by our own clock is measured from.
	since    sighting
	lastPoll time.Time
	// advanced is closed when the top ledger changes.
	advanced chan struct{}
}

func (l *ledgers) latest() uint32 {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.top.at) > forgetAfter {
		l.top, l.closed = sighting{}, sighting{}
	}
	return l.top.ledger
}

// forget drops a false height, unless another reply has done so already.
func (l *ledgers) forget(ledger uint32) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.top.ledger >= ledger {
		l.top, l.closed = sighting{}, sighting{}
	}
}

func (l *ledgers) note(h ledgerRange, now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if h.latest == 0 || h.latest < l.top.ledger {
		return
	}
	if h.latestClose != 0 {
		l.closed = sighting{h.latest, time.Unix(h.latestClose, 0)}
		l.inStep = h.isCurrent(now)
	}
	if h.oldestClose != 0 && h.latest > h.oldest && h.latestClose > h.oldestClose {
		l.mean = time.Duration(h.latestClose-h.oldestClose) * time.Second / time.Duration(h.latest-h.oldest)
	}
	before := l.top
	if l.top = (sighting{h.latest, now}); before.ledger == h.latest {
		return
	}
	if before.ledger == 0 {
		l.since = l.top
	} else if gone := h.latest - l.since.ledger; gone > paceWindow {
		l.since = sighting{l.since.ledger + gone/2, l.since.at.Add(now.Sub(l.since.at) / 2)}
	}
	l.noteAppearance(before, now)
	if l.advanced != nil {
		close(l.advanced)
		l.advanced = nil
	}
}

// noteAppearance estimates when a new top ledger appeared: one interval after the one before, but not before that one
// was last seen on top. It errs early, which costs a call, where late would cost a part of every later ledger.
func (l *ledgers) noteAppearance(before sighting, now time.Time) {
	interval := l.interval()
	if l.guessed = before.ledger == 0 || l.top.ledger-before.ledger > 2; l.guessed {
		l.appeared = now.Add(-interval)
		return
	}
	l.appeared = l.appeared.Add(time.Duration(l.top.ledger-before.ledger) * interval)
	if least := before.at.Add(-interval / pollsPerLedger / 2); l.appeared.Before(least) {
		l.appeared = least
	} else if l.appeared.After(now) {
		l.appeared = now
	}
}

// interval is the time between ledgers by our own clock. Close times give it at once, if they keep our time.
func (l *ledgers) interval() time.Duration {
	gone := l.top.ledger - min(l.since.ledger, l.top.ledger)
	seen := l.top.at.Sub(l.since.at) / time.Duration(max(gone, 1))
	if l.inStep && l.mean != 0 && (gone < 3 || seen > l.mean/2) {
		return l.mean
	}
	return min(max(seen, 30*time.Millisecond), SlowestLedgerTime)
}

// nextPoll is when to look for the next ledger: shortly before it is due, and then every so often.
func (l *ledgers) nextPoll() time.Time {
	interval := l.interval()
	step := interval / pollsPerLedger
	due := l.appeared.Add(interval - step)
	// Until we have seen a ledger appear, its close time is the better guide. Our clock may be wrong, so that delays a
	// poll by one interval at most.
	closes := l.closed.at.Add(interval + step) // Close times are rounded down.
	if l.guessed && l.inStep && l.closed.ledger == l.top.ledger && closes.After(due) && closes.Before(l.top.at.Add(interval+step)) {
		due = closes
	}
	for _, last := range []time.Time{l.lastPoll, l.top.at} {
		if rested := last.Add(step); rested.After(due) {
			due = rested
		}
	}
	return due
}

// awaitTurn returns when a ledger after the given one has been seen, or when it is this caller's turn to look for one.
// So however many wait, one polls, and its reply wakes the rest.
func (l *ledgers) awaitTurn(ctx context.Context, after uint32) error {
	for {
		l.mu.Lock()
		now := time.Now()
		wait := l.nextPoll().Sub(now)
		if closed := l.top.ledger > after; closed || wait <= 0 {
			if !closed {
				l.lastPoll = now
			}
			l.mu.Unlock()
			return ctx.Err()
		}
		if l.advanced == nil {
			l.advanced = make(chan struct{})
		}
		advanced := l.advanced
		l.mu.Unlock()
		select {
		case <-advanced:
		case <-time.After(wait):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// LedgerInterval is how long to wait, by our own clock, for there to be another ledger.
func (c *Client) LedgerInterval() time.Duration {
	c.ledgers.mu.Lock()
	defer c.ledgers.mu.Unlock()
	if c.ledgers.top.ledger == 0 {
		return LedgerTime
	}
	return c.ledgers.interval()
}

// Polling is the schedule for waiting until the chain's state changes.
func (c *Client) Polling() backoff.BackOff {
	if c.Queues() {
		return backoff.NewConstantBackOff(c.LedgerInterval() / 3)
	}
	return ctxsync.Polling()
}

// Pace is the time between ledgers by the chain's clock, by which x402 turns ledgers into seconds. It is LedgerTime
// until it has been measured, and for a local network whose pace is far from any public one's.
func (c *Client) Pace() time.Duration {
	c.ledgers.mu.Lock()
	defer c.ledgers.mu.Unlock()
	if mean := c.ledgers.mean; mean >= 3*time.Second && mean <= 3*LedgerTime {
		return mean
	}
	return LedgerTime
}

// RecentLedger is the highest ledger seen, or 0 if no reply has shown it for a ledger's time.
func (c *Client) RecentLedger() uint32 {
	c.ledgers.mu.Lock()
	defer c.ledgers.mu.Unlock()
	if time.Since(c.ledgers.top.at) > c.ledgers.interval() {
		return 0
	}
	return c.ledgers.top.ledger
}

// closeTime gives a ledger's close time, to within a few seconds, if one just before it has told us.
func (l *ledgers) closeTime(ledger uint32) (time.Time, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	later := ledger - min(l.closed.ledger, ledger)
	return l.closed.at.Add(time.Duration(later) * l.mean), l.closed.ledger != 0 && (later == 0 || later <= 2 && l.mean != 0)
}
