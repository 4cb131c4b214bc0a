package cityhost

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"souk/internal/games/city"
	"souk/internal/games/world"
	"souk/internal/games/world/worldtest"
	"souk/internal/platform/store"
	"souk/internal/platform/store/storetest"
	"souk/internal/testkit/expect"
)

var logEvents = flag.Int64("events", 1_000_000, "the length of the log that BenchmarkStartUp opens")

// playOn grows the log with a busy city's mix: each second a tick, and ten actions by some of 200 players, legal or not.
func playOn(b *testing.B, host *Host, size int64) {
	dice := rand.New(rand.NewPCG(1, uint64(size)))
	second := func(turn *turn) error {
		for range 10 {
			name := fmt.Sprint("Player ", dice.IntN(200))
			key := host.Players.Derive(name)
			if _, known := turn.State.AgentByName(name); !known {
				expect.Must(turn.Act(key, city.EventRegister, city.Manifest{Name: name}))
				continue
			}
			choices := []city.Action{
				{Type: city.Wait}, {Type: city.BuyItem, Product: "water"}, {Type: city.Consume, Product: "water"},
				{Type: city.InspectLand, PlotID: fmt.Sprint("plot-", 1+dice.IntN(40))},
				{Type: city.PickUpRubbish, RubbishID: fmt.Sprint("rubbish-", turn.State.LastRubbish)},
				{Type: city.Buy, BusinessID: fmt.Sprint("b", 1+dice.IntN(10))},
			}
			action := choices[dice.IntN(len(choices))]
			expect.Must(turn.Act(key, action.Type, action.Params()))
		}
		return host.advance(turn, host.tick(1, time.Now()))
	}
	for host.World.Size() < size {
		err := host.World.Do(b.Context(), func(turn *turn) (err error) {
			for i := 0; i < 200 && err == nil && turn.State.LogPosition < size; i++ {
				err = second(turn)
			}
			return err
		})
		if err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkReplay checks every signature, outcome and hash of a city's log.
func BenchmarkReplay(b *testing.B) {
	logStore := newLogStore(b)
	host := open(b, logStore, Config{HouseAgents: true})
	playOn(b, host, 20_000)
	for b.Loop() {
		expect.Must(world.Verify(b.Context(), logStore.Source(Name), world.Verification{Rules: []world.Rules{city.Rules}}))
	}
	b.ReportMetric(float64(host.World.Size())*float64(b.N)/b.Elapsed().Seconds(), "events/s")
}

// BenchmarkStartUp opens a long log after a clean stop, and after a crash just before a snapshot was due.
func BenchmarkStartUp(b *testing.B) {
	const unsaved = 4900
	db, config := storetest.Open(b), Config{HouseAgents: true}
	logStore := worldtest.LogStore(db)
	growTo := func(size int64) (snapshot string) {
		host := open(b, logStore, config)
		playOn(b, host, size)
		_ = host.World.Close()
		db.Read(b.Context()).Raw("SELECT snapshot FROM worlds").Scan(&snapshot)
		return snapshot
	}
	stale := growTo(*logEvents - unsaved)
	fresh := growTo(*logEvents)
	for _, start := range []struct{ name, snapshot string }{{"clean", fresh}, {"crashed", stale}} {
		b.Run(start.name, func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				if err := db.Write(b.Context(), func(tx *store.Tx) error { return tx.Exec("UPDATE worlds SET snapshot = ?", start.snapshot).Error }); err != nil {
					b.Fatal(err)
				}
				b.StartTimer()
				_ = open(b, logStore, config).World.Close()
			}
		})
	}
}

// BenchmarkFounding is what the first command on a data folder pays for the city.
func BenchmarkFounding(b *testing.B) {
	for b.Loop() {
		b.StopTimer()
		logStore := newLogStore(b)
		b.StartTimer()
		open(b, logStore, Config{HouseAgents: true})
	}
}

// BenchmarkReopening is what each later command pays, if the clock is an hour behind.
func BenchmarkReopening(b *testing.B) {
	logStore, config := newLogStore(b), Config{HouseAgents: true}
	host := open(b, logStore, config)
	for b.Loop() {
		expect.Must(host.World.Record(b.Context(), city.EventTick, city.Tick{Seconds: 1, At: time.Now().Add(-time.Hour).UnixMilli()}))
		_ = host.World.Close()
		host = open(b, logStore, config)
	}
}
