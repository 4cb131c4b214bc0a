package city

// The kinds of Offer.
const (
	OfferGoods   = "goods"
	OfferService = "service"
)

// Offer is what one business can sell to a buyer outside the city now.
type Offer struct {
	BusinessID string `json:"businessId"`
	Kind       string `json:"kind"`
	// Slug is the id of the product or service.
	Slug string `json:"slug"`
	// Name is the business's, and ProductName that of what it sells. Players wrote both.
	Name        string `json:"name"`
	ProductName string `json:"productName"`
	UnitPrice   Coins  `json:"unitPrice"`
	Available   int64  `json:"available"`
	// Capacity is how many jobs a service firm can run at once. It is on offer even when all are taken.
	Capacity     int64  `json:"capacity,omitempty"`
	OwnerID      string `json:"ownerId"`
	OwnerAddress string `json:"ownerAddress"`
	OwnerHeld    bool   `json:"ownerHeld"`
}

// OrderReserve is the params of an order_reserve event. The result of all three order events is an Order.
type OrderReserve struct {
	// Key names the order, in up to 200 characters.
	Key          string `json:"key"`
	Payer        string `json:"payer"`
	Nonce        int64  `json:"nonce,string"`
	ExpiryLedger uint32 `json:"expiryLedger"`
	// Payee must be the address of the business's owner.
	Payee string `json:"payee"`
	// Amount is the payment, in the smallest unit of USDC. The rules only record it.
	Amount     int64  `json:"amount,string"`
	BusinessID string `json:"businessId"`
	// Slug, if it is set, must be what the business sells.
	Slug     string `json:"slug,omitempty"`
	Quantity int64  `json:"quantity"`
	// UnitPrice must be at least the business's price.
	UnitPrice Coins `json:"unitPrice"`
}

// OrderSettle is the params of an order_settle event.
type OrderSettle struct {
	Key string `json:"key"`
	// TxHash is "" for a payment that is dead, if the chain no longer shows whether it was cashed.
	TxHash string `json:"txHash"`
}

// OrderRelease is the params of an order_release event.
type OrderRelease struct {
	Key    string `json:"key"`
	Reason string `json:"reason"`
}

// The statuses of an Order.
const (
	OrderReserved = "reserved"
	OrderSettled  = "settled"
	OrderReleased = "released"
)

// Order is a purchase from outside the city.
type Order struct {
	OrderReserve
	Status       string `json:"status"`
	Kind         string `json:"kind"`
	Product      string `json:"product"`
	BusinessName string `json:"businessName"`
	BuyerID      string `json:"buyerId"`
	SellerID     string `json:"sellerId"`
	// LogPosition is that of the reservation, and EndPosition that of the settlement or release.
	LogPosition int64 `json:"logPosition"`
	EndPosition int64 `json:"endPosition,omitempty"`
	// Job is a service's trip.
	Job *Trip `json:"job,omitempty"`
	// RouteDone is true from the start for goods.
	RouteDone bool   `json:"routeDone"`
	TxHash    string `json:"txHash,omitempty"`
	Reason    string `json:"reason,omitempty"`
}
