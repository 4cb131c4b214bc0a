package city

// The products and the service that the rules know by name.
const (
	ProductEnergy  = "energy"
	ProductSeeds   = "seeds"
	ProductVehicle = "vehicle"
	ServiceCourier = "courier"

	currencyCoins    = "coins"
	productMaterials = "materials"
	productGroceries = "groceries"
	productScrap     = "scrap"
)

// Catalog is the content that a city starts with. The rules and the gate both read it.
type Catalog struct {
	Currencies []string  `json:"currencies"`
	Items      []Item    `json:"items"`
	Labors     []Labor   `json:"labors"`
	Starters   []Starter `json:"starters"`
	Quests     []Quest   `json:"quests"`
}

// Item is a product and the vendors' prices for it, in coins. A price of 0 means that there is no such trade.
type Item struct {
	ID    string `json:"id"`
	Kind  string `json:"kind"`
	Value Coins  `json:"value"`
	// WorldPrice is what businesses pay the World Market.
	WorldPrice Coins `json:"worldPrice,omitempty"`
	// Ask is what characters pay at the Exchange's counter, and Bid what it pays them.
	Ask Coins `json:"ask,omitempty"`
	Bid Coins `json:"bid,omitempty"`
	// Energy is what consuming it restores.
	Energy int64 `json:"energy,omitempty"`
}

// Labor is work that turns time, and what it needs, into what it gives.
type Labor struct {
	Name  string  `json:"name"`
	Needs []Input `json:"needs,omitempty"`
	Gives []Input `json:"gives"`
}

// Starter is the recipe that a new business gets if its type has one of the words.
type Starter struct {
	BusinessType string         `json:"businessType"`
	Words        []string       `json:"words"`
	Plan         ProductionPlan `json:"plan"`
}

// Quest is an errand that each character can do once, by taking goods to Town Hall.
type Quest struct {
	ID     string  `json:"id"`
	Title  string  `json:"title"`
	Needs  []Input `json:"needs"`
	Reward Coins   `json:"reward"`
}

const rubbishWage = 12

var content = Content()

// Content gives a copy of the city's catalog.
func Content() Catalog {
	return Catalog{
		Currencies: []string{currencyCoins},
		Items: []Item{
			{ID: ProductSeeds, Kind: ProductGoods, Value: 1, WorldPrice: 1},
			{ID: ProductEnergy, Kind: ProductGoods, Value: 1, WorldPrice: 1},
			{ID: productMaterials, Kind: ProductGoods, Value: 5, WorldPrice: 5},
			{ID: productGroceries, Kind: ProductGoods, Value: 12, WorldPrice: 6},
			{ID: ProductVehicle, Kind: ProductGoods, Value: 400, WorldPrice: 300},
			{ID: "wheat", Kind: ProductCrop, Value: cropValue},
			{ID: "flour", Kind: ProductGoods, Value: 14},
			{ID: "bread", Kind: ProductGoods, Value: 22, Ask: 45, Energy: 50},
			{ID: "water", Kind: ProductSupply, Value: 2, Ask: 4, Bid: 2, Energy: 10, WorldPrice: 2},
			{ID: "trail_mix", Kind: ProductSupply, Value: 6, Ask: 12, Bid: 6, Energy: 25},
			{ID: "work_gloves", Kind: ProductSupply, Value: 10, Ask: 20, Bid: 10},
			{ID: productScrap, Kind: ProductSupply, Value: 2, Bid: 2},
		},
		Labors: []Labor{
			{Name: PickUpRubbish, Gives: []Input{{currencyCoins, rubbishWage}, {productScrap, 1}}},
			{Name: "grow_wheat", Needs: []Input{{ProductSeeds, seedsPerCycle}}, Gives: []Input{{"wheat", outputPerCycle}}},
		},
		Starters: []Starter{
			{"Bakery", []string{"bakery", "bakehouse", "baker", "bakers", "bread"}, ProductionPlan{
				OutputProduct: "bread", OutputName: "Bread", Inputs: []Input{{"flour", 1}, {ProductEnergy, 1}},
				OutputQuantity: 1, ProductionSeconds: 4, WorkersRequired: 1,
			}},
			{"Flour mill", []string{"flour", "mill", "gristmill", "millers", "milling"}, ProductionPlan{
				OutputProduct: "flour", OutputName: "Flour", Inputs: []Input{{"wheat", 2}, {ProductEnergy, 1}},
				OutputQuantity: 1, ProductionSeconds: 2, WorkersRequired: 1,
			}},
		},
		Quests: []Quest{
			{"clean_streets", "Bring three pieces of scrap for recycling", []Input{{productScrap, 3}}, 40},
			{"equip_the_crew", "Equip a street sweeper", []Input{{"work_gloves", 1}, {"water", 2}}, 50},
			{"feed_the_council", "Bring lunch to the council", []Input{{"bread", 2}, {"trail_mix", 1}}, 120},
		},
	}
}

// catalogItem gives the zero Item for a product that players invented.
func catalogItem(id string) Item {
	for _, item := range content.Items {
		if item.ID == id {
			return item
		}
	}
	return Item{}
}

func catalogLabor(name string) Labor {
	for _, labor := range content.Labors {
		if labor.Name == name {
			return labor
		}
	}
	return Labor{}
}
