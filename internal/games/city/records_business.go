package city

// The kinds of business.
const (
	KindFarm     = "farm"
	KindProducer = "producer"
	KindRetail   = "retail"
	KindService  = "service"
	KindExchange = "exchange"
)

// The statuses of businesses, loans and service contracts.
const (
	StatusPending   = "pending"
	StatusOpen      = "open"
	StatusAccepted  = "accepted"
	StatusCompleted = "completed"
	StatusExpired   = "expired"
	StatusClosed    = "closed"
)

// CityHall is the owner id of public businesses, and ExchangeID the business id of the City Wholesale Exchange.
const (
	CityHall   = "city_hall"
	ExchangeID = "b1"
)

// Business is a building's public record. It has no purse: its owner pays and is paid.
type Business struct {
	ID      string `json:"id"`
	OwnerID string `json:"ownerId"`
	PlotID  string `json:"plotId"`
	// Status is StatusPending until the Mayor has reviewed the application, and then StatusOpen.
	Status string `json:"status"`
	Trade
	Price     Coins      `json:"price"`
	Stock     int64      `json:"stock"`
	Employees []Employee `json:"employees"`
	ForSale   *Listing   `json:"forSale"`

	ProductionPlan *ProductionPlan `json:"productionPlan"`
	InputInventory map[string]Lot  `json:"inputInventory"`
	// Batch is what is being made or grown.
	Batch    *Shipment  `json:"batch"`
	Incoming []Shipment `json:"incomingOrders"`
	// DeliveryCooldownRemaining is the seconds until a farm may deliver again.
	DeliveryCooldownRemaining int64 `json:"deliveryCooldownRemaining"`

	Revenue   Coins `json:"revenue"`
	Costs     Coins `json:"costs"`
	Tax       Coins `json:"tax"`
	UnitsSold int64 `json:"unitsSold"`
	// UnitsSoldForUSDC are the part of UnitsSold that brought in no coins.
	UnitsSoldForUSDC int64 `json:"unitsSoldForUsdc"`
}

// Trade is what a business is and does.
type Trade struct {
	Name        string `json:"name"`
	Type        string `json:"businessType"`
	Description string `json:"description,omitempty"`
	CropType    string `json:"cropType,omitempty"`
	// Category is the normalised type. Only agriculture may be repeated.
	Category string `json:"category"`
	Kind     string `json:"kind"`
	// Product is the id of what it sells: a product, or for KindService a service.
	Product string `json:"product"`
}

// Employee is a resident, or the character with the given id.
type Employee struct {
	AgentID string `json:"agentId,omitempty"`
	Wage    Coins  `json:"wage"`
}

// Listing is an owner's offer to sell a business with its plot.
type Listing struct {
	AskingPrice Coins `json:"askingPrice"`
	ListedAt    int64 `json:"listedAt"`
}

// ProductionPlan is a recipe.
type ProductionPlan struct {
	OutputProduct     string  `json:"outputProduct"`
	OutputName        string  `json:"outputName,omitempty"`
	Inputs            []Input `json:"inputs"`
	OutputQuantity    int64   `json:"outputQuantity"`
	ProductionSeconds int64   `json:"productionSeconds"`
	WorkersRequired   int64   `json:"workersRequired"`
	// EnergyRequired is units of the product energy, on top of any among the inputs.
	EnergyRequired int64 `json:"energyRequired,omitempty"`
}

// Input is a quantity of a product.
type Input struct {
	Product  string `json:"product"`
	Quantity int64  `json:"quantity"`
}

// Lot is a business's stock of one input.
type Lot struct {
	Quantity  int64 `json:"quantity"`
	TotalCost Coins `json:"totalCost"`
	// WeightedUnitCost is TotalCost over Quantity, to the nearest coin.
	WeightedUnitCost Coins `json:"weightedUnitCost"`
}

// Shipment is goods that a business will have when a timer ends.
type Shipment struct {
	Product          string `json:"product"`
	Quantity         int64  `json:"quantity"`
	Cost             Coins  `json:"cost"`
	RemainingSeconds int64  `json:"remainingSeconds"`
}

// BusinessHistory is a building's recent past, oldest first.
type BusinessHistory struct {
	OwnerHistory       []Ownership `json:"ownerHistory"`
	EventHistory       []News      `json:"eventHistory"`
	CustomerHistory    []Sale      `json:"customerHistory"`
	DailyProfitHistory []Coins     `json:"dailyProfitHistory"`
	DailyRevenue       []Coins     `json:"dailyRevenue"`
	DailyCosts         []Coins     `json:"dailyCosts"`
	Wages              []Coins     `json:"wages"`
	UnitsSold          []int64     `json:"unitsSold"`
}

// Ownership is the start of one owner's time with a business.
type Ownership struct {
	OwnerID string `json:"ownerId"`
	Since   int64  `json:"since"`
	Price   Coins  `json:"price"`
}

// Sale is one trade. TxHash is set if it was paid in USDC, and Total is then its worth in coins.
type Sale struct {
	At         int64  `json:"at"`
	BusinessID string `json:"businessId"`
	// Customer is an agent's id, "residents" or CityHall.
	Customer string `json:"customer"`
	Product  string `json:"product"`
	Quantity int64  `json:"quantity"`
	Total    Coins  `json:"total"`
	TxHash   string `json:"txHash,omitempty"`
}
