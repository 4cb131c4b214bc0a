package plaza

import (
	"maps"
	"slices"

	"souk/internal/world"
)

// perCarry keeps a carry event within world.MaxParamsBytes.
const perCarry = 50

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

// Bequest is what the next round starts from: every character with its place and XP, and the actions under way.
// Visits stay behind, since the zones move.
func (s *State) Bequest() (Opening, []Carry) {
	var carries []Carry
	for actors := range slices.Chunk(slices.Sorted(maps.Keys(s.Characters)), perCarry) {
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
