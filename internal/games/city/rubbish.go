package city

import (
	"fmt"
	"slices"

	"souk/internal/games/world"
)

func (s *State) dropRubbish() {
	s.LastRubbish++
	piece := Rubbish{ID: fmt.Sprint("rubbish-", s.LastRubbish), Position: s.Plots[s.Dice.Roll(foundingPlots)].Door}
	for _, pay := range catalogLabor(PickUpRubbish).Gives {
		if pay.Product == currencyCoins {
			piece.Reward = pay.Quantity + int64(s.Dice.Roll(rubbishBonus+1))
		}
	}
	s.Rubbish = append(s.Rubbish, piece)
}

func (s *State) rubbishIndex(id string) int {
	return slices.IndexFunc(s.Rubbish, func(piece Rubbish) bool { return piece.ID == id })
}

func (s *State) pickUpRubbish(a *Agent, action Action) (step, error) {
	at := s.rubbishIndex(action.RubbishID)
	if at < 0 {
		return step{}, world.Reject(CodeNotFound, "%s is not on the streets; it may have been collected", action.RubbishID)
	}
	return step{stops: []Point{s.Rubbish[at].Position}, do: func() string {
		piece := s.Rubbish[at]
		s.Rubbish = slices.Delete(s.Rubbish, at, at+1)
		a.Task = &Task{Type: action.Type, Action: action, Carrying: &piece, Trip: newTrip(a.speed(), a.Position, s.plot(dumpPlot).Door)}
		return ""
	}}, nil
}

func (s *State) dumpRubbish(a *Agent, piece Rubbish) string {
	s.mint(a, "rubbish", piece.Reward)
	s.earn(a, piece.Reward)
	for _, pay := range catalogLabor(PickUpRubbish).Gives {
		if pay.Product != currencyCoins {
			s.create("rubbish", pay.Product, pay.Quantity)
			a.Inventory.add(pay.Product, pay.Quantity)
		}
	}
	return fmt.Sprintf("%s took %s to the dump, for %d coins", a.Name, piece.ID, piece.Reward)
}
