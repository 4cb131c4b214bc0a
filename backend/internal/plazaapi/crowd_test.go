package plazaapi

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"souk/internal/games/plaza"
)

const crowdSize = 100

// BenchmarkCrowd has 100 players walk and talk without a pause over HTTP, at the usual tick, while a spectator takes
// screenshots. One operation is a step and a phrase by each. A tick's lateness runs from when it was due until it is
// durable. Run it with -benchtime 100x.
func BenchmarkCrowd(b *testing.B) {
	p := newTable(b)
	server := httptest.NewServer(p)
	defer server.Close()
	server.Client().Transport.(*http.Transport).MaxIdleConnsPerHost = 3 * crowdSize
	send := func(method, path, secret, body string) []byte {
		request, _ := http.NewRequestWithContext(b.Context(), method, server.URL+Prefix+path, strings.NewReader(body))
		if request.Header.Set(passwordHeader, password); secret != "" {
			request.Header.Set("Authorization", "Bearer "+secret)
		}
		response, err := server.Client().Do(request)
		if err != nil {
			b.Error(err)
			return nil
		}
		defer response.Body.Close()
		reply, err := io.ReadAll(response.Body)
		if err != nil || response.StatusCode != http.StatusOK {
			b.Errorf("%s gave %d %.100s (%v)", path, response.StatusCode, reply, err)
		}
		return reply
	}

	p.Tick = defaultTick
	started, firstTick := time.Now(), p.tick.Load()
	p.run()
	var players, watchers sync.WaitGroup
	spawned := make([]Spawned, crowdSize)
	for i := range spawned {
		players.Go(func() {
			_ = json.Unmarshal(send("POST", "spawn", "", fmt.Sprintf(`{"name":"player-%d"}`, i)), &spawned[i])
		})
	}
	players.Wait()

	var lateness []time.Duration
	over := make(chan struct{})
	watchers.Go(func() {
		current, seen := p.round.Load(), p.tick.Load()
		for {
			changed := current.Changed()
			current.View(func(s *plaza.State) {
				if s.Clock.Number > seen {
					seen = s.Clock.Number
					lateness = append(lateness, time.Since(started)-time.Duration(seen-firstTick)*defaultTick)
				}
			})
			select {
			case <-changed:
			case <-over:
				return
			}
		}
	})
	watchers.Go(func() {
		for {
			select {
			case <-time.After(screenshotLife):
				send("GET", "screenshot", "", "")
			case <-over:
				return
			}
		}
	})

	b.ResetTimer()
	latencies := make([][]time.Duration, 2*crowdSize)
	for i := range latencies {
		players.Go(func() {
			dice := rand.New(rand.NewPCG(1, uint64(i)))
			for range b.N {
				path, body, sent := "say", `{"phrase":"Hello!"}`, time.Now()
				if i%2 == 0 {
					path, body = "move", fmt.Sprintf(`{"direction":%q}`, plaza.Directions[dice.IntN(4)])
				}
				send("POST", path, spawned[i/2].Secret, body)
				latencies[i] = append(latencies[i], time.Since(sent))
			}
		})
	}
	players.Wait()
	b.StopTimer()
	close(over)
	watchers.Wait()
	report(b, "tick-late", lateness)
	report(b, "receipt", slices.Concat(latencies...))
}

func report(b *testing.B, name string, times []time.Duration) {
	slices.Sort(times)
	for _, percent := range []int{50, 99} {
		b.ReportMetric(times[len(times)*percent/100].Seconds()*1000, fmt.Sprintf("%s-p%d-ms", name, percent))
	}
}
