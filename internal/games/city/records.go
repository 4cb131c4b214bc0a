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

	Cash Coins `json:"cash"`
	// Earned is what it has had for work and by trade, less what others have gained from it.
	Earned    Coins `json:"earned,omitempty"`
	Energy    int64 `json:"energy"`
	Inventory Goods `json:"inventory"`
	// StoredGoods are the part of Inventory that came from its businesses, and goes back into any that can use it.
	StoredGoods Goods `json:"storedGoods,omitempty"`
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
	Quote Coins  `json:"quote"`
	Terms *Terms `json:"terms,omitempty"`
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
	// Cost is the least that a unit now in the city was made for.
	Cost Coins `json:"cost,omitempty"`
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
