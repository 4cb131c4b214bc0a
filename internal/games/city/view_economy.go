package city

import (
	"fmt"
	"slices"
)

func (s *State) economy() Economy {
	economy := Economy{EconomicProfiles: make(map[string]EconomicProfile, len(s.Firms)), ProductRegistry: s.registry()}
	for _, f := range s.Firms {
		economy.EconomicProfiles[f.ID] = s.profile(f)
	}
	economy.EconomicNetwork.Relationships = s.relationships(economy.ProductRegistry)
	economy.ProductionOpportunities = s.productionOpportunities(economy.ProductRegistry)
	economy.BusinessRecommendations = s.recommendations(economy)
	return economy
}

func (s *State) registry() map[string]ProductView {
	registry, inTrade := map[string]ProductView{}, s.productsInTrade()
	for id, product := range s.Products {
		if len(s.Products) > keptProducts && !inTrade[id] {
			continue
		}
		view := ProductView{Product: *product, WorldMarketPrice: catalogItem(id).WorldPrice, Producers: []string{}}
		view.RecentTrades = copyOf(product.RecentTrades)
		registry[id] = view
	}
	for _, f := range s.Firms {
		if f.Kind == KindFarm || f.supplies() {
			view := registry[f.Product]
			view.Producers = append(view.Producers, f.ID)
			registry[f.Product] = view
		}
	}
	for _, supplier := range s.suppliers() {
		view := registry[supplier.Product]
		if view.UnitsOnSale == 0 || supplier.UnitPrice < view.LowestPrice {
			view.LowestPrice = supplier.UnitPrice
		}
		view.UnitsOnSale += supplier.Available
		registry[supplier.Product] = view
	}
	return registry
}

// relationships puts links of supply first, since those of service are many and the list is cut.
func (s *State) relationships(registry map[string]ProductView) []Relationship {
	links := []Relationship{}
	link := func(kind, provider, buyer, product string) {
		if provider != buyer && len(links) < keptRelationships {
			links = append(links, Relationship{kind, provider, buyer, product})
		}
	}
	for _, f := range s.Firms {
		if f.Kind == KindFarm {
			link("consignment", f.ID, ExchangeID, f.Product)
		}
		for _, need := range f.needs() {
			if registry[need].Kind == ProductCrop {
				link("supply", ExchangeID, f.ID, need)
			} else if f.OwnerID != CityHall {
				for _, producer := range registry[need].Producers {
					link("supply", producer, f.ID, need)
				}
			}
		}
	}
	for _, provider := range s.Firms {
		for _, f := range s.Firms {
			if provider.Kind == KindService && f.usesServices() && f.OwnerID != provider.OwnerID {
				link("service", provider.ID, f.ID, provider.Product)
			}
		}
	}
	return links
}

// supplied says that a product is on sale, or that somebody active is in the business of making it.
func (s *State) supplied(product ProductView) bool {
	return product.WorldMarketPrice > 0 || product.UnitsOnSale > 0 ||
		slices.ContainsFunc(product.Producers, func(id string) bool { return !s.frozen(s.firm(id).OwnerID, nil) })
}

func (s *State) productionOpportunities(registry map[string]ProductView) []ProductionOpportunity {
	gaps := []ProductionOpportunity{}
	for _, f := range s.Firms {
		for _, need := range f.needs() {
			if s.supplied(registry[need]) || registry[need].Kind == ProductSupply {
				continue
			}
			at := slices.IndexFunc(gaps, func(gap ProductionOpportunity) bool { return gap.Product == need })
			if at < 0 {
				at, gaps = len(gaps), append(gaps, ProductionOpportunity{Product: need})
			}
			gaps[at].NeededBy = append(gaps[at].NeededBy, f.ID)
		}
	}
	return gaps
}

func (s *State) recommendations(economy Economy) []Recommendation {
	list := []Recommendation{}
	recommend := func(product, reason string) {
		if slices.ContainsFunc(list, func(r Recommendation) bool { return r.Product == product }) {
			return
		}
		next := Recommendation{BusinessType: title(product) + " workshop", Product: product, Reason: reason}
		if s.grownOnly(product) {
			next.BusinessType, next.CropType = "Agriculture", product
		}
		for _, starter := range content.Starters {
			if starter.Plan.OutputProduct == product && s.holderOf(Slug(starter.BusinessType), nil, nil) == nil {
				next.BusinessType = starter.BusinessType
			}
		}
		list = append(list, next)
	}
	for _, gap := range economy.ProductionOpportunities {
		recommend(gap.Product, fmt.Sprintf("%s needs it, and nobody supplies it", s.firm(gap.NeededBy[0]).Name))
	}
	for _, item := range content.Items {
		if item.Kind != ProductSupply && !s.supplied(economy.ProductRegistry[item.ID]) {
			recommend(item.ID, "It is a staple, and nobody supplies it")
		}
	}
	if find(s.Firms, func(f *Firm) bool { return f.Kind == KindService && f.Product == ServiceCourier }) == nil {
		list = append(list, Recommendation{BusinessType: "Courier service", Product: ServiceCourier, Reason: "The city has no courier"})
	}
	return list
}
