package city

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"souk/internal/games/world"
)

// registerProduct adds a product, or settles what kind a wanted one is. Anything else is left as it was.
func (s *State) registerProduct(inventorID, id, name, kind string, value Coins) *Product {
	if old := s.Products[id]; old != nil && (old.Kind != ProductWanted || kind == ProductWanted) {
		return old
	} else if old != nil {
		inventorID = old.InventorID
	}
	product := &Product{ID: id, Name: name, Kind: kind, InventorID: inventorID, Value: value}
	if kind == ProductCrop {
		product.MayorPrice = value
	}
	s.Products[id] = product
	return product
}

// roomForProducts bounds each character, and not the registry, which one player could then fill for everybody.
func (s *State) roomForProducts(a *Agent, ids ...string) error {
	count := 0
	for _, product := range s.Products {
		if product.InventorID == a.ID {
			count++
		}
	}
	for _, id := range ids {
		if s.Products[id] == nil {
			count++
		}
	}
	if count > maxInventions {
		return world.Reject(CodeLimitReached, "%s may have %d products of its own in the registry; unused ones are dropped each day", a.Name, maxInventions)
	}
	return nil
}

// productsInTrade are those of the catalog, and those that some business sells or needs.
func (s *State) productsInTrade() map[string]bool {
	used := map[string]bool{}
	for _, item := range content.Items {
		used[item.ID] = true
	}
	for _, lot := range s.Consignments {
		used[lot.Product] = true
	}
	for _, f := range s.Firms {
		used[f.Product] = true
		for _, product := range f.needs() {
			used[product] = true
		}
	}
	return used
}

func (s *State) dropUnusedProducts() {
	used := s.productsInTrade()
	maps.DeleteFunc(s.Products, func(id string, product *Product) bool { return product.Units == 0 && !used[id] })
}

// makeable says whether a recipe may have a product of this kind as its output.
func makeable(kind string) bool {
	return kind == ProductGoods || kind == ProductWanted
}

func (s *State) inputValue(plan *ProductionPlan) (value Coins) {
	for _, input := range plan.Consumes() {
		if product := s.Products[input.Product]; product != nil {
			value += product.Value * input.Quantity
		} else {
			value += wantedValue * input.Quantity
		}
	}
	return value
}

func (s *State) outputValue(plan *ProductionPlan) Coins {
	if product := s.Products[plan.OutputProduct]; product != nil && product.Kind != ProductWanted {
		return product.Value
	}
	return min(max(1, newProductMarkup*s.inputValue(plan)/plan.OutputQuantity), maxNewProductValue)
}

// checkRecipe keeps a recipe from making much out of little.
func (s *State) checkRecipe(a *Agent, plan *ProductionPlan) error {
	if output := s.Products[plan.OutputProduct]; output != nil && !makeable(output.Kind) {
		return world.Reject(CodeBadRecipe, "%s is a %s, which no recipe can make", output.Name, output.Kind)
	}
	ids := []string{plan.OutputProduct}
	for _, input := range plan.Consumes() {
		if slices.Contains(ids, input.Product) {
			return world.Reject(CodeBadRecipe, "The recipe names %s twice", input.Product)
		}
		ids = append(ids, input.Product)
	}
	if !s.v1() {
		if err := s.checkIngredients(a, plan); err != nil {
			return err
		}
		if catalogItem(plan.OutputProduct).ID != "" { // Its ingredients are the whole test.
			return s.roomForProducts(a, ids...)
		}
	}
	if in, out := s.inputValue(plan), s.outputValue(plan)*plan.OutputQuantity; out > maxValueAdded*in {
		return world.Reject(CodeBadRecipe, "A batch would be worth %d coins, over %d times the %d of its inputs", out, maxValueAdded, in)
	}
	return s.roomForProducts(a, ids...)
}

func (s *State) registerRecipe(inventorID string, plan *ProductionPlan) {
	s.registerProduct(inventorID, plan.OutputProduct, plan.OutputName, ProductGoods, s.outputValue(plan))
	for _, input := range plan.Inputs {
		s.registerProduct(inventorID, input.Product, title(input.Product), ProductWanted, wantedValue)
	}
}

func (p *ProductionPlan) clone() *ProductionPlan {
	if p = clonePointer(p); p != nil {
		p.Inputs = copyOf(p.Inputs)
	}
	return p
}

// normalised gives the plan with ids in place of the names that a player wrote.
func (p *ProductionPlan) normalised() *ProductionPlan {
	p = p.clone()
	p.OutputProduct = Slug(p.OutputProduct)
	p.OutputName = cmp.Or(strings.TrimSpace(p.OutputName), title(p.OutputProduct))
	for i := range p.Inputs {
		p.Inputs[i].Product = Slug(p.Inputs[i].Product)
	}
	return p
}

// Consumes is all that one batch uses up. The caller must not change it.
func (p *ProductionPlan) Consumes() []Input {
	if p.EnergyRequired == 0 {
		return p.Inputs
	}
	inputs := copyOf(p.Inputs)
	if at := slices.IndexFunc(inputs, func(input Input) bool { return input.Product == ProductEnergy }); at >= 0 {
		inputs[at].Quantity += p.EnergyRequired
		return inputs
	}
	return append(inputs, Input{ProductEnergy, p.EnergyRequired})
}
