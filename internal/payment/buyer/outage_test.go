//go:build unix

package buyer_test

import (
	"context"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"souk/internal/platform/store/storetest"
)

func TestAnOutageOfTheDatabaseLosesNoPaidReply(t *testing.T) {
	r, database := newRig(t, newEnv(t)), storetest.StartServer(t)
	r.cfg.DB = storetest.Join(t, database.URL)
	_, runs := r.paywall()
	// The first reply is stored and paid for as the database goes away. Until it is back, the paywall answers nothing.
	var sold, back atomic.Bool
	crashed := make(chan struct{})
	r.market.route = ownRouteBy(func(paid *http.Request) (*http.Response, error) {
		if back.Load() {
			return http.DefaultTransport.RoundTrip(paid)
		}
		if !sold.Swap(true) {
			if response, err := http.DefaultTransport.RoundTrip(paid); err == nil {
				response.Body.Close()
			}
			database.Crash()
			close(crashed)
		}
		return nil, context.DeadlineExceeded
	})
	finish := r.buyLater()
	select {
	case <-crashed:
	case <-time.After(time.Minute):
		t.Fatalf("the payment was not sent: %+v", finish())
	}
	time.Sleep(50 * r.cfg.RetryWindow) // Longer than all of the buyer's waits.
	back.Store(true)
	database.Start()
	if r.expect(finish(), paid); runs.Load() != 1 {
		t.Errorf("the work ran %d times", runs.Load())
	}
}
