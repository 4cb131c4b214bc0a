package registry_test

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"souk/internal/chain/registry"
	"souk/internal/chain/registry/registrytest"
	"souk/internal/testkit/expect"
)

// history makes up records, of which one in `every` is no success.
func history(first int64, id string, count, every int) (records []registry.Record) {
	random := rand.New(rand.NewPCG(1, uint64(count)))
	for i := range int64(count) {
		outcome := registry.Success
		if random.IntN(every) == 0 {
			outcome = []registry.Outcome{registry.Failure, registry.Dispute}[random.IntN(2)]
		}
		records = append(records, registrytest.Record(first+i, id, outcome))
	}
	return records
}

func TestEachJobOfASummaryCanBeProved(t *testing.T) {
	t.Parallel()
	for count := 1; count < 20; count++ {
		records := history(7, "exact", count, 3)
		summary := expect.Must(registry.Summarize(records))
		for i, record := range records {
			proof := expect.Must(summary.Prove(record.Number))
			other, miscounted := record, summary
			other.Job[0]++
			miscounted.Runs = append([]uint32{0}, summary.Runs...)
			if !summary.Includes(record, proof) || summary.Includes(other, proof) || miscounted.Includes(record, proof) {
				t.Fatalf("record %d of %d is not proved, or a false one is", i, count)
			}
		}
	}
	wantError(t, errOf(registry.Summarize(append(history(1, "a", 1, 2), history(2, "b", 1, 2)...))), registry.ErrInvalidRecord)
	wantError(t, errOf(registry.Summarize(append(history(1, "a", 1, 2), history(3, "a", 1, 2)...))), registry.ErrInvalidRecord)
}

func TestASummaryCountsAsItsRecordsDoAtAlmostOnePrice(t *testing.T) {
	t.Parallel()
	m, ctx := registrytest.Start(t), t.Context()
	m.Register(t, "exact", "math", 1000)
	m.Finish(t, "exact", registry.Success)
	want, fees := expect.Must(m.Contract.Agent(ctx, "exact")), map[int]int64{}
	for _, count := range []int{10, 10_000} {
		records := history(want.JobsDone+want.JobsFailed+1, "exact", count, 200)
		summary, before := expect.Must(registry.Summarize(records)).Summary, want.Reputation
		for _, record := range records {
			if want.Reputation = registry.NextReputation(want.Reputation, record.Outcome); record.Outcome == registry.Success {
				want.JobsDone++
			} else {
				want.JobsFailed++
			}
		}
		result := expect.Must(m.Contract.RecordSummaries(ctx, m.Admin, []registry.Summary{summary}))
		fees[count] = result.Fee
		expect.Must(m.Contract.RecordSummaries(ctx, m.Admin, []registry.Summary{summary}))

		changes := expect.Must(m.Contract.Changes(ctx, registry.Cursor{Ledger: result.Ledger})).Changes
		last := changes[len(changes)-1]
		if last.Tx != result.Hash || last.Agent != want || !reflect.DeepEqual(last.Summary, &summary) || summary.Reputation(before) != want.Reputation {
			t.Errorf("%d jobs gave %+v; want %+v", count, last, want)
		}
	}
	t.Logf("stroops by the number of jobs: %v", fees)
	if fees[10_000] > 2*fees[10] {
		t.Errorf("stroops by the number of jobs: %v", fees)
	}
}
