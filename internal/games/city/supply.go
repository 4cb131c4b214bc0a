package city

import (
	"cmp"
	"fmt"
	"slices"

	"souk/internal/games/world"
)

func (f *Firm) holds(product string) int64 {
	if product == f.Product {
		return f.Stock
	}
	return f.InputInventory[product].Quantity
}

// roomFor is how many more units of a product a business may order.
func (f *Firm) roomFor(product string) int64 {
	room := maxStock - f.holds(product)
	for _, shipment := range f.Incoming {
		if shipment.Product == product {
			room -= shipment.Quantity
		}
	}
	return room
}

// scarcest picks what to order when the player names no product: the need that would run out first.
func (f *Firm) scarcest(among func(product string) bool) string {
	if f.Kind == KindRetail {
		return f.Product
	}
	var best Input
	for _, input := range f.ProductionPlan.Consumes() {
		batches := (maxStock - f.roomFor(input.Product)) / input.Quantity
		if among(input.Product) && (best.Product == "" || batches < best.Quantity) {
			best = Input{input.Product, batches}
		}
	}
	return best.Product
}

// orderingFirm gives a business of the character's that can take another delivery.
func (s *State) orderingFirm(a *Agent, id string) (*Firm, error) {
	f, err := s.ownFirm(a, id)
	switch {
	case err != nil:
		return nil, err
	case f.Kind == KindService:
		return nil, world.Reject(CodeWrongKind, "%s is a service, and keeps no inventory", f.Name)
	case len(f.Incoming) >= maxIncoming:
		return nil, world.Reject(CodeLimitReached, "%s already awaits %d deliveries", f.Name, maxIncoming)
	}
	return f, nil
}

func (f *Firm) checkOrder(product string, quantity int64) error {
	if product == f.Product && f.Kind != KindRetail {
		return world.Reject(CodeWrongProduct, "%s cannot buy %s, which is its own output", f.Name, product)
	}
	if room := f.roomFor(product); quantity > room {
		return world.Reject(CodeStorageFull, "%s has room for %d more %s", f.Name, max(0, room), product)
	}
	return nil
}

func (f *Firm) expect(product string, quantity int64, cost Coins) string {
	f.Incoming = append(f.Incoming, Shipment{Product: product, Quantity: quantity, Cost: cost, RemainingSeconds: deliverySeconds})
	f.bookCost(cost)
	return fmt.Sprintf("%s ordered %d %s for %s, to arrive in %d seconds", f.Name, quantity, product, inCoins(cost), deliverySeconds)
}

func (s *State) receiveShipments(f *Firm) {
	for i := range f.Incoming {
		shipment := &f.Incoming[i]
		shipment.RemainingSeconds--
		if shipment.RemainingSeconds > 0 {
			continue
		}
		if shipment.Product == f.Product {
			f.Stock += shipment.Quantity
		} else {
			f.adjustInput(shipment.Product, shipment.Quantity, shipment.Cost)
		}
	}
	f.Incoming = slices.DeleteFunc(f.Incoming, func(shipment Shipment) bool { return shipment.RemainingSeconds == 0 })
}

func imported(product string) bool {
	return catalogItem(product).WorldPrice > 0
}

func (s *State) buyInventory(a *Agent, action Action) (step, error) {
	f, err := s.orderingFirm(a, action.BusinessID)
	if err != nil {
		return step{}, err
	}
	product := cmp.Or(Slug(action.Product), f.scarcest(imported))
	if err := f.checkOrder(product, action.Quantity); err != nil {
		return step{}, err
	}
	if !imported(product) {
		return step{}, world.Reject(CodeWrongProduct, "The World Market does not list %s; order from one of supplierOpportunities",
			cmp.Or(product, "any input of "+f.Name))
	}
	cost := catalogItem(product).WorldPrice * action.Quantity
	return step{cost: cost, do: func() string {
		s.burn(a, "world_market", cost)
		s.create("world_market", product, action.Quantity)
		return f.expect(product, action.Quantity, cost)
	}}, nil
}

// supplies says that other businesses, and buyers from outside, can order from this one's stock.
func (f *Firm) supplies() bool {
	return (f.Kind == KindProducer || f.Kind == KindRetail) && f.OwnerID != CityHall
}

// quote gives a supplier's price for a product, and the units that it has.
func (s *State) quote(supplier *Firm, product string, asker *Agent) (price Coins, available int64) {
	switch {
	case supplier.Kind == KindExchange && s.Products[product] != nil:
		return s.Products[product].MayorPrice, s.consigned(product, asker)
	case supplier.supplies() && supplier.Product == product:
		return supplier.Price, supplier.Stock
	default:
		return 0, 0
	}
}

func (s *State) placeSupplierOrder(a *Agent, action Action) (step, error) {
	f, err := s.orderingFirm(a, action.BusinessID)
	if err != nil {
		return step{}, err
	}
	if action.SupplierBusinessID == "" && (action.Product == "" || imported(Slug(action.Product))) {
		next, err := s.buyInventory(a, action)
		next.stops = s.doorOf(exchangePlot)
		return next, err
	}
	supplier, err := s.openFirm(a, cmp.Or(action.SupplierBusinessID, ExchangeID))
	if err != nil {
		return step{}, err
	}
	product := cmp.Or(Slug(action.Product), supplier.Product)
	if err := f.checkOrder(product, action.Quantity); err != nil {
		return step{}, err
	}
	price, available := s.quote(supplier, product, a)
	switch {
	case supplier == f:
		return step{}, world.Reject(CodeOwnProperty, "%s cannot order from itself", f.Name)
	case supplier.Kind == KindFarm:
		return step{}, world.Reject(CodeWrongKind, "Farms sell only through the Exchange, %s", ExchangeID)
	case !slices.Contains(f.needs(), product):
		return step{}, world.Reject(CodeWrongProduct, "%s does not use %s", f.Name, cmp.Or(product, "an unnamed product"))
	case price == 0:
		return step{}, world.Reject(CodeWrongProduct, "%s does not supply %s", supplier.Name, product)
	case available < action.Quantity:
		return step{}, world.Reject(CodeOutOfStock, "%s has only %d %s", supplier.Name, available, product)
	}
	cost := price * action.Quantity
	return step{cost: cost, terms: s.saleTerms(supplier), stops: s.doorOf(supplier.PlotID), do: func() string {
		if supplier.Kind == KindExchange {
			s.buyWholesale(a, product, action.Quantity)
		} else {
			supplier.Stock -= action.Quantity
			s.sell(supplier, a, action.Quantity, cost)
			s.chronicle(supplier, "sale", "%s sold %d %s to %s for %s", supplier.Name, action.Quantity, product, f.Name, inCoins(cost))
		}
		return f.expect(product, action.Quantity, cost)
	}}, s.checkSale(supplier, a, action.Quantity)
}
