package world_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"

	"souk/internal/games/world"
	"souk/internal/games/world/worldtest"
	"souk/internal/platform/store/storetest"
)

func TestARaceIsSettledByLogOrder(t *testing.T) {
	g := newGame(t)
	receipts := make([]world.Receipt, 20)
	var racing sync.WaitGroup
	for i := range receipts {
		racing.Go(func() {
			var err error
			if receipts[i], err = g.Act(t.Context(), worldtest.Key(fmt.Sprint(i)), "claim", claim{"north"}); err != nil {
				t.Error(err)
			}
		})
	}
	racing.Wait()
	for _, receipt := range receipts {
		if won := receipt.Rejection == nil; won != (receipt.Position == 1) || !won && receipt.Rejection.Code != "taken" {
			t.Errorf("event %d ended as %+v", receipt.Position, receipt.Rejection)
		}
	}
	if size := g.verify().Checkpoint.Size; size != 21 {
		t.Errorf("the log has %d events, want the genesis and all 20 claims", size)
	}
}

func TestRefusedActionsLeaveNoTrace(t *testing.T) {
	g := newGame(t)
	first := g.claim("alice", "north").Action
	signed := func(origin string, seq int64, kind string, change func(*world.Action)) world.Action {
		action, err := world.Sign(bob, origin, seq, kind, claim{"south"})
		if err != nil {
			t.Fatal(err)
		}
		change(&action)
		return action
	}
	changed := func(change func(*world.Action)) world.Action { return signed(g.Origin(), 1, "claim", change) }
	params := func(text string) world.Action {
		return changed(func(a *world.Action) { a.Params = json.RawMessage(text) })
	}
	same := func(*world.Action) {}
	before := g.checkpoint()
	for name, c := range map[string]struct {
		action world.Action
		want   error
	}{
		"repeated":         {first, world.ErrSequence},
		"skips a number":   {signed(g.Origin(), 2, "claim", same), world.ErrSequence},
		"another world's":  {signed(g.Origin()+"-2", 1, "claim", same), world.ErrSignature},
		"other params":     {params(`{"plot":"east"}`), world.ErrSignature},
		"another's name":   {changed(func(a *world.Action) { a.Actor = alice.Address() }), world.ErrSignature},
		"no signature":     {changed(func(a *world.Action) { a.Signature = nil }), world.ErrSignature},
		"no address":       {changed(func(a *world.Action) { a.Actor = "bob" }), world.ErrMalformed},
		"says it is held":  {changed(func(a *world.Action) { a.Held = true }), world.ErrMalformed},
		"white space":      {params(`{ "plot":"south"}`), world.ErrMalformed},
		"not an object":    {params(`[]`), world.ErrMalformed},
		"not UTF-8":        {params("{\"plot\":\"\xff\"}"), world.ErrMalformed},
		"too long":         {params(`{"plot":"` + strings.Repeat("x", world.MaxParamsBytes) + `"}`), world.ErrMalformed},
		"unknown type":     {signed(g.Origin(), 1, "steal", same), world.ErrMalformed},
		"a second genesis": {signed(g.Origin(), 1, "genesis", same), world.ErrMalformed},
		"a player's tick":  {signed(g.Origin(), 1, "tick", same), world.ErrStranger},
	} {
		if _, err := g.Submit(t.Context(), c.action); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
	if after := g.checkpoint(); after != before || g.NextSeq(bob.Address()) != 1 {
		t.Errorf("the world changed from %+v to %+v", before, after)
	}
}

func TestSignedBytesSurviveTheLog(t *testing.T) {
	g := newGame(t)
	g.claim("alice", "<b>&\u2028\x00é")
	action, err := world.Sign(bob, g.Origin(), 1, "claim", json.RawMessage("{\"plot\":\"\u2028\\u003c<\",\"n\":1.0e2}"))
	if err == nil {
		_, err = g.Submit(t.Context(), action)
	}
	if err != nil {
		t.Fatal(err)
	}
	if size := g.verify().Checkpoint.Size; size != 3 {
		t.Errorf("got %d events", size)
	}
}

func TestAWorldOpensAsItWas(t *testing.T) {
	for name, stop := range map[string]func(game){
		"closed":                func(g game) { _ = g.Close() },
		"crashed":               func(game) {},
		"no snapshot":           func(g game) { g.sql("UPDATE worlds SET snapshot = ''") },
		"another build's cache": func(g game) { g.sql(`UPDATE worlds SET snapshot = replace(snapshot, '"dice"', '"seed"')`) },
	} {
		t.Run(name, func(t *testing.T) {
			g := newGame(t)
			g.claim("alice", "north")
			g.tick(3)
			g.claim("bob", "north")
			want := g.checkpoint()
			stop(g)
			again := openGame(t, g.db)
			if got := again.checkpoint(); got != want {
				t.Errorf("got %+v, want %+v", got, want)
			}
			if receipt := again.claim("bob", "south"); receipt.Seq != 2 || receipt.Position != want.Size {
				t.Errorf("the next event is %+v", receipt.Event)
			}
			again.verify()
		})
	}
}

func TestAStartAfterACrashReadsOnlyWhatFollowsTheSnapshot(t *testing.T) {
	if testing.Short() {
		t.Skip("signs thousands of events")
	}
	g := newGame(t)
	g.tick(5000)
	g.tick(2)
	g.sql("UPDATE world_events SET event = 'unread' WHERE position = 10")
	if got, want := openGame(t, g.db).checkpoint(), g.checkpoint(); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestADamagedLogDoesNotOpen(t *testing.T) {
	for statement, want := range map[string]string{
		"DELETE FROM world_events WHERE position = 2":                               "event 2: it is missing",
		"UPDATE world_events SET event = replace(event, 'north', 'south')":          "event 1: it has been changed",
		"DELETE FROM world_events":                                                  "its log is missing",
		"UPDATE world_events SET event = replace(event, 'commons', 'uncommons   ')": "event 0: it has been changed",
	} {
		g := newGame(t)
		g.claim("alice", "north")
		g.tick(3)
		g.sql(statement)
		if _, err := world.Open[*commons](t.Context(), worldtest.LogStore(g.db), founding); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", statement, err, want)
		}
	}
}

func TestAWorldNeedsItsKeeperAndItsRules(t *testing.T) {
	db, newer := storetest.Open(t), founding
	newer.Rules.Version = 2
	worldtest.Open[*commons](t, worldtest.LogStore(db), newer)
	if _, err := world.Open[*commons](t.Context(), worldtest.LogStore(db), founding); !errors.Is(err, world.ErrUnknownRules) {
		t.Errorf("older rules: got %v", err)
	}
	_, err := world.Open[*commons](t.Context(), world.NewLogStore(db, bob, slog.New(slog.DiscardHandler)), newer)
	if err == nil || !strings.Contains(err.Error(), "not this node's") {
		t.Errorf("another key: got %v", err)
	}
}

func TestAPanicInTheRulesUndoesOnlyItsOwnTurn(t *testing.T) {
	g := newGame(t)
	g.tick(2)
	before := g.checkpoint()
	err := g.Do(t.Context(), func(turn *world.Turn[*commons]) error {
		_, _ = turn.Record("tick", nil)
		_, _ = turn.Act(alice, "explode", nil)
		return nil
	})
	if err == nil || g.checkpoint() != before {
		t.Fatalf("got %v, and the checkpoint %+v", err, g.checkpoint())
	}
	g.tick(1)
	if ticks := g.verify().State.(*commons).Ticks; ticks != 3 {
		t.Errorf("got %d ticks, want 3", ticks)
	}
}

func TestOfTwoWritersOneFailsAndThenCatchesUp(t *testing.T) {
	first := newGame(t)
	second := openGame(t, first.db)
	first.claim("alice", "north")
	if _, err := second.Act(t.Context(), bob, "claim", claim{"north"}); err == nil {
		t.Fatal("both wrote event 1")
	}
	second.View(func(c *commons) {
		if c.Owners["north"] == bob.Address() {
			t.Error("readers see an event that was not stored")
		}
	})
	if receipt := second.claim("bob", "north"); receipt.Rejection == nil {
		t.Error("the second writer did not learn of the first one's event")
	}
	second.verify()
}

func TestASealedLogComesOutWhenPublished(t *testing.T) {
	logStore, round := worldtest.LogStore(storetest.Open(t)), founding
	round.Sealed = true
	w := worldtest.Open[*commons](t, logStore, round)
	how := world.Verification{Rules: []world.Rules{rules}}
	early, err := world.Verify(t.Context(), logStore.Source(round.Name), how)
	if !errors.Is(err, world.ErrSealed) || early.Checkpoint.Size != 1 {
		t.Fatalf("got %+v, %v", early, err)
	}
	if _, err := w.Record(t.Context(), "tick", nil); err != nil {
		t.Fatal(err)
	}
	if err := w.Publish(t.Context()); err != nil {
		t.Fatal(err)
	}
	if _, err := w.Record(t.Context(), "tick", nil); !errors.Is(err, world.ErrClosed) {
		t.Errorf("an event after the end: got %v", err)
	}
	how.Earlier.Note = early.Checkpoint.Note
	if late, err := world.Verify(t.Context(), logStore.Source(round.Name), how); err != nil || late.Checkpoint.Size != 2 {
		t.Errorf("got %+v, %v", late, err)
	}
}

func TestTokensAreStoredHashedAndCanBeRotated(t *testing.T) {
	g := newGame(t)
	players := g.logStore.Players("city")
	key, token, err := players.Enrol(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	var stored string
	if err := g.db.Read(t.Context()).Raw("SELECT actor || handle || token_hash FROM world_players").Scan(&stored).Error; err != nil {
		t.Fatal(err)
	}
	if strings.Contains(stored, token) || strings.Contains(stored, key.Seed()) {
		t.Errorf("a secret is stored: %s", stored)
	}
	if _, err := g.logStore.Players("plaza").ByToken(t.Context(), token); !errors.Is(err, world.ErrUnknownPlayer) {
		t.Errorf("in another realm: got %v", err)
	}
	rotated, err := players.Rotate(t.Context(), token)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := players.ByToken(t.Context(), token); !errors.Is(err, world.ErrUnknownPlayer) {
		t.Errorf("the old token: got %v", err)
	}
	if found, err := players.ByToken(t.Context(), rotated); err != nil || found.Address() != key.Address() {
		t.Errorf("the new token: got %v", err)
	}
}

// Stored logs depend on these numbers, which are the first outputs of SplitMix64 from the seed 1234567.
func TestDiceNeverChange(t *testing.T) {
	dice := world.Dice(1234567)
	for _, want := range []uint64{6457827717110365317, 3203168211198807973, 9817491932198370423} {
		if got := dice.Roll(1_000_000); got != int(want%1_000_000) {
			t.Errorf("got %d, want %d", got, want%1_000_000)
		}
	}
}
