// Package sourcestest runs loopback stand-ins for the outside sources of the built-in workers. Tests alone import it.
//
// The stand-ins follow each service's documented replies and errors. Their data is invented:
//
//   - In dollars, BTC costs 90000, ETH 3000, SOL 150, XLM 0.25 and USDC 1, at every exchange. GRAM costs 2, and Kraken
//     still calls it TON.
//   - A dollar buys 0.8 EUR, 0.75 GBP, 150 JPY, 1.25 CAD and 20 MXN. Kraken lists only USD and EUR.
//   - N days ago, in UTC, a coin cost N/2000 of its dollar price less (BTC 45 less a day), and a currency N/20000 of it.
//     USDC and the dollar never move. Day gives such a date.
//   - Coinbase keeps 1,095 days, Kraken 720 daily candles, and CoinGecko 365 days. Frankfurter goes back to 1999, and
//     answers for a Saturday or a Sunday with Friday's rate.
//   - The feed and the searches have news on Stellar, Bitcoin and the weather; only the searches have it on volcanoes.
//     The stories are one to six hours old. The searches keep to a period that they are given.
//   - Wikipedia has Stellar, Bitcoin, Ada Lovelace, Mercury and World War II.
package sourcestest

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
)

// NewsAPIKey is the one key that the NewsAPI stand-in accepts.
const NewsAPIKey = "test-key"

// Start runs every stand-in until the test ends, and gives their URLs by source name.
func Start(tb testing.TB) map[string]string {
	tb.Helper()
	return New(tb).URLs
}

// Sources is a set of running stand-ins, for a test that breaks them or counts their requests.
type Sources struct {
	// URLs suits agents.Config.Sources.
	URLs map[string]string

	mu       sync.Mutex
	handlers map[string]http.Handler
	requests map[string][]*http.Request
}

// New runs every stand-in until the test ends.
func New(tb testing.TB) *Sources {
	tb.Helper()
	s := &Sources{URLs: map[string]string{}, requests: map[string][]*http.Request{}, handlers: map[string]http.Handler{
		"coinbase": coinbase(), "kraken": kraken(), "coingecko": coinGecko(), "frankfurter": frankfurter(),
		"hackernews": hackerNews(), "gdelt": gdelt(), "newsapi": newsAPI(), "rss": rss(), "wikipedia": wikipedia(),
	}}
	for name := range s.handlers {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			s.mu.Lock()
			handler := s.handlers[name]
			s.requests[name] = append(s.requests[name], r.Clone(r.Context()))
			s.mu.Unlock()
			handler.ServeHTTP(w, r)
		}))
		tb.Cleanup(server.Close)
		s.URLs[name] = server.URL
	}
	s.URLs["rss"] += "/feed.xml"
	return s
}

// Replace has another handler answer for a source from now on.
func (s *Sources) Replace(name string, handler http.Handler) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handlers[name] = handler
}

// Requests lists what a source has been asked.
func (s *Sources) Requests(name string) []*http.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return append([]*http.Request(nil), s.requests[name]...)
}

// Reply is a handler that always gives one answer.
func Reply(status int, body string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = w.Write([]byte(body))
	})
}

// object keeps the stand-ins' replies looking like the JSON that they are.
type object = map[string]any

// routes serves handlers that give a status and a value to encode.
func routes(handlers map[string]func(*http.Request) (int, any)) *http.ServeMux {
	mux := http.NewServeMux()
	for path, handle := range handlers {
		mux.HandleFunc("GET "+path, func(w http.ResponseWriter, r *http.Request) {
			status, body := handle(r)
			if message, plain := body.(string); plain {
				w.Header().Set("Content-Type", "text/html")
				Reply(status, message).ServeHTTP(w, r)
				return
			}
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status)
			_ = json.NewEncoder(w).Encode(body)
		})
	}
	return mux
}
