package catalog

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"souk/internal/chain/localnet/localnettest"
	"souk/internal/chain/registry"
	"souk/internal/chain/registry/registrytest"
	"souk/internal/chain/stellarrpc"
)

const day = 24 * time.Hour

// twoPages starts a market whose list takes two pages.
func twoPages(t *testing.T) *registrytest.Market {
	m := registrytest.Start(t)
	for n := range 17 {
		m.Register(t, fmt.Sprint("agent_", n), "math", 1000)
	}
	return m
}

// syncAndCompare syncs, and holds the snapshot against the contract's own list.
func syncAndCompare(t *testing.T, c *Catalog, m *registrytest.Market) {
	t.Helper()
	if err := c.Sync(t.Context()); err != nil {
		t.Fatal(err)
	}
	rows, err := m.Contract.List(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range rows {
		if got, _ := c.Snapshot().Agent(want.ID); got != want {
			t.Errorf("the snapshot has %+v; want %+v", got, want)
		}
	}
	active := slices.DeleteFunc(rows, func(a registry.Agent) bool { return !a.Active })
	if got := c.Snapshot().All(); !slices.Equal(got, active) {
		t.Errorf("the snapshot's active agents are %v; want %v", ids(got), ids(active))
	}
}

func TestSyncListsOnceAndThenFollowsEvents(t *testing.T) {
	t.Parallel()
	for name, ledgerClose := range map[string]time.Duration{"open ledger": 0, "closing ledgers": 20 * time.Millisecond} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := registrytest.Start(t, localnettest.Options{LedgerClose: ledgerClose})
			c, proxy := follow(t, m)
			if s := c.Snapshot(); s.Ledger != 0 || !s.SyncedAt.IsZero() || len(s.All()) != 0 {
				t.Errorf("before a sync, the snapshot is %+v", s)
			}
			syncAndCompare(t, c, m)

			for _, write := range []func() (stellarrpc.Result, error){
				func() (stellarrpc.Result, error) {
					return m.Contract.Register(t.Context(), m.Owner, m.Listing("a", "math", 1))
				},
				func() (stellarrpc.Result, error) { return m.Contract.UpdatePrice(t.Context(), m.Owner, "a", 2) },
				func() (stellarrpc.Result, error) {
					return m.Contract.Record(t.Context(), m.Admin, []registry.Record{registrytest.Record(1, "a", registry.Success)})
				},
				func() (stellarrpc.Result, error) { return m.Contract.Retire(t.Context(), m.Owner, "a") },
				func() (stellarrpc.Result, error) {
					return m.Contract.Update(t.Context(), m.Owner, m.Listing("a", "news", 3))
				},
			} {
				result, err := write()
				if err != nil {
					t.Fatal(err)
				}
				before := time.Now()
				syncAndCompare(t, c, m)
				if s := c.Snapshot(); s.Ledger < result.Ledger || s.SyncedAt.Before(before) {
					t.Errorf("the snapshot is of ledger %d at %s; want %d at %s, or later", s.Ledger, s.SyncedAt, result.Ledger, before)
				}
			}
			if lists := proxy.count(listPage); lists != 1 {
				t.Errorf("read %d pages of the list; want 1", lists)
			}
		})
	}
}

func TestARowThatChangesBetweenPagesIsRepaired(t *testing.T) {
	t.Parallel()
	m := twoPages(t)
	c, proxy := follow(t, m)
	proxy.reset(func(method string, nth int) bool {
		if method == listPage && nth == 2 {
			if _, err := m.Contract.Retire(t.Context(), m.Owner, "agent_0"); err != nil {
				t.Error(err)
			}
			m.Net.Advance(10 * stellarrpc.LedgerTime)
		}
		return false
	})
	syncAndCompare(t, c, m)
	if agent, _ := c.Snapshot().Agent("agent_0"); agent.Active {
		t.Error("agent_0 is still active")
	}
}

func TestSyncFollowsEmptyPagesOfEvents(t *testing.T) {
	t.Parallel()
	m := registrytest.Start(t)
	c, proxy := follow(t, m)
	syncAndCompare(t, c, m)
	m.Net.Advance(25_000 * stellarrpc.LedgerTime)
	m.Register(t, "latecomer", "math", 1000)

	proxy.reset(nil)
	syncAndCompare(t, c, m)
	if events, lists := proxy.count(eventPage), proxy.count(listPage); events < 3 || lists != 0 {
		t.Errorf("read %d pages of events and %d of the list; want 3 or more, and 0", events, lists)
	}
}

func TestSyncListsAgainAfterAGap(t *testing.T) {
	t.Parallel()
	m := registrytest.Start(t)
	c, proxy := follow(t, m)
	syncAndCompare(t, c, m)
	m.Register(t, "forgotten", "math", 1000)
	m.Net.Advance(8 * day) // The server keeps 7 days of events.

	proxy.reset(nil)
	syncAndCompare(t, c, m)
	if lists := proxy.count(listPage); lists != 1 {
		t.Errorf("read %d pages of the list; want 1", lists)
	}
}

func TestAFailedSyncLeavesTheSnapshotWhole(t *testing.T) {
	t.Parallel()
	m := twoPages(t)
	c, proxy := follow(t, m)
	failThenRecover := func(when string, f fault) {
		t.Helper()
		before := c.Snapshot()
		rows := before.All()
		proxy.reset(f)
		if err := c.Sync(t.Context()); !errors.Is(err, stellarrpc.ErrUnreachable) {
			t.Errorf("%s: error = %v; want %v", when, err, stellarrpc.ErrUnreachable)
		}
		if c.Snapshot() != before || !slices.Equal(before.All(), rows) {
			t.Errorf("%s: the snapshot changed", when)
		}
		proxy.reset(nil)
		syncAndCompare(t, c, m)
	}

	failThenRecover("page 2 of the first list", failFrom(listPage, 2))

	m.Finish(t, "agent_0", registry.Failure)
	m.Net.Advance(15_000 * stellarrpc.LedgerTime)
	failThenRecover("page 2 of the events", failFrom(eventPage, 2))

	m.Finish(t, "agent_0", registry.Failure)
	m.Net.Advance(8 * day)
	failThenRecover("page 2 of the list after a gap", failFrom(listPage, 2))
}

func TestArchivedIsNotDeleted(t *testing.T) {
	t.Parallel()
	m := registrytest.Start(t)
	m.Register(t, "idle", "news", 1000)
	m.Register(t, "busy", "math", 1000)
	m.Net.Advance(100 * day)
	m.Finish(t, "busy", registry.Success) // Extends the contract's life and its own, past 120 days.

	for i, wait := range []time.Duration{30 * day /* one row lapses */, 130 * day /* everything does */} {
		m.Net.Advance(wait)
		c, _ := follow(t, m)
		syncAndCompare(t, c, m)
		m.Finish(t, "idle", registry.Success)
		syncAndCompare(t, c, m)
		if idle, _ := c.Snapshot().Agent("idle"); idle.JobsDone != int64(i+1) || len(c.Snapshot().All()) != 2 {
			t.Errorf("after %s: %+v", wait, c.Snapshot().All())
		}
	}
	m.Register(t, "newcomer", "math", 1)
}

func TestWaitingCallersShareOnePassThatSeesTheirWrites(t *testing.T) {
	t.Parallel()
	m := registrytest.Start(t)
	c, proxy := follow(t, m)
	syncAndCompare(t, c, m)

	held, release := make(chan struct{}), make(chan struct{})
	proxy.reset(func(_ string, nth int) bool {
		if nth == 1 {
			close(held)
			<-release
		}
		return false
	})
	// The first caller gives up in the middle of its pass, which must not fail those behind it.
	impatient, giveUp := context.WithCancel(t.Context())
	var group sync.WaitGroup
	group.Go(func() { _ = c.Sync(impatient) })
	<-held
	m.Register(t, "fresh", "math", 1000)

	const callers = 20
	waiting := make(chan struct{}, callers)
	for range callers {
		group.Go(func() {
			err := c.Sync(&announcesWait{Context: t.Context(), waiting: waiting})
			if _, found := c.Snapshot().Agent("fresh"); err != nil || !found {
				t.Errorf("Sync = %v, and the new agent is found: %t", err, found)
			}
		})
	}
	for range callers {
		<-waiting
	}
	giveUp()
	group.Wait()
	close(release)
	if passes := c.begun.Load(); passes != 3 {
		t.Errorf("made %d passes; want the first, the abandoned one, and one for all the rest", passes)
	}
}

// announcesWait tells when its holder first waits on it.
type announcesWait struct {
	context.Context
	waiting chan<- struct{}
	once    sync.Once
}

func (a *announcesWait) Done() <-chan struct{} {
	a.once.Do(func() { a.waiting <- struct{}{} })
	return a.Context.Done()
}

// lines hands each log line to a test.
type lines chan string

func (l lines) Write(line []byte) (int, error) {
	l <- string(line)
	return len(line), nil
}

func TestRunReportsAnOutageOnceAndRecovers(t *testing.T) {
	t.Parallel()
	m := registrytest.Start(t)
	m.Register(t, "exact", "math", 1000)
	c, proxy := follow(t, m)
	logged := make(lines, 100)
	c.log = slog.New(slog.NewTextHandler(logged, nil))
	proxy.reset(func(string, int) bool { return c.begun.Load() <= 2 })

	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	go func() {
		c.Run(ctx, func() time.Duration { return time.Millisecond })
		close(logged)
	}()
	for _, want := range []string{"falling behind", "caught up"} {
		if line := <-logged; !strings.Contains(line, want) {
			t.Errorf("logged %q; want %q", line, want)
		}
	}
	if _, found := c.Snapshot().Agent("exact"); !found {
		t.Error("the agent is missing")
	}
	stop()
	for line := range logged {
		t.Errorf("also logged %q", line)
	}
}
