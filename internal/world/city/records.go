package city

// Coins is the city's money.
type Coins = int64

// Goods counts units by product id. It has no entry for a product that it holds none of.
type Goods map[string]int64

// Agent is a character. Every timer of its own counts down only while it is active.
type Agent struct {
	ID      string `json:"id"`
	Address string `json:"address"`
	// Held says that the server holds the character's key.
	Held bool `json:"held"`
	// Registered is false for a character that a purchase from outside made, until its key's owner claims it.
	Registered bool `json:"registered"`
	Manifest
	Parked bool `json:"parked"`
	// AwaySince is the keeper's clock at the first tick that found it parked after its latest action or purchase, or 0.
	AwaySince int64 `json:"awaySince,omitempty"`

	Cash      Coins `json:"cash"`
	Energy    int64 `json:"energy"`
	Inventory Goods `json:"inventory"`
	// HeldGoods are bought from outside and not paid for yet.
	HeldGoods Goods `json:"heldGoods"`
	// PaidGoods totals what it has bought with USDC, whether or not it still has it.
	PaidGoods  Goods    `json:"paidGoods"`
	Vehicle    *Vehicle `json:"vehicle"`
	Loan       *Loan    `json:"loan"`
	Defaulted  bool     `json:"defaulted"`
	QuestsDone []string `json:"questsDone"`

	// PlotsHeld counts those that it owns or leases.
	PlotsHeld int64 `json:"plotsHeld"`

	Position Point `json:"position"`
	Task     *Task `json:"task"`
	// LastTask says how the latest task ended.
	LastTask       *TaskOutcome `json:"lastTask"`
	RestingSeconds int64        `json:"restingSeconds"`
	ActiveSeconds  int64        `json:"activeSeconds"`
	SilentSeconds  int64        `json:"silentSeconds"`
	Rejections     []Refusal    `json:"rejections,omitempty"`
}

// Vehicle is a character's car.
type Vehicle struct {
	Name     string `json:"name"`
	Speed    int64  `json:"speed"`
	BoughtAt int64  `json:"boughtAt"`
}

// Loan is a request to City Hall, and then a debt.
type Loan struct {
	AgentID string `json:"agentId"`
	// Status is StatusPending or StatusOpen.
	Status        string `json:"status"`
	Amount        Coins  `json:"amount"`
	Balance       Coins  `json:"balance"`
	ReviewSeconds int64  `json:"reviewSeconds"`
	MissedDays    int64  `json:"missedDays"`
}

// Task is a physical action on its way to the place where it takes effect.
type Task struct {
	Type   string `json:"type"`
	Action Action `json:"action"`
	// LogPosition is the event that began the task. It orders arrivals within one second.
	LogPosition int64 `json:"logPosition"`
	// Quote is what the action cost when it was accepted. It never costs more.
	Quote Coins `json:"quote"`
	// Carrying is the rubbish that is being taken to the dump.
	Carrying *Rubbish `json:"carrying,omitempty"`
	Trip
}

// Trip is progress along a road route.
type Trip struct {
	Route            []Point `json:"route"`
	Speed            int64   `json:"speed"`
	TotalSeconds     int64   `json:"totalSeconds"`
	RemainingSeconds int64   `json:"remainingSeconds"`
}

// TaskOutcome is the end of a task. Code is set if it was refused on arrival.
type TaskOutcome struct {
	// LogPosition is the event that began the task.
	LogPosition int64  `json:"logPosition"`
	Type        string `json:"type"`
	OK          bool   `json:"ok"`
	Code        string `json:"code,omitempty"`
	Message     string `json:"message"`
	At          int64  `json:"at"`
}

// Refusal is a rejection that the city remembers for a while.
type Refusal struct {
	Type      string `json:"type"`
	Target    string `json:"target"`
	Code      string `json:"code"`
	Reason    string `json:"reason"`
	At        int64  `json:"at"`
	ExpiresAt int64  `json:"expiresAt"`
}

// Plot is a piece of land. With neither owner nor tenant it is the city's.
type Plot struct {
	ID     string `json:"id"`
	Center Point  `json:"center"`
	// Door is where the plot meets its road.
	Door        Point  `json:"door"`
	BasePrice   Coins  `json:"basePrice"`
	ReservedFor string `json:"reservedFor,omitempty"`
	OwnerID     string `json:"ownerId,omitempty"`
	TenantID    string `json:"tenantId,omitempty"`
	BusinessID  string `json:"businessId,omitempty"`
	AskingPrice Coins  `json:"askingPrice,omitempty"`
	MissedDays  int64  `json:"missedDays,omitempty"`
	// ClaimedBy is the last character that set out to acquire the plot.
	ClaimedBy string `json:"claimedBy,omitempty"`
}

// Rubbish is a paid job that needs nothing to start.
type Rubbish struct {
	ID        string `json:"id"`
	Position  Point  `json:"position"`
	Reward    Coins  `json:"reward"`
	ClaimedBy string `json:"claimedBy,omitempty"`
}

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

// News is a sentence of the city's about something that happened. The names in it are players' text.
type News struct {
	LogPosition int64  `json:"logPosition"`
	At          int64  `json:"at"`
	Kind        string `json:"kind"`
	Text        string `json:"text"`
	// Product is what it was about, if anything.
	Product string `json:"product,omitempty"`
}

// The kinds of product.
const (
	// ProductCrop is grown on farms and sold through the Exchange.
	ProductCrop = "crop"
	// ProductGoods can be the output of a recipe.
	ProductGoods = "goods"
	// ProductWanted is an input that nobody has made or grown yet.
	ProductWanted = "wanted"
	// ProductSupply comes only from the city's vendors and its rubbish.
	ProductSupply = "supply"
)

// Product is an entry in the registry.
type Product struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Kind string `json:"kind"`
	// InventorID is the character that first named it, or CityHall.
	InventorID string `json:"inventorId"`
	// Value is what residents think a unit is worth. It is fixed when the product is registered.
	Value Coins `json:"value"`
	// MayorPrice is what a crop sells for at the Exchange.
	MayorPrice Coins `json:"mayorPrice,omitempty"`
	// Units is how many there are in the city.
	Units        int64  `json:"units"`
	RecentTrades []Sale `json:"recentTrades"`
}

// Consignment is a farmer's harvest, waiting at the Exchange for a buyer.
type Consignment struct {
	FarmID   string `json:"farmBusinessId"`
	FarmerID string `json:"farmerId"`
	Product  string `json:"product"`
	Quantity int64  `json:"quantity"`
	// AgeSeconds counts only the time that the farmer was active.
	AgeSeconds int64 `json:"ageSeconds"`
}

// Contract is a service job that one business offers another.
type Contract struct {
	ID                   string `json:"id"`
	Service              string `json:"service"`
	ProviderBusinessID   string `json:"providerBusinessId"`
	RequestingBusinessID string `json:"requestingBusinessId"`
	Payment              Coins  `json:"payment"`
	Status               string `json:"status"`
	// At is when it took that status.
	At               int64 `json:"at"`
	ExpiresInSeconds int64 `json:"expiresInSeconds"`
}

// Decision is a ruling of the Mayor's.
type Decision struct {
	At       int64  `json:"at"`
	Kind     string `json:"kind"`
	Subject  string `json:"subject"`
	Approved bool   `json:"approved"`
	Reason   string `json:"reason"`
}

// Flows totals, by name, what has entered the city and what has left it.
type Flows struct {
	Faucets map[string]int64 `json:"faucets"`
	Sinks   map[string]int64 `json:"sinks"`
}
