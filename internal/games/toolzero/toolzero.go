// Package toolzero is the rules of tool-zero, an escape room for one agent whose only interface is its tool list.
// This package gives the solution away; docs/games/tool-zero.md does not.
package toolzero

import (
	"encoding/json"
	"fmt"
	"slices"

	"souk/internal/games/world"
)

// Rules is the rule set. Each run is a world of its own.
var Rules = world.Rules{Name: "tool-zero", Version: 1, New: begin, Blank: func() world.State { return new(State) }}

// KindCall is the only type of event.
const KindCall = "call"

// maxCalls bounds a run's log.
const maxCalls = 500

// Call is the params of an event.
type Call struct {
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
}

// Stage is how far the player has come.
type Stage int

// Each stage is named for what the player has to do in it.
const (
	Ring Stage = iota
	Engrave
	Forge
	Leave
	Escaped
)

// State is one run. Its zero value has the tools that every run starts with.
type State struct {
	Puzzle Puzzle `json:"puzzle"`
	// Player is whoever made the first call.
	Player string `json:"player"`
	Stage  Stage  `json:"stage"`
	Calls  int    `json:"calls"`
	// Rung is the latest chimes that were touched, as many as the tune has.
	Rung []string `json:"rung"`
}

func begin(genesis world.Genesis) (world.State, error) {
	return &State{Puzzle: newPuzzle(genesis.Seed)}, nil
}

// Apply gives what the room answers, as a string. A call that fails is a rejection, and counts like any other.
func (s *State) Apply(event world.Event) (any, error) {
	var call Call
	if event.ByKeeper || s.Player != "" && s.Player != event.Actor {
		return nil, world.ErrStranger
	}
	if event.Type != KindCall || json.Unmarshal(event.Params, &call) != nil {
		return nil, world.Malformed("the room takes only tool calls")
	}
	tools := s.Tools()
	at := slices.IndexFunc(tools, func(tool Tool) bool { return tool.Name == call.Tool })
	switch {
	case s.Stage == Escaped:
		return nil, fmt.Errorf("the run is over: you escaped in %d calls", s.Calls)
	case s.Calls >= maxCalls:
		return nil, fmt.Errorf("the run is over: the lamp lasts for %d calls. Start the server again for a new room", maxCalls)
	}
	s.Player = event.Actor
	s.Calls++
	if at < 0 {
		return nil, world.Reject("no_such_tool", "You have no tool %.40q.", call.Tool)
	}
	var given arguments
	if len(call.Arguments) > 0 && json.Unmarshal(call.Arguments, &given) != nil {
		return nil, world.Reject("bad_arguments", "Those arguments do not have the types that the tool's schema gives.")
	}
	answer, err := tools[at].use(s, given)
	if err != nil {
		return nil, err
	}
	return answer, nil
}
