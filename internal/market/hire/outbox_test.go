package hire_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"souk/contracts"
	"souk/internal/chain/registry"
	"souk/internal/market/hire"
	"souk/internal/payment/buyer"
	"souk/internal/payment/seller/sellertest"
	"souk/internal/platform/store"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/faultproxy"
)

// queue adds successes of the agent "worker" to the outbox.
func (r *rig) queue(job string, count int) {
	expect.NoError(r.t, r.db.Write(r.t.Context(), func(tx *store.Tx) error {
		for attempt := range count {
			purchase := buyer.Purchase{Order: buyer.Order{Job: job, Attempt: attempt, Agent: "worker"}, Tx: strings.Repeat("7c", 32)}
			expect.NoError(r.t, r.outbox.Add(tx, purchase, registry.Success))
		}
		return nil
	}))
}

func (r *rig) records() (records []hire.Record) {
	expect.NoError(r.t, r.db.Read(r.t.Context()).Order("number").Find(&records).Error)
	return records
}

// expectRecordedOnce holds the outbox against the contract's events.
func (r *rig) expectRecordedOnce(count int, from registry.Cursor) {
	r.t.Helper()
	r.expectRecord("worker", int64(count), 0)
	r.expectOnChain(from)
}

// expectOnChain finds each record in an event of its own, or proves it against a summary. It counts the transactions.
func (r *rig) expectOnChain(from registry.Cursor) int {
	r.t.Helper()
	changes, transactions := expect.Must(r.market.Contract.Changes(r.t.Context(), from)).Changes, map[string]bool{}
	stored := r.records()
	var tree registry.Tree
	for i, record := range expect.Must(hire.ForRegistry(stored)) {
		if stored[i].Batch > 0 && record.Number > tree.Last() {
			tree = expect.Must(hire.SummaryOf(r.db.Read(r.t.Context()), stored[i]))
		}
		at := slices.IndexFunc(changes, func(change registry.Change) bool {
			if stored[i].Batch == 0 {
				return change.Record != nil && *change.Record == record
			}
			return change.Summary != nil && change.Summary.Includes(record, expect.Must(tree.Prove(record.Number)))
		})
		if !stored[i].Recorded || at < 0 || stored[i].ChainTx != "" && stored[i].ChainTx != changes[at].Tx {
			r.t.Fatalf("the outbox has %+v, and the chain has it in event %d", stored[i], at)
		}
		transactions[changes[at].Tx] = true
	}
	return len(transactions)
}

func (r *rig) listWorker() registry.Cursor {
	r.market.Register(r.t, "worker", "math", 1000)
	_, cursor, err := r.market.Contract.Checkpoint(r.t.Context())
	expect.NoError(r.t, err)
	return cursor
}

func TestRecordsSurviveLostRepliesAndRestarts(t *testing.T) {
	r := newRig(t)
	start, total := r.listWorker(), 0
	add := func(job string, count int) {
		r.queue(job, count)
		total += count
	}
	add("lost and repeated", 2*registry.MaxBatch+3)
	r.rpc.Set(faultproxy.Next("sendTransaction",
		faultproxy.Fault{DropReply: true}, faultproxy.Fault{DropRequest: true}, faultproxy.Fault{Repeat: 2}))
	r.expectRecordedOnce(total, start)

	for round, count := range []int{3, 3, 30, 30} {
		arrives := round%2 == 1
		add(fmt.Sprint("before a crash ", round), count)
		ctx, die := context.WithCancel(t.Context())
		r.rpc.Set(func(request faultproxy.Request) faultproxy.Fault {
			if request.RPC != "sendTransaction" {
				return faultproxy.Fault{}
			} else if arrives {
				return faultproxy.Fault{Rewrite: func(*faultproxy.Reply) { die() }, DropReply: true}
			}
			die()
			return faultproxy.Fault{DropRequest: true}
		})
		if r.outbox.Flush(ctx) == nil {
			t.Fatal("the flush was not cut off")
		}
		r.rpc.Set()
		r.restart()
		add(fmt.Sprint("after a crash ", round), 12)
		r.expectRecordedOnce(total, start)
	}
}

func TestALaggingRPCServerRecordsNothingTwice(t *testing.T) {
	r := newRig(t)
	start := r.listWorker()
	var lastRecordWasZero *faultproxy.Reply
	r.rpc.Set(faultproxy.Next("simulateTransaction", faultproxy.Fault{Rewrite: func(reply *faultproxy.Reply) { lastRecordWasZero = reply }}))
	r.queue("first", 3)
	r.expectRecordedOnce(3, start)
	r.queue("summarized", 20)
	r.expectRecordedOnce(23, start)
	r.rpc.Set(faultproxy.Next("simulateTransaction", faultproxy.Fault{Answer: lastRecordWasZero}))
	r.queue("second", 3)
	r.expectRecordedOnce(26, start)
	for _, record := range r.records() {
		if record.ChainTx == "" {
			t.Errorf("record %d does not name its transaction", record.Number)
		}
	}
}

func TestSummariesGiveTheReputationsOfSingleRecords(t *testing.T) {
	r := newRig(t)
	const agents, jobs = registry.MaxBatch + 2, 900 // More agents, and more runs, than one transaction holds.
	want := map[string]int64{}
	for i := range agents {
		r.market.Register(t, fmt.Sprint("w", i), "math", 1000)
		want[fmt.Sprint("w", i)] = registry.InitialReputation
	}
	start, random, records := r.listWorker(), rand.New(rand.NewPCG(1, 2)), make([]hire.Record, jobs)
	for i := range records {
		record := hire.Record{
			JobHash: fmt.Sprintf("%064x", random.Uint64()), Agent: fmt.Sprint("w", random.IntN(agents)), Created: store.Millis(i),
			Outcome: []registry.Outcome{registry.Failure, registry.Dispute}[i%2],
		}
		if random.IntN(4) > 0 {
			record.Outcome, record.Tx = registry.Success, record.JobHash
		}
		records[i], want[record.Agent] = record, registry.NextReputation(want[record.Agent], record.Outcome)
	}
	expect.NoError(t, r.db.Write(t.Context(), func(tx *store.Tx) error { return tx.CreateInBatches(records, 50).Error }))
	expect.NoError(t, r.outbox.Flush(t.Context()))
	expect.Equal(t, "transactions", r.expectOnChain(start), 2)
	for id, reputation := range want {
		expect.Equal(t, id, expect.Must(r.market.Contract.Agent(t.Context(), id)).Reputation, reputation)
	}
}

func TestASummaryWhoseFirstNumbersAreTakenDoesNotBlockTheOutbox(t *testing.T) {
	r := newRig(t)
	r.listWorker()
	r.queue("restored", 20)
	expect.NoError(t, r.db.Write(t.Context(), func(tx *store.Tx) error {
		return tx.Exec("UPDATE records SET batch = 1, number = (SELECT COUNT(*) FROM records r WHERE r.job_hash <= records.job_hash)").Error
	}))
	r.market.Finish(t, "worker", registry.Failure)
	r.expectRecord("worker", 19, 1)
}

func TestARegistryOfAnEarlierReleaseGetsSingleRecordsUntilItIsUpgraded(t *testing.T) {
	r := newRig(t)
	start := r.listWorker()
	lacking := strings.NewReplacer("record_summaries", "record_summariez", "get_payment_contracts", "get_payment_contractz")
	for _, c := range []struct {
		wasm                []byte
		total, transactions int
	}{{[]byte(lacking.Replace(string(contracts.RegistryWasm()))), 25, 3}, {contracts.RegistryWasm(), 50, 4}} {
		expect.Must(r.market.Contract.Upgrade(t.Context(), r.market.Admin, c.wasm))
		r.queue(fmt.Sprint(c.total), 25)
		r.expectRecord("worker", int64(c.total), 0)
		expect.Equal(t, "transactions", r.expectOnChain(start), c.transactions)
	}
}

func TestTheOutboxRunsByItselfAndRecordsRetiredAgents(t *testing.T) {
	r := newRig(t)
	start := r.listWorker()
	_, err := r.market.Contract.Retire(t.Context(), r.market.Owner, "worker")
	expect.NoError(t, err)
	refusal := faultproxy.Status(http.StatusOK, `{"id":1,"error":{"code":-32603,"message":"busy"}}`)
	r.rpc.Set(faultproxy.Next("simulateTransaction", refusal))
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	var running sync.WaitGroup
	running.Go(func() { r.outbox.Run(ctx) })
	for round := range 2 {
		r.queue(fmt.Sprint(round), 1)
		for records := r.records(); !records[0].Recorded || !records[round].Recorded; records = r.records() {
			expect.NoError(t, ctx.Err())
			time.Sleep(5 * time.Millisecond)
		}
	}
	stop()
	running.Wait()
	r.expectRecordedOnce(2, start)
}

func TestANodeThatIsNoRecorderBenchesByItsOwnResults(t *testing.T) {
	r := newRig(t)
	r.recorder = r.Net.AccountWithoutTrustline(t)
	r.restart()
	r.list("broken", cent, sellertest.Fails)
	r.list("honest", 2*cent, sellertest.Honest)
	for i := range 3 {
		r.hire(fmt.Sprint(i), "broken failed, honest paid")
		r.expectRecord("broken", 0, 0)
	}
	r.hire("benched", "honest paid")
	expectText(t, r.passedOver("benched", "broken"), "it failed 3 jobs in a row")

	_, err := r.market.Contract.SetRecorder(t.Context(), r.market.Admin, r.recorder.Address(), true)
	expect.NoError(t, err)
	r.expectRecord("broken", 0, 3)
	if r.expectRecord("honest", 4, 0); !r.outbox.Recording() {
		t.Error("the node does not know that it now records")
	}
}
