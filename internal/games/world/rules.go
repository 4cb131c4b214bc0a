package world

import (
	"encoding/json"
	"slices"
)

// Rules is a rule set.
type Rules struct {
	Name string
	// Version is what new worlds get. A world keeps the version of its genesis until its rules take up another by an
	// event. So a change of behaviour needs a new number, and the old behaviour for the events before.
	Version int
	// New gives the state that a genesis event makes.
	New func(Genesis) (State, error)
	// Blank gives a state into which a snapshot can be decoded.
	Blank func() State
}

// State is a world under some rules. Its JSON is its snapshot, and what replays compare, so all of it must survive
// encoding and decoding.
type State interface {
	// Apply folds in one event, with no clock, I/O, floats or map order. The result goes to the actor, so it must share
	// no memory with the state. A *Rejection is logged, and the state may remember it. With any other error the event is
	// dropped, and the state must be as it was.
	Apply(Event) (result any, err error)
}

const genesisType = "genesis"

// Genesis is the params of a log's first event, whose actor is the world's keeper.
type Genesis struct {
	Format  int    `json:"format"`
	World   string `json:"world"`
	Rules   string `json:"rules"`
	Version int    `json:"version"`
	Seed    Dice   `json:"seed,string"`
	// Settings are the rule set's own.
	Settings json.RawMessage `json:"settings,omitempty"`
}

// Dice is the only source of chance in a rule set, which keeps it in its state. The algorithm is SplitMix64, written
// out because logs depend on it for good.
type Dice uint64

// Roll gives a number from 0 to sides-1.
func (d *Dice) Roll(sides int) int {
	*d += 0x9e3779b97f4a7c15
	z := uint64(*d)
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return int((z ^ z>>31) % uint64(sides))
}

// Shuffled gives a copy of a list in a random order. Logs depend on its rolls for good.
func Shuffled[T any](dice *Dice, list []T) []T {
	list = slices.Clone(list)
	for i := len(list) - 1; i > 0; i-- {
		j := dice.Roll(i + 1)
		list[i], list[j] = list[j], list[i]
	}
	return list
}
