package city

import (
	"cmp"
	"fmt"
	"slices"

	"souk/internal/games/world"
)

func (s *State) knownFirm(id string) (*Firm, error) {
	if f := s.firm(id); f != nil {
		return f, nil
	}
	return nil, world.Reject(CodeNotFound, "There is no business %s", id)
}

// openFirm gives a business that can trade now.
func (s *State) openFirm(asker *Agent, id string) (*Firm, error) {
	f, err := s.knownFirm(id)
	switch {
	case err != nil:
		return nil, err
	case f.Status == StatusPending:
		return nil, world.Reject(CodeAwaitingReview, "%s awaits the Mayor's review", f.Name)
	case s.frozen(f.OwnerID, asker):
		return nil, s.ownerParked(f.OwnerID, f.Name)
	}
	return f, nil
}

// ownFirm gives an open business of the character's.
func (s *State) ownFirm(a *Agent, id string) (*Firm, error) {
	if f := s.firm(id); f != nil && f.OwnerID != a.ID {
		return nil, world.Reject(CodeNotOwner, "%s belongs to %s", f.Name, s.nameOf(f.OwnerID))
	}
	return s.openFirm(a, id)
}

func (s *State) foundFirm(ownerID string, plot *Plot, trade Trade) *Firm {
	s.LastFirm++
	f := &Firm{Business: Business{
		ID: fmt.Sprint("b", s.LastFirm), OwnerID: ownerID, PlotID: plot.ID, Status: StatusPending, Trade: trade, InputInventory: map[string]Lot{},
	}}
	f.History.OwnerHistory = []Ownership{{OwnerID: ownerID, Since: s.Now}}
	plot.BusinessID, plot.AskingPrice = f.ID, 0
	s.Firms = append(s.Firms, f)
	return f
}

// siteFor is the part of an application that does not depend on the type of business.
func (s *State) siteFor(a *Agent, plotID string) (*Plot, error) {
	plot, err := s.vacantPlot(a, plotID)
	if err != nil {
		return nil, err
	}
	return plot, afford(a, permitFee)
}

func (s *State) applyForBusiness(a *Agent, action Action) (step, error) {
	plot, err := s.siteFor(a, action.PlotID)
	if err != nil {
		return step{}, err
	}
	v, err := s.ventureFor(a, action, nil)
	return step{cost: permitFee, do: func() string {
		s.burn(a, "permits", permitFee)
		f := s.foundFirm(a.ID, plot, v.Trade)
		s.takeUp(f, v)
		f.bookCost(permitFee)
		return s.chronicle(f, "application", "%s applied to open %s on %s", a.Name, f.Name, plot.ID)
	}}, err
}

func (s *State) changeBusiness(a *Agent, action Action) (step, error) {
	f, err := s.ownFirm(a, action.BusinessID)
	if err != nil {
		return step{}, err
	}
	action.BusinessName = cmp.Or(action.BusinessName, f.Name)
	v, err := s.ventureFor(a, action, f)
	if err == nil && v.Kind == KindFarm && s.tooManyFarms(v.Product, f) {
		err = world.Reject(CodeLimitReached, "%d farms already grow %s", maxFarmsPerCrop, v.Product)
	}
	return step{cost: changeFee, do: func() string {
		s.burn(a, "permits", changeFee)
		f.bookCost(changeFee)
		was := f.Name
		s.withdrawListing(f)
		if v.Kind == f.Kind && v.Product == f.Product { // Only its labels change.
			f.Trade = v.Trade
		} else {
			s.windDown(f)
			s.takeUp(f, v)
		}
		if f.Name == was {
			return s.chronicle(f, "change", "%s is now of the type %s", f.Name, f.Type)
		}
		return s.chronicle(f, "change", "%s is now %s, of the type %s", was, f.Name, f.Type)
	}}, err
}

func (s *State) closeBusiness(a *Agent, action Action) (step, error) {
	f, err := s.ownFirm(a, action.BusinessID)
	return step{do: func() string {
		s.removeFirm(f)
		return s.announce("closure", f.Product, "%s closed %s", a.Name, f.Name)
	}}, err
}

// windDown gives a business's goods to its owner, and ends its contracts. An unfinished batch is lost.
func (s *State) windDown(f *Firm) {
	owner := s.agent(f.OwnerID)
	s.store(owner, f.Product, f.Stock)
	for product, lot := range f.InputInventory {
		s.store(owner, product, lot.Quantity)
	}
	for _, shipment := range f.Incoming {
		s.store(owner, shipment.Product, shipment.Quantity)
	}
	f.Stock, f.InputInventory, f.Incoming, f.Batch = 0, map[string]Lot{}, nil, nil
	s.closeContractsOf(f)
}

func (s *State) removeFirm(f *Firm) {
	s.windDown(f)
	for _, employee := range f.Employees {
		delete(s.Employers, employee.AgentID)
	}
	s.plot(f.PlotID).BusinessID = ""
	s.Firms = slices.DeleteFunc(s.Firms, func(other *Firm) bool { return other == f })
	if !s.v1() {
		s.keepHistory(f)
	}
}

// keepHistory is bounded for each owner, so that nobody can push out another's.
func (s *State) keepHistory(f *Firm) {
	f.closeBooks()
	closure := News{LogPosition: s.LogPosition, At: s.Now, Kind: "closure", Product: f.Product, Text: f.Name + " closed"}
	f.History.EventHistory = remember(f.History.EventHistory, closure, keptPerBusiness)
	s.ClosedFirms = append(s.ClosedFirms, ClosedFirm{f.ID, f.OwnerID, f.History})
	var own []int
	for i, closed := range s.ClosedFirms {
		if closed.OwnerID == f.OwnerID {
			own = append(own, i)
		}
	}
	if len(own) > keptClosedPerOwner {
		s.ClosedFirms = slices.Delete(s.ClosedFirms, own[0], own[0]+1)
	}
}

func (s *State) listBusiness(a *Agent, action Action) (step, error) {
	f, err := s.ownFirm(a, action.BusinessID)
	if err == nil {
		err = s.checkDiscount(a, action.AskingPrice, s.firmCost(f))
	}
	return step{do: func() string {
		f.ForSale = &Listing{AskingPrice: action.AskingPrice, ListedAt: s.Now}
		return s.chronicle(f, "listing", "%s listed %s for %s", a.Name, f.Name, inCoins(action.AskingPrice))
	}}, err
}

func (s *State) buyBusiness(a *Agent, action Action) (step, error) {
	f, err := s.openFirm(a, action.BusinessID)
	switch {
	case err != nil:
		return step{}, err
	case f.OwnerID == a.ID:
		return step{}, world.Reject(CodeOwnProperty, "%s already owns %s", a.Name, f.Name)
	case f.ForSale == nil:
		return step{}, world.Reject(CodeNotForSale, "%s is not listed for sale", f.Name)
	}
	seller, price, plot := s.agent(f.OwnerID), f.ForSale.AskingPrice, s.plot(f.PlotID)
	cost := s.firmCost(f)
	return step{cost: price, terms: s.takeoverTerms(f), stops: []Point{plot.Door}, do: func() string {
		held := s.pay(a, seller, price, cost, 0)
		s.convey(plot, a, plot.TenantID != "")
		s.closeContractsOf(f)
		// The buyer has not agreed to the seller's wages, which could be all its cash for an accomplice.
		s.dismiss(f, func(employee Employee) bool {
			return employee.AgentID == a.ID || !s.v1() && employee.Wage > minimumWage
		})
		f.OwnerID, f.ForSale = a.ID, nil
		f.History.OwnerHistory = remember(f.History.OwnerHistory, Ownership{a.ID, s.Now, price}, keptPerBusiness)
		return s.chronicle(f, "takeover", "%s bought %s from %s for %s%s", a.Name, f.Name, seller.Name, inCoins(price), heldNote(held, a))
	}}, cmp.Or(roomForPlot(a), s.checkDiscount(seller, price, cost))
}

func (s *State) setPrice(a *Agent, action Action) (step, error) {
	f, err := s.ownFirm(a, action.BusinessID)
	if err == nil && f.Kind == KindFarm {
		err = world.Reject(CodeWrongKind, "The Mayor sets the prices of farms")
	}
	return step{do: func() string {
		f.Price = action.Price
		return s.chronicle(f, "price", "%s now asks %s for %s", f.Name, inCoins(f.Price), f.Product)
	}}, err
}
