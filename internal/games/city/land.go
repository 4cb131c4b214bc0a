package city

import (
	"cmp"
	"fmt"

	"souk/internal/games/world"
)

func (p *Plot) holder() string {
	if p.OwnerID != "" {
		return p.OwnerID
	}
	return p.TenantID
}

func (p *Plot) rent() Coins {
	return percent(p.BasePrice, rentPercent)
}

func (p *Plot) buyBack() Coins {
	return percent(p.BasePrice, landBuyBack)
}

// convey is the only way in which a plot changes hands. With no holder, it goes back to the city.
func (s *State) convey(plot *Plot, holder *Agent, leased bool) {
	if last := s.agent(plot.holder()); last != nil {
		last.PlotsHeld--
	}
	plot.OwnerID, plot.TenantID, plot.AskingPrice, plot.MissedDays = "", "", 0, 0
	if holder == nil {
		return
	}
	holder.PlotsHeld++
	if leased {
		plot.TenantID = holder.ID
	} else {
		plot.OwnerID = holder.ID
	}
}

func (s *State) returnToCity(plot *Plot) {
	s.convey(plot, nil, false)
}

func roomForPlot(a *Agent) error {
	if a.PlotsHeld >= maxPlotsPerAgent {
		return world.Reject(CodeLimitReached, "%s already holds %d plots, which is the limit", a.Name, maxPlotsPerAgent)
	}
	return nil
}

func landPrice(a *Agent, plot *Plot) Coins {
	return percent(plot.BasePrice, 100+landPricePerPlot*a.PlotsHeld)
}

func (s *State) knownPlot(id string) (*Plot, error) {
	if plot := s.plot(id); plot != nil {
		return plot, nil
	}
	return nil, world.Reject(CodeNotFound, "There is no plot %s", id)
}

// standing says who has a plot, to follow its name in a sentence.
func (s *State) standing(plot *Plot) string {
	switch {
	case plot.ReservedFor != "":
		return "is reserved for " + plot.ReservedFor
	case plot.TenantID != "":
		return "is already leased by " + s.nameOf(plot.TenantID)
	case plot.OwnerID != "":
		return "is already owned by " + s.nameOf(plot.OwnerID)
	default:
		return "belongs to the city"
	}
}

func (s *State) cityPlot(a *Agent, id string) (*Plot, error) {
	plot, err := s.knownPlot(id)
	if err != nil {
		return nil, err
	}
	if plot.ReservedFor != "" || plot.holder() != "" {
		return nil, world.Reject(CodePlotUnavailable, "Plot %s %s", id, s.standing(plot))
	}
	return plot, roomForPlot(a)
}

// vacantPlot gives a plot that the character owns or rents, with nothing on it.
func (s *State) vacantPlot(a *Agent, id string) (*Plot, error) {
	plot, err := s.knownPlot(id)
	switch {
	case err != nil:
		return nil, err
	case plot.holder() != a.ID:
		return nil, world.Reject(CodeNotOwner, "Plot %s %s, and %s neither owns nor leases it", id, s.standing(plot), a.Name)
	case plot.BusinessID != "":
		return nil, world.Reject(CodePlotUnavailable, "Plot %s is occupied by %s", id, s.firm(plot.BusinessID).Name)
	}
	return plot, nil
}

func (s *State) buyLand(a *Agent, action Action) (step, error) {
	plot, err := s.cityPlot(a, action.PlotID)
	if err != nil {
		return step{}, err
	}
	price := landPrice(a, plot)
	return step{cost: price, stops: []Point{plot.Door}, do: func() string {
		s.burn(a, "land_sales", price)
		s.convey(plot, a, false)
		return s.announce("land", "", "%s bought %s for %d coins", a.Name, plot.ID, price)
	}}, nil
}

func (s *State) leaseLand(a *Agent, action Action) (step, error) {
	plot, err := s.cityPlot(a, action.PlotID)
	if err != nil {
		return step{}, err
	}
	return step{cost: plot.rent(), stops: []Point{plot.Door}, do: func() string {
		s.burn(a, "rent", plot.rent())
		s.convey(plot, a, true)
		return s.announce("land", "", "%s leased %s for %d coins a day", a.Name, plot.ID, plot.rent())
	}}, nil
}

func (s *State) buyLandFromAgent(a *Agent, action Action) (step, error) {
	plot, err := s.knownPlot(action.PlotID)
	switch {
	case err != nil:
		return step{}, err
	case plot.OwnerID == a.ID:
		return step{}, world.Reject(CodeOwnProperty, "%s already owns %s", a.Name, plot.ID)
	case plot.AskingPrice == 0:
		return step{}, world.Reject(CodeNotForSale, "No player has listed %s for sale", plot.ID)
	case s.frozen(plot.OwnerID, a):
		return step{}, s.ownerParked(plot.OwnerID, plot.ID)
	}
	seller, price := s.agent(plot.OwnerID), plot.AskingPrice
	return step{cost: price, stops: []Point{plot.Door}, do: func() string {
		held := s.pay(a, seller, price, plot.BasePrice, 0)
		s.convey(plot, a, false)
		return s.announce("land", "", "%s bought %s from %s for %s%s", a.Name, plot.ID, seller.Name, inCoins(price), heldNote(held, a))
	}}, cmp.Or(roomForPlot(a), s.checkDiscount(seller, price, plot.BasePrice))
}

func (s *State) ownerParked(ownerID, property string) error {
	return world.Reject(CodeOwnerParked, "%s, who owns %s, is parked", s.nameOf(ownerID), property)
}

func (s *State) listLand(a *Agent, action Action) (step, error) {
	plot, err := s.vacantPlot(a, action.PlotID)
	if err != nil {
		return step{}, err
	}
	if plot.OwnerID != a.ID {
		return step{}, world.Reject(CodeNotOwner, "%s only leases %s", a.Name, plot.ID)
	}
	return step{do: func() string {
		plot.AskingPrice = action.AskingPrice
		return s.announce("land", "", "%s listed %s for %s", a.Name, plot.ID, inCoins(plot.AskingPrice))
	}}, s.checkDiscount(a, action.AskingPrice, plot.BasePrice)
}

func (s *State) sellLand(a *Agent, action Action) (step, error) {
	plot, err := s.vacantPlot(a, action.PlotID)
	switch {
	case err != nil:
		return step{}, err
	case plot.TenantID == a.ID:
		return step{do: func() string {
			s.returnToCity(plot)
			return s.announce("land", "", "%s ended the lease of %s", a.Name, plot.ID)
		}}, nil
	case action.AskingPrice > plot.buyBack():
		return s.listLand(a, action)
	}
	return step{do: func() string {
		s.mint(a, "land_buy_backs", plot.buyBack())
		s.returnToCity(plot)
		return s.announce("land", "", "%s sold %s to the city for %d coins", a.Name, plot.ID, plot.buyBack())
	}}, nil
}

func (s *State) inspectLand(a *Agent, action Action) (step, error) {
	plot, err := s.knownPlot(action.PlotID)
	if err != nil {
		return step{}, err
	}
	return step{stops: []Point{plot.Door}, do: func() string {
		toExchange := newTrip(a.speed(), plot.Door, s.plot(exchangePlot).Door).TotalSeconds
		return fmt.Sprintf("Plot %s %s. Its base price is %d coins, its rent %d a day, and the Exchange is %s away",
			plot.ID, s.standing(plot), plot.BasePrice, plot.rent(), inSeconds(toExchange))
	}}, nil
}

// chargeForLand takes a day's rent and land tax. Rent that is missed too often ends the lease.
func (s *State) chargeForLand(a *Agent) {
	if a.PlotsHeld == 0 {
		return
	}
	for _, plot := range s.Plots {
		var paid Coins
		switch {
		case plot.OwnerID == a.ID:
			paid = min(a.Cash, percent(plot.BasePrice, landTaxPercent))
			s.burn(a, "land_tax", paid)
		case plot.TenantID != a.ID:
			continue
		case a.Cash >= plot.rent():
			paid, plot.MissedDays = plot.rent(), 0
			s.burn(a, "rent", paid)
		case s.unattended(a):
		default:
			plot.MissedDays++
			if plot.MissedDays >= missedDaysAllowed {
				s.repossess(plot)
				s.decide("repossession", plot.ID, false, "City Hall took back %s, since %s did not pay the rent", plot.ID, a.Name)
			}
		}
		if f := s.firm(plot.BusinessID); f != nil {
			f.bookCost(paid)
		}
	}
}

func (s *State) repossess(plot *Plot) {
	if f := s.firm(plot.BusinessID); f != nil {
		s.removeFirm(f)
	}
	s.returnToCity(plot)
}
