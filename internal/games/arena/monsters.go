package arena

// Breed is a kind of monster. It bites a neighbour, or else steps toward a fighter within its scent.
type Breed struct {
	Name                  string
	Health, Damage, Scent int
}

// Breeds fill the lairs in turn.
var Breeds = []Breed{{"jackal", 5, 2, 3}, {"scorpion", 4, 3, 1}, {"ghoul", 10, 3, 2}}

// Monster is a living one. Its name has a digit, which no fighter's has.
type Monster struct {
	Body
	Damage int `json:"damage"`
	Scent  int `json:"scent"`
	// Loot is a secret until the monster dies.
	Loot Item `json:"loot"`
}

// prey is the nearest fighter within reach. Of two as near, it is the earlier.
func (m *Monster) prey(fighters []*Fighter, reach int) (nearest *Fighter) {
	for _, f := range fighters {
		if distance := m.At.Distance(f.At); f.Standing() && distance <= reach {
			nearest, reach = f, distance-1
		}
	}
	return nearest
}

func (s *State) prowl(fighters []*Fighter) {
	for _, m := range s.Monsters {
		if f := m.prey(fighters, m.Scent); f != nil && m.At.Distance(f.At) > 1 {
			if way := m.At.toward(f.At, s.taken); way != "" {
				m.At = m.At.Step(way)
			}
		}
	}
}
