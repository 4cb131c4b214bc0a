package city

import (
	"fmt"
	"maps"
	"slices"
)

func (s *State) decide(kind, subject string, approved bool, format string, args ...any) {
	reason := s.announce(kind, "", format, args...)
	s.Decisions = remember(s.Decisions, Decision{At: s.Now, Kind: kind, Subject: subject, Approved: approved, Reason: reason}, keptDecisions)
}

// governCity passes one second at City Hall.
func (s *State) governCity(active int) {
	s.CivicSeconds++
	s.ageLots()
	if s.CivicSeconds%rubbishInterval == 0 {
		wanted := min(baseRubbish+active/2, maxRubbish) - len(s.Rubbish)
		for range min(wanted, 1+active/rubbishInterval) {
			s.dropRubbish()
		}
	}
	if s.CivicSeconds%surveyInterval == 0 {
		s.replaceParkedLand()
		s.payOutCleared()
	}
	if s.CivicSeconds == dealerOpensAt {
		s.openDealer()
	}
	if s.CivicSeconds >= dealerOpensAt && s.CivicSeconds%deliverySeconds == 0 {
		s.restockDealer(s.firm(s.plot(dealerPlot).BusinessID))
	}
	if s.CivicSeconds%DaySeconds == 0 {
		s.dropUnusedProducts()
		s.priceCrops()
	}
}

// reviewApplication says whether the business opens.
func (s *State) reviewApplication(f *Firm) bool {
	if f.Kind == KindFarm && s.tooManyFarms(f.Product, f) {
		s.removeFirm(f)
		s.mint(s.agent(f.OwnerID), "refunds", permitFee)
		s.decide("business", f.ID, false, "The Mayor refused %s and returned the fee: %d farms already grow %s", f.Name, maxFarmsPerCrop, f.Product)
		return false
	}
	f.Status = StatusOpen
	s.decide("business", f.ID, true, "The Mayor approved %s, %s", f.Name, s.placeInNetwork(f))
	f.History.EventHistory = remember(f.History.EventHistory, s.News[len(s.News)-1], keptPerBusiness)
	return true
}

func (s *State) placeInNetwork(f *Firm) string {
	if user := find(s.Firms, func(other *Firm) bool { return other != f && slices.Contains(other.needs(), f.Product) }); user != nil {
		return fmt.Sprintf("since %s needs %s", user.Name, f.Product)
	}
	return "which will sell " + f.Product
}

// replaceParkedLand extends the map when land runs short because of characters who are parked.
func (s *State) replaceParkedLand() {
	free, inPlay := 0, 0
	for _, plot := range s.Plots {
		if plot.holder() == "" && plot.ReservedFor == "" {
			free++
		}
		if !s.frozen(plot.holder(), nil) {
			inPlay++
		}
	}
	switch {
	case free >= scarcePlots || inPlay >= foundingPlots:
	case len(s.Plots) >= maxPlots:
		s.reclaimLand()
	default:
		s.Plots = layOutPlots(s.Plots, len(s.Plots)+plotsPerStreet)
		s.decide("land", "", true, "The Mayor opened a new street, with %d plots", plotsPerStreet)
	}
}

func (s *State) openDealer() {
	const name = "City Motors"
	f := s.foundFirm(CityHall, s.plot(dealerPlot), Trade{
		Name: name, Type: "Public car dealer", Category: "public_car_dealer", Kind: KindRetail, Product: ProductVehicle,
	})
	f.Status, f.Price = StatusOpen, s.valueOf(f)
	s.decide("public_business", f.ID, true, "The Mayor opened %s, a public car dealer", name)
}

func (s *State) restockDealer(f *Firm) {
	if f.Stock > dealerReorderAt || len(f.Incoming) > 0 {
		return
	}
	quantity := dealerStock - f.Stock
	s.create("world_market", ProductVehicle, quantity)
	f.expect(ProductVehicle, quantity, quantity*catalogItem(ProductVehicle).WorldPrice)
	s.decide("restock", f.ID, true, "The Mayor ordered %d cars for %s", quantity, f.Name)
}

// priceCrops asks a coin more for a crop that recipes need and the Exchange lacks, and a coin less in a glut.
func (s *State) priceCrops() {
	for _, id := range slices.Sorted(maps.Keys(s.Products)) {
		crop := s.Products[id]
		if crop.Kind != ProductCrop {
			continue
		}
		price, units := crop.Value, s.consigned(id, nil)
		switch {
		case units > glutUnits:
			price--
		case units < scarceUnits && find(s.Firms, func(f *Firm) bool { return s.trading(f, nil) && slices.Contains(f.needs(), id) }) != nil:
			price++
		}
		if price != crop.MayorPrice {
			crop.MayorPrice = price
			s.decide("crop_price", id, true, "The Mayor set the price of %s at %d coins", id, price)
			s.News[len(s.News)-1].Product = id
		}
	}
}
