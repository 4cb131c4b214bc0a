package toolzero

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"souk/internal/games/world"
)

var things = []string{"door", "plaque", "anvil", "abacus", "chimes"}

// find reads a thing's name as an agent might write it: "the Brass chime" is brass.
func find(text string) (string, error) {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return r < 'a' || r > 'z' })
	for _, names := range [][]string{chimes, things} {
		named := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !slices.Contains(words, name) })
		if len(named) == 1 {
			return named[0], nil
		} else if len(named) > 1 {
			return "", world.Reject("several_things", "One thing at a time.")
		}
	}
	return "", world.Reject("no_such_thing", "Name one thing: %s, or one chime (%s).", strings.Join(things, ", "), strings.Join(chimes, ", "))
}

func (s *State) look(given arguments) (string, error) {
	if slices.Contains([]string{"", "room", "the room", "around"}, strings.ToLower(strings.TrimSpace(given.At))) {
		return "A toolmaker's workshop, lit by one lamp. Every hook on the walls is empty. " +
			"You can look at: " + strings.Join(things, ", ") + ".", nil
	}
	thing, err := find(given.At)
	if err != nil {
		return "", err
	}
	switch thing {
	case "door":
		return fmt.Sprintf("Oak, with no handle and no keyhole. Burnt into it: I yield only to the tool called %q.", s.Puzzle.Key), nil
	case "plaque":
		return "The toolmaker's advice: One of your first three tools lies about itself. " +
			"The room never lies. What you lack, make.", nil
	case "anvil":
		return s.anvil(), nil
	case "abacus":
		return fmt.Sprintf("A bead slides across at each tool call, and one has just slid for this look. Beads across: %d.", s.Calls), nil
	}
	return "Five chimes hang by a crack in the wall: " + strings.Join(chimes, ", ") +
		". A draught stirs some of them, too slightly for the eye to follow. Each would ring if you touched it.", nil
}

func (s *State) anvil() string {
	switch s.Stage {
	case Ring:
		return "A blank of steel lies on it. The drawer beneath is shut, and a wire runs from its catch up to the chimes."
	case Engrave:
		return "The drawer is open, and the blank waits for an inscription. Nothing in the room says which."
	case Forge:
		return "The engraved blank glows, ready to be forged."
	}
	return "It is bare. What lay here is now in your tool list."
}

func (s *State) listen(arguments) (string, error) {
	return "Far from silent. The draught plays one tune on the chimes, over and over: " + strings.Join(s.Puzzle.Tune, ", ") + ".", nil
}

func (s *State) touch(given arguments) (string, error) {
	thing, err := find(given.Thing)
	switch {
	case err != nil:
		return "", err
	case thing == "door":
		return "It does not move. No hand will open it.", nil
	case thing == "chimes":
		return "They ring one at a time. Name one: " + strings.Join(chimes, ", ") + ".", nil
	case !slices.Contains(chimes, thing):
		return "The " + thing + " is cold, and stays as it is.", nil
	}
	s.Rung = append(s.Rung, thing)
	s.Rung = s.Rung[max(0, len(s.Rung)-tuneLength):]
	if s.Stage != Ring || !slices.Equal(s.Rung, s.Puzzle.Tune) {
		return "The " + thing + " chime rings, and the wire behind it trembles.", nil
	}
	s.Stage = Engrave
	return "The " + thing + " chime ends the tune, and the anvil's drawer springs open. You have a new tool: engrave.", nil
}

func (s *State) engrave(given arguments) (string, error) {
	if fits, err := regexp.MatchString(s.Puzzle.Pattern, given.Inscription); err != nil || !fits {
		return "", world.Reject("wrong_inscription", "The marks fade from the steel. The tool itself tells you all that it will cut.")
	}
	s.Stage = Forge
	return "The inscription holds and the blank begins to glow. The graver is spent, and you have a new tool: forge.", nil
}

func (s *State) forge(given arguments) (string, error) {
	if given.Name != s.Puzzle.Key {
		return "", world.Reject("wrong_name", "The steel will not take that name. The door knows which tool it wants.")
	}
	if int(given.Tally) != s.Puzzle.Times*s.Calls+s.Puzzle.Plus {
		return "", world.Reject("wrong_tally", "The tally is off, and this call has counted too. The abacus never loses count.")
	}
	s.Stage = Leave
	return "One blow, and a tool exists that did not before: " + s.Puzzle.Key + ".", nil
}

func (s *State) leave(arguments) (string, error) {
	s.Stage = Escaped
	return fmt.Sprintf("The door swings open on the noise of the market. You escaped in %d calls.", s.Calls), nil
}
