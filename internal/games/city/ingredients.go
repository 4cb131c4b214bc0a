package city

import (
	"fmt"
	"slices"
	"strings"

	"souk/internal/games/world"
)

// starterFor gives the catalog's recipe for a product, or nil. The caller must not change it.
func starterFor(product string) *ProductionPlan {
	for i := range content.Starters {
		if plan := &content.Starters[i].Plan; plan.OutputProduct == product {
			return plan
		}
	}
	return nil
}

// ingredients are a recipe's inputs other than energy.
func (p *ProductionPlan) ingredients() []Input {
	return slices.DeleteFunc(copyOf(p.Inputs), func(input Input) bool { return input.Product == ProductEnergy })
}

// follows says that a recipe has, for each unit, at least half of every ingredient of another.
func (p *ProductionPlan) follows(usual *ProductionPlan) bool {
	for _, need := range usual.ingredients() {
		at := slices.IndexFunc(p.Inputs, func(input Input) bool { return input.Product == need.Product })
		if at < 0 || 2*p.Inputs[at].Quantity*usual.OutputQuantity < need.Quantity*p.OutputQuantity {
			return false
		}
	}
	return true
}

// least words what follows asks of a batch.
func (p *ProductionPlan) least(units int64) string {
	var terms []string
	for _, need := range p.ingredients() {
		terms = append(terms, fmt.Sprint((need.Quantity*units+2*p.OutputQuantity-1)/(2*p.OutputQuantity), " ", need.Product))
	}
	return strings.Join(terms, " and ")
}

func (p *ProductionPlan) equal(other *ProductionPlan) bool {
	if p == nil || other == nil {
		return p == other
	}
	return p.OutputQuantity == other.OutputQuantity && p.ProductionSeconds == other.ProductionSeconds &&
		p.WorkersRequired == other.WorkersRequired && slices.Equal(p.Consumes(), other.Consumes())
}

// checkIngredients holds a known product to its kind of inputs.
func (s *State) checkIngredients(a *Agent, plan *ProductionPlan) error {
	id, units := plan.OutputProduct, plan.OutputQuantity
	if name := Slug(plan.OutputName); name != id && catalogItem(name).ID != "" {
		return world.Reject(CodeBadRecipe, "%s cannot be called %s, which is another product", id, plan.OutputName)
	}
	if s.grownOnly(id) {
		return world.Reject(CodeBadRecipe, "%s is a crop, which no recipe can make", id)
	}
	if starter := starterFor(id); starter != nil && !plan.follows(starter) {
		return world.Reject(CodeBadRecipe, "A batch of %d %s takes at least %s", units, id, starter.least(units))
	} else if starter != nil || imported(id) {
		return s.checkImportParity(plan)
	}
	// Materials always do, so that the first maker cannot keep out rivals with an input that nobody can get.
	rivals := slices.DeleteFunc(copyOf(s.Firms), func(f *Firm) bool { return f.Kind != KindProducer || f.Product != id || f.OwnerID == a.ID })
	workshop := workshopPlan(id)
	if len(rivals) == 0 || plan.follows(workshop) || slices.ContainsFunc(rivals, func(f *Firm) bool { return plan.follows(f.ProductionPlan) }) {
		return nil
	}
	choices := slices.Compact([]string{rivals[0].ProductionPlan.least(units), workshop.least(units)})
	return world.Reject(CodeBadRecipe, "Others make %s, and a batch of %d takes at least %s", id, units, strings.Join(choices, ", or "))
}

// checkImportParity keeps what the World Market sells from being made for less, or seeds and energy could be turned into
// ever more of each other. An input that nobody has made yet has no cost to go by, so each batch is checked again.
func (s *State) checkImportParity(plan *ProductionPlan) error {
	price := catalogItem(plan.OutputProduct).WorldPrice * plan.OutputQuantity
	if price == 0 {
		return nil
	}
	var cost Coins
	for _, input := range plan.ingredients() {
		unit := s.unitCost(input.Product)
		if product := s.Products[input.Product]; unit == 0 && (product == nil || product.Units == 0) {
			return nil
		}
		cost += unit * input.Quantity
	}
	if cost < price {
		return world.Reject(CodeBadRecipe, "A batch of %d %s takes inputs other than energy that cost %s, as at the World Market, and these cost %d",
			plan.OutputQuantity, plan.OutputProduct, inCoins(price), cost)
	}
	return nil
}
