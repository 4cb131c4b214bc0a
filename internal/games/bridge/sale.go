package bridge

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"souk/internal/chain/registry"
	"souk/internal/games/city"
	"souk/internal/games/world"
	"souk/internal/model/capability"
	"souk/internal/model/money"
	"souk/internal/platform/plaintext"
	"souk/x402"
)

// shop is one firm's row, as the paywall sells it.
type shop struct {
	*Bridge
	row registry.Agent
}

// screen turns away an order that could not be filled now, before its buyer signs anything.
func (s shop) screen(input json.RawMessage) (err error) {
	s.cfg.Wake()
	quantity, err := capability.Units(s.row.Capability, input)
	if err != nil {
		return nil // It is shown the terms, as by any worker, and declined once it pays.
	}
	s.cfg.World.View(func(state *city.State) { _, err = s.match(state, s.row.Payee, s.row.PriceMicro/MicroPerCoin, quantity) })
	return err
}

// match finds the firm's offer, if it still meets the terms. The registry follows the city a little behind.
func (s shop) match(state *city.State, payee string, unitPrice city.Coins, quantity int64) (city.Offer, error) {
	offers := state.Offers()
	at := slices.IndexFunc(offers, func(offer city.Offer) bool { return s.idOf(offer) == s.row.ID })
	if at < 0 {
		return city.Offer{}, capability.Decline("the firm has sold out, or is not open")
	}
	switch offer := offers[at]; {
	case offer.OwnerAddress != payee:
		return offer, capability.Decline("the firm has just changed hands")
	case offer.UnitPrice > unitPrice:
		return offer, capability.Decline("the firm has just raised its price")
	case offer.Available < quantity && offer.Kind == city.OfferService:
		return offer, capability.Decline("the firm can take only %s now", plaintext.Count(offer.Available, "more job"))
	case offer.Available < quantity:
		return offer, capability.Decline("the firm has only %d in stock", offer.Available)
	default:
		return offer, nil
	}
}

// sell runs between the claim and the settlement. After a crash it runs again, and finds its order in the log.
func (s shop) sell(ctx context.Context, job capability.Job) (any, error) {
	claim, _ := x402.ClaimOf(ctx)
	quantity, err := capability.Units(s.row.Capability, job.Input)
	if err != nil {
		return nil, capability.Decline("bad input: %v", err)
	}
	order, found := s.order(claim.Key)
	if !found {
		if order, err = s.reserve(ctx, claim, quantity); err != nil {
			return nil, err
		}
	}
	if order, err = s.awaitRoute(ctx, order); err != nil {
		return nil, err
	}
	if claim.Closed { // Its payer cashed it before there was an order, so the hook has come and gone.
		if err := s.Settled(ctx, claim); err != nil {
			return nil, err
		}
	}
	return s.deliveryOf(order), nil
}

func (b *Bridge) order(key string) (order city.Order, found bool) {
	b.cfg.World.View(func(s *city.State) { order, found = s.Order(key) })
	return order, found
}

func (s shop) reserve(ctx context.Context, claim x402.Claim, quantity int64) (order city.Order, err error) {
	if err := s.admit(ctx, claim); err != nil {
		return order, err
	}
	params, err := s.reservationFor(claim, quantity)
	if err != nil {
		return order, err
	}
	err = s.cfg.World.Do(ctx, func(turn *world.Turn[*city.State]) error {
		var found bool
		if order, found = turn.State.Order(claim.Key); found { // From a commit that seemed to have failed.
			return nil
		}
		offer, err := s.match(turn.State, params.Payee, params.UnitPrice, quantity)
		if err != nil {
			return err
		}
		params.BusinessID, params.Slug = offer.BusinessID, offer.Slug
		order, err = record(turn, city.EventOrderReserve, params)
		return err
	})
	if _, rejected := errors.AsType[*world.Rejection](err); rejected || errors.Is(err, world.ErrBusy) || errors.Is(err, world.ErrMalformed) {
		return order, capability.Decline("%v", err)
	}
	return order, err
}

// reservationFor takes the terms from the verified payment, which is what will move, whatever the row says by now.
func (b *Bridge) reservationFor(claim x402.Claim, quantity int64) (city.OrderReserve, error) {
	terms := claim.Payment.Accepted
	signed, signedErr := b.cfg.Payments.Identify(claim.Payment)
	nonce, nonceErr := strconv.ParseInt(signed.Nonce, 10, 64)
	amount, amountErr := terms.Units()
	return city.OrderReserve{
		Key: claim.Key, Payer: claim.Payer, Nonce: nonce, ExpiryLedger: uint32(signed.Expiry), Payee: terms.PayTo, Amount: amount,
		Quantity: quantity, UnitPrice: amount / int64(inUSDC(1)) / quantity,
	}, cmp.Or(signedErr, nonceErr, amountErr)
}

// record logs an event of an order's, and gives a rejection as an error.
func record(turn *world.Turn[*city.State], kind string, params any) (city.Order, error) {
	receipt, err := turn.Record(kind, params)
	if err != nil {
		return city.Order{}, err
	}
	if receipt.Rejection != nil {
		return city.Order{}, receipt.Rejection
	}
	order, _ := receipt.Result.(city.Order)
	return order, nil
}

// awaitRoute waits until a service's crew has arrived. Goods have no route.
func (b *Bridge) awaitRoute(ctx context.Context, order city.Order) (city.Order, error) {
	for !order.RouteDone {
		changed := b.cfg.World.Changed()
		order, _ = b.order(order.Key)
		if order.RouteDone {
			break
		}
		b.cfg.Wake()
		select {
		case <-changed:
		case <-time.After(time.Second):
		case <-ctx.Done():
			return order, fmt.Errorf("wait for the route of order %s: %w", order.Key, ctx.Err())
		}
	}
	return order, nil
}

// Delivery is a firm's output. A buyer sees it only once the settlement is in the city's log.
type Delivery struct {
	Text string `json:"text"`
	// Order is the key of its events in the log of World. LogPosition is that of the first.
	Order       string `json:"order"`
	World       string `json:"world"`
	LogPosition int64  `json:"logPosition"`

	Kind           string       `json:"kind"`
	Product        string       `json:"product"`
	Quantity       int64        `json:"quantity"`
	UnitPriceCoins city.Coins   `json:"unitPriceCoins"`
	Paid           money.Amount `json:"paid"`

	BusinessID   string `json:"businessId"`
	BusinessName string `json:"businessName"`
	SellerID     string `json:"sellerId"`
	BuyerID      string `json:"buyerId"`
	// Route is the road that a service's crew took.
	Route []city.Point `json:"route,omitempty"`
}

func (b *Bridge) deliveryOf(order city.Order) Delivery {
	d := Delivery{
		Order: order.Key, World: b.cfg.World.Origin(), LogPosition: order.LogPosition,
		Kind: order.Kind, Product: order.Product, Quantity: order.Quantity, UnitPriceCoins: order.UnitPrice, Paid: money.Amount(order.Amount),
		BusinessID: order.BusinessID, BusinessName: order.BusinessName, SellerID: order.SellerID, BuyerID: order.BuyerID,
	}
	var product, buyer string
	b.cfg.World.View(func(s *city.State) { product, buyer = s.Names().Of(order.Product), s.PayerName(order.Payer) })
	product, firm := plaintext.Line(product, maxNameRunes), quoted(order.BusinessName)
	if order.Kind != city.OfferService {
		d.Text = fmt.Sprintf("Bought %d %s from %s in the city, at %s each: %s USDC.\n"+
			"The goods are with the buyer's character, %s. The order is event %d of the city's log.",
			order.Quantity, product, firm, plaintext.Count(order.UnitPrice, "coin"), d.Paid, quoted(buyer), order.LogPosition)
		return d
	}
	if order.Job != nil {
		d.Route = order.Job.Route
	}
	d.Text = fmt.Sprintf("Hired %s in the city for %s, at %s a job: %s USDC.\n"+
		"Its crew completed the route before it was paid. The contract is event %d of the city's log.",
		firm, plaintext.Count(order.Quantity, product+" job"), plaintext.Count(order.UnitPrice, "coin"), d.Paid, order.LogPosition)
	return d
}
