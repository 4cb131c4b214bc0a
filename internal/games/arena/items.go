package arena

import "slices"

// What gear does, beside the attacks.
const (
	mendHealth = 8
	// braceReturn is dealt to each neighbour whose attack a shield stops.
	braceReturn = 2
	MailGuard   = 1
	dashSteps   = 2
	// takeReach is how far away an item can be picked up.
	takeReach = 1
)

// Slots each hold one item.
var Slots = []string{"weapon", "offhand", "body", "pack"}

// Make is a kind of item.
type Make struct {
	Name, Slot string
	// Verb is the tool that it grants, if any.
	Verb string
	// Uses is 0 for an item that never runs out.
	Uses int
}

// Makes is the loot table.
var Makes = []Make{
	{"axe", "weapon", Cleave, 0},
	{"bow", "weapon", Shoot, 0},
	{"spear", "weapon", Thrust, 0},
	{"shield", "offhand", Brace, 0},
	{"firepot", "offhand", Hurl, 1},
	{mail, "body", "", 0},
	{"cloak", "body", Dash, 0},
	{"kit", "pack", Mend, 2},
}

const mail = "mail"

// Item is one thing. It is always in exactly one place: on a fighter, on a monster, on the floor, or spent.
type Item struct {
	ID   int    `json:"id"`
	Name string `json:"name"`
	Slot string `json:"slot"`
	Verb string `json:"grants,omitempty"`
	Uses int    `json:"usesLeft,omitempty"`
}

// Lying is an item on the floor.
type Lying struct {
	Item
	At Tile `json:"at"`
}

func makeNames() (names []string) {
	for _, m := range Makes {
		names = append(names, m.Name)
	}
	return names
}

func (f *Fighter) inSlot(slot string) int {
	return slices.IndexFunc(f.Gear, func(item Item) bool { return item.Slot == slot })
}

func (f *Fighter) granting(verb string) int {
	return slices.IndexFunc(f.Gear, func(item Item) bool { return item.Verb == verb })
}

func (f *Fighter) remove(at int) Item {
	item := f.Gear[at]
	f.Gear = slices.Delete(f.Gear, at, at+1)
	return item
}

func (s *State) drop(f *Fighter, slot string) {
	if at := f.inSlot(slot); at >= 0 {
		item := f.remove(at)
		s.Floor = append(s.Floor, Lying{item, f.At})
		s.tell(News{Kind: dropped, Who: f.Name, What: item.Name})
	}
}

func (s *State) take(f *Fighter, id int) {
	at := slices.IndexFunc(s.Floor, func(lying Lying) bool { return lying.ID == id })
	if at < 0 {
		s.tell(News{Kind: beaten, Who: f.Name, What: f.Order.Item})
		return
	}
	item := s.Floor[at].Item
	s.Floor = slices.Delete(s.Floor, at, at+1)
	s.drop(f, item.Slot)
	f.Gear = append(f.Gear, item)
	f.Deeds.Looted++
	s.tell(News{Kind: took, Who: f.Name, What: item.Name})
}

// wear counts a use of the item behind a fighter's order.
func (s *State) wear(f *Fighter) {
	at := f.granting(f.Order.Verb)
	if at < 0 || f.Gear[at].Uses == 0 {
		return
	}
	f.Gear[at].Uses--
	if f.Gear[at].Uses == 0 {
		item := f.remove(at)
		s.Spent = append(s.Spent, item)
		s.tell(News{Kind: spent, Who: f.Name, What: item.Name})
	}
}
