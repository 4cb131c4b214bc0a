package city

// decisionContext has no rules of its own: it lists candidates, and keeps those that check would accept.
func (s *State) decisionContext(a *Agent) DecisionContext {
	own, catalog := s.firmsOf(a), Content()
	context := DecisionContext{
		Busy: a.Task != nil, CashReserve: cashReserve, CreditLimit: s.creditLimit(a),
		Mobility:    Mobility{walkingSpeed, vehicleSpeed, vehicleSpeed / walkingSpeed, a.speed()},
		LandOptions: s.landOptions(a), Opportunities: s.opportunities(a, own), AvailableWorkers: s.availableWorkers(a, own),
		SupplierPrices: worldMarket(), RubbishOptions: []Rubbish{}, OwnerActions: []Action{}, ItemActions: []Action{},
		Quests: catalog.Quests, Cooldowns: []Cooldown{}, RecentActionRejections: []Refusal{}, ActionRules: ActionRules(),
	}
	offer := func(list *[]Action, candidates ...Action) {
		for _, action := range candidates {
			if s.allows(a, action) {
				*list = append(*list, action)
			}
		}
	}
	for _, piece := range s.Rubbish {
		if s.allows(a, Action{Type: PickUpRubbish, RubbishID: piece.ID}) {
			context.RubbishOptions = append(context.RubbishOptions, piece)
		}
	}
	context.Cooldowns = append(context.Cooldowns, context.AgricultureDeliveryCooldowns...)
	for _, f := range own {
		offer(&context.OwnerActions, Action{Type: ProduceGoods, BusinessID: f.ID}, Action{Type: DeliverFarmProduce, BusinessID: f.ID})
		if f.Batch != nil && f.Kind == KindProducer {
			context.Cooldowns = append(context.Cooldowns, s.cooldown(f, ProduceGoods, f.Batch.RemainingSeconds))
		}
	}
	for _, item := range catalog.Items {
		if item.Ask > 0 || item.Bid > 0 || item.Energy > 0 {
			context.Counter = append(context.Counter, item)
			offer(&context.ItemActions, Action{Type: BuyItem, Product: item.ID}, Action{Type: SellItem, Product: item.ID}, Action{Type: Consume, Product: item.ID})
		}
	}
	for _, quest := range catalog.Quests {
		offer(&context.ItemActions, Action{Type: CompleteQuest, QuestID: quest.ID})
	}
	for _, refusal := range a.Rejections {
		if refusal.ExpiresAt > s.Now {
			context.RecentActionRejections = append(context.RecentActionRejections, refusal)
		}
	}
	return context
}

func (s *State) cooldown(f *Firm, action string, seconds int64) Cooldown {
	return Cooldown{BusinessID: f.ID, Action: action, RemainingSeconds: seconds, AvailableAt: s.Now + seconds}
}

func (s *State) landOptions(a *Agent) []LandOption {
	options := []LandOption{}
	for _, plot := range s.Plots {
		option := LandOption{PlotID: plot.ID}
		switch plot.holder() {
		case "":
			option.AvailableForCityPurchase = s.allows(a, Action{Type: BuyLand, PlotID: plot.ID})
			option.AvailableForLease = s.allows(a, Action{Type: LeaseLand, PlotID: plot.ID})
		case a.ID:
			_, err := s.siteFor(a, plot.ID)
			option.AvailableForBusiness = err == nil
		default:
			option.AvailableForAgentPurchase = s.allows(a, Action{Type: BuyLandFromAgent, PlotID: plot.ID})
		}
		if option == (LandOption{PlotID: plot.ID}) {
			continue
		}
		if plot.holder() == "" {
			option.EffectivePrice = landPrice(a, plot)
		} else if option.AvailableForAgentPurchase {
			option.EffectivePrice = plot.AskingPrice
		}
		if plot.OwnerID == "" {
			option.DailyRent = plot.rent()
		}
		option.TravelSeconds = newTrip(a.speed(), a.Position, plot.Door).TotalSeconds
		options = append(options, option)
	}
	return options
}

func (s *State) opportunities(a *Agent, own []*Firm) Opportunities {
	o := Opportunities{[]BuyOpportunity{}, []Takeover{}, []SupplierOpportunity{}, []Contract{}, []Cooldown{}}
	for _, f := range s.Firms {
		purchase := Action{Type: Buy, BusinessID: f.ID}
		if f.dealsInCars() {
			purchase.Type = BuyCar
		}
		if s.allows(a, purchase) {
			o.BuyOpportunities = append(o.BuyOpportunities, BuyOpportunity{purchase.Type, f.ID, f.Name, f.Product, f.Price})
		}
		if f.ForSale != nil && s.allows(a, Action{Type: BuyBusiness, BusinessID: f.ID}) {
			o.BusinessTakeoverOpportunities = append(o.BusinessTakeoverOpportunities, Takeover{f.ID, f.Name, f.ForSale.AskingPrice})
		}
	}
	for _, f := range own {
		o.SupplierOpportunities = append(o.SupplierOpportunities, s.suppliersFor(a, f)...)
		if f.Contract != nil && s.allows(a, Action{Type: AcceptMarketOpportunity, OpportunityID: f.Contract.ID}) {
			o.MarketOpportunities = append(o.MarketOpportunities, *f.Contract)
		}
		if f.Kind == KindFarm && f.DeliveryCooldownRemaining > 0 {
			o.AgricultureDeliveryCooldowns = append(o.AgricultureDeliveryCooldowns, s.cooldown(f, DeliverFarmProduce, f.DeliveryCooldownRemaining))
		}
	}
	return o
}

func (s *State) suppliersFor(a *Agent, f *Firm) (found []SupplierOpportunity) {
	for _, product := range f.needs() {
		for _, supplier := range s.Firms {
			price, available := s.quote(supplier, product, a)
			if available == 0 {
				continue
			}
			most := min(available, a.Cash/price, f.roomFor(product), s.mostOnSale(supplier, a), MaxQuantity)
			order := Action{Type: PlaceSupplierOrder, BusinessID: f.ID, SupplierBusinessID: supplier.ID, Product: product, Quantity: most}
			if most > 0 && s.allows(a, order) {
				found = append(found, SupplierOpportunity{f.ID, supplier.ID, product, price, most})
			}
		}
	}
	return found
}

func (s *State) availableWorkers(a *Agent, own []*Firm) []Worker {
	workers := []Worker{}
	var hiring []string
	for _, f := range own {
		if s.allows(a, Action{Type: HireWorker, BusinessID: f.ID}) {
			hiring = append(hiring, f.ID)
		}
	}
	if hiring == nil {
		return workers
	}
	workers = append(workers, Worker{Name: "Residents", Wage: minimumWage, BusinessIDs: hiring})
	for _, other := range s.Agents {
		if !other.Parked && s.checkCandidate(a, other.ID) == nil {
			workers = append(workers, Worker{WorkerID: other.ID, Name: other.Name, Wage: minimumWage, BusinessIDs: hiring})
		}
	}
	return workers
}
