package sourcestest

import (
	"net/http"
	"testing"
)

// Fault is one of the errors that a service is known to give.
type Fault struct {
	Source string
	Status int
	Body   string
}

// ServeHTTP lets a Fault take its source's place, with Replace.
func (f Fault) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	Reply(f.Status, f.Body).ServeHTTP(w, r)
}

// The services' errors that depend on no request, by their kind.
var (
	Throttles = []Fault{
		{"coinbase", http.StatusTooManyRequests, `{"errors":[{"id":"rate_limit_exceeded","message":"Too many requests"}]}`},
		{"kraken", http.StatusOK, `{"error":["EAPI:Rate limit exceeded"]}`},
		{"kraken", http.StatusOK, `{"error":["EGeneral:Too many requests"]}`},
		{"kraken", http.StatusOK, `{"error":["EService: Throttled"]}`},
		{"kraken", http.StatusOK, `{"error":["EService: Throttled: 4102444800"]}`},
		{"coingecko", http.StatusTooManyRequests, `{"status":{"error_code":429,"error_message":"Rate limit exceeded."}}`},
		{"frankfurter", http.StatusTooManyRequests, ""},
		{"hackernews", http.StatusTooManyRequests, ""},
		{"gdelt", http.StatusTooManyRequests, "Please limit requests to one every 5 seconds."},
		{"gdelt", http.StatusOK, "Please limit requests to one every 5 seconds."},
		{"newsapi", http.StatusTooManyRequests, `{"status":"error","code":"rateLimited","message":"Too many requests."}`},
		{"wikipedia", http.StatusTooManyRequests, ""},
	}
	SpentKeys = []Fault{
		{"coingecko", http.StatusTooManyRequests, `{"status":{"error_code":10006,"error_message":"The monthly limit is reached."}}`},
		{"newsapi", http.StatusTooManyRequests, `{"status":"error","code":"apiKeyExhausted","message":"No requests are left."}`},
	}
	Outages = []Fault{
		{"kraken", http.StatusOK, `{"error":["EService:Unavailable"]}`},
		{"kraken", http.StatusOK, `{"error":["EService:Busy"]}`},
	}
)

// Stall is a handler that gives no answer while the test runs.
func Stall(tb testing.TB) http.Handler {
	return http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-tb.Context().Done() })
}
