package arenahost

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"souk/internal/games/arena"
)

// Report is the reply of every tool. The server wrote all of it but the fighters' names.
type Report struct {
	// Message says what to do next.
	Message  string      `json:"message"`
	Arena    string      `json:"arena"`
	Phase    arena.Phase `json:"phase"`
	Turn     int         `json:"turn"`
	YourTurn bool        `json:"yourTurn"`
	// SecondsRemaining is until the turn's deadline, or until the lobby closes.
	SecondsRemaining float64      `json:"secondsRemaining"`
	You              arena.Figure `json:"you"`
	Deeds            arena.Deeds  `json:"deeds"`
	Tools            []string     `json:"tools"`
	// Status has the Record in place of the Board and the Map.
	Record *Record      `json:"record,omitempty"`
	Board  *arena.Board `json:"board,omitempty"`
	Map    []string     `json:"map,omitempty"`
	// Log is the path of the match's log, once it is public.
	Log string `json:"log,omitempty"`
}

// MapLegend explains a Report's Map.
const MapLegend = "@ you, F a fighter, M a monster, * loot, O a well, ~ storm, . open ground"

func (h *Host) report(ctx context.Context, player Player, tool string, seat seatRow, now moment) (report Report, err error) {
	f := now.Fighter(seat.Actor)
	report = Report{
		Arena: nameOf(seat.Arena), Phase: now.Phase, Turn: now.Turn, YourTurn: now.Phase == arena.Playing && f.Undecided(),
		SecondsRemaining: now.secondsRemaining(), You: f.Figure(), Deeds: f.Deeds,
	}
	if now.changed == nil {
		report.Log = "/world/" + report.Arena + "/log"
	}
	if report.Tools, err = h.tools(ctx, player, now.State); err != nil {
		return report, err
	}
	report.Message = situation(now, f) + invitation(report.Tools)
	if tool == arena.Status {
		report.Record, err = h.record(ctx, f)
	} else if report.Board = new(now.Board()); now.Phase != arena.Lobby {
		report.Map = drawMap(report.Board, f.Name)
	}
	return report, err
}

// secondsRemaining is in whole milliseconds.
func (now moment) secondsRemaining() float64 {
	if now.Phase == arena.Over {
		return 0
	}
	return float64(max(time.Until(now.due).Milliseconds(), 0)) / 1000
}

func situation(now moment, f *arena.Fighter) string {
	you, left := f.Name+" "+f.Deeds.Title(), math.Floor(now.secondsRemaining())
	switch {
	case now.Phase == arena.Lobby:
		return fmt.Sprintf("You are seated as %s. The match starts in about %g seconds. Call wait.", f.Name, left)
	case now.Winner == f.Name:
		return fmt.Sprintf("The match is over, and you have won it, %s.", you)
	case !f.Standing():
		return fmt.Sprintf("You fell to %s on turn %d, %s, and came %d of %d.", f.Fall.To, f.Fall.Turn, you, f.Place, arena.Seats)
	case now.Phase == arena.Over:
		return fmt.Sprintf("The match is over. You came %d of %d, %s.", f.Place, arena.Seats, you)
	case f.Undecided() && f.At.Distance(arena.Centre) > arena.SafeRadius(now.Turn):
		return fmt.Sprintf("It is your turn, and you are in the storm: choose one action for turn %d. %g seconds remain.", now.Turn, left)
	case f.Undecided():
		return fmt.Sprintf("It is your turn: choose one action for turn %d. %g seconds remain.", now.Turn, left)
	}
	return fmt.Sprintf("Your %s is sealed for turn %d, which ends when all have chosen. At most %g seconds remain. Call wait.", f.Order.Verb, now.Turn, left)
}

func invitation(tools []string) (text string) {
	if slices.Contains(tools, arena.Farewell) {
		text += " You have one last action: farewell."
	}
	if slices.Contains(tools, arena.Idea) {
		text += " What one thing would improve this game? Answer with idea."
	}
	return text
}

func drawMap(board *arena.Board, you string) (rows []string) {
	marks := map[arena.Tile]byte{}
	for _, well := range arena.Wells {
		marks[well] = 'O'
	}
	for _, lying := range board.Floor {
		marks[lying.At] = '*'
	}
	for _, m := range board.Monsters {
		marks[m.At] = 'M'
	}
	for _, f := range board.Fighters {
		if f.Fall == nil && f.Name == you {
			marks[f.At] = '@'
		} else if f.Fall == nil {
			marks[f.At] = 'F'
		}
	}
	for y := range arena.Size {
		var row []byte
		for x := range arena.Size {
			switch tile := (arena.Tile{X: x, Y: y}); {
			case marks[tile] != 0:
				row = append(row, marks[tile])
			case tile.Distance(arena.Centre) > board.SafeRadius:
				row = append(row, '~')
			default:
				row = append(row, '.')
			}
		}
		rows = append(rows, string(row))
	}
	return rows
}
