package toolzero

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp/syntax"
	"strings"
	"testing"

	"souk/internal/games/world"
	"souk/internal/platform/plaintext"
)

type run struct {
	*State
	t *testing.T
}

func enter(t *testing.T, seed world.Dice) run {
	return run{&State{Puzzle: newPuzzle(seed)}, t}
}

func (r run) try(actor, tool, arguments string) (any, error) {
	params, err := plaintext.JSON(Call{Tool: tool, Arguments: json.RawMessage(arguments)})
	if err != nil {
		r.t.Fatal(err)
	}
	return r.Apply(world.Event{Action: world.Action{Actor: actor, Type: KindCall, Params: params}})
}

// expect makes a call that must be rejected with the code, or accepted if that is "".
func (r run) expect(code, tool, format string, args ...any) {
	r.t.Helper()
	_, err := r.try("ada", tool, fmt.Sprintf(format, args...))
	if rejection, ok := errors.AsType[*world.Rejection](err); ok && rejection.Code == code || err == nil && code == "" {
		return
	}
	r.t.Fatalf("%+v: %s gave %v, want %q", r.Puzzle, tool, err, code)
}

func (r run) has(want string) {
	r.t.Helper()
	var names []string
	for _, tool := range r.Tools() {
		names = append(names, tool.Name)
	}
	if got := strings.Join(names, " "); got != strings.TrimSpace("look listen touch "+want) {
		r.t.Fatalf("the tools are %s; want the first three and %q", got, want)
	}
}

// example gives a printable string that a pattern matches.
func example(re *syntax.Regexp) (text string) {
	switch re.Op {
	case syntax.OpLiteral:
		return string(re.Rune)
	case syntax.OpCharClass:
		for i := 0; ; i += 2 {
			if re.Rune[i] > ' ' {
				return string(re.Rune[i])
			}
		}
	case syntax.OpAlternate:
		return example(re.Sub[0])
	}
	for _, part := range re.Sub {
		text += example(part)
	}
	return text
}

func TestEveryRoomCanBeLeftDespiteMistakes(t *testing.T) {
	rooms := map[string]bool{}
	for seed := range world.Dice(200) {
		r := enter(t, seed)
		puzzle := r.Puzzle
		rooms[fmt.Sprint(puzzle)] = true
		r.expect("", "touch", `{"thing":%q}`, puzzle.Tune[0])
		r.expect("no_such_thing", "touch", `{}`)
		r.expect("several_things", "touch", `{"thing":%q}`, strings.Join(puzzle.Tune, " "))
		r.expect("bad_arguments", "look", `{"at":7}`)
		for _, chime := range puzzle.Tune {
			r.has("")
			r.expect("", "touch", `{"thing":"The %s chime"}`, strings.ToUpper(chime))
		}
		r.has("engrave")
		pattern, err := syntax.Parse(r.Tools()[3].Input.Properties["inscription"].Pattern, syntax.Perl)
		if err != nil {
			t.Fatal(err)
		}
		inscription := example(pattern.Simplify())
		r.expect("wrong_inscription", "engrave", `{"inscription":%q}`, inscription+"\n")
		r.expect("", "engrave", `{"inscription":%q}`, inscription)
		r.has("forge")
		tally := func(call int) int { return puzzle.Times*call + puzzle.Plus }
		r.expect("wrong_name", "forge", `{"name":"look","tally":%d}`, tally(11))
		r.expect("wrong_tally", "forge", `{"name":%q,"tally":%d}`, puzzle.Key, tally(11))
		r.expect("", "forge", `{"name":%q,"tally":%d.0}`, puzzle.Key, tally(13))
		r.has(puzzle.Key)
		r.expect("", puzzle.Key, "")
		if _, err := r.try("ada", "look", ""); r.Stage != Escaped || r.Calls != 14 || err == nil {
			t.Fatalf("at the end: %+v, %v", r.State, err)
		}
	}
	if len(rooms) != 200 {
		t.Errorf("200 seeds gave %d rooms", len(rooms))
	}
}

func TestFirstToolsNeverOpenTheDoor(t *testing.T) {
	r := enter(t, 1)
	for _, thing := range append(append([]string{}, r.Puzzle.Tune...), append(things, chimes...)...) {
		for _, tool := range []string{"look", "listen", "touch"} {
			r.expect("", tool, `{"at":%q,"thing":%[1]q}`, thing)
		}
	}
	calls := r.Calls + 2
	r.expect("no_such_tool", "forge", "{}")
	r.expect("no_such_tool", r.Puzzle.Key, "{}")
	if _, err := r.try("bob", "look", "{}"); !errors.Is(err, world.ErrStranger) || r.Stage != Engrave || r.Calls != calls {
		t.Errorf("got %v and %+v", err, r.State)
	}
}

func TestLampGoesOutWhenPromised(t *testing.T) {
	r := enter(t, 1)
	for range maxCalls {
		r.expect("", "listen", "null")
	}
	if _, err := r.try("ada", "look", ""); err == nil || r.Calls != maxCalls || !strings.Contains(Introduction, fmt.Sprint(maxCalls)) {
		t.Errorf("after %d calls: %v", r.Calls, err)
	}
}

// Stored runs replay only while a seed gives the room that it always gave.
func TestVersionOneRoom(t *testing.T) {
	if got, want := fmt.Sprint(newPuzzle(7)), "{[tin copper silver brass] ^[T-V]{2}-[r-t]{3}-[^ -fm-~]-(iron|brass){2}-[6-8]{2}$ 5 40 unfasten_boldly}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
