package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/x402/stellar"
)

var tableRows = flag.Int("rows", 10_000, "how many rows the table of the part \"rows\" has")

// longTable compares a table's rows with paid calls to the same worker on the same node, made before the table and after it.
func longTable(ctx context.Context, r *rig) ([]row, error) {
	node, err := r.serve(ctx, "node", "--channels", strconv.Itoa(signers), "--daily-cap", "100")
	if err != nil {
		return nil, err
	}
	calls, err := r.exactBuyer(ctx, node, node, stellar.Config{RPCURL: node.URL + "/rpc", HTTPClient: loopback})
	if err != nil {
		return nil, err
	}
	rows, err := node.asker(ctx, sum)
	if err != nil {
		return nil, err
	}
	busy := load{Callers: callers, Calls: math.MaxInt32, Length: 4 * time.Second}
	before, err := alternate(ctx, r.rounds(2), busy, calls)
	if err != nil {
		return nil, err
	}
	run := tableRun{node: node}
	rows.round = run.round
	table, err := rows.checkedRound(ctx, load{Calls: *tableRows})
	if err != nil {
		return nil, err
	}
	after, err := alternate(ctx, r.rounds(2), busy, calls)
	if err != nil {
		return nil, err
	}
	reads, err := run.reads(ctx)
	rate, beside := series{table}.medianRate(), slices.Concat(before[0], after[0]).medianRate()
	// The first fifth warms up. The heap rises and falls with each collection, so peaks are compared.
	fifth := len(run.resident) / 5
	early, late := slices.Max(run.resident[fifth:2*fifth+1]), slices.Max(run.resident[4*fifth:])
	return []row{{
		measure: fmt.Sprintf("rows a second, in a table of %d", *tableRows), figure: fmt.Sprintf("%.0f", rate),
		beside: fmt.Sprintf("paid calls, %d callers: %.0f", callers, beside), result: fmt.Sprintf("%.2f times", rate/beside),
		goal: "0.8 or more", met: rate >= 0.8*beside, note: fmt.Sprintf("The table's session has %d events. %s", run.events, reads),
	}, {
		measure: "the node's memory in that table's last fifth", figure: fmt.Sprintf("%.0f MB", late), beside: fmt.Sprintf("in its second: %.0f MB", early),
		result: fmt.Sprintf("%.2f times", late/early), goal: "1.2 or less", met: late <= 1.2*early,
	}}, err
}

// tableRun is one query with a sum in each row.
type tableRun struct {
	node   *server
	id     string
	events int
	// resident is the node's memory at each event.
	resident []float64
}

// round is timed from the request to the answer, so it includes reading, planning and storing the table.
func (t *tableRun) round(ctx context.Context, l load) (outcome, error) {
	var text strings.Builder
	text.WriteString("id,expression\n")
	for i := range l.Calls {
		fmt.Fprintf(&text, "%d,17 * %d\n", i+1, i)
	}
	budget := json.RawMessage(strconv.Quote((price * money.Amount(l.Calls)).String()))
	start := time.Now()
	var err error
	if t.id, err = t.node.api.Submit(ctx, "", wire.Query{Query: "calculate each expression", Text: text.String(), Budget: budget}); err != nil {
		return outcome{}, err
	}
	ended, err := t.node.api.Follow(ctx, t.id, 0, func(session.Event) {
		t.events, t.resident = t.events+1, append(t.resident, residentMB(t.node.pid))
	})
	if err == nil && ended.Status != session.Done {
		err = fmt.Errorf("the table is %s: %s", ended.Status, ended.Answer)
	}
	return outcome{Times: make([]time.Duration, l.Calls), Elapsed: time.Since(start)}, err
}

// reads gives the size of each view of the session, and how long it takes to get.
func (t *tableRun) reads(ctx context.Context) (string, error) {
	var all []string
	for _, view := range [][2]string{
		{"Its JSON", "/api/status/%s"}, {"its page", "/query/%s"}, {"its CSV", "/api/table/%s/csv"}, {"its receipt", "/api/receipt/%s"},
	} {
		start := time.Now()
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, t.node.URL+fmt.Sprintf(view[1], t.id), nil)
		if err != nil {
			return "", err
		}
		response, err := loopback.Do(request)
		if err != nil {
			return "", err
		}
		size, err := io.Copy(io.Discard, response.Body)
		if _ = response.Body.Close(); err != nil || response.StatusCode != http.StatusOK {
			return "", fmt.Errorf("%s: %s, %w", view[0], response.Status, err)
		}
		all = append(all, fmt.Sprintf("%s is %.0f kB in %d ms", view[0], float64(size)/1000, time.Since(start).Milliseconds()))
	}
	return strings.Join(all, ", ") + ".", nil
}
