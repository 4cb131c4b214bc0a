package city

import "maps"

// coverDays is how far ahead recommendedOrderQuantity plans.
const coverDays = 3

func (s *State) businesses() []BusinessView {
	views := make([]BusinessView, len(s.Firms))
	for i, f := range s.Firms {
		views[i] = s.business(f)
	}
	return views
}

func (s *State) business(f *Firm) BusinessView {
	view := BusinessView{
		Business: f.Business, OwnerName: s.nameOf(f.OwnerID), Active: s.trading(f, nil), Position: s.plot(f.PlotID).Center,
		Profit: f.Revenue - f.Costs, EconomicProfile: s.profile(f), SalesVelocity: s.velocity(f),
	}
	view.Employees, view.Incoming, view.InputInventory = copyOf(f.Employees), copyOf(f.Incoming), maps.Clone(f.InputInventory)
	view.ForSale, view.Batch, view.ProductionPlan = clonePointer(f.ForSale), clonePointer(f.Batch), f.ProductionPlan.clone()
	if f.ProductionPlan != nil {
		view.ProductionReadiness = &Readiness{
			MissingInputs: f.missingInputs(1), AvailableWorkers: s.workers(f), WorkersRequired: f.ProductionPlan.WorkersRequired,
			CanProduce: f.Status == StatusOpen && s.checkBatch(f, 1) == nil,
		}
	}
	switch f.Kind {
	case KindFarm:
		view.Price = s.Products[f.Product].MayorPrice
		room, _ := s.roomAtExchange(s.agent(f.OwnerID))
		view.Farm = &Farm{
			InputStock: f.holds(ProductSeeds), SeedsPerCycle: seedsPerCycle, GrowthSeconds: growthSeconds, OutputPerCycle: outputPerCycle,
			ReadyForDelivery: f.Stock > 0, DeliveryAvailable: f.Status == StatusOpen && f.DeliveryCooldownRemaining == 0 && room > 0,
			NextDeliveryAt: s.Now + f.DeliveryCooldownRemaining,
		}
	case KindExchange:
		storage := s.wholesaleStorage()
		view.WholesaleStorage = &storage
	}
	return view
}

// velocity counts whole days, or the day so far while there is no other.
func (s *State) velocity(f *Firm) SalesVelocity {
	days := f.History.UnitsSold
	if len(days) == 0 {
		days = []int64{f.Today.Units}
	}
	velocity := SalesVelocity{SalesLastWorldDay: days[len(days)-1]}
	for _, units := range days {
		velocity.SalesLast7WorldDays += units
	}
	velocity.AverageUnitsPerWorldDay = float64(100*velocity.SalesLast7WorldDays/int64(len(days))) / 100
	if velocity.SalesLast7WorldDays > 0 {
		coverage := float64(100*f.Stock*int64(len(days))/velocity.SalesLast7WorldDays) / 100
		velocity.StockCoverageDays = &coverage
	}
	switch {
	case f.Kind == KindFarm:
		velocity.RecommendedOrderQuantity = max(0, farmStorage/outputPerCycle*seedsPerCycle-(maxStock-f.roomFor(ProductSeeds)))
	case f.supplies():
		daily := max(velocity.SalesLast7WorldDays/int64(len(days)), s.residentDemand(f)/100)
		velocity.RecommendedOrderQuantity = min(max(0, coverDays*daily-(maxStock-f.roomFor(f.Product))), MaxQuantity)
	}
	return velocity
}

func (s *State) profile(f *Firm) EconomicProfile {
	profile := EconomicProfile{Produces: []string{f.Product}, Needs: f.needs(), ResidentDemand: s.residentDemand(f) / 100, ServiceCapacity: s.capacity(f)}
	switch {
	case f.Kind == KindExchange:
		profile.Produces, profile.Buyers = []string{}, []string{"businesses"}
		for _, crop := range s.wholesale() {
			profile.Produces = append(profile.Produces, crop.Product)
		}
	case f.Kind == KindFarm:
		profile.Buyers = []string{"exchange"}
	case f.OwnerID == CityHall:
		profile.Buyers = []string{"agents"}
	case f.dealsInCars():
		profile.Buyers = []string{"agents", "businesses"}
	default:
		profile.Buyers = []string{residents, "agents", "businesses"}
	}
	return profile
}

func (h BusinessHistory) clone() BusinessHistory {
	return BusinessHistory{
		copyOf(h.OwnerHistory), copyOf(h.EventHistory), copyOf(h.CustomerHistory), copyOf(h.DailyProfitHistory),
		copyOf(h.DailyRevenue), copyOf(h.DailyCosts), copyOf(h.Wages), copyOf(h.UnitsSold),
	}
}
