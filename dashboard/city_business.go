package dashboard

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"souk/internal/games/city"
	"souk/internal/games/cityhost"
	"souk/internal/model/wire"
	"souk/internal/platform/plaintext"
)

type businessView struct {
	cityFirm
	Suppliers, Buyers []cityFirm
	// These are newest first.
	Days   []businessDay
	Sales  []city.Sale
	Owners []city.Ownership
	News   []city.News
	Orders firmOrders
	people map[string]string
}

// NameOf names an owner or a customer, whom a history may outlast.
func (v businessView) NameOf(id string) string {
	return plaintext.Clean(cmp.Or(v.people[id], "Someone who has moved away"))
}

type businessDay struct {
	// Ago counts the business's own days, which stand still while its owner is parked.
	Ago int
	city.DayBook
	Profit city.Coins
}

func (s *site) cityBusiness(r *http.Request, running *cityhost.Host) (page, error) {
	id := r.PathValue("name")
	view := businessView{people: map[string]string{city.CityHall: "City Hall", "residents": "Residents"}}
	var public city.PublicView
	var offers []city.Offer
	var names city.Names
	orders, err := s.firmOrders(r, running, id)
	if err != nil {
		return page{}, err
	}
	view.Orders = orders
	running.World.View(func(state *city.State) {
		public, offers, names = state.Public(), state.Offers(), state.Names()
		for _, closed := range state.ClosedFirms {
			if closed.ID == id {
				view.News = latestNews(closed.History.EventHistory, cityRowsPerPage, names)
			}
		}
		for _, firm := range state.Firms {
			if firm.ID == id {
				view.copyHistory(firm, names)
			}
		}
	})
	firms := s.cityFirms(public.Businesses, offers, names)
	at := slices.IndexFunc(firms, func(firm cityFirm) bool { return firm.ID == id })
	if at < 0 {
		return closedBusiness(view, id)
	}
	view.cityFirm = firms[at]
	for _, other := range firms {
		if supplies(&other, &view.cityFirm, public.ProductRegistry) {
			view.Suppliers = append(view.Suppliers, other)
		}
		if supplies(&view.cityFirm, &other, public.ProductRegistry) {
			view.Buyers = append(view.Buyers, other)
		}
	}
	for _, agent := range public.Agents {
		view.people[agent.ID] = agent.Name
	}
	return page{"city-business", plaintext.Clean(view.Name), view}, nil
}

// closedBusiness shows what is kept of a business: its orders for good, and its history for a while.
func closedBusiness(view businessView, id string) (page, error) {
	switch {
	case len(view.News) > 0:
		view.Name = strings.TrimSuffix(view.News[0].Text, " closed")
	case view.Orders.All.Orders > 0:
		view.Name = "Business " + id
	default:
		return page{}, wire.Errorf(http.StatusNotFound, "the city has no business %.40q; it may have closed", id)
	}
	return page{"city-closed-business", plaintext.Clean(view.Name), view}, nil
}

func (v *businessView) copyHistory(firm *city.Firm, names city.Names) {
	history := firm.History
	v.Sales = slices.DeleteFunc(newestFirst(history.CustomerHistory, cityRowsPerPage), func(sale city.Sale) bool { return sale.TxHash != "" })
	v.Owners = newestFirst(history.OwnerHistory, cityRowsPerPage)
	v.News = latestNews(history.EventHistory, cityRowsPerPage, names)
	v.Days = []businessDay{{0, firm.Today, firm.Today.Revenue - firm.Today.Costs}}
	for i, profit := range slices.Backward(history.DailyProfitHistory) {
		book := city.DayBook{Revenue: history.DailyRevenue[i], Costs: history.DailyCosts[i], Wages: history.Wages[i], Units: history.UnitsSold[i]}
		v.Days = append(v.Days, businessDay{len(v.Days), book, profit})
	}
}
