package plazaapi

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"souk/internal/games/plaza"
	"souk/internal/games/world"
	"souk/internal/games/world/worldtest"
	"souk/internal/platform/store"
	"souk/internal/platform/store/storetest"
)

func (p table) verify(name string) (world.Verified, error) {
	var handOver plaza.HandOver
	verified, err := world.Verify(p.tb.Context(), p.LogStore.Source(name), world.Verification{
		Rules: []world.Rules{plaza.Rules}, Each: func(receipt world.Receipt, _ world.State) { handOver.See(receipt.Event) },
	})
	if err != nil {
		return verified, err
	}
	return verified, handOver.Check(p.tb.Context(), verified, p.LogStore.Source)
}

func (p table) replays(name string, want world.Checkpoint) {
	p.tb.Helper()
	verified, err := p.verify(name)
	if err != nil || verified.Checkpoint != want {
		p.tb.Errorf("%s replays to %+v, want %+v (%v)", name, verified.Checkpoint, want, err)
	}
}

func TestIdlePlazaLogsNothing(t *testing.T) {
	p := newTable(t)
	p.step()
	if err := p.advance(t.Context(), time.Now().Add(9*roundLength)); err != nil || p.checkpoint().Size != 1 || p.round.Load().Name() != "plaza-1" {
		t.Errorf("got %+v, %v", p.checkpoint(), err)
	}
}

func TestRoundEndsDuringAWalk(t *testing.T) {
	p := newTable(t)
	ada := p.play("spawn", "", `{"name":"Ada"}`)
	p.findZone(ada)
	bob := p.play("spawn", "", `{"name":"Bob"}`)
	walk := p.start("move", bob.Secret, `{"direction":"left","steps":3}`)
	p.step()
	first := p.round.Load()
	if _, err := p.LogStore.Page(t.Context(), "plaza-1", 0, 1); !errors.Is(err, world.ErrSealed) {
		t.Errorf("the running round's log gave %v", err)
	}
	if err := p.advance(t.Context(), time.Now().Add(roundLength)); err != nil {
		t.Fatal(err)
	}
	p.step()
	if ended := decode[Spawned](t, <-walk, http.StatusOK); *ended.Result.Moved != 3 || ended.Result.X != bob.Result.X-3 {
		t.Errorf("the walk ended with %+v", ended.Result)
	}
	if again := p.play("spawn", ada.Secret, ""); again.Round != "plaza-2" || again.Result.XP != plaza.ZoneXP {
		t.Errorf("in the next round: %+v %+v", again, again.Result)
	}
	if found := p.findZone(ada); found.Result.XP != 2*plaza.ZoneXP {
		t.Errorf("a zone of the next round gave %+v", found.Result)
	}
	last, _ := first.Checkpoint()
	p.replays("plaza-1", last)
	second := p.round.Load()
	if err := p.nextRound(t.Context()); err != nil {
		t.Fatal(err)
	}
	last, _ = second.Checkpoint()
	p.replays("plaza-2", last)
}

func TestAForgedHandOverIsFound(t *testing.T) {
	for name, forge := range map[string]func(*plaza.Opening, []plaza.Carry){
		"more XP":         func(_ *plaza.Opening, carries []plaza.Carry) { carries[0].Characters[0].XP += plaza.ZoneXP },
		"one left behind": func(_ *plaza.Opening, carries []plaza.Carry) { carries[0].Characters = nil },
		"another past":    func(opening *plaza.Opening, _ []plaza.Carry) { opening.Previous = "" },
	} {
		p, ctx := newTable(t), t.Context()
		p.play("spawn", "", `{"name":"Ada"}`)
		opening, carries, err := p.round.Load().end(ctx)
		if err != nil {
			t.Fatal(err)
		}
		forge(&opening, carries)
		next, err := p.openRound(ctx, opening)
		if err != nil {
			t.Fatal(err)
		}
		if err := errors.Join(next.inherit(ctx, carries), p.round.Load().Publish(ctx), next.Publish(ctx)); err != nil {
			t.Fatal(err)
		}
		_, err = p.verify("plaza-2")
		if fault, found := errors.AsType[*world.Fault](err); !found || fault.Kind != world.WrongHandOver {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

// Nothing is closed before the restart, as after a crash.
func TestRestartAtEachStepOfAHandOver(t *testing.T) {
	for done := range 5 {
		t.Run(fmt.Sprint(done, " steps done"), func(t *testing.T) {
			db, ctx := storetest.Open(t), t.Context()
			p := sit(t, worldtest.LogStore(db))
			ada := p.play("spawn", "", `{"name":"Ada"}`)
			p.waitFor(time.Millisecond)
			decode[Spawned](t, p.call("POST", "move", ada.Secret, `{"direction":"right","steps":2}`), http.StatusAccepted)
			p.step()
			var (
				opening plaza.Opening
				carries []plaza.Carry
				next    *round
			)
			for _, step := range []func() error{
				func() (err error) { opening, carries, err = p.round.Load().end(ctx); return err },
				func() (err error) { next, err = p.openRound(ctx, opening); return err },
				func() error { return next.inherit(ctx, carries) },
				func() error { return p.round.Load().Publish(ctx) },
			}[:done] {
				if err := step(); err != nil {
					t.Fatal(err)
				}
			}
			if next != nil {
				defer next.Close()
			}

			restarted, want := sit(t, worldtest.LogStore(db)), plaza.RoundName(1+min(done, 1))
			again := restarted.play("spawn", ada.Secret, "")
			if again.Round != want || again.Name != "Ada" || again.Result.X != ada.Result.X+2 || again.Tick <= p.tick.Load() {
				t.Errorf("got %+v %+v", again, again.Result)
			}
			if sealed, err := restarted.LogStore.Names(ctx, plaza.Rules.Name, true, 9); err != nil || fmt.Sprint(sealed) != "["+want+"]" {
				t.Errorf("sealed: %v, %v", sealed, err)
			}
		})
	}
}

func TestALapsedSecretIsUnknown(t *testing.T) {
	p, ctx := newTable(t), t.Context()
	ada := p.play("spawn", "", `{"name":"Ada"}`)
	opening, carries, err := p.round.Load().end(ctx)
	if err != nil {
		t.Fatal(err)
	}
	for i := range plaza.KeptCharacters { // The second round starts with a crowd who all have XP.
		if i%100 == 0 {
			carries = append(carries, plaza.Carry{})
		}
		last := &carries[len(carries)-1]
		last.Characters = append(last.Characters, plaza.Character{Actor: fmt.Sprint(i), XP: plaza.ZoneXP})
	}
	opening.Carries = len(carries)
	crowded, err := p.openRound(ctx, opening)
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(crowded.inherit(ctx, carries), p.round.Swap(crowded).Publish(ctx), p.nextRound(ctx)); err != nil {
		t.Fatal(err)
	}
	for _, body := range []string{"", `{"name":"Ada"}`} {
		decode[Problem](t, p.call("POST", "spawn", ada.Secret, body), http.StatusUnauthorized)
	}
}

func TestADamagedLogClosesOnlyThePlazaUntilItIsRestored(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := storetest.Open(t)
		exec := func(statement string) {
			if err := db.Write(t.Context(), func(tx *store.Tx) error { return tx.Exec(statement).Error }); err != nil {
				t.Fatal(err)
			}
		}
		sit(t, worldtest.LogStore(db)).play("spawn", "", `{"name":"Ada"}`)
		exec("UPDATE world_events SET event = event || ' ' WHERE position = 1")
		ctx, stop := context.WithCancel(t.Context())
		host := NewHost(ctx, Options{LogStore: worldtest.LogStore(db), Log: slog.New(slog.DiscardHandler)})
		go host.Run(ctx)
		for _, status := range []int{http.StatusServiceUnavailable, http.StatusOK} {
			reply := httptest.NewRecorder()
			host.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, Prefix+"vocabulary", nil))
			decode[Problem](t, reply, status)
			exec("UPDATE world_events SET event = RTRIM(event)")
			time.Sleep(reopenEvery + time.Second)
		}
		stop()
		synctest.Wait()
		if err := host.Close(); err != nil {
			t.Error(err)
		}
	})
}
