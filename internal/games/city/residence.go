package city

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"souk/internal/games/world"
)

func (s *State) register(event world.Event) (Result, error) {
	manifest, err := ParseManifest(event.Params)
	if err != nil {
		return Result{}, err
	}
	a := s.agentAt(event.Actor)
	switch {
	case a != nil && a.Registered:
		return Result{}, world.Reject(CodeAlreadyRegistered, "This key already plays %s", a.Name)
	case s.agentNamed(manifest.Name) != nil || s.isReserved(manifest.Name):
		return Result{}, world.Reject(CodeNameTaken, "The name %s is taken", manifest.Name)
	case s.Full():
		return Result{}, world.Reject(CodeCityFull, "The city is full, with %d players, until one has been away for %d days", maxPlayers, AbsenceDays)
	case s.players() >= maxPlayers:
		s.moveAway(s.playerToReplace())
	}
	if a == nil {
		a = s.newAgent(event.Actor)
	}
	manifest.Color = cmp.Or(manifest.Color, a.Color)
	a.Manifest, a.Held, a.Registered, a.Parked, a.AwaySince = manifest, event.Held, true, false, 0
	s.mint(a, "starting_cash", StartingCash)
	return Result{AgentID: a.ID, Message: s.announce("arrival", "", "%s moved to the city", a.Name)}, nil
}

// Full says that nobody else can register now.
func (s *State) Full() bool {
	return s.players() >= maxPlayers && s.playerToReplace() == nil
}

func (s *State) players() (count int) {
	for _, a := range s.Agents {
		if a.Registered {
			count++
		}
	}
	return count
}

// buyerAt gives a payer's character. There is always room for one, since not all the others can have an order open.
func (s *State) buyerAt(address string) *Agent {
	if a := s.agentAt(address); a != nil {
		a.AwaySince = 0
		return a
	}
	if len(s.Agents)-s.players() >= maxBuyers {
		ordering := s.partiesToOrders()
		s.moveAway(s.firstOf(func(a *Agent) bool { return !a.Registered && !ordering[a.ID] }, longestAway))
	}
	return s.newAgent(address)
}

// PayerName is what the city calls an address: its character's name, or the one that it would get as a buyer.
func (s *State) PayerName(address string) string {
	if a := s.agentAt(address); a != nil {
		return a.Name
	}
	return fmt.Sprintf("Buyer %.8s", address)
}

func (s *State) newAgent(address string) *Agent {
	colors := []string{"#d9534f", "#2e86c1", "#28a06a", "#d68910", "#8e5fbf", "#17a2a2", "#c2569b", "#7f8c3a"}
	a := &Agent{
		ID: fmt.Sprint("agent_", s.LastAgent+1), Address: address, Parked: true,
		Manifest: Manifest{Name: s.PayerName(address), Color: colors[s.LastAgent%int64(len(colors))]},
		Energy:   maxEnergy, Inventory: Goods{}, HeldGoods: Goods{}, PaidGoods: Goods{}, Position: s.plot(townHallPlot).Door,
	}
	maps.Copy(a.Inventory, s.Lockers[address])
	maps.Copy(a.PaidGoods, s.Lockers[address])
	delete(s.Lockers, address)
	s.LastAgent++
	s.Agents = append(s.Agents, a)
	return a
}

// noteAbsences runs after a tick, and not when a character parks, since the clock may have stood for long before that.
func (s *State) noteAbsences(at int64) {
	for _, a := range s.Agents {
		if a.Parked && a.AwaySince == 0 {
			a.AwaySince = at
		}
	}
}

// longGone goes by the keeper's clock, since the city's stands still when nobody is about.
func (s *State) longGone(a *Agent) bool {
	const millisecondsPerDay = 24 * 60 * 60 * 1000
	return a.AwaySince != 0 && s.TickedAt-a.AwaySince >= AbsenceDays*millisecondsPerDay
}

// playerToReplace is the absent player who has the least to lose, or nil.
func (s *State) playerToReplace() *Agent {
	ordering := s.partiesToOrders()
	return s.firstOf(
		func(a *Agent) bool { return a.Registered && s.longGone(a) && a.PlotsHeld == 0 && !ordering[a.ID] },
		func(a, b *Agent) int { return cmp.Or(cmp.Compare(a.liquidWorth(), b.liquidWorth()), longestAway(a, b)) })
}

// longestAway puts last those who were here since the latest tick.
func longestAway(a, b *Agent) int {
	return cmp.Compare(cmp.Or(a.AwaySince, math.MaxInt64), cmp.Or(b.AwaySince, math.MaxInt64))
}

// firstOf gives the eligible character that comes first in an order, the oldest of equals, or nil.
func (s *State) firstOf(eligible func(*Agent) bool, order func(a, b *Agent) int) (first *Agent) {
	for _, a := range s.Agents {
		if eligible(a) && (first == nil || order(a, first) < 0) {
			first = a
		}
	}
	return first
}

func (s *State) partiesToOrders() map[string]bool {
	parties := map[string]bool{}
	for _, order := range s.Orders {
		parties[order.BuyerID], parties[order.SellerID] = true, true
	}
	return parties
}

// moveAway removes a character that has no land and no open order. What it paid for in USDC waits in a locker.
func (s *State) moveAway(a *Agent) {
	const sink = "departures"
	s.forfeitHeld(a)
	s.burn(a, sink, a.Cash)
	if a.Vehicle != nil {
		s.destroy(sink, ProductVehicle, 1)
	}
	locker := Goods{}
	for product, quantity := range a.Inventory {
		kept := min(quantity, a.PaidGoods[product])
		locker.add(product, kept)
		s.destroy(sink, product, quantity-kept)
	}
	if len(locker) > 0 {
		s.Lockers[a.Address] = locker
	}
	for i := range s.Consignments {
		if lot := &s.Consignments[i]; lot.FarmerID == a.ID {
			s.destroy(sink, lot.Product, lot.Quantity)
			lot.Quantity = 0
		}
	}
	s.dropEmptyLots()
	if employer := s.firm(s.Employers[a.ID]); employer != nil {
		s.dismiss(employer, func(employee Employee) bool { return employee.AgentID == a.ID })
	}
	if a.Task != nil {
		s.dropClaim(a, a.Task.Action)
	}
	s.ClosedFirms = slices.DeleteFunc(s.ClosedFirms, func(closed ClosedFirm) bool { return closed.OwnerID == a.ID })
	s.Agents = slices.DeleteFunc(s.Agents, func(other *Agent) bool { return other == a })
	s.announce("departure", "", "%s moved away, to make room for a newcomer", a.Name)
}

// reclaimLand takes back the plots of the holder who has been gone longest. City Hall pays for those that it owned.
func (s *State) reclaimLand() {
	a := s.firstOf(func(a *Agent) bool { return s.longGone(a) && a.PlotsHeld > 0 }, longestAway)
	if a == nil {
		return
	}
	for _, plot := range s.Plots {
		if plot.OwnerID == a.ID {
			s.mint(a, "land_buy_backs", plot.buyBack())
		}
		if plot.holder() == a.ID {
			s.repossess(plot)
		}
	}
	s.decide("repossession", a.ID, false, "City Hall took back the land of %s, who has long been away", a.Name)
}
