package city

import "fmt"

// The map is a grid of blocks between roads. A block has three plots on its upper road and three on its lower.
const (
	blocksAcross, blocksDown = 4, 4
	blockWidth, blockHeight  = 40, 30
	plotSize                 = 10
	plotsAcross              = 3 * blocksAcross
	// A street is a row of blocks. The map starts with blocksDown of them, and grows downwards.
	plotsPerStreet           = 2 * plotsAcross
	foundingPlots            = blocksDown * plotsPerStreet
	mapWidth, foundingHeight = blocksAcross * blockWidth, blocksDown * blockHeight
)

// The civic plots.
const (
	townHallPlot = "plot-42"
	exchangePlot = "plot-55"
	dealerPlot   = "plot-54"
	dumpPlot     = "plot-94"
)

// Point is a place on the map. Characters only ever stop on a road that runs across it.
type Point struct {
	X int64 `json:"x"`
	Y int64 `json:"y"`
}

// layOutPlots adds plots until there are this many.
func layOutPlots(plots []*Plot, count int) []*Plot {
	reserved := map[string]string{
		townHallPlot: "Town Hall", exchangePlot: "the City Wholesale Exchange", dealerPlot: "the public car dealer", dumpPlot: "the City Dump",
	}
	for len(plots) < count {
		id, row, column := fmt.Sprint(plotPrefix, len(plots)+1), int64(len(plots)/plotsAcross), int64(len(plots)%plotsAcross)
		center := Point{column/3*blockWidth + (column%3+1)*plotSize, row/2*blockHeight + (row%2+1)*plotSize}
		plots = append(plots, &Plot{
			ID: id, Center: center, Door: Point{center.X, (row + 1) / 2 * blockHeight}, ReservedFor: reserved[id],
			BasePrice: max(leastLandPrice, centerLandPrice-Distance(center, Point{mapWidth / 2, foundingHeight / 2})),
		})
	}
	return plots
}

func (s *State) cityMap() Map {
	mapHeight := int64(len(s.Plots)/plotsPerStreet) * blockHeight
	m := Map{Width: mapWidth, Height: mapHeight, PlotSize: plotSize}
	for x := int64(0); x <= mapWidth; x += blockWidth {
		m.Roads = append(m.Roads, [2]Point{{x, 0}, {x, mapHeight}})
	}
	for y := int64(0); y <= mapHeight; y += blockHeight {
		m.Roads = append(m.Roads, [2]Point{{0, y}, {mapWidth, y}})
	}
	return m
}

// newTrip takes the shortest way by road through the stops in turn.
func newTrip(speed int64, from Point, stops ...Point) Trip {
	route := append(make([]Point, 0, 1+3*len(stops)), from)
	for _, to := range stops {
		if from.Y != to.Y {
			x := crossing(from.X, to.X)
			route = append(route, Point{x, from.Y}, Point{x, to.Y})
		}
		route, from = append(route, to), to
	}
	var length int64
	for i := 1; i < len(route); i++ {
		length += Distance(route[i-1], route[i])
	}
	seconds := max(1, (length+speed-1)/speed)
	return Trip{Route: route, Speed: speed, TotalSeconds: seconds, RemainingSeconds: seconds}
}

// crossing picks the road down the map that makes the least detour.
func crossing(from, to int64) int64 {
	left := from / blockWidth * blockWidth
	right := min(left+blockWidth, mapWidth)
	if abs(from-left)+abs(to-left) <= abs(from-right)+abs(to-right) {
		return left
	}
	return right
}

func (t Trip) position() Point {
	travelled := (t.TotalSeconds - t.RemainingSeconds) * t.Speed
	at := t.Route[0]
	for _, next := range t.Route[1:] {
		leg := Distance(at, next)
		if travelled < leg {
			return Point{at.X + (next.X-at.X)*travelled/leg, at.Y + (next.Y-at.Y)*travelled/leg}
		}
		at, travelled = next, travelled-leg
	}
	return at
}

func (t Trip) clone() Trip {
	t.Route = copyOf(t.Route)
	return t
}

// Distance is across and then down, as the roads run.
func Distance(a, b Point) int64 {
	return abs(a.X-b.X) + abs(a.Y-b.Y)
}

func abs(n int64) int64 {
	return max(n, -n)
}
