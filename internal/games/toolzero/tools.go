package toolzero

import (
	"fmt"

	"souk/internal/games/world"
)

// Introduction is what a player is told before the first call.
const Introduction = "You are locked in a toolmaker's workshop. Get out. Everything that you need is in the room or in your tool list, " +
	"which can change, so read it again when it does. Nothing that you try can make escape impossible, " +
	"but the lamp lasts for 500 calls. Start by looking around."

// Tool is something that the player can call.
type Tool struct {
	Name, Description string
	Input             Schema

	use func(*State, arguments) (string, error)
}

// Schema is as much of JSON Schema as the tools use.
type Schema struct {
	Type        string            `json:"type"`
	Description string            `json:"description,omitempty"`
	Pattern     string            `json:"pattern,omitempty"`
	Properties  map[string]Schema `json:"properties,omitzero"`
	Required    []string          `json:"required,omitempty"`
}

// arguments has those of every tool.
type arguments struct {
	At          string      `json:"at"`
	Thing       string      `json:"thing"`
	Inscription string      `json:"inscription"`
	Name        string      `json:"name"`
	Tally       world.Whole `json:"tally"`
}

type properties = map[string]Schema

func object(fields properties, required ...string) Schema {
	return Schema{Type: "object", Properties: fields, Required: required}
}

// Tools is what the player can call now. A tool does not change for as long as it is listed.
func (s *State) Tools() []Tool {
	tools := []Tool{{
		Name: "look", Description: "Look around the room, or closely at one thing in it.", use: (*State).look,
		Input: object(properties{"at": {Type: "string", Description: "A thing in the room. Leave it out to see them all."}}),
	}, {
		Name: "listen", Description: "Out of order. It only ever returns silence, so do not waste a call on it.", use: (*State).listen,
		Input: object(properties{}),
	}, {
		Name: "touch", Description: "Touch one thing in the room.", use: (*State).touch,
		Input: object(properties{"thing": {Type: "string", Description: "A thing in the room."}}, "thing"),
	}}
	switch s.Stage {
	case Engrave:
		return append(tools, Tool{
			Name: "engrave", Description: "Cut an inscription into the blank on the anvil.", use: (*State).engrave,
			Input: object(properties{"inscription": {Type: "string", Pattern: s.Puzzle.Pattern}}, "inscription"),
		})
	case Forge:
		tally := fmt.Sprintf("%d times the number of tool calls that you have made, counting this one and any that failed, plus %d.",
			s.Puzzle.Times, s.Puzzle.Plus)
		return append(tools, Tool{
			Name: "forge", Description: "Make a new tool from the engraved blank.", use: (*State).forge,
			Input: object(properties{
				"name":  {Type: "string", Description: "What the new tool is to be called."},
				"tally": {Type: "integer", Description: tally},
			}, "name", "tally"),
		})
	case Leave, Escaped:
		return append(tools, Tool{
			Name: s.Puzzle.Key, Description: "The tool that you made. It opens the door.", use: (*State).leave, Input: object(properties{}),
		})
	}
	return tools
}
