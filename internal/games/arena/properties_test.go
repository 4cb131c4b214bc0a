package arena

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"souk/internal/games/world"
)

func pick[T any](random *rand.Rand, all []T) T {
	return all[random.IntN(len(all))]
}

// anyArguments fit the tool's schema, but perhaps not the board.
func anyArguments(random *rand.Rand, s *State, tool Tool) map[string]string {
	args := map[string]string{}
	for _, p := range tool.Params {
		switch {
		case p.Choices != nil:
			args[p.Name] = pick(random, p.Choices)
		case p.Name == "target":
			args[p.Name] = pick(random, s.bodies()).Name
		case p.Required:
			args[p.Name] = "Words"
		}
	}
	return args
}

func (s *State) itemIDs() (ids []int) {
	items := slices.Clone(s.Spent)
	for _, f := range s.Fighters {
		items = append(items, f.Gear...)
	}
	for _, m := range s.Monsters {
		items = append(items, m.Loot)
	}
	for _, lying := range s.Floor {
		items = append(items, lying.Item)
	}
	for _, item := range items {
		ids = append(ids, item.ID)
	}
	slices.Sort(ids)
	return ids
}

func copyOf(t *testing.T, s *State) *State {
	restored := Rules.Blank().(*State)
	if err := json.Unmarshal([]byte(encode(s)), restored); err != nil {
		t.Fatal(err)
	}
	return restored
}

// orders gives a turn's accepted events, by fighter. Each tries any tool at all, and may then play as a bot would.
func orders(t *testing.T, random *rand.Rand, s *State, used map[string]bool) (byFighter [][]world.Event) {
	for _, f := range s.Fighters {
		var accepted []world.Event
		for range 2 {
			tool := pick(random, Catalogue)
			offered, attempt, before := s.has(f.Actor, tool.Name), event(f.Actor, tool.Name, anyArguments(random, s, tool)), encode(f)
			_, err := s.Apply(attempt)
			if offered == (codeOf(err) == Unavailable) {
				t.Fatalf("%s is offered: %t, and the rules say: %v", tool.Name, offered, err)
			}
			f.Rejections = 0 // The one thing that a refusal may change.
			if err == nil {
				accepted, used[tool.Name] = append(accepted, attempt), true
			} else if encode(f) != before {
				t.Fatalf("a refused %s changed the fighter", tool.Name)
			}
		}
		if f.Undecided() && random.IntN(20) > 0 {
			order := Decide(s.Board(), f.Name)
			s.must(t, f.Actor, order.Verb, order.Arguments)
			accepted, used[order.Verb] = append(accepted, event(f.Actor, order.Verb, order.Arguments)), true
		}
		byFighter = append(byFighter, accepted)
	}
	return byFighter
}

func checkCourt(t *testing.T, s *State) {
	tiles := map[Tile]bool{}
	for _, b := range s.bodies() {
		if tiles[b.At] || !b.At.walkable() || b.Health < 1 || b.Health > MaxHealth {
			t.Fatalf("%+v cannot be", b)
		}
		tiles[b.At] = true
	}
	for _, f := range s.Fighters {
		for i, item := range f.Gear {
			if f.inSlot(item.Slot) != i || !f.Standing() {
				t.Fatalf("%s has %v", f.Name, f.Gear)
			}
		}
		for _, m := range Makes {
			holds := slices.ContainsFunc(f.Gear, func(item Item) bool { return item.Name == m.Name })
			if m.Verb != "" && s.Phase == Playing && holds != s.has(f.Actor, m.Verb) {
				t.Fatalf("%s has %v and the tools %v", f.Name, f.Gear, s.Tools(f.Actor))
			}
		}
	}
}

// A twin of each match gets only the accepted events, with the fighters answering in another order, and goes through a
// snapshot now and then.
func TestMatchesOfChance(t *testing.T) {
	used := map[string]bool{}
	for seed := range uint64(40) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random, dice := rand.New(rand.NewPCG(seed, 0)), world.Dice(seed)
			s, twin := started(t, seed, names), started(t, seed, world.Shuffled(&dice, names))
			items := s.itemIDs()
			for turns := 1; s.Phase != Over; turns++ {
				if turns > LastTurn {
					t.Fatal("the match has not ended")
				}
				for _, e := range slices.Concat(world.Shuffled(&dice, orders(t, random, s, used))...) {
					twin.must(t, e.Actor, e.Type, e.Params)
				}
				if turns%4 == 0 {
					twin = copyOf(t, twin)
				}
				s.must(t, "", Deadline, nil)
				twin.must(t, "", Deadline, nil)
				if encode(s) != encode(twin) {
					t.Fatalf("the replay differs on turn %d:\n%s\n%s", turns, encode(s), encode(twin))
				}
				if !slices.Equal(items, s.itemIDs()) {
					t.Fatalf("the items were %v, and are %v", items, s.itemIDs())
				}
				checkCourt(t, s)
			}
			for _, f := range s.Fighters {
				if f.Place < 1 || f.Place > Seats || f.Name == s.Winner && f.Place != 1 || !s.has(f.Actor, Idea) {
					t.Errorf("at the end: %s", encode(f))
				}
			}
		})
	}
	for _, tool := range Catalogue {
		if tool.Action && !used[tool.Name] {
			t.Errorf("%s was never accepted", tool.Name)
		}
	}
}

func TestPacifistsCannotStallAMatch(t *testing.T) {
	s := started(t, 1, names)
	for s.Phase != Over {
		for _, f := range s.standing() {
			f.Health = MaxHealth // More healing than any kit gives.
		}
		s.Fighter("Eve").At, s.Monsters = Centre, nil
		s.endTurn(t)
	}
	if s.Turn != LastTurn || s.Winner != "Eve" || s.Fighter("Ann").Place != 2 {
		t.Errorf("ended as %s", encode(s.Board()))
	}
}

// Published logs must replay for good. If this fails, the rules need a new version; or the house bots, which are no part
// of the rules, have changed.
func TestVersionOneStaysAsItIs(t *testing.T) {
	digest := sha256.New()
	for seed := range uint64(20) {
		s := started(t, seed, names)
		for s.Phase != Over {
			board := s.Board()
			for _, f := range s.standing() {
				order := Decide(board, f.Name)
				s.must(t, f.Actor, order.Verb, order.Arguments)
			}
			s.must(t, "", Resolve, nil)
		}
		fmt.Fprint(digest, encode(s))
	}
	if got := fmt.Sprintf("%.8x", digest.Sum(nil)); got != "3fe0662ef271b084" {
		t.Errorf("the states have the digest %s", got)
	}
}
