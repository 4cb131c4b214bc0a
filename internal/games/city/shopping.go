package city

import (
	"fmt"

	"souk/internal/games/world"
)

func (f *Firm) dealsInCars() bool {
	return f.Kind != KindService && f.Product == ProductVehicle
}

// shop gives a business that can sell the character one unit.
func (s *State) shop(a *Agent, id string) (*Firm, error) {
	f, err := s.openFirm(a, id)
	switch {
	case err != nil:
		return nil, err
	case f.Kind == KindFarm || f.Kind == KindExchange:
		return nil, world.Reject(CodeWrongKind, "Crops are sold only to businesses, by place_supplier_order at the Exchange")
	case f.OwnerID == a.ID:
		return nil, world.Reject(CodeOwnProperty, "%s cannot shop at its own business", a.Name)
	case f.Kind == KindService && s.freeCapacity(f) == 0:
		return nil, world.Reject(CodeNoCapacity, "%s is fully booked", f.Name)
	case f.Kind != KindService && f.Stock == 0:
		return nil, world.Reject(CodeOutOfStock, "%s has no %s in stock", f.Name, f.Product)
	}
	return f, s.checkSale(f, a, 1)
}

func (s *State) buy(a *Agent, action Action) (step, error) {
	f, err := s.shop(a, action.BusinessID)
	if err != nil {
		return step{}, err
	}
	if f.dealsInCars() {
		return step{}, world.Reject(CodeWrongKind, "%s sells cars; use buy_car", f.Name)
	}
	return step{cost: f.Price, terms: s.saleTerms(f), stops: s.doorOf(f.PlotID), do: func() string {
		if f.Kind != KindService {
			f.Stock--
			a.Inventory.add(f.Product, 1)
		}
		s.sell(f, a, 1, f.Price)
		return fmt.Sprintf("%s paid %s %s for %s", a.Name, f.Name, inCoins(f.Price), f.Product)
	}}, nil
}

func (s *State) buyCar(a *Agent, action Action) (step, error) {
	f, err := s.shop(a, action.BusinessID)
	switch {
	case err != nil:
		return step{}, err
	case !f.dealsInCars():
		return step{}, world.Reject(CodeWrongKind, "%s does not sell cars", f.Name)
	case a.Vehicle != nil:
		return step{}, world.Reject(CodeAlreadyDone, "%s already has a car", a.Name)
	case a.Cash < f.Price+cashReserve:
		return step{}, world.Reject(CodeInsufficientCash, "A car takes %s and a reserve of %d, and %s has %d", inCoins(f.Price), cashReserve, a.Name, a.Cash)
	}
	return step{cost: f.Price, stops: s.doorOf(f.PlotID), do: func() string {
		f.Stock--
		s.sell(f, a, 1, f.Price)
		a.Vehicle = &Vehicle{Name: "Car", Speed: vehicleSpeed, BoughtAt: s.Now}
		return s.chronicle(f, "sale", "%s bought a car from %s for %s", a.Name, f.Name, inCoins(f.Price))
	}}, nil
}

// footfallPerVisit makes footfall count in hundredths of a visit a day.
const footfallPerVisit = 100 * DaySeconds / residentsInterval

// residentDemand is in hundredths of a unit a day. It falls in a line to nothing at twice the value, so that no price
// takes more from residents than the value itself does.
func (s *State) residentDemand(f *Firm) int64 {
	if f.Kind == KindFarm || f.OwnerID == CityHall || f.dealsInCars() {
		return 0
	}
	value := s.valueOf(f)
	return max(0, 100*residentsPerDay*(2*value-f.Price)/value)
}

func (s *State) serveResidents(f *Firm) {
	demand := s.residentDemand(f)
	if demand == 0 || s.awaitsBuyer(f) {
		return
	}
	f.Footfall += demand
	if f.Footfall < footfallPerVisit {
		return
	}
	f.Footfall -= footfallPerVisit
	switch {
	case f.Kind == KindService && s.freeCapacity(f) > 0:
		s.sell(f, nil, 1, f.Price)
	case f.Stock > 0:
		f.Stock--
		s.destroy(residents, f.Product, 1)
		s.sell(f, nil, 1, f.Price)
	}
}
