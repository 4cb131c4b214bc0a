package plaza

import (
	"fmt"
	"regexp"
	"slices"

	"souk/internal/games/world"
)

const (
	// MaxSteps is the longest walk.
	MaxSteps = 5
	// NamePattern is what a character's name matches.
	NamePattern = `^[A-Za-z0-9_-]{1,24}$`
)

var validName = regexp.MustCompile(NamePattern)

// Spawn is the params of a spawn. It makes the actor's character, or claims the one that it has.
type Spawn struct {
	Name string `json:"name,omitempty"`
}

// Check says whether the params will do, for a new character or for a claim.
func (p Spawn) Check(isNew bool) error {
	switch {
	case p.Name == "" && isNew:
		return world.Malformed("a new character needs a name")
	case p.Name != "" && !validName.MatchString(p.Name):
		return world.Malformed("a name has 1 to 24 characters from A-Z, a-z, 0-9, _ and -")
	}
	return nil
}

// Move is the params of a move.
type Move struct {
	Direction string      `json:"direction"`
	Steps     world.Whole `json:"steps"`
}

// Queued is an action that waits for a tick, or a walk that is under way.
type Queued struct {
	// ID is the round and the position of the event that queued it.
	ID    string `json:"id"`
	Actor string `json:"actor"`
	Kind  string `json:"kind"`

	Move       Move   `json:"move,omitzero"`
	Moved      int    `json:"moved,omitempty"`
	Checkpoint string `json:"checkpoint,omitempty"`
	Text       string `json:"text,omitempty"`
}

// Pending gives the id of an actor's queued action of one kind, or "".
func (s *State) Pending(actor, kind string) string {
	for _, queued := range s.Queue {
		if queued.Actor == actor && queued.Kind == kind {
			return queued.ID
		}
	}
	return ""
}

func (s *State) spawn(event world.Event, params Spawn) (any, error) {
	isNew := s.Characters[event.Actor] == nil
	if err := params.Check(isNew); err != nil {
		return nil, err
	}
	if isNew {
		if len(s.Characters) >= MaxCharacters {
			return nil, ErrFull
		}
		s.Characters[event.Actor] = &Character{Actor: event.Actor, Name: params.Name, Tile: entrances[len(s.Characters)%len(entrances)]}
	}
	return s.enqueue(event, Queued{})
}

func (s *State) move(event world.Event, params Move) (any, error) {
	if !slices.Contains(Directions, params.Direction) {
		return nil, world.Malformed("the direction must be up, down, left or right")
	}
	if params.Steps < 1 || params.Steps > MaxSteps {
		return nil, world.Malformed("steps must be from 1 to %d", MaxSteps)
	}
	return s.enqueue(event, Queued{Move: params})
}

func (s *State) say(event world.Event, params Say) (any, error) {
	text, err := params.text()
	if err != nil {
		return nil, err
	}
	return s.enqueue(event, Queued{Text: text})
}

func (s *State) enqueue(event world.Event, action Queued) (any, error) {
	if s.Characters[event.Actor] == nil {
		return nil, world.ErrStranger
	}
	if s.Pending(event.Actor, event.Type) != "" {
		return nil, ErrPending
	}
	action.ID, action.Actor, action.Kind = fmt.Sprintf("%d-%d", s.Round, event.Position), event.Actor, event.Type
	s.Queue = append(s.Queue, action)
	return action.ID, nil
}
