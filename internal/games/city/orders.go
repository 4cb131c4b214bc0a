package city

import (
	"cmp"
	"math"
	"slices"

	"github.com/stellar/go-stellar-sdk/strkey"

	"souk/internal/games/world"
)

// A buyer from outside waits for a job in real time, so its route is a short one.
const shortestJobSeconds, longestJobSeconds = 2, 3

// Offers lists what buyers outside the city can order now.
func (s *State) Offers() []Offer {
	offers := []Offer{}
	for _, f := range s.Firms {
		if offer, sells := s.offerOf(f); sells && s.trading(f, nil) && (offer.Kind == OfferService || offer.Available > 0) {
			offers = append(offers, offer)
		}
	}
	return offers
}

// WhyNoOffer says what keeps a business from Offers, or gives "".
func (s *State) WhyNoOffer(f *Firm) string {
	switch {
	case f.OwnerID == CityHall:
		return "it is a public business, and sells only inside the city"
	case f.Kind == KindFarm:
		return "a farm sells only to the Wholesale Exchange"
	case f.Status == StatusPending:
		return "it awaits the Mayor's review"
	case !s.trading(f, nil):
		return "its owner is parked"
	case f.Kind != KindService && f.Stock == 0:
		return "it has nothing in stock"
	}
	return ""
}

func (s *State) offerOf(f *Firm) (offer Offer, sells bool) {
	if f.Kind != KindService && !f.supplies() {
		return Offer{}, false
	}
	owner := s.agent(f.OwnerID)
	offer = Offer{
		BusinessID: f.ID, Slug: f.Product, Name: f.Name, UnitPrice: f.Price, OwnerID: owner.ID, OwnerAddress: owner.Address, OwnerHeld: owner.Held,
	}
	if f.Kind == KindService {
		offer.Kind, offer.ProductName, offer.Available, offer.Capacity = OfferService, cmp.Or(f.namedAfterType(), title(f.Product)), s.freeCapacity(f), s.capacity(f)
	} else {
		offer.Kind, offer.ProductName, offer.Available = OfferGoods, s.Products[f.Product].Name, f.Stock
	}
	return offer, true
}

// Order looks up an order that is open, or among the latest that ended.
func (s *State) Order(key string) (Order, bool) {
	if order := s.order(key); order != nil {
		return order.clone(), true
	}
	return Order{}, false
}

func (s *State) order(key string) *Order {
	match := func(order *Order) bool { return order.Key == key }
	if order := find(s.Orders, match); order != nil {
		return order
	}
	return find(s.EndedOrders, match)
}

func (o *Order) clone() Order {
	clone := *o
	if o.Job != nil {
		job := o.Job.clone()
		clone.Job = &job
	}
	return clone
}

func (r OrderReserve) check() error {
	if !strkey.IsValidEd25519PublicKey(r.Payer) && !strkey.IsValidContractAddress(r.Payer) {
		return world.Malformed("payer must be a Stellar address")
	}
	return cmp.Or(checkName("key", r.Key, maxID), checkText("businessId", r.BusinessID, maxID), checkText("payee", r.Payee, maxID),
		checkText("slug", r.Slug, maxSlug), checkRange("quantity", r.Quantity, 1, MaxQuantity),
		checkRange("unitPrice", r.UnitPrice, 1, math.MaxInt32), checkRange("amount", r.Amount, 1, math.MaxInt64))
}

func (s *State) reserve(params []byte) (Order, error) {
	var request OrderReserve
	if err := decode(params, &request); err != nil {
		return Order{}, err
	}
	if err := request.check(); err != nil {
		return Order{}, err
	}
	if prior := s.order(request.Key); prior != nil {
		if prior.OrderReserve != request {
			return Order{}, world.Reject(CodeOrderConflict, "The key of this order is that of a different one")
		}
		return prior.clone(), nil
	}
	f, err := s.openFirm(nil, request.BusinessID)
	if err != nil {
		return Order{}, err
	}
	offer, err := s.checkReservation(f, request)
	if err != nil {
		return Order{}, err
	}
	buyer := s.buyerAt(request.Payer)
	order := &Order{
		OrderReserve: request, Status: OrderReserved, Kind: offer.Kind, Product: f.Product, BusinessName: f.Name,
		BuyerID: buyer.ID, SellerID: f.OwnerID, LogPosition: s.LogPosition,
	}
	if offer.Kind == OfferService {
		f.Jobs += order.Quantity
		order.Job = s.planJob(s.plot(f.PlotID).Door)
	} else {
		f.Stock -= order.Quantity
		buyer.HeldGoods.add(order.Product, order.Quantity)
		order.RouteDone = true
	}
	s.Orders = append(s.Orders, order)
	return order.clone(), nil
}

func (s *State) checkReservation(f *Firm, request OrderReserve) (Offer, error) {
	offer, sells := s.offerOf(f)
	switch {
	case !sells:
		return offer, world.Reject(CodeWrongKind, "%s does not sell outside the city", f.Name)
	case request.Slug != "" && request.Slug != offer.Slug:
		return offer, world.Reject(CodeWrongProduct, "%s now sells %s", f.Name, offer.Slug)
	case request.Payee != offer.OwnerAddress:
		return offer, world.Reject(CodePayeeChanged, "The payee does not own %s", f.Name)
	case request.UnitPrice < offer.UnitPrice:
		return offer, world.Reject(CodePriceChanged, "%s now asks %s", f.Name, inCoins(offer.UnitPrice))
	case request.Quantity > offer.Available && offer.Kind == OfferService:
		return offer, world.Reject(CodeNoCapacity, "%s can take %s now", f.Name, counted(offer.Available, "more job"))
	case request.Quantity > offer.Available:
		return offer, world.Reject(CodeOutOfStock, "%s has only %d %s", f.Name, offer.Available, offer.Slug)
	case len(s.Orders) >= maxOpenOrders:
		return offer, world.Reject(CodeLimitReached, "%d orders are already open", maxOpenOrders)
	}
	return offer, nil
}

// planJob tries the plots in turn from a random one. Every door has one at the right distance.
func (s *State) planJob(from Point) *Trip {
	for at := s.Dice.Roll(len(s.Plots)); ; at++ {
		trip := newTrip(vehicleSpeed, from, s.Plots[at%len(s.Plots)].Door)
		if trip.TotalSeconds >= shortestJobSeconds && trip.TotalSeconds <= longestJobSeconds {
			return &trip
		}
	}
}

// moveCrews needs nobody to be active, and nothing else in a tick depends on it.
func (s *State) moveCrews(seconds int64) {
	for _, order := range s.Orders {
		if !order.RouteDone {
			order.Job.RemainingSeconds = max(0, order.Job.RemainingSeconds-seconds)
			order.RouteDone = order.Job.RemainingSeconds == 0
		}
	}
}

// settle accepts a service whose route is not done: the payer can cash its own payment early, and the log must say so.
func (s *State) settle(params []byte) (Order, error) {
	var request OrderSettle
	if err := decode(params, &request); err != nil {
		return Order{}, err
	}
	if err := cmp.Or(checkName("key", request.Key, maxID), checkText("txHash", request.TxHash, maxID)); err != nil {
		return Order{}, err
	}
	order := s.order(request.Key)
	if order != nil && order.Status == OrderSettled && order.TxHash == request.TxHash {
		return order.clone(), nil
	}
	if err := s.endOrder(order, OrderSettled); err != nil {
		return Order{}, err
	}
	order.TxHash = request.TxHash
	if buyer := s.agent(order.BuyerID); order.Kind == OfferGoods {
		buyer.Inventory.add(order.Product, order.Quantity)
		buyer.PaidGoods.add(order.Product, order.Quantity)
	}
	if order.TxHash != "" {
		s.bookExport(order)
	}
	return order.clone(), nil
}

func (s *State) bookExport(order *Order) {
	sale := Sale{s.Now, order.BusinessID, order.BuyerID, order.Product, order.Quantity, order.Quantity * order.UnitPrice, order.TxHash}
	if f := s.firm(order.BusinessID); f != nil {
		f.bookSale(sale)
	}
	seller, buyer := order.BusinessName, s.nameOf(order.BuyerID)
	if order.Kind == OfferService {
		s.announce("export", order.Product, "%s did %s for %s, paid in USDC", seller, counted(order.Quantity, order.Product+" job"), buyer)
		return
	}
	s.noteTrade(sale)
	s.announce("export", order.Product, "%s sold %d %s to %s, paid in USDC", seller, order.Quantity, order.Product, buyer)
}

func (s *State) release(params []byte) (Order, error) {
	var request OrderRelease
	if err := decode(params, &request); err != nil {
		return Order{}, err
	}
	if err := checkName("key", request.Key, maxID); err != nil {
		return Order{}, err
	}
	order := s.order(request.Key)
	if order != nil && order.Status == OrderReleased {
		return order.clone(), nil
	}
	if err := s.endOrder(order, OrderReleased); err != nil {
		return Order{}, err
	}
	order.Reason = tidy(request.Reason, maxProse) // No wording may keep goods from going back.
	switch f := s.firm(order.BusinessID); {
	case order.Kind == OfferService:
	case f != nil && f.OwnerID == order.SellerID && f.supplies() && f.Product == order.Product:
		f.Stock += order.Quantity
	default: // The business has closed, changed or been sold.
		s.store(s.agent(order.SellerID), order.Product, order.Quantity)
	}
	return order.clone(), nil
}

// endOrder lets go of what an open order holds. The caller says where its goods go.
func (s *State) endOrder(order *Order, status string) error {
	if order == nil {
		return world.Reject(CodeNotFound, "No order has this key")
	}
	if order.Status != OrderReserved {
		return world.Reject(CodeOrderEnded, "The order was already %s", order.Status)
	}
	if order.Kind == OfferGoods {
		s.agent(order.BuyerID).HeldGoods.add(order.Product, -order.Quantity)
	} else if f := s.firm(order.BusinessID); f != nil {
		f.Jobs -= order.Quantity
	}
	order.Status, order.EndPosition = status, s.LogPosition
	s.Orders = slices.DeleteFunc(s.Orders, func(open *Order) bool { return open == order })
	s.EndedOrders = remember(s.EndedOrders, order, keptOrders)
	return nil
}
