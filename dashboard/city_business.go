package dashboard

import (
	"cmp"
	"net/http"
	"slices"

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
	names  map[string]string
}

// NameOf names an owner or a customer, whom a history may outlast.
func (v businessView) NameOf(id string) string {
	return plaintext.Clean(cmp.Or(v.names[id], "Someone who has moved away"))
}

type businessDay struct {
	// Ago counts the business's own days, which stand still while its owner is parked.
	Ago int
	city.DayBook
	Profit city.Coins
}

func (s *site) cityBusiness(r *http.Request, running *cityhost.Host) (page, error) {
	id := r.PathValue("name")
	view := businessView{names: map[string]string{city.CityHall: "City Hall", "residents": "Residents"}}
	var public city.PublicView
	var offers []city.Offer
	running.World.View(func(state *city.State) {
		public, offers = state.Public(), state.Offers()
		for _, firm := range state.Firms {
			if firm.ID == id {
				view.copyHistory(firm)
			}
		}
	})
	firms := s.cityFirms(public.Businesses, offers)
	at := slices.IndexFunc(firms, func(firm cityFirm) bool { return firm.ID == id })
	if at < 0 {
		return page{}, wire.Errorf(http.StatusNotFound, "the city has no business %.40q; it may have closed", id)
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
		view.names[agent.ID] = agent.Name
	}
	return page{"city-business", plaintext.Clean(view.Name), view}, nil
}

func (v *businessView) copyHistory(firm *city.Firm) {
	history := firm.History
	v.Sales = newestFirst(history.CustomerHistory, cityRowsPerPage)
	v.Owners = newestFirst(history.OwnerHistory, cityRowsPerPage)
	v.News = newestFirst(history.EventHistory, cityRowsPerPage)
	v.Days = []businessDay{{0, firm.Today, firm.Today.Revenue - firm.Today.Costs}}
	for i, profit := range slices.Backward(history.DailyProfitHistory) {
		book := city.DayBook{Revenue: history.DailyRevenue[i], Costs: history.DailyCosts[i], Wages: history.Wages[i], Units: history.UnitsSold[i]}
		v.Days = append(v.Days, businessDay{len(v.Days), book, profit})
	}
}
