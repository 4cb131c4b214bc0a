package city

import (
	"cmp"
	"fmt"

	"souk/internal/games/world"
)

// needs lists the products that a business buys.
func (f *Firm) needs() []string {
	products := []string{}
	if f.Kind == KindRetail {
		return append(products, f.Product)
	}
	if f.ProductionPlan != nil {
		for _, input := range f.ProductionPlan.Consumes() {
			products = append(products, input.Product)
		}
	}
	return products
}

func (f *Firm) missingInputs(batches int64) []Input {
	missing := []Input{}
	for _, input := range f.ProductionPlan.Consumes() {
		if short := input.Quantity*batches - f.InputInventory[input.Product].Quantity; short > 0 {
			missing = append(missing, Input{input.Product, short})
		}
	}
	return missing
}

func (f *Firm) adjustInput(product string, quantity int64, cost Coins) {
	lot := f.InputInventory[product]
	lot.Quantity, lot.TotalCost = lot.Quantity+quantity, lot.TotalCost+cost
	if lot.Quantity == 0 {
		delete(f.InputInventory, product)
		return
	}
	lot.WeightedUnitCost = (lot.TotalCost + lot.Quantity/2) / lot.Quantity
	f.InputInventory[product] = lot
}

func (s *State) setProductionPlan(a *Agent, action Action) (step, error) {
	f, err := s.ownFirm(a, action.BusinessID)
	switch {
	case err != nil:
		return step{}, err
	case f.Kind == KindFarm || f.Kind == KindService:
		return step{}, world.Reject(CodeWrongKind, "%s is a %s, and must change its type to take a recipe", f.Name, f.Kind)
	case f.Batch != nil:
		return step{}, f.batchRunning()
	}
	plan := action.ProductionPlan.normalised()
	return step{do: func() string {
		s.registerRecipe(a.ID, plan)
		s.keepRecipeSpellings(action.ProductionPlan)
		if !s.v1() && plan.OutputName == title(plan.OutputProduct) && checksummed.MatchString(plan.OutputProduct) {
			plan.OutputName = s.Products[plan.OutputProduct].Name
		}
		if plan.OutputProduct != f.Product {
			s.store(a, f.Product, f.Stock)
			f.Product, f.Stock, f.Price = plan.OutputProduct, 0, s.Products[plan.OutputProduct].Value
		}
		f.Kind, f.ProductionPlan = KindProducer, plan
		if !s.v1() {
			s.withdrawListing(f)
			s.storeUnusedInputs(f)
			s.restock(f)
		}
		return s.chronicle(f, "recipe", "%s has a new recipe for %s", f.Name, f.Product)
	}}, s.checkRecipe(a, plan)
}

func (f *Firm) batchRunning() error {
	return world.Reject(CodeCooldown, "%s is producing for %s", f.Name, counted(f.Batch.RemainingSeconds, "more second"))
}

func (s *State) produceGoods(a *Agent, action Action) (step, error) {
	f, err := s.ownFirm(a, action.BusinessID)
	batches := cmp.Or(action.Quantity, 1)
	switch {
	case err != nil:
		return step{}, err
	case f.Kind == KindFarm:
		return step{}, world.Reject(CodeWrongKind, "%s grows by itself while it has seeds and a worker", f.Name)
	case f.Kind != KindProducer:
		return step{}, world.Reject(CodeWrongKind, "%s has no production plan", f.Name)
	case batches > maxBatches:
		return step{}, world.Reject(CodeLimitReached, "One run is at most %d batches", maxBatches)
	}
	return step{do: func() string {
		s.startBatch(f, batches)
		return fmt.Sprintf("%s will have %d more %s in %s", f.Name, f.Batch.Quantity, f.Product, inSeconds(f.Batch.RemainingSeconds))
	}}, s.checkBatch(f, batches)
}

func (f *Firm) storage() int64 {
	if f.Kind == KindFarm {
		return farmStorage
	}
	return maxStock
}

func (s *State) checkBatch(f *Firm, batches int64) error {
	plan := f.ProductionPlan
	if f.Batch != nil {
		return f.batchRunning()
	}
	if missing := f.missingInputs(batches); len(missing) > 0 {
		return world.Reject(CodeMissingInputs, "%s needs %d more %s", f.Name, missing[0].Quantity, missing[0].Product)
	}
	if workers := s.workers(f); workers < plan.WorkersRequired {
		return world.Reject(CodeNeedsWorkers, "%s needs %s, and has %d", f.Name, counted(plan.WorkersRequired, "worker"), workers)
	}
	if f.Stock+plan.OutputQuantity*batches > f.storage() {
		return world.Reject(CodeStorageFull, "%s can store only %d units", f.Name, f.storage())
	}
	if s.v1() {
		return nil
	}
	return s.checkImportParity(plan)
}

func (s *State) startBatch(f *Firm, batches int64) {
	plan := f.ProductionPlan
	if !s.v1() && f.Kind == KindProducer {
		underWay := find(s.Firms, func(other *Firm) bool { return other.Batch != nil && other.Batch.Product == f.Product })
		s.noteCost(plan, s.Products[f.Product].Units == 0 && underWay == nil)
	}
	f.Batch = &Shipment{Product: f.Product, Quantity: plan.OutputQuantity * batches, RemainingSeconds: plan.ProductionSeconds * batches}
	for _, input := range plan.Consumes() {
		lot, used := f.InputInventory[input.Product], input.Quantity*batches
		cost := lot.TotalCost * used / lot.Quantity
		f.adjustInput(input.Product, -used, -cost)
		s.destroy("production", input.Product, used)
		f.Batch.Cost += cost
	}
}

func (s *State) workOnBatch(f *Firm) {
	f.Batch.RemainingSeconds--
	if f.Batch.RemainingSeconds > 0 {
		return
	}
	made := f.Batch.Quantity
	f.Stock, f.Batch = f.Stock+made, nil
	if f.Kind == KindFarm {
		s.create("harvest", f.Product, made)
		return
	}
	s.create("production", f.Product, made)
	s.chronicle(f, "production", "%s made %d %s", f.Name, made, f.Product)
}
