package hire_test

import (
	"sync"
	"testing"
	"time"

	"souk/internal/payment/seller/sellertest"
	"souk/internal/testkit/faultproxy"
)

func TestOnlyOneDecisionWaitsForASlowSync(t *testing.T) {
	r := newRig(t)
	r.list("worker", cent, sellertest.Honest)
	r.hirer.Snapshot(t.Context(), 0)
	time.Sleep(time.Second) // The catalog is then due for a sync.

	asked, answer := make(chan struct{}), make(chan struct{})
	noteAsked := sync.OnceFunc(func() { close(asked) })
	r.rpc.Set(faultproxy.Every("getEvents", faultproxy.Fault{Rewrite: func(*faultproxy.Reply) {
		noteAsked()
		<-answer
	}}))
	var first sync.WaitGroup
	firstEnded := make(chan struct{})
	first.Go(func() {
		defer close(firstEnded)
		r.run(r.job("first", "first", cent/2))
	})
	defer first.Wait()
	defer close(answer)
	<-asked
	expectText(t, r.run(r.job("second", "second", cent/2)).Failure, "worker")
	select {
	case <-firstEnded:
		t.Error("the second decision waited until the first had given up its sync")
	default:
	}
}
