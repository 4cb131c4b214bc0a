package arena

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"souk/internal/games/world"
)

// Param is one argument of a tool: a whole number from 1 if it has a Most, and otherwise text.
type Param struct {
	Name, Description string
	Required          bool
	Most              int
	Choices           []string
	MaxLength         int
	// Pattern describes a name to clients. CheckName enforces it.
	Pattern string
}

// Arguments has a field for every Param.
type Arguments struct {
	Name      string      `json:"name,omitempty"`
	Direction string      `json:"direction,omitempty"`
	Target    string      `json:"target,omitempty"`
	Item      string      `json:"item,omitempty"`
	Slot      string      `json:"slot,omitempty"`
	Signal    string      `json:"signal,omitempty"`
	Text      string      `json:"text,omitempty"`
	Turn      world.Whole `json:"turn,omitempty"`
	Seconds   world.Whole `json:"seconds,omitempty"`
}

// BadArguments is the code that refuses a call whose arguments do not fit its tool.
const BadArguments = "bad_arguments"

// ParseArguments reads the arguments of a call, and refuses any that the tool does not take.
func ParseArguments(tool string, raw json.RawMessage) (args Arguments, err error) {
	var given map[string]json.RawMessage
	if len(raw) > 0 && json.Unmarshal(raw, &given) != nil {
		return args, Refuse(BadArguments, "the arguments of %s must be a JSON object", tool)
	}
	params := ToolNamed(tool).Params
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.ContainsFunc(params, func(p Param) bool { return p.Name == name }) {
			return args, Refuse(BadArguments, "%s has no argument %.32q", tool, name)
		}
	}
	for _, p := range params {
		value, present := given[p.Name]
		if absent := !present || string(value) == "null"; absent && !p.Required {
			continue
		}
		if !p.accepts(value) {
			return args, Refuse(BadArguments, "%s needs %q to be %s", tool, p.Name, p.wanted())
		}
	}
	checked, err := json.Marshal(given) // Not raw, in which a key may come twice.
	if err != nil {
		return args, err
	}
	err = json.Unmarshal(checked, &args)
	return args, err
}

func (p Param) accepts(value json.RawMessage) bool {
	if p.Most > 0 {
		var number world.Whole
		return json.Unmarshal(value, &number) == nil && number >= 1 && int(number) <= p.Most
	}
	var text string
	return json.Unmarshal(value, &text) == nil && strings.TrimSpace(text) != "" &&
		(p.Choices == nil || slices.Contains(p.Choices, text)) &&
		(p.MaxLength == 0 || utf8.RuneCountInString(text) <= p.MaxLength)
}

func (p Param) wanted() string {
	switch {
	case p.Most > 0:
		return fmt.Sprintf("a whole number from 1 to %d", p.Most)
	case p.Choices != nil:
		return "one of " + strings.Join(p.Choices, ", ")
	case p.MaxLength > 0:
		return fmt.Sprintf("text of 1 to %d characters", p.MaxLength)
	case p.Pattern != "":
		return "2 to 16 English letters"
	}
	return "a name"
}
