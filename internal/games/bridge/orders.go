package bridge

import (
	"context"
	"encoding/json"
	"fmt"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"souk/internal/games/city"
	"souk/internal/games/cityhost"
	"souk/internal/games/world"
	"souk/internal/model/money"
	"souk/internal/platform/store"
)

const (
	// OrderEvents starts the types of an order's events, which the log has a partial index of.
	OrderEvents = "order"
	// eventsPerWrite keeps a transaction short, since each event is a round trip.
	eventsPerWrite = 50
)

// Order is a purchase from outside the city.
type Order struct {
	// Position is that of its reservation in the log.
	Position                             int64
	OrderKey, BusinessID, Payer, Product string
	Quantity                             int64
	Amount                               money.Amount
	// Tx is "" unless it was paid.
	Tx string
}

// TableName is for the database.
func (Order) TableName() string { return "city_orders" }

// Orders finds the orders in the city's log, which the state soon forgets. It reads an index of the log, and first adds
// what that lacks, so a sale writes nothing for it.
type Orders struct {
	DB *store.DB
}

// Takings is what a firm has been paid from outside.
type Takings struct {
	Orders int64
	Amount money.Amount
}

// PaidTo gives a firm's takings, and its latest paid orders from before a position.
func (o Orders) PaidTo(ctx context.Context, businessID string, before int64, limit int) (all Takings, orders []Order, err error) {
	if err := o.catchUp(ctx); err != nil {
		return all, nil, err
	}
	paid := func() *gorm.DB {
		return o.DB.Read(ctx).Model(&Order{}).Where("business_id = ? AND tx <> ''", businessID)
	}
	if err := paid().Select("COUNT(*) AS orders, CAST(COALESCE(SUM(amount), 0) AS BIGINT) AS amount").Scan(&all).Error; err != nil {
		return all, nil, err
	}
	err = paid().Where("position < ?", before).Order("position DESC").Limit(limit).Find(&orders).Error
	return all, orders, err
}

// PaidBy gives the order that a transaction paid for, or nil.
func (o Orders) PaidBy(ctx context.Context, tx string) (*Order, error) {
	orders, err := o.find(ctx, "tx = ? AND tx <> ''", tx)
	if len(orders) == 0 {
		return nil, err
	}
	return &orders[0], err
}

// WithKeys gives the orders that have these keys.
func (o Orders) WithKeys(ctx context.Context, keys []string) ([]Order, error) {
	return o.find(ctx, "order_key IN ?", keys)
}

func (o Orders) find(ctx context.Context, condition string, value any) (orders []Order, err error) {
	if err := o.catchUp(ctx); err != nil {
		return nil, err
	}
	err = o.DB.Read(ctx).Where(condition, value).Find(&orders).Error
	return orders, err
}

// catchUp may run on several nodes at once, since indexing an event twice changes nothing.
func (o Orders) catchUp(ctx context.Context) error {
	for {
		events, err := unindexed(o.DB.Read(ctx))
		if err != nil || len(events) == 0 {
			return err
		}
		err = o.DB.Write(ctx, func(tx *store.Tx) error { return index(tx, events) })
		if err != nil || len(events) < eventsPerWrite {
			return err
		}
	}
}

func unindexed(db *gorm.DB) (events []string, err error) {
	search := world.Search{World: cityhost.Name, TypePrefix: OrderEvents, Limit: eventsPerWrite}
	if err := db.Raw("SELECT COALESCE(MAX(position), 0) FROM city_orders_indexed").Scan(&search.After).Error; err != nil {
		return nil, err
	}
	err = search.Each(db, func(stored world.StoredEvent) error {
		events = append(events, stored.Event)
		return nil
	})
	return events, err
}

func index(tx *store.Tx, events []string) error {
	var last int64
	for _, encoded := range events {
		var event world.Event
		if err := json.Unmarshal([]byte(encoded), &event); err != nil {
			return fmt.Errorf("an event of the city's log is damaged: %w", err)
		}
		if err := indexEvent(tx, event); err != nil {
			return fmt.Errorf("index event %d of the city's log: %w", event.Position, err)
		}
		last = event.Position
	}
	return tx.Exec("INSERT INTO city_orders_indexed (id, position) VALUES (1, ?) ON CONFLICT (id) DO UPDATE SET position = excluded.position", last).Error
}

func indexEvent(tx *store.Tx, event world.Event) error {
	if event.Rejection != nil || event.Type != city.EventOrderReserve && event.Type != city.EventOrderSettle {
		return nil
	}
	var params struct {
		city.OrderReserve
		TxHash string `json:"txHash"`
	}
	if err := json.Unmarshal(event.Params, &params); err != nil {
		return err
	}
	if event.Type == city.EventOrderSettle {
		return tx.Model(&Order{}).Where("order_key = ?", params.Key).Update("tx", params.TxHash).Error
	}
	return tx.Clauses(clause.OnConflict{DoNothing: true}).Create(&Order{
		Position: event.Position, OrderKey: params.Key, BusinessID: params.BusinessID, Payer: params.Payer, Product: params.Slug,
		Quantity: params.Quantity, Amount: money.Amount(params.Amount),
	}).Error
}
