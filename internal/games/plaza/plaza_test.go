package plaza

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"souk/internal/games/world"
	"souk/internal/platform/plaintext"
)

const keeper = "keeper"

type game struct {
	*State
	t      *testing.T
	events int64
}

func open(t *testing.T, opening Opening) *game {
	state, err := Rules.New(world.Genesis{Seed: 7, Settings: encode(t, opening)})
	if err != nil {
		t.Fatal(err)
	}
	return &game{State: state.(*State), t: t}
}

func encode(t *testing.T, value any) json.RawMessage {
	encoded, err := plaintext.JSON(value)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func (g *game) try(actor, kind string, params any) (any, error) {
	g.events++
	action := world.Action{Actor: actor, Type: kind, Params: encode(g.t, params)}
	return g.Apply(world.Event{Position: g.events, Action: action, ByKeeper: actor == keeper})
}

func (g *game) must(actor, kind string, params any) any {
	g.t.Helper()
	result, err := g.try(actor, kind, params)
	if err != nil {
		g.t.Fatal(err)
	}
	return result
}

func (g *game) nextTick() []Receipt {
	return g.must(keeper, KindTick, Tick{Number: g.Clock.Number + 1, At: g.Clock.At + 250}).([]Receipt)
}

// withAda has one character, and one zone that takes in (5, 7) to (7, 9).
func withAda(t *testing.T, at Tile) *game {
	g := open(t, Opening{Round: 1})
	g.must("ada", KindSpawn, Spawn{Name: "Ada"})
	g.nextTick()
	g.Characters["ada"].Tile, g.Zones = at, []Zone{{Name: "Den", Corner: Tile{5, 7}}}
	return g
}

func (g *game) walk(move Move) (receipt Receipt, ticks int) {
	g.must("ada", KindMove, move)
	for ticks = 1; ; ticks++ {
		if receipts := g.nextTick(); len(receipts) > 0 {
			return receipts[0], ticks
		}
	}
}

func TestWalks(t *testing.T) {
	for _, c := range []struct {
		from           Tile
		move           Move
		ticks          int
		status, result string
	}{
		{Tile{14, 19}, Move{"right", 3}, 3, Applied, `{"moved":3,"x":17,"y":19,"xp":0}`},
		{Tile{14, 19}, Move{"down", 1}, 1, Applied, `{"moved":1,"x":14,"y":20,"xp":0}`},
		{Tile{14, 16}, Move{"up", 5}, 3, Applied, `{"moved":2,"x":14,"y":14,"xp":0,"error":"obstacle"}`},
		{Tile{14, 14}, Move{"up", 2}, 1, Rejected, `{"moved":0,"x":14,"y":14,"xp":0,"error":"obstacle"}`},
		{Tile{1, 6}, Move{"left", 5}, 2, Applied, `{"moved":1,"x":0,"y":6,"xp":0,"error":"out_of_bounds"}`},
		{Tile{31, 27}, Move{"down", 1}, 1, Rejected, `{"moved":0,"x":31,"y":27,"xp":0,"error":"out_of_bounds"}`},
		{Tile{4, 7}, Move{"right", 5}, 5, Applied, `{"moved":5,"x":9,"y":7,"xp":10,"checkpoint":"Den"}`},
	} {
		receipt, ticks := withAda(t, c.from).walk(c.move)
		if result := string(encode(t, receipt.Result)); result != c.result || receipt.Status != c.status || ticks != c.ticks {
			t.Errorf("%v from %v: %s %s in %d ticks; want %s %s in %d", c.move, c.from, receipt.Status, result, ticks, c.status, c.result, c.ticks)
		}
	}
}

func TestZoneEarnsOnlyOnce(t *testing.T) {
	g := withAda(t, Tile{4, 7})
	g.walk(Move{"right", 5})
	if again, _ := g.walk(Move{"left", 5}); again.Result.XP != ZoneXP || again.Result.Checkpoint != "" {
		t.Errorf("a second visit gave %+v", again.Result)
	}
}

func TestWalkingAndTalkingAtOnce(t *testing.T) {
	g := withAda(t, Tile{14, 19})
	g.must("ada", KindMove, Move{"right", 2})
	g.must("ada", KindSay, Say{Phrase: "pRAISE ****!", Word: "COFFEE"})
	if g.Characters["ada"].X != 14 || len(g.Chat) != 0 {
		t.Error("an action applied before its tick")
	}
	if receipts := g.nextTick(); len(receipts) != 1 || receipts[0].Result.Text != "Praise coffee!" || receipts[0].Result.X != 15 {
		t.Errorf("the first tick gave %s", encode(t, receipts))
	}
	if _, err := g.try("ada", KindMove, Move{"left", 1}); !errors.Is(err, ErrPending) {
		t.Errorf("a move during a walk gave %v", err)
	}
}

func TestRefusalsChangeNothing(t *testing.T) {
	g := withAda(t, Tile{14, 19})
	g.must("ada", KindSay, Say{Phrase: "Hello!"})
	before := string(encode(t, g.State))
	for _, c := range []struct {
		actor, kind string
		params      any
		want        error
	}{
		{"bob", KindSpawn, Spawn{}, world.ErrMalformed},
		{"bob", KindSpawn, Spawn{Name: "Bob\n"}, world.ErrMalformed},
		{"bob", KindMove, Move{"up", 1}, world.ErrStranger},
		{"ada", KindSay, Say{Phrase: "Yes."}, ErrPending},
		{"ada", "fly", Move{}, world.ErrMalformed},
		{"ada", KindTick, Tick{Number: 99}, world.ErrStranger},
		{"ada", KindEnd, struct{}{}, world.ErrStranger},
		{"ada", KindCarry, Carry{}, world.ErrStranger},
		{keeper, KindSpawn, Spawn{Name: "Keeper"}, world.ErrStranger},
		{keeper, KindTick, g.Clock, world.ErrMalformed},
		{keeper, KindCarry, Carry{Characters: []Character{{Actor: "ada", XP: 999}}}, world.ErrMalformed},
	} {
		if _, err := g.try(c.actor, c.kind, c.params); !errors.Is(err, c.want) || string(encode(t, g.State)) != before {
			t.Errorf("%s %s %+v: got %v, want %v and no change", c.actor, c.kind, c.params, err, c.want)
		}
	}
}

func TestEveryOpenTileCanBeReached(t *testing.T) {
	reached := map[Tile]bool{entrances[0]: true}
	for frontier := []Tile{entrances[0]}; len(frontier) > 0; frontier = frontier[1:] {
		for _, direction := range Directions {
			if to := frontier[0].next(direction); to.barrier() == "" && !reached[to] {
				reached[to], frontier = true, append(frontier, to)
			}
		}
	}
	for i := range Width * Height {
		if at := (Tile{i % Width, i / Width}); (at.barrier() == "" || slices.Contains(entrances, at)) && !reached[at] {
			t.Errorf("%v cannot be reached", at)
		}
	}
}

func TestZonesFollowTheSeedAndNoWalkTouchesTwo(t *testing.T) {
	layouts := map[string]bool{}
	for seed := range world.Dice(50) {
		zones := placeZones(seed)
		if layouts[fmt.Sprint(zones)] = true; len(zones) != len(zoneNames) {
			t.Fatalf("seed %d: %d zones", seed, len(zones))
		}
		for i := range Width * Height * 2 {
			at, touched := Tile{i / 2 % Width, i / 2 / Width}, map[int]bool{-1: true}
			for range MaxSteps {
				touched[slices.IndexFunc(zones, func(z Zone) bool { return z.holds(at) })] = true
				at = at.next([]string{"right", "down"}[i%2])
			}
			if len(touched) > 2 {
				t.Fatalf("seed %d: the walk that ends before %v touches two zones", seed, at)
			}
		}
	}
	if len(layouts) != 50 {
		t.Errorf("50 seeds gave %d layouts", len(layouts))
	}
}

// Published logs replay only while a seed gives the zones that it always gave.
func TestVersionOneZones(t *testing.T) {
	var corners []Tile
	for _, zone := range placeZones(7) {
		corners = append(corners, zone.Corner)
	}
	if got, want := fmt.Sprint(corners), "[{16 22} {10 7} {2 13} {5 18} {23 7} {29 22} {6 4} {28 3}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestFullPlazaIsCarriedWhole(t *testing.T) {
	const large = 1 << 50
	old := open(t, Opening{Round: 1_000_000})
	for i := range MaxCharacters {
		actor := fmt.Sprintf("%056d", i)
		old.Characters[actor] = &Character{
			Actor: actor, Name: strings.Repeat("W", 24), Tile: Tile{31, 27}, XP: large, Active: large, Said: strings.Repeat("w", 40), SaidAt: large,
		}
		old.Queue = append(old.Queue, Queued{ID: "1000000-200000", Actor: actor, Kind: KindMove, Move: Move{"right", 5}, Moved: 4, Checkpoint: zoneNames[1]})
	}
	if _, err := old.try("late", KindSpawn, Spawn{Name: "Late"}); !errors.Is(err, ErrFull) {
		t.Errorf("one too many gave %v", err)
	}
	opening, carries := old.Carryover()
	next := open(t, opening)
	for _, carry := range carries {
		if _, err := next.try("early", KindSpawn, Spawn{Name: "Early"}); !errors.Is(err, ErrBetweenRounds) {
			t.Fatalf("a spawn before the last carry gave %v", err)
		}
		if size := len(encode(t, carry)); size > world.MaxParamsBytes {
			t.Fatalf("a carry has %d bytes", size)
		}
		next.must(keeper, KindCarry, carry)
	}
	if !slices.Equal(next.Queue, old.Queue) || !slices.Equal(encode(t, next.Characters), encode(t, old.Characters)) {
		t.Error("something was lost")
	}
}

func TestAFullPlazaMakesRoomAtTheRoundsEnd(t *testing.T) {
	old := open(t, Opening{Round: 2, Clock: Tick{Number: 100}})
	for actor, who := range map[string]Character{
		"absent": {Active: 99}, "earliest": {Active: 1, XP: 90}, "earlier": {Active: 2, XP: ZoneXP}, "new": {Active: 101}, "entering": {},
	} {
		who.Actor = actor
		old.Characters[actor] = &who
	}
	old.Queue = []Queued{{Actor: "entering", Kind: KindSpawn}}
	crowd := func(size int) {
		for i := len(old.Characters); i < size; i++ {
			old.Characters[fmt.Sprint(i)] = &Character{Actor: fmt.Sprint(i), Active: 50, XP: ZoneXP}
		}
	}
	for over, want := range []string{"[]", "[absent]", "[absent earliest]"} {
		if crowd(KeptCharacters + over); fmt.Sprint(old.Lapsed()) != want {
			t.Errorf("with %d too many, %v lapse", over, old.Lapsed())
		}
	}
	crowd(MaxCharacters)
	opening, carries := old.Carryover()
	next := open(t, opening)
	for _, carry := range carries {
		next.must(keeper, KindCarry, carry)
	}
	if len(next.Characters) != KeptCharacters || next.Characters["new"] == nil || next.Characters["entering"] == nil {
		t.Errorf("%d were kept", len(next.Characters))
	}
	next.must("late", KindSpawn, Spawn{Name: "Late"})
}
