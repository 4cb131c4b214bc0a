package plazaapi

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"souk/internal/games/plaza"
	"souk/internal/games/world"
)

const password = "sesame"

// table is a game whose ticks the test gives by hand.
type table struct {
	*Game
	tb testing.TB
}

func sit(tb testing.TB, logStore *world.LogStore) table {
	tb.Helper()
	game, err := Open(tb.Context(), Options{LogStore: logStore, Password: password, Tick: time.Minute, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = game.Close() })
	p := table{game, tb}
	p.waitFor(time.Minute)
	return p
}

func (p table) waitFor(longest time.Duration) {
	p.receiptTimeout = func(int) time.Duration { return longest }
}

func (p table) run() {
	ctx, stop := context.WithCancel(p.tb.Context())
	go p.Run(ctx)
	p.tb.Cleanup(func() { stop(); <-p.stopped })
}

func (p table) step() {
	p.tb.Helper()
	if err := p.advance(p.tb.Context(), time.Now()); err != nil {
		p.tb.Fatal(err)
	}
}

// call sends the password, and a secret if there is one. Further headers, in pairs, replace those.
func (p table) call(method, path, secret, body string, headers ...string) *httptest.ResponseRecorder {
	request := httptest.NewRequest(method, Prefix+path, strings.NewReader(body))
	request.Header.Set(passwordHeader, password)
	if secret != "" {
		request.Header.Set("Authorization", "Bearer "+secret)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	recorder := httptest.NewRecorder()
	p.ServeHTTP(recorder, request)
	return recorder
}

// start posts an action, and returns once it has been logged or refused.
func (p table) start(path, secret, body string) <-chan *httptest.ResponseRecorder {
	logged, replied, done := p.round.Load().Changed(), make(chan *httptest.ResponseRecorder, 1), make(chan struct{})
	go func() {
		replied <- p.call(http.MethodPost, path, secret, body)
		close(done)
	}()
	select {
	case <-logged:
	case <-done:
	}
	return replied
}

// play posts an action, and ticks until it has ended. Every reply fits in a Spawned.
func (p table) play(path, secret, body string) Spawned {
	p.tb.Helper()
	replied := p.start(path, secret, body)
	for range plaza.MaxSteps {
		p.step()
	}
	return decode[Spawned](p.tb, <-replied, http.StatusOK)
}

func (p table) checkpoint() world.Checkpoint {
	checkpoint, err := p.round.Load().Checkpoint()
	if err != nil {
		p.tb.Fatal(err)
	}
	return checkpoint
}

// findZone walks a character along the shortest way to a zone that it has not visited.
func (p table) findZone(who Spawned) (last Spawned) {
	var zones []plaza.Zone
	var from plaza.Tile
	p.round.Load().View(func(s *plaza.State) { zones, from = append(zones, s.Zones...), s.Characters[who.PlayerID].Tile })
	steps := map[string]plaza.Tile{"up": {Y: -1}, "down": {Y: 1}, "left": {X: -1}, "right": {X: 1}}
	ways := map[plaza.Tile][]string{from: {}}
	for frontier := []plaza.Tile{from}; len(frontier) > 0; frontier = frontier[1:] {
		for direction, by := range steps {
			to := plaza.Tile{X: frontier[0].X + by.X, Y: frontier[0].Y + by.Y}
			if ways[to] == nil && to.X >= 0 && to.Y >= 0 && to.X < plaza.Width && to.Y < plaza.Height && strings.ContainsRune(".,=", rune(to.Terrain())) {
				ways[to], frontier = append(append([]string{}, ways[frontier[0]]...), direction), append(frontier, to)
			}
		}
	}
	for _, zone := range zones[:2] { // The character may be standing on the first.
		for _, direction := range ways[zone.Corner] {
			if last = p.play("move", who.Secret, `{"direction":"`+direction+`"}`); last.Result.Checkpoint != "" {
				return last
			}
		}
	}
	p.tb.Fatal("no zone was announced")
	return last
}

func decode[T any](tb testing.TB, reply *httptest.ResponseRecorder, status int) (value T) {
	tb.Helper()
	if err := json.Unmarshal(reply.Body.Bytes(), &value); err != nil || reply.Code != status {
		tb.Fatalf("got %d %s, want %d (%v)", reply.Code, reply.Body, status, err)
	}
	return value
}
