package strategy

import (
	"fmt"
	"slices"

	"souk/internal/games/city"
)

const (
	wheat = "wheat"
	flour = "flour"
	bread = "bread"

	// daysOfRent is how far ahead rent is weighed against the walk to a plot.
	daysOfRent = 5
)

type trade struct {
	role, businessType, product string
}

// trades are in the order of the chain of supply.
var trades = []trade{
	{Farmer, "Agriculture", wheat},
	{Miller, "Flour mill", flour},
	{Baker, "Bakery", bread},
	{Courier, "Courier service", city.ServiceCourier},
}

// found takes a plot and opens a business on it, for a player who has none.
func (p player) found() *city.Action {
	if len(p.Self.BusinessIDs) > 0 {
		return nil
	}
	own := cheapest(p.can.LandOptions, func(plot city.LandOption) (int64, bool) { return 0, plot.AvailableForBusiness })
	if own != nil {
		return p.apply(own.PlotID)
	}
	free := cheapest(p.can.LandOptions, func(plot city.LandOption) (int64, bool) {
		return daysOfRent*plot.DailyRent + plot.TravelSeconds, plot.AvailableForLease
	})
	if free == nil || len(p.Self.PlotIDs) > 0 || p.Self.Cash < poorBelow {
		return nil
	}
	return &city.Action{Type: city.LeaseLand, PlotID: free.PlotID}
}

func (p player) apply(plotID string) *city.Action {
	chosen := p.trade()
	action := &city.Action{Type: city.ApplyForBusiness, PlotID: plotID, BusinessType: chosen.businessType, BusinessName: p.Self.Name}
	if chosen.role == Farmer {
		action.CropType = chosen.product
		return action
	}
	// No two businesses may have one type. A number also leaves the plain words free for other players.
	for number := 1; ; number++ {
		action.BusinessType = fmt.Sprintf("%s no. %d", chosen.businessType, number)
		if !slices.ContainsFunc(p.Snapshot.Businesses, func(b city.BusinessView) bool { return city.Slug(b.Type) == city.Slug(action.BusinessType) }) {
			return action
		}
	}
}

// trade is the manifest's, or else the one with the fewest rivals.
func (p player) trade() trade {
	return *cheapest(trades, func(t trade) (rivals int64, _ bool) {
		if t.role == p.Self.Role {
			return -1, true
		}
		for _, business := range p.Snapshot.Businesses {
			if business.Product == t.product && business.Active {
				rivals++
			}
		}
		return rivals, true
	})
}
