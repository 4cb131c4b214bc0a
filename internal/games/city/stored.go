package city

import (
	"maps"
	"slices"
)

// store gives an owner goods that its business can no longer hold.
func (s *State) store(owner *Agent, product string, quantity int64) {
	owner.Inventory.add(product, quantity)
	if !s.v1() {
		owner.markStored(product, quantity)
	}
}

func (a *Agent) markStored(product string, quantity int64) {
	if a.StoredGoods == nil {
		a.StoredGoods = Goods{}
	}
	a.StoredGoods.add(product, quantity)
}

// useUp takes goods from a character's inventory, its stored ones last.
func (a *Agent) useUp(product string, quantity int64) {
	a.Inventory.add(product, -quantity)
	if gone := a.StoredGoods[product] - a.Inventory[product]; gone > 0 {
		a.markStored(product, -gone)
	}
}

func (s *State) storeUnusedInputs(f *Firm) {
	for product, lot := range maps.Clone(f.InputInventory) {
		if !slices.Contains(f.needs(), product) {
			s.store(s.agent(f.OwnerID), product, lot.Quantity)
			delete(f.InputInventory, product)
		}
	}
}

// restock moves in as many of the owner's stored goods as a business sells or needs, and has room for. One that is for
// sale takes none, since its price was set without them.
func (s *State) restock(f *Firm) {
	owner := s.agent(f.OwnerID)
	if owner == nil || len(owner.StoredGoods) == 0 || f.Kind == KindService || f.ForSale != nil {
		return
	}
	for _, product := range append(f.needs(), f.Product) {
		room := f.roomFor(product)
		if product == f.Product {
			room = f.storage() - f.goods()[product]
		}
		quantity := min(owner.StoredGoods[product], room)
		if quantity <= 0 {
			continue
		}
		owner.Inventory.add(product, -quantity)
		owner.markStored(product, -quantity)
		if product == f.Product {
			f.Stock += quantity
		} else {
			f.adjustInput(product, quantity, s.unitCost(product)*quantity)
		}
	}
}

// goods is all that a business has, awaits or is making.
func (f *Firm) goods() Goods {
	goods := Goods{}
	goods.add(f.Product, f.Stock)
	for product, lot := range f.InputInventory {
		goods.add(product, lot.Quantity)
	}
	for _, shipment := range f.Incoming {
		goods.add(shipment.Product, shipment.Quantity)
	}
	if f.Batch != nil {
		goods.add(f.Batch.Product, f.Batch.Quantity)
	}
	return goods
}
