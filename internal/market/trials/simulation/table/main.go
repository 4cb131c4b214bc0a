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
	choosers := []simulation.Chooser{
		simulation.Knowing, simulation.Souk, simulation.PlainRule, simulation.NoTrials, simulation.Cheapest, simulation.Random,
	}
	fmt.Println("| market | chooser | right answers | cost | trials per 100 jobs | turncoat leads for | turncoat's jobs in all |")
	fmt.Println("|---|---|--:|--:|--:|--:|--:|")
	for _, market := range simulation.Markets() {
		best, name := simulation.Measure(market, simulation.Knowing, max(*seeds, 1)), market.Name
		for _, chooser := range choosers {
			got := simulation.Measure(market, chooser, max(*seeds, 1))
			fmt.Printf("| %s | %s | %.1f%% | %.2f | %.1f | %.0f | %.0f |\n", name, chooser.Name, 100*got.Right/best.Right,
				got.CostMicro/best.CostMicro, 100*got.Trials/simulation.Jobs, got.TurncoatLead, got.TurncoatJobs)
			name = ""
		}
	}
}
