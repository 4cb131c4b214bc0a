package stellarrpc

import (
	"math/rand/v2"
	"testing"
	"time"
)

// A chain whose ledgers come at a pace, give or take a tenth, is polled when nextPoll says.
func TestPollsAreFewAndPrompt(t *testing.T) {
	for _, pace := range []time.Duration{200 * time.Millisecond, time.Second, 4 * time.Second, 7 * time.Second} {
		for name, skew := range map[string]time.Duration{"right": 0, "a little slow": -3 * time.Second, "a day off": 24 * time.Hour} {
			const settled, total = 5, 100
			random, l := rand.New(rand.NewPCG(1, 2)), &ledgers{}
			now, latest := time.Unix(1_800_000_000, 0), uint32(1000)
			closed := now.Add(-pace / 3)
			next := closed.Add(pace)
			var polls int
			var late time.Duration
			for latest < 1000+total {
				before := latest
				for !next.After(now) {
					latest, closed = latest+1, next
					next = next.Add(pace*9/10 + time.Duration(random.Int64N(int64(pace/5))))
				}
				at := closed.Add(-skew)
				l.note(ledgerRange{latest, 1, at.Unix(), at.Add(-time.Duration(latest-1) * pace).Unix()}, now)
				if latest > 1000+settled {
					if polls++; latest != before {
						late += now.Sub(closed)
					}
				}
				l.lastPoll, now = now, l.nextPoll()
			}
			if each, meanLate := float64(polls)/(total-settled), late/(total-settled); each > 3 || meanLate > pace/3 {
				t.Errorf("at %s a ledger, with a clock that is %s: %.1f polls a ledger, which is seen %s late", pace, name, each, meanLate)
			}
		}
	}
}
