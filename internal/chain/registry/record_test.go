package registry_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"souk/internal/chain/registry"
	"souk/internal/chain/registry/registrytest"
	"souk/internal/testkit/expect"
)

func TestNextReputationIsTheContracts(t *testing.T) {
	t.Parallel()
	m, ctx := registrytest.Start(t), t.Context()
	m.Register(t, "exact", "math", 1000)
	_, start, err := m.Contract.Checkpoint(ctx)
	if err != nil {
		t.Fatal(err)
	}

	// Up, down and up again, in more events than one page holds.
	const jobs = registry.EventsPerPage + 50
	random := rand.New(rand.NewPCG(1, 2))
	var batch []registry.Record
	for n := range int64(jobs) {
		outcome := registry.Success
		if random.Float64() < []float64{0.02, 0.95, 0.3}[n*3/jobs] {
			outcome = []registry.Outcome{registry.Failure, registry.Dispute}[n%2]
		}
		if batch = append(batch, registrytest.Record(n+1, "exact", outcome)); len(batch) == registry.MaxBatch {
			expect.Must(m.Contract.Record(ctx, m.Admin, batch))
			batch = nil
		}
	}

	reputation, counted := int64(registry.InitialReputation), 0
	for _, change := range changesFrom(t, m.Contract, start) {
		if change.Record == nil {
			continue
		}
		counted++
		if reputation = registry.NextReputation(reputation, change.Record.Outcome); change.Agent.Reputation != reputation {
			t.Fatalf("after %+v the contract has %d, and NextReputation %d", *change.Record, change.Agent.Reputation, reputation)
		}
	}
	if counted != jobs {
		t.Errorf("read %d records; want %d", counted, jobs)
	}
}

func TestRecordsAreNumbered(t *testing.T) {
	t.Parallel()
	m, ctx := registrytest.Start(t), t.Context()
	m.Register(t, "exact", "math", 1000)
	send := func(numbers ...int64) error {
		var batch []registry.Record
		for _, number := range numbers {
			batch = append(batch, registrytest.Record(number, "exact", registry.Success))
		}
		return errOf(m.Contract.Record(ctx, m.Admin, batch))
	}

	wantError(t, send(1, 2), nil)
	wantError(t, send(1, 2), nil)
	wantError(t, send(2, 3, 3), nil)
	wantError(t, send(4, 6), registry.ErrRecordOutOfOrder)
	wantError(t, send(), registry.ErrInvalidBatch)
	wantError(t, send(4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14), registry.ErrInvalidBatch)

	last, done := expect.Must(m.Contract.LastRecord(ctx, m.Admin.Address())), expect.Must(m.Contract.Agent(ctx, "exact")).JobsDone
	if last != 3 || done != 3 {
		t.Errorf("the last record is %d, with %d jobs done; want 3 and 3", last, done)
	}
}

func TestRecordValidate(t *testing.T) {
	hash := strings.Repeat("7c", 32)
	for _, record := range []registry.Record{
		{Number: 0, Agent: "exact", Outcome: registry.Failure},
		{Number: -1, Agent: "exact", Outcome: registry.Failure},
		{Number: 1, Agent: "exact"},
		{Number: 1, Agent: "exact", Outcome: registry.Success},
		{Number: 1, Agent: "exact", Outcome: registry.Success, Tx: hash[2:]},
		{Number: 1, Agent: "exact", Outcome: registry.Success, Tx: hash + "zz"},
		{Number: 1, Agent: "exact", Outcome: registry.Dispute, Tx: hash},
	} {
		wantError(t, record.Validate(), registry.ErrInvalidRecord)
	}
	wantError(t, registry.Record{Number: 1, Outcome: registry.Failure}.Validate(), registry.ErrInvalidID)
}
