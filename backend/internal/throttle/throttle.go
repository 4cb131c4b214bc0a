// Package throttle is the node's keyed rate limiter: a token bucket for each API key, player or address.
package throttle

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"strconv"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"souk/internal/model/wire"
	"souk/internal/platform/safehttp"
)

const (
	// maxBuckets bounds a limiter's memory. Callers beyond it share one bucket, since evicting a bucket would reset its limit.
	maxBuckets = 10_000
	sweepEvery = time.Second
)

// Limit is a token bucket: a burst, and then one more every so often.
type Limit struct {
	// What names the limited thing in the error, after "too many".
	What  string
	Burst int
	Every time.Duration
}

// Exceeded refuses a caller who is beyond a limit.
type Exceeded struct {
	Limit
	waitSeconds int
}

func (e *Exceeded) Error() string {
	return fmt.Sprintf("too many %s: the limit is %d at once, and then one every %s; try again in %d s", e.What, e.Burst, e.Every, e.waitSeconds)
}

// RetryAfter is the value for the header of that name.
func (e *Exceeded) RetryAfter() string {
	return strconv.Itoa(e.waitSeconds)
}

// Write answers 429, with the error that the node's API gives.
func (e *Exceeded) Write(w http.ResponseWriter) {
	w.Header().Set("Retry-After", e.RetryAfter())
	wire.WriteJSON(w, http.StatusTooManyRequests, wire.Error{Message: e.Error()})
}

// Limiter holds each caller to a limit. It is safe for concurrent use.
type Limiter struct {
	limit Limit

	mu       sync.Mutex
	buckets  map[string]*rate.Limiter
	overflow *rate.Limiter
	swept    time.Time
}

// New makes a limiter in which every caller has a whole burst.
func New(limit Limit) *Limiter {
	return &Limiter{limit: limit, buckets: map[string]*rate.Limiter{}, overflow: limit.newBucket()}
}

func (l Limit) newBucket() *rate.Limiter {
	return rate.NewLimiter(rate.Every(l.Every), l.Burst)
}

// Take spends some of a caller's tokens, or gives an *Exceeded.
func (l *Limiter) Take(caller string, cost int) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if bucket := l.bucket(caller); !bucket.AllowN(time.Now(), cost) {
		return l.exceeded(bucket, cost)
	}
	return nil
}

// Admit spends one token of the address that a request came from.
func (l *Limiter) Admit(r *http.Request) error {
	return l.Take(safehttp.CallerAddress(r).String(), 1)
}

// Guard lets through to a route only the requests that Admit does.
func (l *Limiter) Guard(route http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if tooFast, limited := errors.AsType[*Exceeded](l.Admit(r)); limited {
			tooFast.Write(w)
			return
		}
		route.ServeHTTP(w, r)
	})
}

// Guess spends a token on a wrong guess only. With none left it refuses a right one too, or the guessing could go on.
func (l *Limiter) Guess(caller string, right bool) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	bucket := l.bucket(caller)
	if bucket.Tokens() < 1 {
		return l.exceeded(bucket, 1)
	}
	if !right {
		bucket.Allow()
	}
	return nil
}

func (l *Limiter) exceeded(bucket *rate.Limiter, cost int) error {
	seconds := (float64(cost) - bucket.Tokens()) * l.limit.Every.Seconds()
	return &Exceeded{l.limit, max(int(math.Ceil(seconds)), 1)}
}

func (l *Limiter) bucket(caller string) *rate.Limiter {
	if known := l.buckets[caller]; known != nil {
		return known
	}
	if len(l.buckets) >= maxBuckets && time.Since(l.swept) >= sweepEvery {
		l.swept = time.Now()
		maps.DeleteFunc(l.buckets, func(_ string, bucket *rate.Limiter) bool { return bucket.Tokens() >= float64(l.limit.Burst) })
	}
	if len(l.buckets) >= maxBuckets {
		return l.overflow
	}
	l.buckets[caller] = l.limit.newBucket()
	return l.buckets[caller]
}
