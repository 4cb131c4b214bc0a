package dashboard

import (
	"fmt"
	"strings"

	"souk/internal/games/arena"
)

// tileSide is a tile's size in the units of the board's SVG.
const tileSide = 40

// courtView is a board, laid out for drawing.
type courtView struct {
	arena.Board
	Name string
	Side int
	// Grid and Storm are SVG paths.
	Grid, Storm string
	Wells, Loot []courtMark
	Beasts      []courtMark
	Seats       []seatView
}

// courtMark is something on a tile. X and Y are the tile's centre.
type courtMark struct {
	X, Y          int
	Letters, Hint string
	// Life is the share of health that is left, in hundredths.
	Life int
}

type seatView struct {
	arena.Figure
	Mark courtMark
	// Number picks the fighter's colour.
	Number int
}

func markAt(tile arena.Tile, letters, hint string) courtMark {
	return courtMark{X: tile.X*tileSide + tileSide/2, Y: tile.Y*tileSide + tileSide/2, Letters: letters, Hint: hint}
}

func drawCourt(name string, board arena.Board) courtView {
	view := courtView{Board: board, Name: name, Side: arena.Size * tileSide}
	for at := tileSide; at < view.Side; at += tileSide {
		view.Grid += fmt.Sprintf("M%d 0V%dM0 %dH%d", at, view.Side, at, view.Side)
	}
	near := (arena.Centre.X - board.SafeRadius) * tileSide
	view.Storm = fmt.Sprintf("M0 0H%[1]dV%[1]dH0ZM%[2]d %[2]dV%[3]dH%[3]dV%[2]dZ", view.Side, near, view.Side-near)
	for _, well := range arena.Wells {
		view.Wells = append(view.Wells, markAt(well, "", "a well"))
	}
	piles := map[arena.Tile][]string{}
	for _, lying := range board.Floor {
		piles[lying.At] = append(piles[lying.At], lying.Name)
	}
	for _, lying := range board.Floor {
		pile := piles[lying.At]
		delete(piles, lying.At)
		switch {
		case len(pile) == 1 && !board.Taken(lying.At):
			view.Loot = append(view.Loot, markAt(lying.At, lying.Name, lying.Name))
		case len(pile) > 1 && !board.Taken(lying.At):
			view.Loot = append(view.Loot, markAt(lying.At, count(len(pile), "item"), strings.Join(pile, ", ")))
		}
	}
	for _, m := range board.Monsters {
		view.Beasts = append(view.Beasts, markAt(m.At, strings.ToUpper(m.Name[:1]), fmt.Sprintf("%s, %d health", m.Name, m.Health)))
	}
	for i, f := range board.Fighters {
		mark := markAt(f.At, f.Name[:2], fmt.Sprintf("%s, %d health", f.Name, f.Health))
		mark.Life = 100 * f.Health / arena.MaxHealth
		view.Seats = append(view.Seats, seatView{f, mark, i + 1})
	}
	return view
}
