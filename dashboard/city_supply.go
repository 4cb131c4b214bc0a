package dashboard

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"souk/internal/games/bridge"
	"souk/internal/games/city"
	"souk/internal/games/cityhost"
)

// The supply graph's bounds, and its measures in pixels.
const (
	maxStages, firmsPerStage   = 6, 6
	shownServices, shownWanted = 10, 8

	firmWidth, firmHeight = 216, 104
	stageGap, firmGap     = 88, 14
	stageHeading          = 30
)

// supplyGraph has a column for each stage of production.
type supplyGraph struct {
	Width, Height         int
	NodeWidth, NodeHeight int
	Stages                []supplyStage
	Nodes                 []supplyNode
	Edges                 []supplyEdge
	// LeftOut counts the linked firms that did not fit.
	LeftOut int
}

type supplyStage struct {
	X     int
	Title string
}

type supplyNode struct {
	cityFirm
	X, Y int
}

type supplyEdge struct {
	From, To supplyNode
	Path     string
}

// supplies says whether the buyer needs what the provider sells. Crops go only through the Exchange.
func supplies(provider, buyer *cityFirm, products map[string]city.ProductView) bool {
	switch {
	case provider.ID == buyer.ID || provider.Kind == city.KindService:
		return false
	case provider.Kind == city.KindFarm:
		return buyer.Kind == city.KindExchange
	case buyer.OwnerID == city.CityHall || provider.Kind == city.KindRetail && buyer.Kind == city.KindRetail:
		return false
	case provider.Kind == city.KindExchange:
		return slices.ContainsFunc(buyer.EconomicProfile.Needs, func(need string) bool { return products[need].Kind == city.ProductCrop })
	default:
		return slices.Contains(buyer.EconomicProfile.Needs, provider.Product)
	}
}

// stagesOf puts each firm one stage after its furthest supplier, and leaves out those with no link.
func stagesOf(firms []cityFirm, products map[string]city.ProductView) [][]cityFirm {
	providers, linked := make([][]int, len(firms)), make([]bool, len(firms))
	for buyer := range firms {
		for provider := range firms {
			if supplies(&firms[provider], &firms[buyer], products) {
				providers[buyer], linked[buyer], linked[provider] = append(providers[buyer], provider), true, true
			}
		}
	}
	depths := map[int]int{}
	var depthOf func(firm int) int
	depthOf = func(firm int) int {
		if _, known := depths[firm]; !known {
			depths[firm] = 0 // This ends a circle of recipes.
			for _, provider := range providers[firm] {
				depths[firm] = max(depths[firm], depthOf(provider)+1)
			}
		}
		return depths[firm]
	}
	stages := make([][]cityFirm, maxStages)
	for i, firm := range firms {
		if linked[i] {
			stage := min(depthOf(i), maxStages-1)
			stages[stage] = append(stages[stage], firm)
		}
	}
	return slices.DeleteFunc(stages, func(stage []cityFirm) bool { return stage == nil })
}

// busiest keeps the firms that have sold the most, in their own order, so that they do not trade places on a live page.
func busiest(firms []cityFirm, most int) []cityFirm {
	if len(firms) <= most {
		return firms
	}
	ranked := slices.SortedStableFunc(slices.Values(firms), func(a, b cityFirm) int { return cmp.Compare(b.UnitsSold, a.UnitsSold) })
	return slices.DeleteFunc(slices.Clone(firms), func(firm cityFirm) bool {
		return !slices.ContainsFunc(ranked[:most], func(kept cityFirm) bool { return kept.ID == firm.ID })
	})
}

func layOutSupply(firms []cityFirm, products map[string]city.ProductView) supplyGraph {
	graph := supplyGraph{NodeWidth: firmWidth, NodeHeight: firmHeight}
	stages, rows := stagesOf(firms, products), 0
	for i, stage := range stages {
		stages[i] = busiest(stage, firmsPerStage)
		graph.LeftOut, rows = graph.LeftOut+len(stage)-len(stages[i]), max(rows, len(stages[i]))
	}
	graph.Width, graph.Height = len(stages)*(firmWidth+stageGap)-stageGap, stageHeading+rows*(firmHeight+firmGap)-firmGap
	for i, stage := range stages {
		x, top := i*(firmWidth+stageGap), stageHeading+(rows-len(stage))*(firmHeight+firmGap)/2
		var sold []string
		for row, firm := range stage {
			graph.Nodes = append(graph.Nodes, supplyNode{firm, x, top + row*(firmHeight+firmGap)})
			if !slices.Contains(sold, firm.Sells()) {
				sold = append(sold, firm.Sells())
			}
		}
		if stage[0].Kind == city.KindExchange {
			sold[0] = "wholesale"
		}
		graph.Stages = append(graph.Stages, supplyStage{x, strings.Join(sold, ", ")})
	}
	for _, from := range graph.Nodes {
		for _, to := range graph.Nodes {
			if supplies(&from.cityFirm, &to.cityFirm, products) {
				x, y, endY := from.X+firmWidth, from.Y+firmHeight/2, to.Y+firmHeight/2
				path := fmt.Sprintf("M%d %dC%d %d %d %d %d %dh8", x, y, x+stageGap/2, y, to.X-stageGap/2, endY, to.X-10, endY)
				graph.Edges = append(graph.Edges, supplyEdge{from, to, path})
			}
		}
	}
	return graph
}

type supplyView struct {
	Graph           supplyGraph
	Services, Firms []cityFirm
	MoreServices    int
	Wanted          []string
	Pager           pager
	MicroPerCoin    int64
}

func (s *site) citySupply(r *http.Request, running *cityhost.Host) (page, error) {
	public, firms, names := s.lookAtCity(running)
	services := slices.DeleteFunc(slices.Clone(firms), func(firm cityFirm) bool { return firm.Kind != city.KindService })
	view := supplyView{
		Graph: layOutSupply(firms, public.ProductRegistry), Services: busiest(services, shownServices), MicroPerCoin: bridge.MicroPerCoin,
		MoreServices: max(len(services)-shownServices, 0),
	}
	for _, gap := range public.ProductionOpportunities[:min(len(public.ProductionOpportunities), shownWanted)] {
		view.Wanted = append(view.Wanted, names.Of(gap.Product))
	}
	view.Firms, view.Pager = paginate(r, firms, cityRowsPerPage)
	return page{"city-supply", "Supply in the city", view}, nil
}
