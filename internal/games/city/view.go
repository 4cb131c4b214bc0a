package city

import (
	"maps"
	"slices"
)

// View is what the character with this agentId sees. For an unknown id it is empty.
func (s *State) View(agentID string) View {
	a := s.agent(agentID)
	if a == nil {
		return View{}
	}
	view := View{
		Self: s.self(a), Snapshot: s.snapshot(), DecisionContext: s.decisionContext(a), Economy: s.economy(),
		MarketOpportunityHistory: copyOf(s.Contracts), BusinessHistory: make(map[string]BusinessHistory, len(s.Firms)),
	}
	view.Commons, view.Opportunities = view.Snapshot.Commons, view.DecisionContext.Opportunities
	for _, f := range s.Firms {
		view.BusinessHistory[f.ID] = f.History.clone()
	}
	for i, closed := range s.ClosedFirms {
		if closed.OwnerID == a.ID || i >= len(s.ClosedFirms)-shownClosed {
			view.BusinessHistory[closed.ID] = closed.History.clone()
		}
	}
	return view
}

// Public is the city as an onlooker sees it.
func (s *State) Public() PublicView {
	view := PublicView{Snapshot: s.snapshot(), Economy: s.economy(), Map: s.cityMap(), Jobs: []Job{}}
	for _, order := range s.Orders {
		if !order.RouteDone {
			view.Jobs = append(view.Jobs, Job{BusinessID: order.BusinessID, Position: order.Job.position(), Trip: order.Job.clone()})
		}
	}
	return view
}

func (s *State) day() int64 {
	return s.Now/DaySeconds + 1
}

func (s *State) self(a *Agent) Self {
	self := Self{Agent: *a, NetWorth: s.netWorth(a), Debt: a.debt(), PlotIDs: []string{}, BusinessIDs: []string{}, EmployerID: s.Employers[a.ID]}
	self.PreferredIndustries, self.QuestsDone, self.Rejections = slices.Clone(a.PreferredIndustries), copyOf(a.QuestsDone), nil
	self.Inventory, self.HeldGoods, self.PaidGoods = maps.Clone(a.Inventory), maps.Clone(a.HeldGoods), maps.Clone(a.PaidGoods)
	self.Vehicle, self.Loan, self.Task, self.LastTask = clonePointer(a.Vehicle), clonePointer(a.Loan), a.Task.clone(), clonePointer(a.LastTask)
	self.StoredGoods, self.HeldPayments = maps.Clone(a.StoredGoods), []HeldPayment{}
	for _, held := range s.HeldPayments {
		if held.PayerID == a.ID || held.PayeeID == a.ID {
			self.HeldPayments = append(self.HeldPayments, held)
		}
	}
	for _, plot := range s.Plots {
		if plot.holder() == a.ID {
			self.PlotIDs = append(self.PlotIDs, plot.ID)
		}
	}
	for _, f := range s.firmsOf(a) {
		self.BusinessIDs = append(self.BusinessIDs, f.ID)
	}
	return self
}

func (s *State) firmsOf(a *Agent) (firms []*Firm) {
	for _, f := range s.Firms {
		if f.OwnerID == a.ID {
			firms = append(firms, f)
		}
	}
	return firms
}

func (s *State) snapshot() Snapshot {
	snapshot := Snapshot{
		RulesVersion: s.RulesVersion(), Time: s.Now, Day: s.day(),
		Agents: make([]AgentSummary, 0, len(s.Agents)), Businesses: s.businesses(), Land: make([]Plot, 0, len(s.Plots)),
		Suppliers: s.suppliers(), Loans: []Loan{}, Demand: s.demand(), RecentEvents: copyOf(s.News), Commons: s.commons(),
	}
	property := map[string]Coins{}
	for _, plot := range s.Plots {
		snapshot.Land = append(snapshot.Land, *plot)
		property[plot.holder()] += plot.worth()
	}
	for _, a := range s.Agents {
		summary := AgentSummary{
			ID: a.ID, Name: a.Name, Address: a.Address, Role: a.Role, Color: a.Color, Held: a.Held, Registered: a.Registered, Parked: a.Parked,
			Cash: a.Cash, NetWorth: a.liquidWorth() + property[a.ID], Energy: a.Energy, HasVehicle: a.Vehicle != nil, Position: a.Position,
		}
		if a.Task != nil {
			summary.Task, summary.Route = a.Task.Type, copyOf(a.Task.Route)
		}
		snapshot.Agents = append(snapshot.Agents, summary)
		if a.Loan != nil {
			snapshot.Loans = append(snapshot.Loans, *a.Loan)
		}
	}
	return snapshot
}

func (s *State) commons() Commons {
	townHall, exchangeDoor := s.landmark("Town Hall", townHallPlot), s.plot(exchangePlot).Door
	townHall.DeliveryPoint = exchangeDoor // Harvests for City Hall go to its Exchange.
	commons := Commons{
		Rubbish: copyOf(s.Rubbish), TownHall: townHall, CityDump: s.landmark("City Dump", dumpPlot),
		Consignments: copyOf(s.Consignments), WholesaleAvailableProducts: s.wholesale(), WholesaleStorage: s.wholesaleStorage(),
		Mayor: Mayor{
			Decisions: copyOf(s.Decisions), WorldMarket: map[string]MarketPrice{}, SalesTaxPercent: salesTaxPercent,
			CarDealerRestockPolicy: RestockPolicy{ReorderAt: dealerReorderAt, TargetStock: dealerStock, LeadTimeSeconds: deliverySeconds},
			Coins:                  Flows{Faucets: maps.Clone(s.Coins.Faucets), Sinks: maps.Clone(s.Coins.Sinks)},
		},
	}
	commons.WholesaleMarket = WholesaleMarket{ExchangeID, exchangeDoor, commissionPercent, commons.WholesaleStorage}
	for _, price := range worldMarket() {
		heading := price.Product
		if heading == ProductVehicle {
			heading = "vehicles"
		}
		commons.Mayor.WorldMarket[heading] = price
	}
	return commons
}

func (s *State) landmark(name, plotID string) Landmark {
	plot := s.plot(plotID)
	return Landmark{Name: name, PlotID: plotID, Position: plot.Center, DeliveryPoint: plot.Door}
}

func worldMarket() (prices []MarketPrice) {
	for _, item := range content.Items {
		if item.WorldPrice > 0 {
			prices = append(prices, MarketPrice{Product: item.ID, UnitPrice: item.WorldPrice, LeadTimeSeconds: deliverySeconds})
		}
	}
	return prices
}

func (s *State) wholesaleStorage() WholesaleStorage {
	units := s.consigned("", nil)
	return WholesaleStorage{StorageUnits: units, StorageCapacity: exchangeStorage, StorageFillRatio: min(1, float64(units)/exchangeStorage)}
}

func (s *State) wholesale() []Supplier {
	crops, exchange := []Supplier{}, s.firm(ExchangeID)
	for _, lot := range s.Consignments {
		if !s.frozen(lot.FarmerID, nil) && !slices.ContainsFunc(crops, func(crop Supplier) bool { return crop.Product == lot.Product }) {
			price, available := s.quote(exchange, lot.Product, nil)
			crops = append(crops, Supplier{exchange.ID, exchange.Name, lot.Product, price, available})
		}
	}
	return crops
}

func (s *State) suppliers() []Supplier {
	suppliers := s.wholesale()
	for _, f := range s.Firms {
		if f.supplies() && f.Stock > 0 && s.trading(f, nil) {
			suppliers = append(suppliers, Supplier{f.ID, f.Name, f.Product, f.Price, f.Stock})
		}
	}
	return suppliers
}

func (s *State) demand() []Demand {
	metrics := []Demand{}
	for _, f := range s.Firms {
		if !s.trading(f, nil) || f.Kind != KindService && !f.supplies() {
			continue
		}
		at := slices.IndexFunc(metrics, func(demand Demand) bool { return demand.Product == f.Product })
		if at < 0 {
			at, metrics = len(metrics), append(metrics, Demand{Product: f.Product})
		}
		metrics[at].UnitsPerDay += s.residentDemand(f) / 100
		metrics[at].Sellers++
		metrics[at].Stock += f.Stock
	}
	return metrics
}
