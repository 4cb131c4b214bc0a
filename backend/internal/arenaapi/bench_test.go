package arenaapi

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"souk/internal/games/arena"
	"souk/internal/games/world"
)

const (
	benchArenas = 20
	benchTurn   = 3 * time.Second
	// On every fourth turn, the first fighter who stands lets the deadline pass.
	benchMissEvery = 4
)

type timings struct {
	sync.Mutex
	turns, lateness []time.Duration
	// unplanned counts the orders that came too late without meaning to.
	unplanned int
}

func (t *timings) add(to *[]time.Duration, d time.Duration) {
	t.Lock()
	defer t.Unlock()
	*to = append(*to, d)
}

// BenchmarkTwentyArenas plays 20 whole matches at once, each of six agents over HTTP who take no time to think.
// Turn latency is the time of the call whose order ends a turn. Lateness is from a deadline to when an agent knows that
// the turn has ended.
func BenchmarkTwentyArenas(b *testing.B) {
	var measured timings
	for b.Loop() {
		r := serve(b, benchTurn, benchTurn)
		var agents sync.WaitGroup
		for i := range benchArenas * arena.Seats {
			key, name := r.join().Key, "Agent"+string(rune('a'+i%arena.Seats))
			r.must(key, arena.ChooseName, arena.Arguments{Name: name})
			agents.Go(func() {
				if err := r.playTimed(key, name, &measured); err != nil {
					b.Error(err)
				}
			})
		}
		agents.Wait()
	}
	for name, all := range map[string][]time.Duration{"turn": measured.turns, "late": measured.lateness} {
		slices.Sort(all)
		b.ReportMetric(all[len(all)/2].Seconds()*1000, name+"-p50-ms")
		b.ReportMetric(all[len(all)*99/100].Seconds()*1000, name+"-p99-ms")
	}
	b.ReportMetric(float64(measured.unplanned), "missed-turns")
}

func (r rig) playTimed(key, name string, measured *timings) error {
	for {
		now, err := r.call(key, arena.Wait, arena.Arguments{})
		if err != nil || now.Phase == arena.Over || now.You.Fall != nil {
			return err
		}
		first := slices.IndexFunc(now.Board.Fighters, func(f arena.Figure) bool { return f.Fall == nil })
		switch {
		case !now.YourTurn:
		case now.Turn%benchMissEvery == 0 && now.Board.Fighters[first].Name == name:
			time.Sleep(time.Duration(now.SecondsRemaining*float64(time.Second)) + time.Millisecond)
		default:
			if err := r.orderTimed(key, arena.Decide(*now.Board, name), now.Turn, measured); err != nil {
				return err
			}
		}
	}
}

func (r rig) orderTimed(key string, order arena.Order, turn int, measured *timings) error {
	order.Turn = world.Whole(turn)
	sent := time.Now()
	after, err := r.call(key, order.Verb, order.Arguments)
	switch {
	case err != nil && strings.Contains(err.Error(), "wrong_turn"):
		measured.Lock()
		defer measured.Unlock()
		measured.unplanned++
		return nil
	case err != nil:
		return err
	case after.Turn > turn || after.Phase == arena.Over:
		measured.add(&measured.turns, time.Since(sent))
	case turn%benchMissEvery == 0:
		// The reply was made before it arrived, so this is late by the trip, as the news of the turn's end will be.
		due := time.Now().Add(time.Duration(after.SecondsRemaining * float64(time.Second)))
		_, err = r.call(key, arena.Wait, arena.Arguments{})
		measured.add(&measured.lateness, time.Since(due))
	}
	return err
}
