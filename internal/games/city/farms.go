package city

import (
	"slices"

	"souk/internal/games/world"
)

// tooManyFarms is a limit of version 1, with which two players could keep everybody from a crop.
func (s *State) tooManyFarms(crop string, farm *Firm) bool {
	count := 0
	for _, f := range s.Firms {
		if f != farm && f.Kind == KindFarm && f.Product == crop && s.trading(f, s.agent(farm.OwnerID)) {
			count++
		}
	}
	return s.v1() && count >= maxFarmsPerCrop
}

// canSow is checkBatch for a farm. It runs every second, so it words no rejection.
func (s *State) canSow(f *Firm) bool {
	return f.Batch == nil && f.Stock+outputPerCycle <= farmStorage && f.InputInventory[ProductSeeds].Quantity >= seedsPerCycle && s.workers(f) > 0
}

func (s *State) sow(f *Firm) {
	if s.canSow(f) && !s.awaitsBuyer(f) {
		s.startBatch(f, 1)
	}
}

// consigned counts the Exchange's units of a crop, or with "" of all crops. A parked farmer's are set aside: they are
// not sold, and take no room.
func (s *State) consigned(crop string, asker *Agent) (units int64) {
	for _, lot := range s.Consignments {
		if (crop == "" || lot.Product == crop) && !s.frozen(lot.FarmerID, asker) {
			units += lot.Quantity
		}
	}
	return units
}

func (s *State) deliverFarmProduce(a *Agent, action Action) (step, error) {
	f, err := s.ownFirm(a, action.BusinessID)
	switch {
	case err != nil:
		return step{}, err
	case f.Kind != KindFarm:
		return step{}, world.Reject(CodeWrongKind, "%s is not a farm", f.Name)
	case f.DeliveryCooldownRemaining > 0:
		return step{}, world.Reject(CodeCooldown, "%s can deliver again in %s", f.Name, inSeconds(f.DeliveryCooldownRemaining))
	case f.Stock == 0:
		return step{}, world.Reject(CodeOutOfStock, "%s has no harvest yet", f.Name)
	}
	room, err := s.roomAtExchange(a)
	quantity := min(f.Stock, room)
	return step{stops: []Point{s.plot(f.PlotID).Door, s.plot(exchangePlot).Door}, do: func() string {
		f.Stock, f.DeliveryCooldownRemaining = f.Stock-quantity, deliveryCooldown
		s.Consignments = append(s.Consignments, Consignment{FarmID: f.ID, FarmerID: a.ID, Product: f.Product, Quantity: quantity})
		return s.chronicle(f, "consignment", "%s consigned %d %s at the Exchange", f.Name, quantity, f.Product)
	}}, err
}

// roomAtExchange lets a farmer hold no more than it leaves free, so a crop that nobody wants cannot keep out all the others.
func (s *State) roomAtExchange(a *Agent) (int64, error) {
	lots, held := s.holdingsOf(a)
	free := max(0, exchangeStorage-s.consigned("", a))
	room := (free - held) / 2
	if room <= 0 {
		return 0, world.Reject(CodeStorageFull, "The Exchange's storage is full for %s, who has %s there, with %d free", a.Name, counted(held, "unit"), free)
	}
	if lots >= maxLotsPerFarmer {
		return 0, world.Reject(CodeStorageFull, "The Exchange already holds %d unsold harvests from %s", maxLotsPerFarmer, a.Name)
	}
	return room, nil
}

func (s *State) holdingsOf(a *Agent) (lots int, units int64) {
	for _, lot := range s.Consignments {
		if lot.FarmerID == a.ID {
			lots, units = lots+1, units+lot.Quantity
		}
	}
	return lots, units
}

// buyWholesale takes a crop from the oldest lots first.
func (s *State) buyWholesale(buyer *Agent, crop string, quantity int64) {
	for i := range s.Consignments {
		if lot := &s.Consignments[i]; quantity > 0 && lot.Product == crop && !s.frozen(lot.FarmerID, buyer) {
			taken := min(quantity, lot.Quantity)
			s.sellFromLot(lot, buyer, taken)
			quantity -= taken
		}
	}
	s.dropEmptyLots()
}

// sellFromLot pays the farmer, less commission and tax. With no buyer, City Hall pays.
func (s *State) sellFromLot(lot *Consignment, buyer *Agent, quantity int64) {
	farmer, total := s.agent(lot.FarmerID), quantity*s.Products[lot.Product].MayorPrice
	sale := Sale{At: s.Now, BusinessID: ExchangeID, Customer: CityHall, Product: lot.Product, Quantity: quantity, Total: total}
	if buyer == nil {
		s.mint(farmer, "procurement", total)
	} else {
		transfer(buyer, farmer, total)
		sale.Customer = buyer.ID
	}
	lot.Quantity -= quantity
	commission := percent(total, commissionPercent)
	s.burn(farmer, "commission", commission)
	tax := s.taxSale(farmer, total-commission)
	s.earn(farmer, total-commission-tax) // Whoever pays: the Mayor sets the price, and City Hall would pay it too.
	s.noteTrade(sale)

	exchange := s.firm(ExchangeID)
	exchange.bookSale(sale)
	exchange.bookCost(total - commission)
	const format = "The Exchange sold %d %s for %d coins; %s received %d after commission of %d and tax of %d"
	args := []any{quantity, lot.Product, total, farmer.Name, total - commission - tax, commission, tax}
	farm := s.firm(lot.FarmID)
	if farm == nil || farm.OwnerID != farmer.ID {
		s.announce("settlement", lot.Product, format, args...)
		return
	}
	farm.bookSale(sale)
	farm.bookCost(commission)
	farm.bookTax(tax)
	s.chronicle(farm, "settlement", format, args...)
}

func (s *State) dropEmptyLots() {
	s.Consignments = slices.DeleteFunc(s.Consignments, func(lot Consignment) bool { return lot.Quantity == 0 })
}

// ageLots lets City Hall buy a little each day from lots that have waited long, so that a crop nobody wants cannot
// block the Exchange for good.
func (s *State) ageLots() {
	for i := range s.Consignments {
		lot := &s.Consignments[i]
		if s.frozen(lot.FarmerID, nil) {
			continue
		}
		lot.AgeSeconds++
		if lot.AgeSeconds >= procurementAge && lot.AgeSeconds%DaySeconds == 0 {
			quantity := min(lot.Quantity, procurementUnits)
			s.sellFromLot(lot, nil, quantity)
			s.destroy("procurement", lot.Product, quantity)
		}
	}
	s.dropEmptyLots()
}
