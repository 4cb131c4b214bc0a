package ops

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"

	"souk/internal/testkit/souktest"
)

func TestAServerWaitsForAChainThatIsStarting(t *testing.T) {
	t.Parallel()
	chain, err := url.Parse(souktest.New(t).Listen("localnet").URL)
	if err != nil {
		t.Fatal(err)
	}
	var up atomic.Bool
	late := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !up.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		httputil.NewSingleHostReverseProxy(chain).ServeHTTP(w, r)
	}))
	t.Cleanup(late.Close)
	starting := souktest.New(t).Launch("facilitator", "--rpc-url", late.URL+"/rpc")
	starting.Await("Waiting up to")
	up.Store(true)
	if reply := starting.Listening().Call(t, http.MethodGet, "/healthz", ""); reply.Status != http.StatusOK {
		t.Errorf("got %d %s", reply.Status, reply.Body)
	}
}
