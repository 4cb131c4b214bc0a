package dashboard

import (
	"cmp"
	"net/http"
	"slices"

	"souk/internal/chain/registry"
	"souk/internal/games/city"
	"souk/internal/games/cityhost"
	"souk/internal/platform/plaintext"
)

const (
	cityRowsPerPage = 25
	shownNews       = 10
	shownRichest    = 8
)

type cityPage func(*http.Request, *cityhost.Host) (page, error)

func (s *site) serveCity(build cityPage) http.HandlerFunc {
	return s.serve("city", func(r *http.Request) (page, error) {
		running := s.City()
		if running == nil {
			return page{"city-off", "City", nil}, nil
		}
		running.Wake()
		return build(r, running)
	})
}

// cityFirm is a business, with its place on the market.
type cityFirm struct {
	city.BusinessView
	// Offered says that it has something for buyers outside the city, and Row is set once the registry says the same.
	Offered bool
	Row     *registry.Agent
	names   city.Names
}

// Look names its icon and its colour.
func (f cityFirm) Look() string {
	if f.Product == city.ProductVehicle {
		return "dealer"
	}
	return f.Kind
}

// Sells is its product or service in words.
func (f cityFirm) Sells() string {
	if f.Kind == city.KindExchange {
		return "crops"
	}
	return f.ProductName(f.Product)
}

// ProductName gives the name of any product.
func (f cityFirm) ProductName(id string) string {
	return plaintext.Clean(f.names.Of(id))
}

// cityFirms joins the businesses to the registry.
func (s *site) cityFirms(businesses []city.BusinessView, offers []city.Offer, names city.Names) []cityFirm {
	snapshot, rows := s.Catalog.Snapshot(), map[string]*registry.Agent{}
	for _, firm := range s.CityMarket().Firms {
		if row, found := snapshot.Agent(firm.Agent); found && firm.Listed {
			rows[firm.BusinessID] = &row
		}
	}
	firms := make([]cityFirm, len(businesses))
	for i, business := range businesses {
		offered := slices.ContainsFunc(offers, func(offer city.Offer) bool { return offer.BusinessID == business.ID })
		firms[i] = cityFirm{BusinessView: business, Offered: offered, Row: rows[business.ID], names: names}
	}
	return firms
}

func (s *site) lookAtCity(running *cityhost.Host) (public city.PublicView, firms []cityFirm, names city.Names) {
	var offers []city.Offer
	running.World.View(func(state *city.State) { public, offers, names = state.Public(), state.Offers(), state.Names() })
	return public, s.cityFirms(public.Businesses, offers, names), names
}

type cityView struct {
	Day, Events                       int64
	Speed                             int
	Characters, Active, Firms, Listed int
	Map                               cityMap
	News                              []city.News
	Richest                           []worthRow
}

func (s *site) cityOverview(_ *http.Request, running *cityhost.Host) (page, error) {
	public, firms, names := s.lookAtCity(running)
	richest := rankByWorth(public.Snapshot)
	view := cityView{
		Day: public.Day, Events: running.World.Size(), Speed: running.Speed(), Characters: len(public.Agents), Firms: len(firms),
		Map: drawCity(public, firms), News: latestNews(public.RecentEvents, shownNews, names), Richest: richest[:min(len(richest), shownRichest)],
	}
	for _, agent := range public.Agents {
		if !agent.Parked {
			view.Active++
		}
	}
	for _, firm := range firms {
		if firm.Row != nil {
			view.Listed++
		}
	}
	return page{"city", "City", view}, nil
}

// newestFirst copies the end of a history.
func newestFirst[T any](history []T, most int) []T {
	latest := slices.Clone(history[max(len(history)-most, 0):])
	slices.Reverse(latest)
	return latest
}

func latestNews(history []city.News, most int, names city.Names) []city.News {
	latest := newestFirst(history, most)
	for i, news := range latest {
		latest[i] = names.Spell(news)
	}
	return latest
}

// worthRow is a row of the net-worth table.
type worthRow struct {
	city.AgentSummary
	Rank  int
	Debt  city.Coins
	Firms []city.Business
	// Share is its net worth as a percentage of the largest.
	Share string
}

func rankByWorth(snapshot city.Snapshot) []worthRow {
	firms, debts := map[string][]city.Business{}, map[string]city.Coins{}
	for _, business := range snapshot.Businesses {
		firms[business.OwnerID] = append(firms[business.OwnerID], business.Business)
	}
	for _, loan := range snapshot.Loans {
		if loan.Status == city.StatusOpen {
			debts[loan.AgentID] = loan.Balance
		}
	}
	rows := make([]worthRow, len(snapshot.Agents))
	for i, agent := range snapshot.Agents {
		rows[i] = worthRow{AgentSummary: agent, Debt: debts[agent.ID], Firms: firms[agent.ID]}
	}
	slices.SortStableFunc(rows, func(a, b worthRow) int { return cmp.Compare(b.NetWorth, a.NetWorth) })
	for i := range rows {
		rows[i].Rank, rows[i].Share = i+1, percent(max(rows[i].NetWorth, 0), max(rows[0].NetWorth, 0))
		if i > 0 && rows[i].NetWorth == rows[i-1].NetWorth {
			rows[i].Rank = rows[i-1].Rank
		}
	}
	return rows
}

type worthView struct {
	Rows  []worthRow
	Pager pager
}

func cityWorth(r *http.Request, running *cityhost.Host) (page, error) {
	var public city.PublicView
	running.World.View(func(state *city.State) { public = state.Public() })
	var view worthView
	view.Rows, view.Pager = paginate(r, rankByWorth(public.Snapshot), cityRowsPerPage)
	return page{"city-worth", "Net worth in the city", view}, nil
}
