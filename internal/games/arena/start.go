package arena

import (
	"fmt"
	"slices"
	"strings"

	"souk/internal/games/world"
)

var (
	firstWeapons = []string{"axe", "axe", "bow", "bow", "spear", "spear"}
	// Stalls have the loot that anyone can see.
	stalls    = []Tile{{1, 1}, {9, 1}, {1, 9}, {9, 9}, {5, 2}, {5, 8}, {2, 5}, {8, 5}}
	stallLoot = []string{"shield", "shield", "kit", "kit", "kit", "cloak", "firepot", mail}
	lairs     = []Tile{{4, 4}, {6, 4}, {4, 6}, {6, 6}}
	lairLoot  = []string{mail, "shield", "kit", "firepot", "firepot", "cloak"}
)

// start lays out the court. It first puts the fighters in order of name, so that nothing follows from who came first.
func (s *State) start() {
	s.Phase, s.Turn = Playing, 1
	slices.SortFunc(s.Fighters, func(a, b *Fighter) int { return strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)) })
	made := 0
	forge := func(name string) Item {
		made++
		m := Makes[slices.Index(makeNames(), name)]
		return Item{ID: made, Name: m.Name, Slot: m.Slot, Verb: m.Verb, Uses: m.Uses}
	}
	places, weapons := world.Shuffled(&s.Dice, gates), world.Shuffled(&s.Dice, firstWeapons)
	for i, f := range s.Fighters {
		f.At = places[i]
		s.Floor = append(s.Floor, Lying{forge(weapons[i]), f.At})
	}
	for i, name := range world.Shuffled(&s.Dice, stallLoot) {
		s.Floor = append(s.Floor, Lying{forge(name), stalls[i]})
	}
	loot := world.Shuffled(&s.Dice, lairLoot)
	for i, at := range world.Shuffled(&s.Dice, lairs) {
		breed := Breeds[i%len(Breeds)]
		body := Body{Name: monsterName(i), At: at, Health: breed.Health}
		s.Monsters = append(s.Monsters, &Monster{Body: body, Damage: breed.Damage, Scent: breed.Scent, Loot: forge(loot[i])})
	}
}

func monsterName(number int) string {
	return fmt.Sprintf("%s-%d", Breeds[number%len(Breeds)].Name, number/len(Breeds)+1)
}

// isMonsterName is true of the slain as well.
func isMonsterName(name string) bool {
	for number := range lairs {
		if strings.EqualFold(name, monsterName(number)) {
			return true
		}
	}
	return false
}
