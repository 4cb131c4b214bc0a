package dashboard

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"souk/internal/audit/report"
	"souk/internal/chain/registry"
	"souk/internal/chain/stellarrpc"
	"souk/internal/platform/store"
)

// maxSeries is how many colours the style sheet has for lines.
const maxSeries = 6

// chart is reputation over time. Its coordinates are percentages of the plot, from the top left.
type chart struct {
	Lines    []chartLine
	Ticks    []chartTick
	Marks    []chartMark
	From, To store.Millis
}

type chartLine struct {
	Agent      string
	Series     int
	Path       string
	Reputation int64
	EndY       float64
}

// chartMark is the change that moved the lead.
type chartMark struct {
	X          float64
	Text, Path string
}

type chartTick struct {
	Value int64
	Y     float64
}

// newChart takes changes newest first, and the reputations of the agents that were listed before the oldest of them.
// The chart has no lines if no job was recorded.
func newChart(agents []registry.Agent, before map[string]int64, changes []report.Change, leads []report.Event) chart {
	if !slices.ContainsFunc(changes, func(c report.Change) bool { return c.Kind == registry.Recorded || c.Kind == registry.Summarized }) {
		return chart{}
	}
	changes = slices.Clone(changes)
	slices.Reverse(changes)
	// In the order of registration, so that an agent keeps its colour when the lead changes.
	agents = slices.SortedFunc(slices.Values(agents), func(a, b registry.Agent) int { return cmp.Compare(a.Number, b.Number) })

	type point struct {
		x          float64
		reputation int64
	}
	xs := positions(changes)
	series := make([][]point, len(agents))
	low, high := agents[0].Reputation, agents[0].Reputation
	for i, agent := range agents {
		if reputation, ok := before[agent.ID]; ok {
			series[i] = append(series[i], point{0, reputation})
		}
		for at, change := range changes {
			if change.Agent == agent.ID {
				series[i] = append(series[i], point{xs[at], change.Reputation})
			}
		}
		if len(series[i]) == 0 { // Its last change is older than the history.
			series[i] = []point{{0, agent.Reputation}}
		}
		for _, p := range series[i] {
			low, high = min(low, p.reputation), max(high, p.reputation)
		}
	}

	low, high, step := roundRange(low, high)
	y := func(reputation int64) float64 { return float64(10000*(high-reputation)/(high-low)) / 100 }
	c := chart{From: changes[0].At, To: changes[len(changes)-1].At}
	for value := low; value <= high; value += step {
		c.Ticks = append(c.Ticks, chartTick{value, y(value)})
	}
	for _, lead := range leads {
		if at := slices.IndexFunc(changes, func(c report.Change) bool { return c.EventID == lead.ChangeID }); at >= 0 {
			c.Marks = append(c.Marks, chartMark{math.Round(100*xs[at]) / 100, lead.Text, lead.Evidence()[0].Path})
		}
	}
	for i, points := range series {
		var path strings.Builder
		fmt.Fprintf(&path, "M%.2f %g", points[0].x, y(points[0].reputation))
		for _, p := range points[1:] {
			fmt.Fprintf(&path, "H%.2fV%g", p.x, y(p.reputation))
		}
		last := points[len(points)-1].reputation
		c.Lines = append(c.Lines, chartLine{Agent: agents[i].ID, Series: i + 1, Path: path.String() + "H100", Reputation: last, EndY: y(last)})
	}
	return c
}

// positions places changes in time. Those of one ledger share its time, and are spread over its length in their order.
func positions(changes []report.Change) []float64 {
	ledger := float64(stellarrpc.LedgerTime.Milliseconds())
	start := changes[0].At
	span := float64(max(changes[len(changes)-1].At-start, 0)) + ledger
	xs := make([]float64, len(changes))
	for first := 0; first < len(changes); {
		end := first + 1
		for end < len(changes) && changes[end].At == changes[first].At {
			end++
		}
		length := ledger
		if end < len(changes) {
			length = min(length, float64(changes[end].At-changes[first].At))
		}
		for i := first; i < end; i++ {
			xs[i] = 100 * (float64(changes[i].At-start) + length*float64(i-first)/float64(end-first)) / span
		}
		first = end
	}
	return xs
}

// roundRange widens a range to round numbers, at most six steps apart.
func roundRange(low, high int64) (from, to, step int64) {
	for _, step = range []int64{25, 50, 100, 250, 500, 1000, 2500} {
		if high-low <= 4*step {
			break
		}
	}
	from = low / step * step
	return from, max((high+step-1)/step*step, from+step), step
}
