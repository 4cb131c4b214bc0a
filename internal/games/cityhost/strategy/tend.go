package strategy

import (
	"cmp"
	"slices"

	"souk/internal/games/city"
)

const (
	// A mill sells to bakeries and to the market in tens. Other producers sell in ones.
	flourTarget, otherTarget = 80, 20
	// runBatches at a time, so that goods go on sale while more are being made.
	runBatches = 20

	seedCycles    = 8
	harvestCycles = 6
	// glut is the crop at the Exchange beyond which another harvest would only bring the price down.
	glut = 200

	crew        = 2
	serviceFare = 12
	// markupPercent is on the worth of a recipe's inputs. It has to cover wages, rent and tax.
	markupPercent   = 175
	scarcityPercent = 115
)

// tend lists what a business wants done, most pressing first.
func (p player) tend(b city.BusinessView) []*city.Action {
	switch {
	case b.Farm != nil:
		return []*city.Action{p.hire(b, 1), p.buySeeds(b), p.deliver(b)}
	case b.Kind == city.KindService:
		return []*city.Action{p.hire(b, crew), p.reprice(b, serviceFare)}
	case b.ProductionPlan != nil:
		wishes := []*city.Action{p.hire(b, b.ProductionPlan.WorkersRequired), p.reprice(b, p.goodsPrice(b)), p.produce(b)}
		for _, input := range b.ProductionPlan.Consumes() {
			wishes = append(wishes, p.buyInput(b, input))
		}
		return wishes
	}
	return nil
}

func (p player) hire(b city.BusinessView, wanted int64) *city.Action {
	lacking := wanted - int64(len(b.Employees))
	forHire := slices.ContainsFunc(p.can.AvailableWorkers, func(worker city.Worker) bool {
		return worker.WorkerID == "" && slices.Contains(worker.BusinessIDs, b.ID)
	})
	if lacking <= 0 || !forHire {
		return nil
	}
	return &city.Action{Type: city.HireWorker, BusinessID: b.ID, Count: 1}
}

func (p player) buySeeds(b city.BusinessView) *city.Action {
	if b.InputStock+incoming(b, city.ProductSeeds) >= 2*b.SeedsPerCycle {
		return nil
	}
	return p.importInput(b, city.ProductSeeds, seedCycles*b.SeedsPerCycle)
}

// deliver waits for a large harvest, since each delivery starts a long cooldown.
func (p player) deliver(b city.BusinessView) *city.Action {
	action := city.Action{Type: city.DeliverFarmProduce, BusinessID: b.ID}
	growing := b.Batch != nil && b.Stock < harvestCycles*b.OutputPerCycle
	if growing || p.ProductRegistry[b.Product].UnitsOnSale >= glut || !slices.Contains(p.can.OwnerActions, action) {
		return nil
	}
	return &action
}

// TargetStock is the stock of a product that the strategy aims to hold.
func TargetStock(product string) int64 {
	if product == flour {
		return flourTarget
	}
	return otherTarget
}

// batchesShort is how many batches would reach the target stock.
func batchesShort(b city.BusinessView) int64 {
	short := TargetStock(b.Product) - b.Stock
	if b.Batch != nil {
		short -= b.Batch.Quantity
	}
	return short / b.ProductionPlan.OutputQuantity
}

func incoming(b city.BusinessView, product string) (units int64) {
	for _, shipment := range b.Incoming {
		if shipment.Product == product {
			units += shipment.Quantity
		}
	}
	return units
}

func (p player) produce(b city.BusinessView) *city.Action {
	batches := min(batchesShort(b), runBatches)
	for _, input := range b.ProductionPlan.Consumes() {
		batches = min(batches, b.InputInventory[input.Product].Quantity/input.Quantity)
	}
	if batches <= 0 || b.ProductionReadiness == nil || !b.ProductionReadiness.CanProduce {
		return nil
	}
	return &city.Action{Type: city.ProduceGoods, BusinessID: b.ID, Quantity: batches}
}

// buyInput orders when a quarter of the target stock is neither made nor provided for, so that orders are few.
func (p player) buyInput(b city.BusinessView, input city.Input) *city.Action {
	provided := (b.InputInventory[input.Product].Quantity + incoming(b, input.Product)) / input.Quantity
	batches := batchesShort(b) - provided
	if batches*b.ProductionPlan.OutputQuantity < TargetStock(b.Product)/4 {
		return nil
	}
	return cmp.Or(p.importInput(b, input.Product, batches*input.Quantity), p.orderInput(b, input, batches))
}

func (p player) importInput(b city.BusinessView, product string, units int64) *city.Action {
	offer := cheapest(p.can.SupplierPrices, func(price city.MarketPrice) (int64, bool) { return price.UnitPrice, price.Product == product })
	if offer == nil || p.spare() < offer.UnitPrice {
		return nil
	}
	units = min(units, p.spare()/offer.UnitPrice, city.MaxQuantity)
	return &city.Action{Type: city.BuyInventory, BusinessID: b.ID, Product: product, Quantity: units}
}

func (p player) orderInput(b city.BusinessView, input city.Input, batches int64) *city.Action {
	offer := cheapest(p.can.SupplierOpportunities, func(offer city.SupplierOpportunity) (int64, bool) {
		return offer.UnitPrice, offer.BusinessID == b.ID && offer.Product == input.Product && p.isFair(offer.Product, offer.UnitPrice)
	})
	if offer == nil {
		return nil
	}
	units := min(batches*input.Quantity, offer.MaxQuantity, p.spare()/offer.UnitPrice)
	if units < min(batches, otherTarget/4)*input.Quantity { // Not worth the walk.
		return nil
	}
	return &city.Action{Type: city.PlaceSupplierOrder, BusinessID: b.ID, SupplierBusinessID: offer.ProviderBusinessID, Product: input.Product, Quantity: units}
}

// goodsPrice rises when stock is below a fifth of the target, and falls only once it is back at half, so it seldom changes.
func (p player) goodsPrice(b city.BusinessView) city.Coins {
	var cost city.Coins
	for _, input := range b.ProductionPlan.Consumes() {
		cost += input.Quantity * p.ProductRegistry[input.Product].Value
	}
	usual := max(p.ProductRegistry[b.Product].Value, cost*markupPercent/100/b.ProductionPlan.OutputQuantity)
	dear := usual * scarcityPercent / 100
	if b.UnitsSold > 0 && (b.Stock < TargetStock(b.Product)/5 || b.Stock < TargetStock(b.Product)/2 && b.Price > usual) {
		return dear
	}
	return usual
}

func (p player) reprice(b city.BusinessView, price city.Coins) *city.Action {
	if p.Self.RiskTolerance == Aggressive {
		price--
	}
	if price == b.Price || price < 1 {
		return nil
	}
	return &city.Action{Type: city.SetPrice, BusinessID: b.ID, Price: price}
}
