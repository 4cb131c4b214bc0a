// Command table prints the measurements of docs/reference/trials.md.
package main

import (
	"flag"
	"fmt"

	"souk/internal/market/trials/simulation"
)

func main() {
	seeds := flag.Int("seeds", 200, "how many runs each figure is the mean of")
	flag.Parse()
	fmt.Println("| market | chooser | right answers | cost | trials per 100 jobs | turncoat leads for | turncoat's jobs in all |")
	fmt.Println("|---|---|--:|--:|--:|--:|--:|")
	for i, market := range simulation.Markets() {
		best, name := simulation.Measure(market, simulation.Knowing, max(*seeds, 1)), market.Name
		choosers := []simulation.Chooser{simulation.Souk, simulation.PlainRule}
		if i == 0 {
			choosers = append(choosers, simulation.NoTrials, simulation.Cheapest, simulation.Random)
		} else if market.Scale > 0 {
			choosers = append(choosers, simulation.FixedUnit)
		}
		for _, chooser := range choosers {
			got := simulation.Measure(market, chooser, max(*seeds, 1))
			fmt.Printf("| %s | %s | %.1f%% | %.2f | %.1f | %.0f | %.0f |\n", name, chooser.Name, 100*got.Right/best.Right,
				got.CostMicro/best.CostMicro, 100*got.Trials/simulation.Jobs, got.TurncoatLead, got.TurncoatJobs)
			name = ""
		}
	}
}
