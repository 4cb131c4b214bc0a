package hire_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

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
	page, err := r.market.Contract.Changes(r.t.Context(), from)
	expect.NoError(r.t, err)
	txOf := map[string]string{}
	for _, change := range page.Changes {
		if change.Record != nil {
			txOf[fmt.Sprintf("%x", change.Record.Job)] = change.Tx
		}
	}
	for _, record := range r.records() {
		if tx := txOf[record.JobHash]; !record.Recorded || tx == "" || record.ChainTx != "" && record.ChainTx != tx {
			r.t.Errorf("the outbox has %+v, and the chain has it in %q", record, tx)
		}
	}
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

	for _, arrives := range []bool{false, true} {
		add(fmt.Sprint("before a crash ", arrives), 3)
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
		add(fmt.Sprint("after a crash ", arrives), 2)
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
	r.rpc.Set(faultproxy.Next("simulateTransaction", faultproxy.Fault{Answer: lastRecordWasZero}))
	r.queue("second", 3)
	r.expectRecordedOnce(6, start)
	for _, record := range r.records() {
		if record.ChainTx == "" {
			t.Errorf("record %d does not name its transaction", record.Number)
		}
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
