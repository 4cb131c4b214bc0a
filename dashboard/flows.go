package dashboard

import (
	"context"
	"fmt"
	"math"
	"slices"

	"souk/internal/audit/report"
	"souk/internal/model/money"
)

// The graph's columns, in percent of its width, and its measures in pixels.
const (
	payerColumn  = 20
	hirerColumn  = 43
	sellerColumn = 65

	flowRowHeight   = 38
	leastFlowHeight = 4 * flowRowHeight
	widestFlow      = 18
)

// flowGraph shows who paid whom: payers on the left, sellers on the right, and agents that are both in between.
type flowGraph struct {
	Height int
	Nodes  []flowNode
	Edges  []flowEdge
	// More says that smaller flows were left out.
	More bool
}

type flowNode struct {
	Party report.Party
	// Side is payer, hirer or seller.
	Side string
	X, Y int
	// Amount is all that a payer has paid, or that an agent has been paid.
	Amount money.Amount
}

type flowEdge struct {
	report.Tally
	Payer report.Party
	Path  string
	Width float64
}

func (s *site) flowGraph(ctx context.Context, limit int) (flowGraph, error) {
	flows, err := s.reports.Largest(ctx, report.OfFlow, limit+1)
	if err != nil || len(flows) == 0 {
		return flowGraph{}, err
	}
	graph := layOutFlows(flows[:min(len(flows), limit)])
	graph.More = len(flows) > limit
	names := make([]string, len(graph.Nodes))
	for i, node := range graph.Nodes {
		names[i] = string(node.Party)
	}
	paid, err := s.reports.Tallies(ctx, report.OfPayer, names...)
	if err != nil {
		return graph, err
	}
	earned, err := s.reports.Tallies(ctx, report.OfSeller, names...)
	for i, name := range names {
		if graph.Nodes[i].Amount = earned[name].Amount; graph.Nodes[i].Side == "payer" {
			graph.Nodes[i].Amount = paid[name].Amount
		}
	}
	return graph, err
}

// layOutFlows takes flows largest first.
func layOutFlows(flows []report.Tally) flowGraph {
	var payers, hirers, subHired, sellers []report.Party
	for _, flow := range flows {
		if payer := report.Party(flow.Name); payer.IsAgent() {
			hirers, subHired = appendNew(hirers, payer), appendNew(subHired, flow.Seller)
		} else {
			payers = appendNew(payers, payer)
		}
	}
	// Hirers and those they hire go at the top, clear of the lines that pass from left to right.
	for _, flow := range flows {
		subHired = appendNew(subHired, flow.Seller)
	}
	sellers = slices.DeleteFunc(subHired, func(party report.Party) bool { return slices.Contains(hirers, party) })

	top := len(hirers) * 3 * flowRowHeight / 2
	graph := flowGraph{Height: max(max(len(sellers), len(payers))*flowRowHeight+top/2, top+flowRowHeight, leastFlowHeight)}
	placed := map[report.Party]flowNode{}
	place := func(parties []report.Party, side string, x, from, to int) {
		for i, party := range parties {
			placed[party] = flowNode{Party: party, Side: side, X: x, Y: from + (to-from)*(2*i+1)/(2*len(parties))}
			graph.Nodes = append(graph.Nodes, placed[party])
		}
	}
	place(payers, "payer", payerColumn, top/2, graph.Height)
	place(hirers, "hirer", hirerColumn, flowRowHeight/2, flowRowHeight/2+top)
	place(sellers, "seller", sellerColumn, top/2, graph.Height)

	for _, flow := range flows {
		from, to := placed[report.Party(flow.Name)], placed[flow.Seller]
		middle := (from.X + to.X) / 2
		if from.X == to.X {
			middle += 8 // One hirer pays another.
		}
		graph.Edges = append(graph.Edges, flowEdge{
			Tally: flow, Payer: from.Party,
			Path:  fmt.Sprintf("M%d %dC%d %d %d %d %d %d", from.X, from.Y, middle, from.Y, middle, to.Y, to.X, to.Y),
			Width: max(math.Round(10*widestFlow*float64(flow.Amount)/float64(flows[0].Amount))/10, 1.5),
		})
	}
	return graph
}

func appendNew(parties []report.Party, party report.Party) []report.Party {
	if slices.Contains(parties, party) {
		return parties
	}
	return append(parties, party)
}
