package dashboard

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"souk/internal/games/city"
	"souk/internal/platform/plaintext"
)

const (
	// The map is drawn wider than it is, which leaves a plot room for a name.
	pixelsAcross, pixelsDown = 7, 5
	mapMargin                = 22
	plotGap                  = 4
	// frontYard is how far a plot is drawn out towards its road.
	frontYard = 10

	signRunes = 11

	maxWalkers = 300
	// Characters on one spot stand in a row, and those beyond it are only counted.
	walkersInRow, walkerSpacing = 4, 13
	// Names would hide a busier map.
	maxNamedWalkers = 24
)

type pixel struct{ X, Y int64 }

func pixelOf(p city.Point) pixel {
	return pixel{p.X * pixelsAcross, p.Y * pixelsDown}
}

// cityMap is the city in pixels.
type cityMap struct {
	ViewBox, Roads string
	// Plot is the box of each plot about its centre.
	Plot    struct{ X, Y, Width, Height int64 }
	Plots   []mapPlot
	Rubbish []mapRubbish
	Walkers []mapWalker
	Crowds  []mapCrowd
	Crews   []mapCrew
}

type mapPlot struct {
	pixel
	ID, Hint string
	// Look is that of its firm, or hall, dump, held or vacant.
	Look string
	Sign []string
	Firm *cityFirm
}

type mapRubbish struct {
	pixel
	Reward city.Coins
}

type mapWalker struct {
	pixel
	city.AgentSummary
	Path  string
	Named bool
}

type mapCrowd struct {
	pixel
	More int
}

type mapCrew struct {
	pixel
	ID, Firm, Path string
}

func drawCity(public city.PublicView, firms []cityFirm) cityMap {
	var m cityMap
	corner := pixelOf(city.Point{X: public.Map.Width, Y: public.Map.Height})
	m.ViewBox = fmt.Sprintf("%d %d %d %d", -mapMargin, -mapMargin, corner.X+2*mapMargin, corner.Y+2*mapMargin)
	m.Plot.Width, m.Plot.Height = public.Map.PlotSize*pixelsAcross-plotGap, public.Map.PlotSize*pixelsDown+frontYard-plotGap
	m.Plot.X, m.Plot.Y = -m.Plot.Width/2, -m.Plot.Height/2
	for _, road := range public.Map.Roads {
		m.Roads += pathThrough(road[:])
	}
	names, firmsByID := map[string]string{}, map[string]*cityFirm{}
	for _, agent := range public.Agents {
		names[agent.ID] = agent.Name
	}
	for i := range firms {
		firmsByID[firms[i].ID] = &firms[i]
	}
	for _, plot := range public.Land {
		m.Plots = append(m.Plots, drawPlot(plot, firmsByID[plot.BusinessID], names, &public.Commons))
	}
	for _, rubbish := range public.Rubbish {
		m.Rubbish = append(m.Rubbish, mapRubbish{pixelOf(rubbish.Position), rubbish.Reward})
	}
	m.Walkers, m.Crowds = drawWalkers(public.Agents)
	crews := map[string]int{}
	for _, job := range public.Jobs {
		crews[job.BusinessID]++
		crew := mapCrew{pixel: pixelOf(job.Position), ID: fmt.Sprint(job.BusinessID, "-", crews[job.BusinessID]), Path: pathThrough(job.Route)}
		if firm := firmsByID[job.BusinessID]; firm != nil { // A crew outlasts a firm that closes.
			crew.Firm = firm.Name
		}
		m.Crews = append(m.Crews, crew)
	}
	return m
}

func drawPlot(plot city.Plot, firm *cityFirm, names map[string]string, commons *city.Commons) mapPlot {
	drawn := mapPlot{pixel: pixelOf(plot.Center), ID: plot.ID, Look: "vacant", Firm: firm}
	drawn.Y += int64(cmp.Compare(plot.Door.Y, plot.Center.Y)) * frontYard / 2
	switch holder := names[cmp.Or(plot.OwnerID, plot.TenantID)]; {
	case firm != nil:
		drawn.Look, drawn.Sign = firm.Look(), signOf(firm.Name)
		drawn.Hint = fmt.Sprintf("%s: %s, from %s", firm.Name, firm.Sells(), firm.OwnerName)
	case plot.ID == commons.TownHall.PlotID:
		drawn.Look, drawn.Sign, drawn.Hint = "hall", signOf(commons.TownHall.Name), commons.TownHall.Name
	case plot.ID == commons.CityDump.PlotID:
		drawn.Look, drawn.Sign, drawn.Hint = "dump", signOf(commons.CityDump.Name), commons.CityDump.Name
	case plot.ReservedFor != "":
		drawn.Look, drawn.Hint = "held", "Reserved for "+plot.ReservedFor
	case holder != "":
		drawn.Look, drawn.Hint = "held", plot.ID+", held by "+holder
	default:
		drawn.Hint = fmt.Sprintf("%s, for sale from %d coins", plot.ID, plot.BasePrice)
	}
	return drawn
}

// signOf breaks a name into at most two lines that fit a plot.
func signOf(name string) []string {
	parts := strings.Fields(plaintext.Clean(name))
	taken := min(len(parts), 1)
	for taken < len(parts) && utf8.RuneCountInString(strings.Join(parts[:taken+1], " ")) <= signRunes {
		taken++
	}
	sign := []string{plaintext.Line(strings.Join(parts[:taken], " "), signRunes)}
	if taken < len(parts) {
		sign = append(sign, plaintext.Line(strings.Join(parts[taken:], " "), signRunes))
	}
	return sign
}

// drawWalkers keeps the characters' order, so that the page moves each one rather than replacing it.
func drawWalkers(agents []city.AgentSummary) (walkers []mapWalker, crowds []mapCrowd) {
	onSpot, places, active := map[city.Point]int{}, map[string]int{}, 0
	for _, parked := range []bool{false, true} { // The active have the first claim to a place.
		for _, agent := range agents {
			if agent.Parked != parked {
				continue
			}
			if !parked {
				active++
			}
			if onSpot[agent.Position]++; onSpot[agent.Position] <= walkersInRow && len(places) < maxWalkers {
				places[agent.ID] = onSpot[agent.Position] - 1
			}
		}
	}
	for _, agent := range agents {
		place, drawn := places[agent.ID]
		if !drawn {
			continue
		}
		together := onSpot[agent.Position]
		walker := mapWalker{pixel: pixelOf(agent.Position), AgentSummary: agent, Named: together == 1 && !agent.Parked && active <= maxNamedWalkers}
		walker.X += int64(2*place+1-min(together, walkersInRow)) * walkerSpacing / 2
		if !agent.Parked {
			walker.Path = pathThrough(agent.Route)
		}
		if place == walkersInRow-1 && together > walkersInRow {
			crowds = append(crowds, mapCrowd{walker.pixel, together - walkersInRow})
		}
		walkers = append(walkers, walker)
	}
	return walkers, crowds
}

func pathThrough(points []city.Point) string {
	var path strings.Builder
	for i, point := range slices.Compact(slices.Clone(points)) {
		at := pixelOf(point)
		fmt.Fprintf(&path, "%c%d %d", "ML"[min(i, 1)], at.X, at.Y)
	}
	return path.String()
}
