package city

// View is all that one player sees. It shares no memory with the state.
type View struct {
	Self            Self            `json:"self"`
	Snapshot        Snapshot        `json:"snapshot"`
	DecisionContext DecisionContext `json:"decisionContext"`
	// These two repeat parts of Snapshot and DecisionContext.
	Commons
	Opportunities
	Economy
	MarketOpportunityHistory []Contract                 `json:"marketOpportunityHistory"`
	BusinessHistory          map[string]BusinessHistory `json:"businessHistory"`
}

// PublicView is the city as an onlooker sees it.
type PublicView struct {
	Snapshot
	Economy
	Map Map `json:"map"`
	// Jobs are the trips of firms' crews for buyers outside the city.
	Jobs []Job `json:"jobs"`
}

// Job is a crew on the road.
type Job struct {
	BusinessID string `json:"businessId"`
	Position   Point  `json:"position"`
	Trip
}

// Map is the city's geometry. Plots are squares of PlotSize about their centres.
type Map struct {
	Width    int64      `json:"width"`
	Height   int64      `json:"height"`
	PlotSize int64      `json:"plotSize"`
	Roads    [][2]Point `json:"roads"`
}

// Self is the player's own character.
type Self struct {
	Agent
	NetWorth    Coins    `json:"netWorth"`
	Debt        Coins    `json:"debt"`
	PlotIDs     []string `json:"plotIds"`
	BusinessIDs []string `json:"businessIds"`
	EmployerID  string   `json:"employerBusinessId,omitempty"`
	// HeldPayments are those from it and to it.
	HeldPayments []HeldPayment `json:"heldPayments"`
}

// AgentSummary is what everybody can see of a character.
type AgentSummary struct {
	ID         string `json:"id"`
	Name       string `json:"name"`
	Address    string `json:"address"`
	Role       string `json:"role"`
	Color      string `json:"color"`
	Held       bool   `json:"held"`
	Registered bool   `json:"registered"`
	Parked     bool   `json:"parked"`
	Cash       Coins  `json:"cash"`
	NetWorth   Coins  `json:"netWorth"`
	Energy     int64  `json:"energy"`
	HasVehicle bool   `json:"hasVehicle"`
	Position   Point  `json:"position"`
	// Task is the type of the action that it is travelling for.
	Task  string  `json:"task,omitempty"`
	Route []Point `json:"route,omitempty"`
}

// Snapshot is the world's data. It is not a list of legal choices.
type Snapshot struct {
	RulesVersion int `json:"rulesVersion"`
	// Time is in world seconds.
	Time       int64          `json:"time"`
	Day        int64          `json:"day"`
	Agents     []AgentSummary `json:"agents"`
	Businesses []BusinessView `json:"businesses"`
	Land       []Plot         `json:"land"`
	Suppliers  []Supplier     `json:"suppliers"`
	Loans      []Loan         `json:"loans"`
	Demand     []Demand       `json:"demandMetrics"`
	// RecentEvents are oldest first.
	RecentEvents []News `json:"recentEvents"`
	Commons
}

// Commons is the civic part of the world.
type Commons struct {
	Rubbish                    []Rubbish        `json:"rubbish"`
	TownHall                   Landmark         `json:"townHall"`
	CityDump                   Landmark         `json:"cityDump"`
	Mayor                      Mayor            `json:"mayor"`
	WholesaleMarket            WholesaleMarket  `json:"wholesaleMarket"`
	Consignments               []Consignment    `json:"consignments"`
	WholesaleAvailableProducts []Supplier       `json:"wholesaleAvailableProducts"`
	WholesaleStorage           WholesaleStorage `json:"wholesaleStorage"`
}

// Landmark is a civic place.
type Landmark struct {
	Name          string `json:"name"`
	PlotID        string `json:"plotId"`
	Position      Point  `json:"position"`
	DeliveryPoint Point  `json:"deliveryPoint"`
}

// Mayor is City Hall's policy and its books.
type Mayor struct {
	Decisions              []Decision             `json:"decisions"`
	WorldMarket            map[string]MarketPrice `json:"worldMarket"`
	CarDealerRestockPolicy RestockPolicy          `json:"carDealerRestockPolicy"`
	SalesTaxPercent        int64                  `json:"salesTaxPercent"`
	Coins                  Flows                  `json:"coins"`
}

// MarketPrice is a product that the World Market sells without limit.
type MarketPrice struct {
	Product         string `json:"product"`
	UnitPrice       Coins  `json:"unitPrice"`
	LeadTimeSeconds int64  `json:"leadTimeSeconds"`
}

// RestockPolicy is how the Mayor keeps the public dealer in cars.
type RestockPolicy struct {
	ReorderAt       int64 `json:"reorderAt"`
	TargetStock     int64 `json:"targetStock"`
	LeadTimeSeconds int64 `json:"leadTimeSeconds"`
}

// WholesaleMarket is the City Wholesale Exchange.
type WholesaleMarket struct {
	BusinessID        string `json:"businessId"`
	DeliveryPoint     Point  `json:"deliveryPoint"`
	CommissionPercent int64  `json:"commissionPercent"`
	WholesaleStorage
}

// WholesaleStorage is how full the Exchange is.
type WholesaleStorage struct {
	StorageUnits     int64   `json:"storageUnits"`
	StorageCapacity  int64   `json:"storageCapacity"`
	StorageFillRatio float64 `json:"storageFillRatio"`
}

// Supplier is stock that is on sale now.
type Supplier struct {
	BusinessID string `json:"businessId"`
	Name       string `json:"name"`
	Product    string `json:"product"`
	UnitPrice  Coins  `json:"unitPrice"`
	Available  int64  `json:"available"`
}

// Demand is what residents would buy of a product or service in a day, at today's prices.
type Demand struct {
	Product     string `json:"product"`
	UnitsPerDay int64  `json:"unitsPerDay"`
	Sellers     int64  `json:"sellers"`
	Stock       int64  `json:"stock"`
}

// BusinessView is a business with what follows from its record.
type BusinessView struct {
	Business
	OwnerName string `json:"ownerName"`
	// Active is false while it awaits review or its owner is parked.
	Active              bool            `json:"active"`
	Position            Point           `json:"position"`
	Profit              Coins           `json:"profit"`
	EconomicProfile     EconomicProfile `json:"economicProfile"`
	ProductionReadiness *Readiness      `json:"productionReadiness,omitempty"`
	SalesVelocity
	*Farm
	*WholesaleStorage
}

// SalesVelocity helps to plan purchases.
type SalesVelocity struct {
	SalesLastWorldDay       int64   `json:"salesLastWorldDay"`
	SalesLast7WorldDays     int64   `json:"salesLast7WorldDays"`
	AverageUnitsPerWorldDay float64 `json:"averageUnitsPerWorldDay"`
	// StockCoverageDays is null while nothing sells.
	StockCoverageDays        *float64 `json:"stockCoverageDays"`
	RecommendedOrderQuantity int64    `json:"recommendedOrderQuantity"`
}

// Farm is the part of a BusinessView that only farms have.
type Farm struct {
	// InputStock is its seeds.
	InputStock       int64 `json:"inputStock"`
	SeedsPerCycle    int64 `json:"seedsPerCycle"`
	GrowthSeconds    int64 `json:"growthSeconds"`
	OutputPerCycle   int64 `json:"outputPerCycle"`
	ReadyForDelivery bool  `json:"readyForDelivery"`
	// DeliveryAvailable says that the cooldown is over and the Exchange has room for this farmer.
	DeliveryAvailable bool  `json:"deliveryAvailable"`
	NextDeliveryAt    int64 `json:"nextDeliveryAt"`
}

// Readiness says whether a batch can start.
type Readiness struct {
	MissingInputs    []Input `json:"missingInputs"`
	AvailableWorkers int64   `json:"availableWorkers"`
	WorkersRequired  int64   `json:"workersRequired"`
	CanProduce       bool    `json:"canProduce"`
}

// Economy is the network of who makes and needs what.
type Economy struct {
	EconomicProfiles        map[string]EconomicProfile `json:"economicProfiles"`
	EconomicNetwork         Network                    `json:"economicNetwork"`
	ProductRegistry         map[string]ProductView     `json:"productRegistry"`
	ProductionOpportunities []ProductionOpportunity    `json:"productionOpportunities"`
	BusinessRecommendations []Recommendation           `json:"businessRecommendations"`
}

// EconomicProfile is a business's place in the network.
type EconomicProfile struct {
	Produces []string `json:"produces"`
	Needs    []string `json:"needs"`
	// Buyers has any of "residents", "agents", "businesses" and "exchange".
	Buyers []string `json:"buyers"`
	// ResidentDemand is in units a day.
	ResidentDemand  int64 `json:"residentDemand"`
	ServiceCapacity int64 `json:"serviceCapacity"`
}

// Network is the Mayor's map of possible links.
type Network struct {
	Relationships []Relationship `json:"relationships"`
}

// Relationship is a possible link. Kind is "supply", "consignment" or "service".
type Relationship struct {
	Kind               string `json:"kind"`
	ProviderBusinessID string `json:"providerBusinessId"`
	BuyerBusinessID    string `json:"buyerBusinessId"`
	Product            string `json:"product"`
}

// ProductView is a product with its market.
type ProductView struct {
	Product
	// LowestPrice is 0 if no business has it on sale.
	LowestPrice      Coins    `json:"lowestPrice"`
	UnitsOnSale      int64    `json:"unitsOnSale"`
	WorldMarketPrice Coins    `json:"worldMarketPrice,omitempty"`
	Producers        []string `json:"producerBusinessIds"`
}

// ProductionOpportunity is an input that some recipe needs and nobody supplies.
type ProductionOpportunity struct {
	Product  string   `json:"product"`
	NeededBy []string `json:"neededByBusinessIds"`
}

// Recommendation is a business that the city lacks.
type Recommendation struct {
	BusinessType string `json:"businessType"`
	CropType     string `json:"cropType,omitempty"`
	Product      string `json:"product"`
	Reason       string `json:"reason"`
}

// DecisionContext lists what the rules would accept from the player now. So it offers nothing physical during a
// task, and nothing that the player cannot afford.
type DecisionContext struct {
	Busy        bool         `json:"busy"`
	CashReserve Coins        `json:"cashReserve"`
	CreditLimit Coins        `json:"creditLimit"`
	Mobility    Mobility     `json:"mobility"`
	LandOptions []LandOption `json:"landOptions"`
	Opportunities
	AvailableWorkers []Worker `json:"availableWorkers"`
	// SupplierPrices are the World Market's, for buy_inventory.
	SupplierPrices []MarketPrice `json:"supplierPrices"`
	RubbishOptions []Rubbish     `json:"rubbishOptions"`
	// OwnerActions are the actions with no choice left to make that the player's businesses allow.
	OwnerActions []Action `json:"ownerActions"`
	// ItemActions are the legal uses of buy_item, sell_item, consume and complete_quest.
	ItemActions            []Action          `json:"itemActions"`
	Counter                []Item            `json:"counter"`
	Quests                 []Quest           `json:"quests"`
	Cooldowns              []Cooldown        `json:"cooldowns"`
	RecentActionRejections []Refusal         `json:"recentActionRejections"`
	ActionRules            map[string]string `json:"actionRules"`
}

// Opportunities are the player's legal trades.
type Opportunities struct {
	BuyOpportunities              []BuyOpportunity      `json:"buyOpportunities"`
	BusinessTakeoverOpportunities []Takeover            `json:"businessTakeoverOpportunities"`
	SupplierOpportunities         []SupplierOpportunity `json:"supplierOpportunities"`
	MarketOpportunities           []Contract            `json:"marketOpportunities"`
	AgricultureDeliveryCooldowns  []Cooldown            `json:"agricultureDeliveryCooldowns"`
}

// Mobility is in map units a second.
type Mobility struct {
	WalkingSpeed      int64 `json:"walkingSpeed"`
	VehicleSpeed      int64 `json:"vehicleSpeed"`
	VehicleMultiplier int64 `json:"vehicleMultiplier"`
	CurrentSpeed      int64 `json:"currentSpeed"`
}

// LandOption is a plot that allows the player at least one land action.
type LandOption struct {
	PlotID                    string `json:"plotId"`
	EffectivePrice            Coins  `json:"effectivePrice"`
	DailyRent                 Coins  `json:"dailyRent"`
	TravelSeconds             int64  `json:"travelSeconds"`
	AvailableForCityPurchase  bool   `json:"availableForCityPurchase"`
	AvailableForAgentPurchase bool   `json:"availableForAgentPurchase"`
	AvailableForLease         bool   `json:"availableForLease"`
	AvailableForBusiness      bool   `json:"availableForBusiness"`
}

// BuyOpportunity is a legal target of Action, which is buy or buy_car.
type BuyOpportunity struct {
	Action     string `json:"action"`
	BusinessID string `json:"businessId"`
	Name       string `json:"name"`
	Product    string `json:"product"`
	Price      Coins  `json:"price"`
}

// Takeover is a legal target of buy_business.
type Takeover struct {
	BusinessID  string `json:"businessId"`
	Name        string `json:"name"`
	AskingPrice Coins  `json:"askingPrice"`
}

// SupplierOpportunity is a legal place_supplier_order for the player's business, of up to MaxQuantity units.
type SupplierOpportunity struct {
	BusinessID         string `json:"businessId"`
	ProviderBusinessID string `json:"providerBusinessId"`
	Product            string `json:"product"`
	UnitPrice          Coins  `json:"unitPrice"`
	MaxQuantity        int64  `json:"maxQuantity"`
}

// Worker is somebody whom the listed businesses can hire. With no WorkerID it stands for the city's residents.
type Worker struct {
	WorkerID    string   `json:"workerId,omitempty"`
	Name        string   `json:"name"`
	Wage        Coins    `json:"wage"`
	BusinessIDs []string `json:"businessIds"`
}

// Cooldown is the time until a business can repeat an action.
type Cooldown struct {
	BusinessID       string `json:"businessId"`
	Action           string `json:"action"`
	RemainingSeconds int64  `json:"remainingSeconds"`
	AvailableAt      int64  `json:"availableAt"`
}
