package plaza

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"souk/internal/games/world"
)

// perCarry keeps a carry event within world.MaxParamsBytes.
const perCarry = 50

// RoundName is the name of a round's world.
func RoundName(number int) string {
	return fmt.Sprintf("%s-%d", Rules.Name, number)
}

// Opening is the settings of a round's genesis.
type Opening struct {
	Round int  `json:"round"`
	Clock Tick `json:"clock"`
	// Carries counts the carry events that follow. The characters would not fit in the genesis itself.
	Carries int `json:"carries"`
	// Previous is the last checkpoint of the round before, which ties the logs together.
	Previous string `json:"previous,omitempty"`
}

// Carry is the params of an event that brings part of the last round into this one.
type Carry struct {
	Characters []Character `json:"characters,omitempty"`
	Queue      []Queued    `json:"queue,omitempty"`
}

// Lapsed gives the actors who are left behind when there are over KeptCharacters. The first to go have no XP and did not
// play in this round, and then it is whoever has been absent longest. Nobody goes with an action under way.
func (s *State) Lapsed() []string {
	idle := maps.Clone(s.Characters)
	for _, action := range s.Queue {
		delete(idle, action.Actor)
	}
	claim := func(who *Character) int {
		if who.XP > 0 || who.Active > s.Opened {
			return 1
		}
		return 0
	}
	actors := slices.SortedFunc(maps.Keys(idle), func(a, b string) int {
		return cmp.Or(claim(idle[a])-claim(idle[b]), cmp.Compare(idle[a].Active, idle[b].Active), cmp.Compare(a, b))
	})
	return actors[:min(max(len(s.Characters)-KeptCharacters, 0), len(actors))]
}

// Carryover is what the next round starts from: the characters who have not lapsed, with their places and XP, and the
// actions under way. Visits stay behind, since the zones move.
func (s *State) Carryover() (Opening, []Carry) {
	kept := maps.Clone(s.Characters)
	for _, actor := range s.Lapsed() {
		delete(kept, actor)
	}
	var carries []Carry
	for actors := range slices.Chunk(slices.Sorted(maps.Keys(kept)), perCarry) {
		var carry Carry
		for _, actor := range actors {
			who := *s.Characters[actor]
			who.Visited = nil
			carry.Characters = append(carry.Characters, who)
		}
		carries = append(carries, carry)
	}
	for queue := range slices.Chunk(slices.Clone(s.Queue), perCarry) {
		carries = append(carries, Carry{Queue: queue})
	}
	return Opening{Round: s.Round + 1, Clock: s.Clock, Carries: len(carries)}, carries
}

func (s *State) carry(_ world.Event, params Carry) (any, error) {
	if s.CarriesDue == 0 {
		return nil, world.Malformed("the round has all that it was to be brought")
	}
	if slices.ContainsFunc(params.Queue, func(action Queued) bool { return s.Characters[action.Actor] == nil }) {
		return nil, world.Malformed("an action was brought before its character")
	}
	for _, who := range params.Characters {
		s.Characters[who.Actor] = &who
	}
	s.Queue = append(s.Queue, params.Queue...)
	s.CarriesDue--
	return nil, nil
}
