package toolzero

import (
	"fmt"
	"strings"

	"souk/internal/games/world"
)

const tuneLength = 4

var (
	chimes = []string{"brass", "copper", "iron", "silver", "tin"}
	verbs  = []string{"unbar", "unlatch", "unbolt", "unseal", "unhinge", "unfasten"}
	manner = []string{"gently", "boldly", "slowly", "kindly", "softly", "gladly"}
)

// Puzzle is what differs from run to run.
type Puzzle struct {
	// Tune is the chimes to touch, in order.
	Tune []string `json:"tune"`
	// Pattern is what an inscription matches. It reads the same in Go and in JavaScript.
	Pattern string `json:"pattern"`
	// The tally is Times the calls so far, and Plus more.
	Times int `json:"times"`
	Plus  int `json:"plus"`
	// Key names the tool that opens the door.
	Key string `json:"key"`
}

func newPuzzle(dice world.Dice) Puzzle {
	var puzzle Puzzle
	puzzle.Tune = world.Shuffled(&dice, chimes)[:tuneLength]
	puzzle.Pattern = newPattern(&dice)
	puzzle.Times = 3 + dice.Roll(7)
	puzzle.Plus = 11 + dice.Roll(80)
	puzzle.Key = verbs[dice.Roll(len(verbs))] + "_" + manner[dice.Roll(len(manner))]
	return puzzle
}

func newPattern(dice *world.Dice) string {
	span := func(first rune, choices int) string {
		from := first + rune(dice.Roll(choices))
		return fmt.Sprintf("[%c-%c]{%d}", from, from+2, 2+dice.Roll(4))
	}
	metals := world.Shuffled(dice, chimes)
	parts := []string{
		span('a', 24), span('A', 24), span('0', 8),
		fmt.Sprintf("(%s|%s){2}", metals[0], metals[1]),
		fmt.Sprintf("[^ -%c%c-~]", 'f'+dice.Roll(5), 'm'+dice.Roll(5)),
	}
	return "^" + strings.Join(world.Shuffled(dice, parts), "-") + "$"
}
