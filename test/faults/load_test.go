package faults

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"souk/internal/cli/client"
	"souk/internal/model/money"
	"souk/internal/model/session"
	api "souk/internal/model/wire"
	"souk/internal/platform/ctxsync"
	"souk/internal/testkit/expect"
)

// Every step's input holds a marker, so that a payment on the wire can be traced to its step without anyone's books.
const (
	firstMarker = 10_000_000
	// markersPerQuery is for any query but a table, which has one for each row.
	markersPerQuery = 10
	// addend is what each sum adds to its marker.
	addend = 7
	// ruledRefund is what the person at the arbiter's node gives back.
	ruledRefund = 3000 * money.Micro
	// A run of -for keeps tablesAtOnce tables going, besides its -queries.
	tablesAtOnce, longTable, shortTable = 6, 400, 6
)

var markerForm = regexp.MustCompile(`\b1\d{7}\b`)

// documentForm is in every sentence of a user's document, and in nothing else.
var documentForm = regexp.MustCompile(`Zorbex`)

func markerIn(input []byte) int {
	marker, _ := strconv.Atoi(string(markerForm.Find(input))) // With none, it is 0.
	return marker
}

// query is a request and the session that it ended as.
type query struct {
	Query  string           `json:"query"`
	Text   string           `json:"text,omitempty"`
	Files  []session.Upload `json:"files,omitempty"`
	Budget money.Amount     `json:"budget"`
	session.Choice

	// marker is the lowest of its markers, and size their number.
	marker, size int
	cancel       bool
	// then is what its user does with a result under escrow: "accept", "dispute" or nothing.
	then  string
	ended session.Session
}

func newQuery(seed uint64, number, marker int) *query {
	random := dice(seed, uint64(marker))
	// The smaller budgets have room for one failover to an honest worker, or for none.
	budgets := []money.Amount{180_000, 450_000, 700_000, money.Unit / 10}
	q := &query{size: markersPerQuery, Budget: budgets[random.IntN(len(budgets))], cancel: random.IntN(25) == 0}
	document := fmt.Sprintf("Zorbex shipped project %d on time. Zorbex's users are delighted. Costs at Zorbex fell by a third. Zorbex will grow.", marker+1)
	switch number % 19 {
	case 12, 14, 16: // One user accepts all that it gets, one disputes all, and one lets the review pass.
		q.direct(render, marker, studio)
		q.Budget, q.then = money.Unit/10, map[int]string{12: "accept", 14: "dispute"}[number%19]
		return q
	case 18:
		q.direct(render, marker, forger, studio)
		q.Budget, q.then = money.Unit/10, "dispute"
		return q
	case 13, 17:
		q.direct(stamp, marker, stall)
		return q
	case 15:
		return newTable(marker, shortTable)
	case 3, 6:
		q.Query, q.Text = fmt.Sprintf("Research project %d", marker+1), document
		return q
	case 0: // Only a snoop is left to do it.
		q.Query, q.Exclude = "Summarize this: "+document, []string{"sum_lead", "sum_graph"}
		return q
	case 1, 5, 9:
		q.direct(tally, marker)
		return q
	case 2, 4, 8, 10:
		q.Pin = []string{"fickle", "mth_exact", "mth_sci"}
	}
	q.Query = fmt.Sprintf("What is %d + %d? What is %d + %[2]d? What is the sentiment of 'Order %[4]d went brilliantly'?",
		marker+1, addend, marker+2, marker+3)
	return q
}

func (q *query) direct(bucket string, marker int, pins ...string) {
	q.Query, q.Capability, q.Pin, q.Input = "A "+bucket, bucket, pins, fmt.Appendf(nil, `{"query":"%d + %d"}`, marker+1, addend)
}

// newTable asks for one small job for each row, which is what channels are for.
func newTable(marker, rows int) *query {
	table := []byte("id,comment\n")
	for row := range rows {
		table = fmt.Appendf(table, "%d,Order %d went brilliantly\n", row, marker+row)
	}
	return &query{
		Query: "Run sentiment analysis on the comment column", Files: []session.Upload{{Name: "orders.csv", Text: string(table)}},
		Budget: money.Amount(rows) * 2000 * money.Micro, size: max(rows, markersPerQuery),
	}
}

// isAmple says that the budget covers honest workers for every step, after any failures.
func (q *query) isAmple() bool {
	return q.Budget >= money.Unit/10 && q.Files == nil
}

// load is the users.
type load struct {
	*cluster

	mu      sync.Mutex
	queries []*query
	// asked counts those that newQuery made.
	asked int

	disputes atomic.Int64
}

// add gives a query its markers.
func (l *load) add(build func(marker int) *query) *query {
	l.mu.Lock()
	defer l.mu.Unlock()
	marker := firstMarker
	if last := len(l.queries) - 1; last >= 0 {
		marker = l.queries[last].marker + l.queries[last].size
	}
	q := build(marker)
	q.marker, l.queries = marker, append(l.queries, q)
	return q
}

var userClient = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256}}

// run asks one query after another until asking ends.
func (l *load) run(asking context.Context) {
	for asking.Err() == nil {
		if !l.askNext() {
			return
		}
	}
}

func (l *load) runTables(asking context.Context) {
	for asking.Err() == nil {
		if !l.finish(l.add(func(marker int) *query { return newTable(marker, longTable) })) {
			return
		}
	}
}

// askNext says whether its query finished.
func (l *load) askNext() bool {
	return l.finish(l.add(func(marker int) *query {
		l.asked++
		return newQuery(l.seed, l.asked-1, marker)
	}))
}

// askSlowSellers submits the queries that outlast the run, and end only as days pass.
func (l *load) askSlowSellers() (slow []*query) {
	for _, seller := range []string{hoarder, idler} {
		slow = append(slow, l.add(func(marker int) *query {
			q := &query{Budget: money.Unit / 10, size: markersPerQuery}
			q.direct(render, marker, seller)
			return q
		}))
		expect.NoError(l.t, l.submit(l.life, slow[len(slow)-1]))
	}
	return slow
}

func (l *load) finish(q *query) bool {
	if err := l.ask(q); err != nil {
		if l.life.Err() == nil {
			l.t.Errorf("query %d did not finish by itself: %v\n%+v", q.marker, err, q.ended)
		}
		return false
	}
	if lostAPaidResult(q.ended) {
		l.harmed.Store(true)
	}
	return true
}

func lostAPaidResult(s session.Session) bool {
	return slices.ContainsFunc(s.Steps, func(step session.Step) bool {
		return slices.ContainsFunc(step.Hires, func(h session.Hire) bool {
			return h.Status == session.HireLost && !strings.HasPrefix(h.Agent, thiefPrefix) && !slices.Contains([]string{forger, hoarder}, h.Agent)
		})
	})
}

func (l *load) submit(ctx context.Context, q *query) error {
	return call(ctx, http.MethodPost, l.apiURL+"/api/query", fmt.Sprint("query-", q.marker), expect.Must(json.Marshal(q)), &q.ended)
}

// ask only reads once the query is accepted, so nothing but the manager can have resumed it after a crash.
func (l *load) ask(q *query) error {
	ctx, cancel := context.WithTimeout(l.life, stallLimit)
	defer cancel()
	if q.ended.ID == "" {
		if err := l.submit(ctx, q); err != nil {
			return err
		}
	}
	for id := q.ended.ID; q.ended.Status == "" || q.ended.Status == session.Running; {
		if err := ctxsync.Sleep(ctx, 400*time.Millisecond); err != nil {
			return err
		}
		if q.cancel {
			if err := call(ctx, http.MethodPost, l.apiURL+"/api/cancel/"+id, "", nil, &struct{}{}); err != nil {
				return err
			}
		}
		if err := l.look(ctx, q); err != nil {
			return err
		}
	}
	return l.review(ctx, q)
}

func (l *load) look(ctx context.Context, q *query) error {
	var now session.Session
	if err := call(ctx, http.MethodGet, l.statusURL+"/api/status/"+q.ended.ID, "", nil, &now); err != nil {
		return err
	}
	if q.ended = now; now.Spent+now.Held > q.Budget {
		return fmt.Errorf("it shows %s spent and %s held, over its budget", now.Spent, now.Held)
	}
	return nil
}

// review accepts or disputes a result under escrow.
func (l *load) review(ctx context.Context, q *query) error {
	if q.then == "" || len(q.ended.Steps) == 0 || q.ended.Steps[0].Status != session.StepDone {
		return nil
	}
	var answer api.Dispute
	err := call(ctx, http.MethodPost, l.apiURL+"/api/"+q.then+"/"+q.ended.ID, "", nil, &answer)
	switch {
	case err != nil && strings.Contains(err.Error(), "already been disputed"): // The message was repeated, or its answer lost.
		return nil
	case err == nil && q.then == "dispute" && answer.Verdict != api.Pending:
		return fmt.Errorf("its dispute stopped no money: %+v", answer)
	case answer.Escrow != nil && l.disputes.Add(1)%2 == 0:
		// The arbiter decides every other dispute. A ruling that a fault cuts off is one more silence.
		_, _ = asOwner[struct{}](ctx, l.worker, client.Request{
			Method: http.MethodPost, Path: "/api/owner/disputes/" + answer.Escrow.ID + "/decide", Body: api.Ruling{Refund: ruledRefund},
		})
	}
	return err
}

// call repeats a request until the manager answers it.
func call(ctx context.Context, method, url, key string, body []byte, result any) error {
	for {
		status, reply, err := callOnce(ctx, method, url, key, body)
		switch {
		case err == nil && status < http.StatusMultipleChoices:
			return json.Unmarshal(reply, result)
		case err == nil && status != http.StatusServiceUnavailable:
			return fmt.Errorf("%s answered %d: %s", url, status, reply)
		case ctxsync.Sleep(ctx, 100*time.Millisecond) != nil:
			return fmt.Errorf("%s: %w (status %d, %w)", url, ctx.Err(), status, err)
		}
	}
}

func callOnce(ctx context.Context, method, url, key string, body []byte) (status int, reply []byte, err error) {
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if key != "" {
		request.Header.Set("Idempotency-Key", key)
	}
	response, err := userClient.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	reply, err = io.ReadAll(response.Body)
	return response.StatusCode, reply, err
}
