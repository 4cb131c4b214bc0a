package chat

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"souk/internal/model/session"
	"souk/internal/platform/plaintext"
)

const repeatNote = "Nothing was done or paid for twice. To do it again, send it as a new message."

// summary tells what the turn did, from the receipts alone.
func (t *Turn) summary(notes ...string) string {
	var lines []string
	for rest := t.done; len(rest) > 0; {
		count := walkLength(rest)
		if count > 0 {
			lines = append(lines, describeWalk(rest[:count]))
		} else {
			lines = append(lines, describe(rest[0]))
		}
		rest = rest[max(count, 1):]
	}
	lines = append(lines, notes...)
	if t.repeated {
		lines = append(lines, repeatNote)
	}
	return strings.Join(slices.Compact(lines), "\n")
}

// walkLength counts the moves at the start that were applied or rejected, and went one way.
func walkLength(actions []action) int {
	for i, a := range actions {
		if a.Tool != toolMove || a.Receipt == nil || a.Receipt.Status == statusPending || a.Input.Direction != actions[0].Input.Direction {
			return i
		}
	}
	return len(actions)
}

var obstacles = map[string]string{"obstacle": "something is in the way", "out_of_bounds": "the map ends there"}

func describeWalk(moves []action) string {
	moved, found := 0, ""
	for _, move := range moves {
		moved += *cmp.Or(move.Receipt.Result.Moved, new(0))
		if zone := move.Receipt.Result.Checkpoint; zone != "" {
			found += fmt.Sprintf(" I found a secret zone: %s.", zone)
		}
	}
	direction, last := moves[0].Input.Direction, moves[len(moves)-1].Receipt.Result
	text := fmt.Sprintf("I walked %s %s", plaintext.Count(moved, "tile"), direction)
	if moved == 0 {
		text = "I could not walk " + direction
	} else if last.X != nil && last.Y != nil {
		text += fmt.Sprintf(", to (%d, %d)", *last.X, *last.Y)
	}
	if last.Error != "" {
		text += ": " + cmp.Or(obstacles[last.Error], last.Error)
	}
	return text + "." + found
}

func describe(a action) string {
	switch {
	case a.Error != "":
		return describeFailure(a)
	case a.answer != nil:
		return describeAnswer(*a.answer)
	case a.characterState != nil:
		return describePlace(*a.characterState)
	case a.vocabulary != nil:
		return fmt.Sprintf("I can say: %s\nWhere a phrase has %s, it takes one of: %s.",
			strings.Join(a.vocabulary.Phrases, " · "), slot, strings.Join(a.vocabulary.Words, ", "))
	case a.Receipt.Status == statusPending:
		return fmt.Sprintf("The game is slow: my %s is still pending, and may yet apply.", a.Tool)
	case a.Tool == toolMove:
		return describeWalk([]action{a})
	case a.Receipt.Status == statusRejected:
		return fmt.Sprintf("The game rejected “%s”.", a.Input.spoken())
	}
	return fmt.Sprintf("I said “%s”", a.Input.spoken())
}

func describeFailure(a action) string {
	reason := strings.TrimSuffix(a.Error, ".")
	switch a.Tool {
	case toolAsk:
		return fmt.Sprintf("I could not ask the market: %s.", reason)
	case toolSay:
		return fmt.Sprintf(`Saying “%s” failed: %s. Ask "what can I say?" for the phrases.`, a.Input.spoken(), reason)
	case toolMove:
		return fmt.Sprintf("Walking %s failed: %s.", a.Input.Direction, reason)
	}
	return fmt.Sprintf("I could not look that up: %s.", reason)
}

func describeAnswer(a answer) string {
	text := a.Answer
	if a.Spent > 0 {
		text += fmt.Sprintf("\nThat cost %s USDC.", a.Spent)
	}
	if a.Held > 0 {
		text += fmt.Sprintf("\n%s USDC is held for payments in flight.", a.Held)
	}
	if a.Status == session.Cancelled {
		text += "\nThe query was stopped before its end."
	}
	if len(a.Suggestions) > 0 {
		text += "\nReply with a number, and I will ask that:"
	}
	for i, s := range a.Suggestions {
		text += fmt.Sprintf("\n%d. %s", i+1, s.Text)
	}
	return text
}

func describePlace(s characterState) string {
	if s.X == nil || s.Y == nil {
		return fmt.Sprintf("I am %s. This game tells where I am only when I walk.", s.Name)
	}
	text := fmt.Sprintf("I am %s, at (%d, %d)", s.Name, *s.X, *s.Y)
	if s.XP != nil {
		text += fmt.Sprintf(", with %d XP", *s.XP)
	}
	return text + "."
}
