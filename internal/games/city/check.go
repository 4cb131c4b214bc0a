package city

import (
	"errors"
	"fmt"
)

// Check audits the state: coins and goods add up to what the faucets and sinks say, nothing is negative, and the
// records agree with each other.
func (s *State) Check() error {
	audit := &audit{goods: Goods{}, held: map[string]Goods{}, jobs: map[string]int64{}}
	audit.orders(s)
	audit.agents(s)
	audit.firms(s)
	for _, held := range s.HeldPayments {
		audit.expect(held.Unearned >= 0 && held.Cleared >= 0, "City Hall holds %+v", held)
		audit.coins += held.Unearned + held.Cleared
	}
	for _, lot := range s.Consignments {
		audit.count("the Exchange", lot.Product, lot.Quantity)
	}
	for address, locker := range s.Lockers {
		audit.expect(s.agentAt(address) == nil, "%s has both a character and a locker", address)
		for product, quantity := range locker {
			audit.count("a locker", product, quantity)
		}
	}
	var units int64
	for id, product := range s.Products {
		audit.expect(audit.goods[id] == product.Units, "there are %d %s, and the registry has %d", audit.goods[id], id, product.Units)
		units += product.Units
	}
	for id := range audit.goods {
		audit.expect(s.Products[id] != nil, "%s is not in the registry", id)
	}
	audit.expect(units == s.Goods.net(), "there are %d units of goods, and the flows give %d", units, s.Goods.net())
	audit.expect(audit.coins == s.Coins.net(), "there are %d coins, and the flows give %d", audit.coins, s.Coins.net())
	return errors.Join(audit.faults...)
}

func (f Flows) net() (total int64) {
	for _, amount := range f.Faucets {
		total += amount
	}
	for _, amount := range f.Sinks {
		total -= amount
	}
	return total
}

type audit struct {
	faults []error
	coins  Coins
	goods  Goods
	// held and jobs are what the open orders imply, by buyer and by business.
	held map[string]Goods
	jobs map[string]int64
}

func (c *audit) expect(holds bool, format string, args ...any) {
	if !holds {
		c.faults = append(c.faults, fmt.Errorf(format, args...))
	}
}

func (c *audit) count(place, product string, quantity int64) {
	c.expect(quantity >= 0, "%s has %d %s", place, quantity, product)
	c.goods.add(product, quantity)
}

func (c *audit) orders(s *State) {
	for _, order := range s.Orders {
		if order.Kind == OfferService {
			c.jobs[order.BusinessID] += order.Quantity
			continue
		}
		if c.held[order.BuyerID] == nil {
			c.held[order.BuyerID] = Goods{}
		}
		c.held[order.BuyerID].add(order.Product, order.Quantity)
	}
}

func (c *audit) agents(s *State) {
	plots := map[string]int64{}
	for _, plot := range s.Plots {
		plots[plot.holder()]++
	}
	for _, a := range s.Agents {
		c.coins += a.Cash
		c.expect(a.Cash >= 0 && a.debt() >= 0, "%s has %d coins and owes %d", a.ID, a.Cash, a.debt())
		c.expect(a.Earned >= 0, "%s has earned %d", a.ID, a.Earned)
		for product, quantity := range a.StoredGoods {
			c.expect(quantity > 0 && quantity <= a.Inventory[product], "%s has stored %d %s", a.ID, quantity, product)
		}
		c.expect(a.Energy >= 0 && a.Energy <= maxEnergy, "%s has %d energy", a.ID, a.Energy)
		c.expect(a.PlotsHeld == plots[a.ID] && a.PlotsHeld <= maxPlotsPerAgent, "%s holds %d plots", a.ID, plots[a.ID])
		c.expect(len(a.HeldGoods) == len(c.held[a.ID]), "%s's held goods are not those of its orders", a.ID)
		for product, quantity := range a.HeldGoods {
			c.expect(c.held[a.ID][product] == quantity, "%s's held %s is not that of its orders", a.ID, product)
			c.count(a.ID, product, quantity)
		}
		for product, quantity := range a.Inventory {
			c.count(a.ID, product, quantity)
		}
		if a.Vehicle != nil {
			c.count(a.ID, ProductVehicle, 1)
		}
	}
}

func (c *audit) firms(s *State) {
	hired := 0
	for _, f := range s.Firms {
		plot := s.plot(f.PlotID)
		c.expect(plot.BusinessID == f.ID && (f.OwnerID == CityHall || plot.holder() == f.OwnerID), "%s and its plot disagree", f.ID)
		c.expect(f.Jobs == c.jobs[f.ID], "%s has %d jobs, and its orders %d", f.ID, f.Jobs, c.jobs[f.ID])
		c.count(f.ID, f.Product, f.Stock)
		for product, lot := range f.InputInventory {
			c.expect(lot.TotalCost >= 0, "%s's %s cost %d", f.ID, product, lot.TotalCost)
			c.count(f.ID, product, lot.Quantity)
		}
		for _, shipment := range f.Incoming {
			c.count(f.ID, shipment.Product, shipment.Quantity)
		}
		for _, employee := range f.Employees {
			if employee.AgentID != "" {
				hired++
				c.expect(s.Employers[employee.AgentID] == f.ID && employee.AgentID != f.OwnerID, "%s wrongly employs %s", f.ID, employee.AgentID)
			}
		}
	}
	c.expect(hired == len(s.Employers), "%d characters work, and %d have an employer", hired, len(s.Employers))
}
