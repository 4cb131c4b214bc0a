package city

import (
	"cmp"
	"slices"
	"strings"

	"souk/internal/games/world"
)

const agriculture = "agriculture"

// A business's type is free text. The words in it decide what the business starts out doing.
var (
	courierWords = strings.Fields("courier couriers delivery deliveries dispatch messenger")
	serviceWords = strings.Fields(`service services agency consulting consultancy repair repairs cleaning laundry salon clinic
		taxi transport logistics security accounting insurance school gym hotel`)
	dealerWords = strings.Fields("dealer dealership showroom")
	carWords    = strings.Fields("car cars auto vehicle vehicles motor motors")
	retailWords = strings.Fields("shop store market supermarket grocery grocer retail kiosk")
	// fillerWords say nothing of what a business sells.
	fillerWords = strings.Fields("service services agency company atelier workshop factory works plant studio maker")
)

func isAgriculture(businessType string) bool {
	return Slug(businessType) == agriculture
}

// venture is what a business of some type would be.
type venture struct {
	Trade
	plan *ProductionPlan
}

// ventureFor checks a new business's type, or a new type for an existing one.
func (s *State) ventureFor(a *Agent, action Action, existing *Firm) (venture, error) {
	v := venture{Trade: Trade{
		Name: strings.TrimSpace(cmp.Or(action.BusinessName, action.BusinessType)), Type: strings.TrimSpace(action.BusinessType),
		Description: action.BusinessDescription, CropType: strings.TrimSpace(action.CropType), Category: Slug(action.BusinessType),
	}}
	if v.Category == agriculture {
		crop, err := s.cropID(a, v.CropType, existing)
		v.Kind, v.Product = KindFarm, crop
		return v, err
	}
	if rival := s.holderOf(v.Category, a, existing); rival != nil {
		return v, world.Reject(CodeCategoryTaken, "The city already has a business of the type %s: %s", rival.Type, rival.Name)
	}
	words := strings.Split(v.Category, "_")
	has := func(among []string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(among, word) })
	}
	essence := Slug(strings.Join(slices.DeleteFunc(copyOf(words), func(word string) bool { return slices.Contains(fillerWords, word) }), " "))
	essence = cmp.Or(essence, v.Category)
	starter := slices.IndexFunc(content.Starters, func(starter Starter) bool { return has(starter.Words) })
	switch {
	case has(courierWords):
		v.Kind, v.Product = KindService, ServiceCourier
	case has(serviceWords):
		v.Kind, v.Product = KindService, s.serviceID(essence)
	case starter >= 0:
		v.plan = content.Starters[starter].Plan.clone()
	case has(carWords) && (has(dealerWords) || has(retailWords)):
		v.Kind, v.Product = KindRetail, ProductVehicle
	case has(retailWords):
		v.Kind, v.Product = KindRetail, productGroceries
	default:
		if v.plan = workshopPlan(essence); s.checkRecipe(a, v.plan) != nil {
			v.plan = workshopPlan(Slug(essence + " goods"))
		}
	}
	if v.plan == nil {
		return v, nil
	}
	v.Kind, v.Product = KindProducer, v.plan.OutputProduct
	return v, s.checkRecipe(a, v.plan)
}

// holderOf gives the business that keeps a character from a category, or nil. That of a parked owner does not, so two
// can come to share one, and then either may keep it through a change.
func (s *State) holderOf(category string, asker *Agent, existing *Firm) *Firm {
	if existing != nil && existing.Category == category {
		return nil
	}
	return find(s.Firms, func(f *Firm) bool { return f.Category == category && (s.v1() || !s.frozen(f.OwnerID, asker)) })
}

// serviceID keeps a service, which needs no inputs, from passing for a product.
func (s *State) serviceID(id string) string {
	if !s.v1() && id != ServiceCourier && s.Products[id] != nil {
		return Slug(id + " service")
	}
	return id
}

func workshopPlan(product string) *ProductionPlan {
	return &ProductionPlan{
		OutputProduct: product, OutputName: title(product), Inputs: []Input{{productMaterials, 1}, {ProductEnergy, 1}},
		OutputQuantity: 1, ProductionSeconds: 10, WorkersRequired: 1,
	}
}

// takeUp sets a business to its trade, at the usual price.
func (s *State) takeUp(f *Firm, v venture) {
	f.Trade, f.ProductionPlan = v.Trade, v.plan
	defer s.restock(f)
	switch f.Kind {
	case KindFarm:
		f.ProductionPlan = &ProductionPlan{
			OutputProduct: f.Product, OutputName: f.CropType, Inputs: []Input{{ProductSeeds, seedsPerCycle}},
			OutputQuantity: outputPerCycle, ProductionSeconds: growthSeconds, WorkersRequired: 1,
		}
		f.Price = s.registerCrop(f).MayorPrice
		return
	case KindProducer:
		s.registerRecipe(f.OwnerID, f.ProductionPlan)
		if name := f.namedAfterType(); name != "" {
			s.keepSpelling(f.Product, name)
		}
	}
	f.Price = s.valueOf(f)
}

// valueOf is what residents think one unit from a business is worth.
func (s *State) valueOf(f *Firm) Coins {
	if f.Kind == KindService {
		return serviceValue
	}
	return s.Products[f.Product].Value
}
