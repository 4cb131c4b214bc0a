package schemas

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/singleflight"
	"gorm.io/gorm/clause"

	"souk/internal/chain/registry"
	"souk/internal/platform/plaintext"
	"souk/internal/platform/store"
)

const (
	// firstWait is how long a caller waits for an endpoint that has never been asked, and laterWait at each later try.
	// No one waits for a slow one whose schema is known.
	firstWait = time.Second
	laterWait = 250 * time.Millisecond
	// probeTimeout bounds a request that goes on after its caller has stopped waiting.
	probeTimeout = 5 * time.Second

	freshFor = 30 * time.Second
	// An endpoint that is down is asked again after a tenth of the time that it has been so, within these bounds.
	shortestRetry, longestRetry = 100 * time.Millisecond, time.Minute

	// maxProbes bounds the requests that one call starts. The rest are left to the next.
	maxProbes = 1000
	batchSize = 500
)

// probes lets callers share the one request that an endpoint has open.
var probes singleflight.Group

// Cache knows the input that each listed endpoint asks for. It lives in the database, so that a command which plans
// one query does not wait again for an endpoint that kept an earlier one waiting.
type Cache struct {
	DB *store.DB
	// HTTP has to be guarded, since strangers choose the endpoints.
	HTTP *http.Client
}

type entry struct {
	Agent       string `gorm:"primaryKey"`
	Endpoint    string
	Answered    bool
	InputSchema string
	// ExampleRequests is a JSON array, or empty.
	ExampleRequests string
	Slow            bool
	FailingSince    store.Millis
	Checked         store.Millis
}

func (entry) TableName() string { return "input_schemas" }

// answer is what came of one request.
type answer struct {
	schema, examples string
	took             time.Duration
}

// pending is an entry whose endpoint is being asked.
type pending struct {
	entry
	result <-chan singleflight.Result
}

// Described is what an endpoint says of its input. It may publish either part, or neither.
type Described struct {
	Schema   json.RawMessage
	Examples []string
}

// For maps the id of each agent that has ever answered to what it said.
// After an error the map still holds what is known.
func (c Cache) For(ctx context.Context, agents []registry.Agent) (map[string]Described, error) {
	entries, err := c.load(ctx, agents)
	if err != nil {
		return nil, err
	}
	var asked []pending
	for _, e := range entries {
		if e.due() && len(asked) < maxProbes {
			asked = append(asked, pending{e, probes.DoChan(e.Endpoint, func() (any, error) { return c.ask(e.Endpoint) })})
		}
	}
	updated, late := await(ctx, asked)
	if err = c.save(ctx, updated); len(late) > 0 {
		go c.finish(context.WithoutCancel(ctx), late)
	}
	known := map[string]Described{}
	for _, e := range append(entries, updated...) {
		if e.Answered {
			known[e.Agent] = e.described()
		}
	}
	return known, err
}

// Examples gives the example requests that an agent published when it was last asked. It asks nobody.
func (c Cache) Examples(ctx context.Context, agent registry.Agent) ([]string, error) {
	entries, err := c.load(ctx, []registry.Agent{agent})
	if err != nil {
		return nil, err
	}
	return entries[0].described().Examples, nil
}

// load gives a blank entry for an agent that is new or has moved.
func (c Cache) load(ctx context.Context, agents []registry.Agent) ([]entry, error) {
	stored := map[string]entry{}
	for batch := range slices.Chunk(agents, batchSize) {
		var ids []string
		for _, agent := range batch {
			ids = append(ids, agent.ID)
		}
		var rows []entry
		if err := c.DB.Read(ctx).Where("agent IN ?", ids).Find(&rows).Error; err != nil {
			return nil, err
		}
		for _, row := range rows {
			stored[row.Agent] = row
		}
	}
	entries := make([]entry, len(agents))
	for i, agent := range agents {
		if entries[i] = stored[agent.ID]; entries[i].Endpoint != agent.Endpoint {
			entries[i] = entry{Agent: agent.ID, Endpoint: agent.Endpoint}
		}
	}
	return entries, nil
}

func (c Cache) save(ctx context.Context, entries []entry) error {
	if len(entries) == 0 {
		return nil
	}
	return c.DB.Write(ctx, func(tx *store.Tx) error {
		return tx.Clauses(clause.OnConflict{UpdateAll: true}).CreateInBatches(entries, batchSize).Error
	})
}

func (e entry) described() (d Described) {
	if e.InputSchema != "" {
		d.Schema = json.RawMessage(e.InputSchema)
	}
	_ = json.Unmarshal([]byte(e.ExampleRequests), &d.Examples) // An empty column leaves none.
	return d
}

func (e entry) due() bool {
	age := time.Since(e.Checked.Time())
	switch {
	case e.FailingSince == 0:
		return e.Checked == 0 || age > freshFor
	case e.Slow:
		return age > probeTimeout && age > e.retryAfter()
	}
	return age > e.retryAfter()
}

func (e entry) retryAfter() time.Duration {
	return min(max(time.Since(e.FailingSince.Time())/10, shortestRetry), longestRetry)
}

func (e entry) maxWait() time.Duration {
	switch {
	case e.Checked == 0:
		return firstWait
	case e.Slow && e.Answered:
		return 0
	}
	return laterWait
}

// after is the entry once a request has ended. A failure keeps the last schema.
func (e entry) after(result singleflight.Result) entry {
	got, _ := result.Val.(answer)
	e.Checked, e.Slow = store.Now(), got.took > laterWait
	if result.Err == nil {
		e.Answered, e.InputSchema, e.ExampleRequests, e.FailingSince = true, got.schema, got.examples, 0
	} else if e.FailingSince == 0 {
		e.FailingSince = e.Checked
	}
	return e
}

func (c Cache) ask(endpoint string) (answer, error) {
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	start := time.Now()
	challenge, err := Probe(ctx, c.HTTP, endpoint, []byte("{}"))
	got := answer{took: time.Since(start)}
	if schema, _ := Published(challenge); schema != nil { // One that cannot be used is as good as none.
		got.schema = string(schema.JSON)
	}
	if examples := examplesIn(challenge.Extensions); len(examples) > 0 {
		got.examples = string(plaintext.MustJSON(examples))
	}
	return got, err
}

// await gives each request its entry's maxWait, counted from one moment. One that is still open counts as slow.
func await(ctx context.Context, asked []pending) (updated []entry, late []pending) {
	start := time.Now()
	for _, p := range asked {
		waiting, cancel := context.WithDeadline(ctx, start.Add(p.maxWait()))
		result, arrived := p.receive(waiting)
		cancel()
		if !arrived {
			result, late = singleflight.Result{Val: answer{took: probeTimeout}, Err: context.DeadlineExceeded}, append(late, p)
		}
		updated = append(updated, p.after(result))
	}
	return updated, late
}

// receive prefers a result to a deadline that has also come.
func (p pending) receive(ctx context.Context) (result singleflight.Result, arrived bool) {
	select {
	case result = <-p.result:
		return result, true
	case <-ctx.Done():
	}
	select {
	case result = <-p.result:
		return result, true
	default:
		return result, false
	}
}

// finish stores the answers that came too late for their caller, a few times a second until all are in.
func (c Cache) finish(ctx context.Context, late []pending) {
	for len(late) > 0 {
		round, cancel := context.WithTimeout(ctx, laterWait)
		var updated []entry
		late = slices.DeleteFunc(late, func(p pending) bool {
			result, arrived := p.receive(round)
			if arrived {
				updated = append(updated, p.after(result))
			}
			return arrived
		})
		cancel()
		_ = c.save(ctx, updated) // The node may have stopped, and the next will ask again.
	}
}
