// Package plaza is the rules of the plaza: characters walk a market square, talk in a fixed vocabulary and find secret
// zones. Players' events only queue actions; the keeper's ticks apply them. docs/games/plaza.md describes the game.
package plaza

import (
	"encoding/json"
	"errors"
	"fmt"

	"souk/internal/games/world"
)

// Rules is the rule set. Each round is a world of its own.
var Rules = world.Rules{Name: "plaza", Version: 1, New: begin, Blank: func() world.State { return new(State) }}

// The types of event. The first three are players'.
const (
	KindSpawn = "spawn"
	KindMove  = "move"
	KindSay   = "say"
	KindTick  = "tick"
	KindCarry = "carry"
	KindEnd   = "end"
)

const (
	// MaxCharacters bounds the state, which every checkpoint hashes.
	MaxCharacters = 5000
	// KeptCharacters is how many pass into the next round, so that each has room for newcomers.
	KeptCharacters = 4000
)

// These refuse an action without logging it.
var (
	ErrPending       = errors.New("you already have a pending action of that kind")
	ErrFull          = fmt.Errorf("the plaza is full: it holds %d characters, and makes room when the round ends", MaxCharacters)
	ErrBetweenRounds = errors.New("the plaza is between rounds; try again shortly")
)

// State is one round.
type State struct {
	Round int `json:"round"`
	// Clock is the last tick that had something to apply.
	Clock Tick `json:"clock"`
	// Opened is the last tick before the round.
	Opened int64 `json:"opened"`
	// Began is the time of the round's first tick, or 0.
	Began int64 `json:"began"`
	// CarriesDue counts the carry events that must come before play.
	CarriesDue int  `json:"carriesDue"`
	Ended      bool `json:"ended"`

	Zones []Zone `json:"zones"`
	// Characters are by actor.
	Characters map[string]*Character `json:"characters"`
	// Queue is in order of arrival.
	Queue []Queued `json:"queue"`
	// Chat is the latest messages, oldest first.
	Chat []Message `json:"chat"`
}

// Character is a player. Characters do not block each other.
type Character struct {
	Actor string `json:"actor"`
	Name  string `json:"name"`
	Tile
	XP int `json:"xp"`
	// Visited names the zones that it has entered in this round.
	Visited []string `json:"visited,omitempty"`
	// Active is the tick that last applied one of its actions. It is 0 until the character has entered.
	Active int64 `json:"active"`
	// Said is its last message, and SaidAt the time of that tick.
	Said   string `json:"said,omitempty"`
	SaidAt int64  `json:"saidAt,omitempty"`
}

// Message is a line of the chat.
type Message struct {
	Actor string `json:"actor"`
	Name  string `json:"name"`
	Text  string `json:"text"`
}

func begin(genesis world.Genesis) (world.State, error) {
	var opening Opening
	if err := json.Unmarshal(genesis.Settings, &opening); err != nil {
		return nil, fmt.Errorf("read the round's settings: %w", err)
	}
	return &State{
		Round: opening.Round, Clock: opening.Clock, Opened: opening.Clock.Number, CarriesDue: opening.Carries,
		Zones: placeZones(genesis.Seed), Characters: map[string]*Character{},
	}, nil
}

// Apply gives an action's id for a player's event, and []Receipt for a tick.
func (s *State) Apply(event world.Event) (any, error) {
	if keepers := event.Type == KindTick || event.Type == KindCarry || event.Type == KindEnd; keepers != event.ByKeeper {
		return nil, world.ErrStranger
	}
	if s.Ended || s.CarriesDue > 0 && event.Type != KindCarry {
		return nil, ErrBetweenRounds
	}
	switch event.Type {
	case KindSpawn:
		return apply(event, s.spawn)
	case KindMove:
		return apply(event, s.move)
	case KindSay:
		return apply(event, s.say)
	case KindTick:
		return apply(event, s.tick)
	case KindCarry:
		return apply(event, s.carry)
	case KindEnd:
		s.Ended = true
		return nil, nil
	}
	return nil, world.Malformed("the plaza has no action %q", event.Type)
}

func apply[P any](event world.Event, rule func(world.Event, P) (any, error)) (any, error) {
	var params P
	if err := json.Unmarshal(event.Params, &params); err != nil {
		return nil, world.Malformed("%v", err)
	}
	return rule(event, params)
}
