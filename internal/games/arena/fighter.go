package arena

import (
	"regexp"
	"slices"
	"strings"
)

// Kind says whose a name is.
type Kind string

// A Guest's name is anyone's to take in another match.
const (
	Guest      Kind = "guest"
	Registered Kind = "registered"
	House      Kind = "house"
)

// HouseNames are the house bots', and nobody else may take them.
var HouseNames = []string{"Saffron", "Cumin", "Sumac", "Nigella", "Caraway", "Fenugreek"}

const namePattern = "^[A-Za-z]{2,16}$"

var validName = regexp.MustCompile(namePattern)

// Body is what fighters and monsters have in common.
type Body struct {
	Name   string `json:"name"`
	At     Tile   `json:"at"`
	Health int    `json:"health"`
}

// Fighter is one seat of a match.
type Fighter struct {
	Actor string `json:"actor"`
	Kind  Kind   `json:"kind"`
	Body
	Gear  []Item `json:"gear"`
	Deeds Deeds  `json:"deeds"`

	// Order and Signal are sealed until the turn ends.
	Order  *Order     `json:"order"`
	Signal *Arguments `json:"signal"`
	// Rejections counts the illegal orders that were logged in this turn.
	Rejections int `json:"rejections,omitempty"`
	// Misses counts the deadlines missed in a row.
	Misses   int       `json:"misses"`
	Promises []Promise `json:"promises"`

	Fall *Fall `json:"fall"`
	// Place is 0 until the fighter's round ends. Those who go out together share one.
	Place int `json:"place"`
}

// Fall is how a fighter went out.
type Fall struct {
	Turn int `json:"turn"`
	// To is a fighter's or a monster's name, or one of the causes below.
	To string `json:"to"`
}

// These have a space, which no name has.
const (
	theStorm = "the storm"
	theClock = "the clock"
)

// Standing is true until the fighter falls.
func (f *Fighter) Standing() bool {
	return f.Fall == nil
}

// Undecided is true while a standing fighter has given no order for the turn.
func (f *Fighter) Undecided() bool {
	return f.Standing() && f.Order == nil
}

// Entry is the params of a choose_name event. The server, which knows the accounts, sets the kind.
type Entry struct {
	Name string `json:"name"`
	Kind Kind   `json:"kind"`
}

// NameReserved is the code that refuses a name which belongs to someone else.
const NameReserved = "name_reserved"

// CheckName refuses a name that no agent may have.
func CheckName(name string) error {
	if !validName.MatchString(name) {
		return Refuse("bad_name", "a name is 2 to 16 English letters, with no digits, spaces or accents")
	}
	if slices.ContainsFunc(HouseNames, func(house string) bool { return strings.EqualFold(house, name) }) {
		return Refuse(NameReserved, "the name %s is reserved for a house bot; choose another", name)
	}
	return nil
}

func (s *State) enter(actor string, entry Entry) error {
	if err := s.Offers(actor, ChooseName); err != nil {
		return err
	}
	switch entry.Kind {
	case Guest, Registered:
		if err := CheckName(entry.Name); err != nil {
			return err
		}
	default:
		if entry.Kind != House || !slices.Contains(HouseNames, entry.Name) {
			return Refuse("bad_name", "there is no such house bot")
		}
	}
	if s.Phase != Lobby || len(s.Fighters) == Seats {
		return Refuse("no_seat", "this arena has no seat left")
	}
	if s.named(entry.Name) != nil {
		return Refuse("name_taken", "the name %s is taken in this arena; choose another", entry.Name)
	}
	s.Fighters = append(s.Fighters, &Fighter{Actor: actor, Kind: entry.Kind, Body: Body{Name: entry.Name, Health: MaxHealth}})
	return nil
}

// bodies are all that stand in the court, fighters first.
func (s *State) bodies() (all []*Body) {
	for _, f := range s.standing() {
		all = append(all, &f.Body)
	}
	for _, m := range s.Monsters {
		all = append(all, &m.Body)
	}
	return all
}

func (s *State) body(name string) *Body {
	return first(s.bodies(), func(b *Body) bool { return strings.EqualFold(b.Name, name) })
}
