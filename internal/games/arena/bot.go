package arena

import (
	"cmp"
	"slices"
)

// lootRange is how far a house bot goes out of its way for an item.
const lootRange = 3

type bot struct {
	Figure
	board Board
	// foes are nearest first.
	foes []Body
}

// Decide is how the house bots play: a fixed list of priorities, from the board alone. The order is always one that
// the rules accept. It is no part of the rules, since a bot's orders are logged like anyone's.
func Decide(board Board, name string) Order {
	b := bot{board: board}
	for _, f := range board.Fighters {
		if f.Name == name {
			b.Figure = f
		} else if f.Fall == nil {
			b.foes = append(b.foes, f.Body)
		}
	}
	for _, m := range board.Monsters {
		b.foes = append(b.foes, m.Body)
	}
	slices.SortStableFunc(b.foes, func(x, y Body) int {
		return cmp.Or(b.At.Distance(x.At)-b.At.Distance(y.At), x.Health-y.Health)
	})
	return cmp.Or(b.shelter(), b.mend(), b.equip(), b.brace(), b.attack(), b.forage(), b.toward(b.foes[0].At), Order{Verb: Pass})
}

func (b bot) has(verb string) bool {
	return slices.ContainsFunc(b.Gear, func(item Item) bool { return item.Verb == verb })
}

func (b bot) wants(item Item) bool {
	return !slices.ContainsFunc(b.Gear, func(own Item) bool { return own.Slot == item.Slot })
}

func (b bot) within(reach int) (foes int) {
	for foes < len(b.foes) && b.At.Distance(b.foes[foes].At) <= reach {
		foes++
	}
	return foes
}

func (b bot) stormy(tile Tile) bool {
	return tile.Distance(Centre) > SafeRadius(b.board.Turn+1)
}

func (b bot) toward(goal Tile) Order {
	way := b.At.toward(goal, func(tile Tile) bool { return b.board.Taken(tile) || b.stormy(tile) && !b.stormy(b.At) })
	if way == "" {
		return Order{}
	}
	return Order{Verb: Move, Arguments: Arguments{Direction: way}}
}

func (b bot) shelter() Order {
	if !b.stormy(b.At) {
		return Order{}
	}
	return b.toward(Centre)
}

func (b bot) mend() Order {
	if !b.has(Mend) || b.Health > MaxHealth-mendHealth {
		return Order{}
	}
	return Order{Verb: Mend}
}

func (b bot) equip() Order {
	for _, lying := range b.board.Floor {
		if b.wants(lying.Item) && b.At.Distance(lying.At) <= takeReach && (lying.Slot == "weapon" || b.within(1) == 0) {
			return Order{Verb: Take, Arguments: Arguments{Item: lying.Name}}
		}
	}
	return Order{}
}

func (b bot) brace() Order {
	if !b.has(Brace) || b.within(1) < 2 {
		return Order{}
	}
	return Order{Verb: Brace}
}

func (b bot) attack() Order {
	for _, verb := range []string{Hurl, Cleave, Thrust, Shoot, Strike} {
		if (verb == Strike || b.has(verb)) && b.within(ToolNamed(verb).Reach) > 0 {
			if verb == Cleave {
				return Order{Verb: verb}
			}
			return Order{Verb: verb, Arguments: Arguments{Target: b.foes[0].Name}}
		}
	}
	return Order{}
}

func (b bot) forage() Order {
	goal, reach := b.At, lootRange
	for _, lying := range b.board.Floor {
		if distance := b.At.Distance(lying.At); b.wants(lying.Item) && !b.stormy(lying.At) && distance <= reach {
			goal, reach = lying.At, distance-1
		}
	}
	return b.toward(goal)
}
