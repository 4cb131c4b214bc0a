package registry_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"souk/internal/chain/registry"
	"souk/internal/chain/registry/registrytest"
	"souk/internal/chain/stellarrpc"
	"souk/internal/testkit/expect"
)

// The local network applies mainnet's limits to what is submitted, so the reads are submitted too.
func TestAThousandOfTheLongestRowsStayWithinMainnetsLimits(t *testing.T) {
	t.Parallel()
	const agents, workers = 1000, 2
	m, ctx := registrytest.Start(t), t.Context()
	bucket := strings.Repeat("c", registry.MaxNameLen)
	id := func(n int) string { return fmt.Sprintf("a%0*d", registry.MaxNameLen-1, n) }
	longest := func(n int) registry.Listing {
		return registry.Listing{
			ID: id(n), Capability: bucket, Payee: m.Owner.Address(), PriceMicro: int64(5000 - n),
			Role:        strings.Repeat("R", registry.MaxRoleLen),
			Description: strings.Repeat("d", registry.MaxDescriptionLen),
			Endpoint:    "https://" + strings.Repeat("e", registry.MaxEndpointLen-len("https://")),
		}
	}

	var group sync.WaitGroup
	for worker := range workers {
		owner := m.Net.AccountWithoutTrustline(t)
		group.Go(func() {
			for n := worker; n < agents-4; n += workers {
				if _, err := m.Contract.Register(ctx, owner, longest(n)); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	group.Wait()
	for n := agents - 4; n < agents; n++ { // The cheapest four are Owner's.
		logCost(t, "register_agent", expect.Must(m.Contract.Register(ctx, m.Owner, longest(n))))
	}

	all := expect.Must(m.Contract.List(ctx))
	if inBucket := expect.Must(m.Contract.ByCapability(ctx, bucket)); len(all) != agents || len(inBucket) != agents {
		t.Fatalf("listed %d agents, and %d in the bucket; want %d", len(all), len(inBucket), agents)
	}
	for _, call := range m.Contract.LargestReads(bucket) {
		logCost(t, string(call.InvokeContract.FunctionName), expect.Must(m.Chain.Invoke(ctx, m.Admin, call)))
	}

	wantBest := func(when string, n int) {
		t.Helper()
		if best := expect.Must(m.Contract.Best(ctx, bucket)); best.ID != id(n) {
			t.Errorf("%s, the best is %s; want %s", when, best.ID, id(n))
		}
	}
	wantBest("at first", 999)
	m.Finish(t, id(999), registry.Failure)
	wantBest("after the leader fails", 998)
	expect.Must(m.Contract.UpdatePrice(ctx, m.Owner, id(998), 9000))
	wantBest("after the leader reprices", 997)
	expect.Must(m.Contract.Retire(ctx, m.Owner, id(997)))
	wantBest("after the leader retires", 996)
	moved := longest(996)
	moved.Capability = strings.Repeat("m", registry.MaxNameLen)
	expect.Must(m.Contract.Update(ctx, m.Owner, moved))
	wantBest("after the leader moves", 995)

	// The largest batch, across every page of scores.
	var batch []registry.Record
	for i := range registry.MaxBatch {
		batch = append(batch, registrytest.Record(int64(i+2), id(i*100), registry.Success))
	}
	logCost(t, "record_job_results", expect.Must(m.Contract.Record(ctx, m.Admin, batch)))
	wantBest("after a batch of successes", 900)
}

// logCost gives the figures for docs/reference/registry.md.
func logCost(t *testing.T, function string, result stellarrpc.Result) {
	t.Helper()
	declared := expect.Must(result.Envelope()).V1.Tx.Ext.SorobanData.Resources
	t.Logf("%s: %d instructions, %d entries, %d bytes written, %d stroops", function, declared.Instructions,
		len(declared.Footprint.ReadOnly)+len(declared.Footprint.ReadWrite), declared.WriteBytes, result.Fee)
}
