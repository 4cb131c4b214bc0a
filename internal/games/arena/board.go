package arena

import "slices"

// Board is all that anyone may know of a match in play: players, house bots and spectators get the same. It leaves out
// the sealed orders and signals, the monsters' loot and the dice. It shares no memory with the state.
type Board struct {
	Phase Phase `json:"phase"`
	Turn  int   `json:"turn"`
	// SafeRadius is how far from the centre this turn can be ended out of the storm.
	SafeRadius int      `json:"safeRadius"`
	Fighters   []Figure `json:"fighters"`
	Monsters   []Beast  `json:"monsters"`
	Floor      []Lying  `json:"floor"`
	// News tells the turn that ended last.
	News   []string `json:"news"`
	Winner string   `json:"winner,omitempty"`
}

// Figure is a fighter as all see it.
type Figure struct {
	Body
	Title string `json:"title"`
	Kind  Kind   `json:"kind"`
	Gear  []Item `json:"gear"`
	Fall  *Fall  `json:"fall,omitempty"`
	Place int    `json:"place,omitempty"`
}

// Beast is a monster as all see it.
type Beast struct {
	Body
	Damage int `json:"damage"`
}

// Board gives the public side of the state.
func (s *State) Board() Board {
	board := Board{
		Phase: s.Phase, Turn: s.Turn, SafeRadius: SafeRadius(s.Turn), Winner: s.Winner,
		Fighters: []Figure{}, Monsters: []Beast{}, Floor: append([]Lying{}, s.Floor...), News: []string{},
	}
	for _, f := range s.Fighters {
		board.Fighters = append(board.Fighters, f.Figure())
	}
	for _, m := range s.Monsters {
		board.Monsters = append(board.Monsters, Beast{m.Body, m.Damage})
	}
	for _, news := range s.News {
		board.News = append(board.News, news.sentence())
	}
	return board
}

// Figure gives the public side of a fighter.
func (f *Fighter) Figure() Figure {
	figure := Figure{Body: f.Body, Title: f.Deeds.Title(), Kind: f.Kind, Gear: append([]Item{}, f.Gear...), Place: f.Place}
	if f.Fall != nil {
		figure.Fall = new(*f.Fall)
	}
	return figure
}

// Taken says whether a fighter or a monster stands on a tile.
func (b Board) Taken(tile Tile) bool {
	return slices.ContainsFunc(b.Fighters, func(f Figure) bool { return f.Fall == nil && f.At == tile }) ||
		slices.ContainsFunc(b.Monsters, func(m Beast) bool { return m.At == tile })
}
