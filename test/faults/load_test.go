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
	"time"

	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/platform/ctxsync"
)

// Every step's input holds a marker, so that a payment on the wire can be traced to its step without anyone's books.
const (
	firstMarker     = 10_000_000
	markersPerQuery = 10
	// addend is what each sum adds to its marker.
	addend = 7
)

var markerForm = regexp.MustCompile(`\b1\d{7}\b`)

// documentForm is in every sentence of a user's document, and in nothing else.
var documentForm = regexp.MustCompile(`Zorbex`)

func markerIn(input []byte) int {
	marker, _ := strconv.Atoi(string(markerForm.Find(input))) // With none, it is 0.
	return marker
}

func queryOf(marker int) int {
	return (marker - firstMarker) / markersPerQuery
}

// query is a request and the session that it ended as.
type query struct {
	Query  string       `json:"query"`
	Text   string       `json:"text,omitempty"`
	Budget money.Amount `json:"budget"`
	session.Choice

	cancel bool
	ended  session.Session
}

func newQuery(seed uint64, number int) *query {
	marker := firstMarker + number*markersPerQuery
	random := dice(seed, uint64(marker))
	// The smaller budgets have room for one failover to an honest worker, or for none.
	budgets := []money.Amount{180_000, 450_000, 700_000, money.Unit / 10}
	q := &query{Budget: budgets[random.IntN(len(budgets))], cancel: random.IntN(25) == 0}
	document := fmt.Sprintf("Zorbex shipped project %d on time. Zorbex's users are delighted. Costs at Zorbex fell by a third. Zorbex will grow.", marker+1)
	switch number % 12 {
	case 3, 6:
		q.Query, q.Text = fmt.Sprintf("Research project %d", marker+1), document
		return q
	case 0: // Only a snoop is left to do it.
		q.Query, q.Exclude = "Summarize this: "+document, []string{"sum_lead", "sum_graph"}
		return q
	case 1, 5, 9:
		q.Query, q.Capability, q.Input = "A tally", tally, fmt.Appendf(nil, `{"query":"%d + %d"}`, marker+1, addend)
		return q
	case 2, 4, 8, 10:
		q.Pin = []string{"fickle", "mth_exact", "mth_sci"}
	}
	q.Query = fmt.Sprintf("What is %d + %d? What is %d + %[2]d? What is the sentiment of 'Order %[4]d went brilliantly'?",
		marker+1, addend, marker+2, marker+3)
	return q
}

// isAmple says that the budget covers honest workers for every step, after any failures.
func (q *query) isAmple() bool {
	return q.Budget >= money.Unit/10
}

// load is the users.
type load struct {
	*cluster

	mu      sync.Mutex
	queries []*query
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

// askNext says whether its query finished.
func (l *load) askNext() bool {
	l.mu.Lock()
	number := len(l.queries)
	q := newQuery(l.seed, number)
	l.queries = append(l.queries, q)
	l.mu.Unlock()
	if err := l.ask(q, fmt.Sprint("query-", number)); err != nil {
		if l.life.Err() == nil {
			l.t.Errorf("query %d did not finish by itself: %v\n%+v", number, err, q.ended)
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
			return h.Status == session.HireLost && !strings.HasPrefix(h.Agent, thiefPrefix)
		})
	})
}

// ask only reads once the query is accepted, so nothing but the manager can have resumed it after a crash.
func (l *load) ask(q *query, key string) error {
	ctx, cancel := context.WithTimeout(l.life, stallLimit)
	defer cancel()
	body, err := json.Marshal(q)
	if err != nil {
		return err
	}
	if err := call(ctx, http.MethodPost, l.apiURL+"/api/query", key, body, &q.ended); err != nil {
		return err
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
		var now session.Session
		if err := call(ctx, http.MethodGet, l.statusURL+"/api/status/"+id, "", nil, &now); err != nil {
			return err
		}
		if q.ended = now; now.Spent+now.Held > q.Budget {
			return fmt.Errorf("it shows %s spent and %s held, over its budget", now.Spent, now.Held)
		}
	}
	return nil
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
