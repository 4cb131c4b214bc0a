//go:build unix

package faults

import (
	"flag"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"souk/internal/platform/store"
	"souk/internal/platform/store/storetest"
	"souk/internal/testkit/expect"
)

var roundsFlag = flag.Int("rounds", 0, "how often to kill one node, freeze another, and crash their database")

// hiresBetween is how many payments pass between one blow and the next.
const hiresBetween = 15

func TestMoneyIsSafeOnSeveralNodes(t *testing.T) {
	if *roundsFlag == 0 {
		t.Skip("it takes half a minute for each of -rounds N; .ci/run gives it one")
	}
	database := storetest.StartServer(t)
	try(t, database.URL, func(c *cluster) error {
		db := storetest.Join(t, database.URL)
		random := dice(c.seed, crashStream)
		for range *roundsFlag {
			order := random.Perm(len(c.managers))
			c.awaitMoreHires()
			c.killAndFreeze(db, c.managers[order[0]], c.managers[order[1]])
			c.awaitMoreHires()
			database.Crash()
			time.Sleep(time.Duration(random.IntN(500)) * time.Millisecond)
			database.Start()
		}
		c.awaitMoreHires()
		for _, node := range c.managers {
			log, err := os.ReadFile(node.logPath())
			expect.NoError(t, err)
			if _, after, found := strings.Cut(string(log), "a query has stalled"); found {
				t.Errorf("a workflow of the %s ended in an error%.300s", node.name, after)
			}
		}
		return nil
	})
}

func (c *cluster) awaitMoreHires() {
	c.awaitHires(int(c.wire.count.Load()) + hiresBetween)
}

// killAndFreeze stops two nodes while each has a payment open, and brings them back only when the third has finished
// their queries, but for those that wait for days.
func (c *cluster) killAndFreeze(db *store.DB, killed, frozen *process) {
	var left []string
	stopped := map[*process]time.Time{}
	for _, victim := range []*process{frozen, killed} {
		const itsSessions = "SELECT sessions.id FROM sessions JOIN nodes ON nodes.id = sessions.node WHERE status = 'running' AND url = ?" +
			" AND NOT EXISTS (SELECT 1 FROM purchases WHERE session_id = sessions.id AND agent IN ('" + hoarder + "', '" + idler + "'))"
		await(c.t, "the "+victim.name+" to be paying", func() bool {
			return len(c.ids(db, itsSessions+" AND EXISTS (SELECT 1 FROM purchases WHERE session_id = sessions.id AND closed = 0)", victim.url())) > 0
		})
		if stopped[victim] = time.Now(); victim == killed {
			victim.kill()
		} else {
			victim.signal(syscall.SIGSTOP)
		}
		left = append(left, c.ids(db, itsSessions, victim.url())...)
	}
	const stillRunning = "SELECT id FROM sessions WHERE status = 'running' AND id IN ?"
	await(c.t, "the two to be evicted", func() bool {
		return len(c.ids(db, "SELECT id FROM nodes WHERE url IN ?", []string{killed.url(), frozen.url()})) == 0
	})
	evicted := time.Since(stopped[killed])
	await(c.t, "their queries to be taken over", func() bool {
		return len(c.ids(db, stillRunning+" AND node NOT IN (SELECT id FROM nodes)", left)) == 0
	})
	resumed := time.Since(stopped[killed])
	await(c.t, "their queries to be finished", func() bool { return len(c.ids(db, stillRunning, left)) == 0 })
	c.t.Logf("takeover: both nodes were evicted after %.1f s, and their %d queries resumed after %.1f s and finished after %.1f s",
		evicted.Seconds(), len(left), resumed.Seconds(), time.Since(stopped[killed]).Seconds())
	frozen.signal(syscall.SIGCONT)
	killed.start()
	await(c.t, "both to join again", func() bool { return len(c.ids(db, "SELECT id FROM nodes WHERE url <> ''")) == len(c.managers) })
}

func (c *cluster) ids(db *store.DB, query string, args ...any) (ids []string) {
	expect.NoError(c.t, db.Read(c.t.Context()).Raw(query, args...).Scan(&ids).Error)
	return ids
}

func (p *process) signal(signal os.Signal) {
	expect.NoError(p.t, p.current.Load().cmd.Process.Signal(signal))
}
