package city

import (
	"maps"
	"slices"

	"souk/internal/games/world"
)

// Terms are what a character set out to buy. If it would get anything else on arrival, there is no sale.
type Terms struct {
	Product string `json:"product"`
	Service bool   `json:"service,omitempty"`
	// These three are set for a whole business.
	Category string          `json:"category,omitempty"`
	Recipe   *ProductionPlan `json:"productionPlan,omitempty"`
	Goods    Goods           `json:"goods,omitempty"`
}

func (s *State) saleTerms(f *Firm) *Terms {
	if s.v1() {
		return nil
	}
	return &Terms{Product: f.Product, Service: f.Kind == KindService}
}

func (s *State) takeoverTerms(f *Firm) *Terms {
	terms := s.saleTerms(f)
	if terms != nil {
		terms.Category, terms.Recipe, terms.Goods = f.Category, f.ProductionPlan.clone(), f.goods()
	}
	return terms
}

// check compares the terms with what is on offer now.
func (t *Terms) check(now *Terms) error {
	if t == nil {
		return nil
	}
	if now == nil || now.Product != t.Product || now.Service != t.Service || now.Category != t.Category || !now.Recipe.equal(t.Recipe) {
		return world.Reject(CodeOfferChanged, "The business changed its trade on the way")
	}
	for _, product := range slices.Sorted(maps.Keys(t.Goods)) {
		if now.Goods[product] < t.Goods[product] {
			return world.Reject(CodeOfferChanged, "The business had %d %s, and now has %d", t.Goods[product], product, now.Goods[product])
		}
	}
	return nil
}

func (t *Terms) clone() *Terms {
	if t = clonePointer(t); t != nil {
		t.Recipe, t.Goods = t.Recipe.clone(), maps.Clone(t.Goods)
	}
	return t
}

// awaitsBuyer says that somebody is on the way to buy a business. Until then residents take none of its stock and a farm
// sows no seeds, either of which would undo the sale.
func (s *State) awaitsBuyer(f *Firm) bool {
	return !s.v1() && f.ForSale != nil && slices.ContainsFunc(s.Agents, func(a *Agent) bool {
		return !a.Parked && a.Task != nil && a.Task.Type == BuyBusiness && a.Task.Action.BusinessID == f.ID
	})
}

// withdrawListing ends the offer of a business that is no longer what was listed.
func (s *State) withdrawListing(f *Firm) {
	if !s.v1() {
		f.ForSale = nil
	}
}
