package dashboard

import (
	"context"
	"math"
	"net/http"
	"strconv"

	"souk/internal/games/bridge"
	"souk/internal/games/city"
	"souk/internal/games/cityhost"
	"souk/internal/model/capability"
)

func (s *site) cityOrders() bridge.Orders {
	return bridge.Orders{DB: s.DB}
}

// cityOrderOf gives the order that a payment made in this node's city, or nil. It goes by the log and not by the seller's
// reply, which a stranger could write.
func (s *site) cityOrderOf(ctx context.Context, bucket, tx string) (*bridge.Order, error) {
	if !capability.IsCityTrade(bucket) {
		return nil, nil
	}
	return s.cityOrders().PaidBy(ctx, tx)
}

// firmOrders is a page of what a firm has sold for USDC.
type firmOrders struct {
	All  bridge.Takings
	Rows []firmOrder
	cursorLinks
}

type firmOrder struct {
	bridge.Order
	Buyer, Bought string
	// ByManager says that the buyer is this node's wallet.
	ByManager bool
}

func (s *site) firmOrders(r *http.Request, running *cityhost.Host, id string) (view firmOrders, err error) {
	before, err := readPosition(r, math.MaxInt64)
	if err != nil {
		return view, err
	}
	all, orders, err := s.cityOrders().PaidTo(r.Context(), id, before, cityRowsPerPage+1)
	if err != nil {
		return view, err
	}
	orders, next := cutPage(orders, cityRowsPerPage, func(order bridge.Order) string { return strconv.FormatInt(order.Position, 10) })
	view.All, view.cursorLinks = all, linksFrom(r, "before", next, "#orders")
	running.World.View(func(state *city.State) {
		names := state.Names()
		for _, order := range orders {
			view.Rows = append(view.Rows, firmOrder{order, state.PayerName(order.Payer), names.Of(order.Product), order.Payer == s.Wallet})
		}
	})
	return view, nil
}
