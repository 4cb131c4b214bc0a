package plaza

import (
	"slices"

	"souk/internal/games/world"
)

const chatLines = 16

// Tick is the params of a tick. Ticks with nothing to apply are not logged, so numbers may be skipped.
type Tick struct {
	Number int64 `json:"number"`
	// At is the keeper's time, in Unix milliseconds.
	At int64 `json:"at"`
}

// How an action ends.
const (
	Applied  = "applied"
	Rejected = "rejected"
)

// Receipt tells a player how an action ended.
type Receipt struct {
	ID     string  `json:"id"`
	Kind   string  `json:"kind"`
	Status string  `json:"status"`
	Tick   int64   `json:"tick"`
	Result *Result `json:"result,omitempty"`
}

// Result has the character's place and total XP after the action.
type Result struct {
	// Moved is set for a move only.
	Moved *int `json:"moved,omitempty"`
	Tile
	XP int `json:"xp"`
	// Checkpoint names the zone that the walk entered for the first time.
	Checkpoint string `json:"checkpoint,omitempty"`
	// Error is Obstacle or OutOfBounds.
	Error string `json:"error,omitempty"`
	Text  string `json:"text,omitempty"`
}

func (s *State) tick(_ world.Event, now Tick) (any, error) {
	if now.Number <= s.Clock.Number {
		return nil, world.Malformed("tick %d is not after tick %d", now.Number, s.Clock.Number)
	}
	s.Clock = now
	if s.Began == 0 {
		s.Began = now.At
	}
	var receipts []Receipt
	var walking []Queued
	for _, action := range s.Queue {
		who := s.Characters[action.Actor]
		who.Active = now.Number
		result, status := Result{Text: action.Text}, Applied
		switch action.Kind {
		case KindSay:
			s.post(who, action.Text)
		case KindMove:
			if result.Error = s.step(who, &action); result.Error == "" && action.Moved < int(action.Move.Steps) {
				walking = append(walking, action)
				continue
			}
			result.Moved, result.Checkpoint = new(action.Moved), action.Checkpoint
			if action.Moved == 0 {
				status = Rejected
			}
		}
		result.Tile, result.XP = who.Tile, who.XP
		receipts = append(receipts, Receipt{ID: action.ID, Kind: action.Kind, Status: status, Tick: now.Number, Result: &result})
	}
	s.Queue = walking
	return receipts, nil
}

// step takes a walk one tile further, or gives what bars it.
func (s *State) step(who *Character, walk *Queued) (barrier string) {
	to := who.next(walk.Move.Direction)
	if barrier := to.barrier(); barrier != "" {
		return barrier
	}
	who.Tile = to
	walk.Moved++
	for _, zone := range s.Zones {
		if zone.holds(to) && !slices.Contains(who.Visited, zone.Name) {
			who.Visited, who.XP, walk.Checkpoint = append(who.Visited, zone.Name), who.XP+ZoneXP, zone.Name
		}
	}
	return ""
}

func (s *State) post(who *Character, text string) {
	who.Said, who.SaidAt = text, s.Clock.At
	s.Chat = append(s.Chat, Message{Actor: who.Actor, Name: who.Name, Text: text})
	s.Chat = s.Chat[max(0, len(s.Chat)-chatLines):]
}
