// Package strategy is how the house agents play: a function from a player's own view to its next action.
package strategy

import (
	"slices"

	"souk/internal/games/city"
)

// The roles and risk tolerances in a manifest that the strategy heeds. With another role, it picks a trade itself.
const (
	Farmer  = "farmer"
	Miller  = "miller"
	Baker   = "baker"
	Courier = "courier"

	Cautious   = "cautious"
	Aggressive = "aggressive"
)

const (
	hungryBelow = 40
	restSeconds = 120
	// poorBelow is the cash under which spare time goes to clearing rubbish.
	poorBelow  = 300
	loanAmount = 200
)

type player struct {
	*city.View
	can *city.DecisionContext
}

// Decide gives the player's next action, or false if there is nothing worth doing now.
func Decide(view city.View) (city.Action, bool) {
	p := player{View: &view, can: &view.DecisionContext}
	wishes := []*city.Action{p.stayPresent(), p.eat(), p.found()}
	for _, business := range view.Snapshot.Businesses {
		if business.OwnerID == view.Self.ID && business.Status == city.StatusOpen {
			wishes = append(wishes, p.tend(business)...)
		}
	}
	wishes = append(wishes, p.takeContract(), p.itemAction(city.CompleteQuest), p.borrow(), p.findFood(), p.sweep())
	for _, wish := range wishes {
		if wish != nil && !p.refusedLately(*wish) {
			return *wish, true
		}
	}
	return city.Action{}, false
}

func (p player) refusedLately(action city.Action) bool {
	return slices.ContainsFunc(p.can.RecentActionRejections, func(refusal city.Refusal) bool {
		return refusal.Type == action.Type && refusal.Target == action.Target()
	})
}

func (p player) stayPresent() *city.Action {
	if p.Self.Parked || p.Self.SilentSeconds > city.SilenceSeconds/2 {
		return &city.Action{Type: city.Resume}
	}
	return nil
}

// spare is the cash that may be spent.
func (p player) spare() city.Coins {
	return p.Self.Cash - p.can.CashReserve
}

func (p player) itemAction(kind string) *city.Action {
	return cheapest(p.can.ItemActions, func(action city.Action) (city.Coins, bool) { return 0, action.Type == kind })
}

func (p player) eat() *city.Action {
	if p.Self.Energy >= hungryBelow {
		return nil
	}
	return p.itemAction(city.Consume)
}

// findFood buys bread, or rests, which is free.
func (p player) findFood() *city.Action {
	if p.Self.Energy >= hungryBelow || p.can.Busy || p.Self.RestingSeconds > 0 {
		return nil
	}
	shop := cheapest(p.can.BuyOpportunities, func(offer city.BuyOpportunity) (city.Coins, bool) {
		return offer.Price, offer.Product == bread && p.isFair(bread, offer.Price)
	})
	if shop == nil || p.Self.Cash < poorBelow {
		return &city.Action{Type: city.Wait, Seconds: restSeconds}
	}
	return &city.Action{Type: city.Buy, BusinessID: shop.BusinessID}
}

// isFair keeps a lone seller from naming any price that it likes.
func (p player) isFair(product string, price city.Coins) bool {
	worth := p.ProductRegistry[product]
	return price <= max(worth.Value*3/2, worth.MayorPrice)
}

func (p player) takeContract() *city.Action {
	best := cheapest(p.can.MarketOpportunities, func(job city.Contract) (city.Coins, bool) { return -job.Payment, true })
	if best == nil {
		return nil
	}
	return &city.Action{Type: city.AcceptMarketOpportunity, OpportunityID: best.ID}
}

// borrow keeps a business from missing its wages. City Hall collects the instalments.
func (p player) borrow() *city.Action {
	if p.spare() > -p.can.CashReserve/2 || len(p.Self.BusinessIDs) == 0 || p.Self.Loan != nil || p.can.CreditLimit < loanAmount {
		return nil
	}
	return &city.Action{Type: city.TakeLoan, Amount: loanAmount}
}

func (p player) sweep() *city.Action {
	if p.Self.Cash >= poorBelow || p.Self.RestingSeconds > 0 {
		return nil
	}
	nearest := cheapest(p.can.RubbishOptions, func(piece city.Rubbish) (city.Coins, bool) {
		return city.Distance(p.Self.Position, piece.Position) + city.Distance(piece.Position, p.CityDump.Position), true
	})
	if nearest == nil {
		return nil
	}
	return &city.Action{Type: city.PickUpRubbish, RubbishID: nearest.ID}
}

// cheapest gives the first of the eligible choices with the lowest cost, or nil.
func cheapest[T any](choices []T, weigh func(T) (cost int64, eligible bool)) (best *T) {
	var lowest int64
	for i, choice := range choices {
		if cost, eligible := weigh(choice); eligible && (best == nil || cost < lowest) {
			best, lowest = &choices[i], cost
		}
	}
	return best
}
