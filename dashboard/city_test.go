package dashboard

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"souk/internal/games/bridge"
	"souk/internal/games/city"
	"souk/internal/games/cityhost"
	"souk/internal/games/world"
	"souk/internal/games/world/worldtest"
	"souk/internal/market/catalog"
	"souk/internal/platform/store/storetest"
)

func maker(id, product string, sold int64, needs ...string) cityFirm {
	var firm cityFirm
	firm.ID, firm.Kind, firm.Product, firm.UnitsSold, firm.EconomicProfile.Needs = id, city.KindProducer, product, sold, needs
	return firm
}

func TestSupplyGraphKeepsTheBusiestFirms(t *testing.T) {
	firms := []cityFirm{maker("bakery", "bread", 0, "flour"), maker("alone", "pots", 99, "materials")}
	for i := range int64(40) {
		firms = append(firms, maker(fmt.Sprint("mill", i), "flour", i))
	}
	graph := layOutSupply(firms, nil)
	var ids []string
	for _, node := range graph.Nodes {
		ids = append(ids, node.ID)
	}
	if want := []string{"mill34", "mill35", "mill36", "mill37", "mill38", "mill39", "bakery"}; !slices.Equal(ids, want) || graph.LeftOut != 34 || len(graph.Edges) != 6 {
		t.Errorf("nodes %v, %d left out, %d edges", ids, graph.LeftOut, len(graph.Edges))
	}
}

func TestSupplyGraphBoundsACircleOfRecipes(t *testing.T) {
	var firms []cityFirm
	for i := range 90 {
		firms = append(firms, maker(fmt.Sprint(i), fmt.Sprint("p", i), 0, fmt.Sprint("p", (i+89)%90)))
	}
	if graph := layOutSupply(firms, nil); len(graph.Stages) > maxStages || len(graph.Nodes) < maxStages || len(graph.Nodes)+graph.LeftOut != 90 {
		t.Errorf("%d stages, %d nodes, %d left out", len(graph.Stages), len(graph.Nodes), graph.LeftOut)
	}
}

func TestACrowdShowsItsActiveAndCountsTheRest(t *testing.T) {
	agents := make([]city.AgentSummary, 50)
	for i := range agents {
		agents[i] = city.AgentSummary{ID: fmt.Sprint(i), Parked: i < 49}
	}
	walkers, crowds := drawWalkers(agents)
	if len(walkers) != walkersInRow || walkers[walkersInRow-1].ID != "49" || len(crowds) != 1 || crowds[0].More != 50-walkersInRow {
		t.Errorf("walkers %+v, crowds %+v", walkers, crowds)
	}
}

func TestEqualWorthSharesARank(t *testing.T) {
	var got []string
	for _, row := range rankByWorth(city.Snapshot{Agents: []city.AgentSummary{{NetWorth: -5}, {NetWorth: 100}, {NetWorth: 200}, {NetWorth: 100}}}) {
		got = append(got, fmt.Sprint(row.Rank, " ", row.Share))
	}
	if want := []string{"1 100%", "2 50%", "2 50%", "4 0%"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if share := rankByWorth(city.Snapshot{Agents: []city.AgentSummary{{NetWorth: -50}}})[0].Share; share != "0%" {
		t.Errorf("with everyone in debt, the richest has %s", share)
	}
}

// bigCity has 200 characters, of whom 90 have a business and the rest are on the road.
func bigCity(b *testing.B, logStore *world.LogStore) *cityhost.Host {
	w := worldtest.Open[*city.State](b, logStore, world.Founding{Name: cityhost.Name, Rules: city.Rules})
	must := func(_ world.Receipt, err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	everyone := func(params func(i int, plot string) (string, any)) {
		for i := range 200 {
			kind, fields := params(i, fmt.Sprint("plot-", i%93+1))
			must(w.Act(b.Context(), worldtest.Key(fmt.Sprint(i)), kind, fields))
		}
	}
	everyone(func(i int, _ string) (string, any) {
		return city.EventRegister, city.Manifest{Name: fmt.Sprint("Player ", i)}
	})
	everyone(func(_ int, plot string) (string, any) { return city.LeaseLand, city.Action{PlotID: plot}.Params() })
	must(w.Record(b.Context(), city.EventTick, city.Tick{Seconds: 60}))
	everyone(func(i int, plot string) (string, any) {
		if i >= 93 {
			return city.InspectLand, city.Action{PlotID: plot}.Params()
		}
		return city.ApplyForBusiness, city.Action{PlotID: plot, BusinessType: fmt.Sprint([]string{"Mill ", "Bakery ", "Courier "}[i%3], i)}.Params()
	})
	must(w.Record(b.Context(), city.EventTick, city.Tick{Seconds: 6}))
	return &cityhost.Host{World: w}
}

func BenchmarkCityPages(b *testing.B) {
	db := storetest.Open(b)
	logStore := worldtest.LogStore(db)
	running := bigCity(b, logStore)
	s := &site{Config: Config{DB: db, LogStore: logStore, Catalog: catalog.New(nil, nil)}}
	s.CityMarket = func() bridge.Market { return bridge.Market{} }
	for name, build := range map[string]cityPage{"map": s.cityOverview, "supply": s.citySupply, "worth": cityWorth, "log": s.cityLog} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				built, err := build(httptest.NewRequest(http.MethodGet, "/", nil), running)
				if err != nil {
					b.Fatal(err)
				}
				html, err := render(built.Template, built.Data)
				if err != nil {
					b.Fatal(err)
				}
				b.ReportMetric(float64(len(html)), "page-bytes")
			}
		})
	}
}
