package arenaapi

import (
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/netip"
	"strconv"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"souk/internal/wire"
)

// limit is a token bucket: a burst, and then one more every so often.
type limit struct {
	What  string
	Burst int
	Every time.Duration
}

// A burst of joins fills a third of the arenas, and a burst of calls is a whole match played with no pause.
var (
	joinLimit     = limit{"joins from one address", 128, 4 * time.Second}
	callLimit     = limit{"MCP requests with one key", 200, 100 * time.Millisecond}
	wrongKeyLimit = limit{"wrong keys from one address", 30, time.Second}
	passwordLimit = limit{"registrations and logins from one address", 20, 3 * time.Second}
	// One address runs out long before the account does, so it cannot lock the owner out.
	guessLimit   = limit{"logins to one account from one address", 8, 15 * time.Second}
	accountLimit = limit{"logins to one account", 40, 5 * time.Second}
)

const (
	// maxBuckets bounds a limiter's memory. Callers beyond it share one bucket, so that a crowd cannot reset a limit.
	maxBuckets = 10_000
	sweepEvery = time.Second
)

type limiter struct {
	limit

	mu       sync.Mutex
	buckets  map[string]*rate.Limiter
	overflow *rate.Limiter
	swept    time.Time
}

func newLimiter(l limit) *limiter {
	return &limiter{limit: l, buckets: map[string]*rate.Limiter{}, overflow: rate.NewLimiter(rate.Every(l.Every), l.Burst)}
}

// take spends one of a caller's tokens, or gives a *limited.
func (l *limiter) take(caller string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	bucket := l.bucket(caller)
	if bucket.Allow() {
		return nil
	}
	return &limited{l.limit, max(int(math.Ceil((1-bucket.Tokens())*l.Every.Seconds())), 1)}
}

func (l *limiter) bucket(caller string) *rate.Limiter {
	if known := l.buckets[caller]; known != nil {
		return known
	}
	if len(l.buckets) >= maxBuckets && time.Since(l.swept) >= sweepEvery {
		l.swept = time.Now()
		maps.DeleteFunc(l.buckets, func(_ string, bucket *rate.Limiter) bool { return bucket.Tokens() >= float64(l.Burst) })
	}
	if len(l.buckets) >= maxBuckets {
		return l.overflow
	}
	l.buckets[caller] = rate.NewLimiter(rate.Every(l.Every), l.Burst)
	return l.buckets[caller]
}

type limited struct {
	limit
	retrySeconds int
}

func (l *limited) Error() string {
	return fmt.Sprintf("too many %s: the limit is %d, then one every %s; try again in %d s", l.What, l.Burst, l.Every, l.retrySeconds)
}

func (l *limited) write(w http.ResponseWriter) {
	w.Header().Set("Retry-After", strconv.Itoa(l.retrySeconds))
	reply(w, http.StatusTooManyRequests, wire.Error{Message: l.Error()})
}

// addressOf believes no header, since anyone can send one. An IPv6 caller has a whole /64 to choose from.
func addressOf(r *http.Request) string {
	peer, err := netip.ParseAddrPort(r.RemoteAddr)
	if err != nil {
		return ""
	}
	address := peer.Addr().Unmap().WithZone("")
	if address.Is6() {
		return netip.PrefixFrom(address, 64).Masked().String()
	}
	return address.String()
}
