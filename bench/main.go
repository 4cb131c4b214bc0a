// Command bench measures souk's speed goals, each beside what it is compared with. Start it with bench/run.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
)

// part is a set of rows that share their servers.
type part struct {
	name    string
	measure func(context.Context, *rig) ([]row, error)
}

var parts = []part{
	{"paid", paidCalls},
	{"channels", paymentChannels},
	{"records", waitingRecords},
	{"ledgers", ledgersPerPlan},
	{"query", wholeQuery},
	{"nodes", severalNodes},
	{"rows", longTable},
	{"catalog", largeCatalog},
	{"history", longHistory},
}

func main() {
	souk := flag.String("souk", "", "the souk `binary` to measure")
	quick := flag.Bool("quick", false, "make few and short rounds, to try a change; the figures are rough")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, *souk, *quick, flag.Args())
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, souk string, quick bool, names []string) error {
	for _, name := range names {
		if !slices.ContainsFunc(parts, func(p part) bool { return p.name == name }) {
			return fmt.Errorf("%q is none of paid, channels, records, ledgers, query, nodes, rows, catalog and history", name)
		}
	}
	var rows []row
	var failures []error
	for _, p := range parts {
		if len(names) > 0 && !slices.Contains(names, p.name) || ctx.Err() != nil {
			continue
		}
		progress("%s", p.name)
		measured, err := p.run(ctx, souk, quick)
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", p.name, err))
		}
		rows = append(rows, measured...)
	}
	printTable(os.Stdout, rows)
	return errors.Join(failures...)
}

func (p part) run(ctx context.Context, souk string, quick bool) ([]row, error) {
	r, err := newRig(souk, quick)
	if err != nil {
		return nil, err
	}
	defer r.close()
	return p.measure(ctx, r)
}

func progress(format string, args ...any) {
	fmt.Fprintf(os.Stderr, format+"\n", args...)
}
