package cityapi

import (
	"maps"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	requestsPerSecond = 50
	requestBurst      = 200
	// The city has room for only so many players, so one address must not fill it. The operator's machine may run more.
	signUpEvery, signUpBurst           = time.Minute, 20
	localSignUpEvery, localSignUpBurst = time.Second, 100

	maxBuckets = 4096
)

type limits struct {
	// reads and actions are by agent for token holders, and by address for the rest.
	reads, actions        *limiter
	signUps, localSignUps *limiter
}

func newLimits() limits {
	return limits{
		reads:        newLimiter("reads", time.Second/requestsPerSecond, requestBurst),
		actions:      newLimiter("actions", time.Second/requestsPerSecond, requestBurst),
		signUps:      newLimiter("registrations", signUpEvery, signUpBurst),
		localSignUps: newLimiter("registrations", localSignUpEvery, localSignUpBurst),
	}
}

func (l limits) admitSignUp(r *http.Request) error {
	caller := callerOf(r)
	if caller.IsLoopback() {
		return l.localSignUps.admit("", 1)
	}
	return l.signUps.admit(caller.String(), 1)
}

// callerOf believes X-Forwarded-For only from a proxy on this machine, and only the entry that the proxy added.
func callerOf(r *http.Request) netip.Addr {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr) // Callers with no address share a bucket.
	caller := peer.Addr().Unmap()
	if forwarded := strings.Join(r.Header.Values("X-Forwarded-For"), ","); forwarded != "" && caller.IsLoopback() {
		caller, _ = netip.ParseAddr(strings.TrimSpace(forwarded[strings.LastIndex(forwarded, ",")+1:]))
		caller = caller.Unmap()
	}
	if caller.Is6() && !caller.IsLoopback() { // One subscriber has a whole /64.
		return netip.PrefixFrom(caller, 64).Masked().Addr()
	}
	return caller
}

// limiter has a token bucket for each caller.
type limiter struct {
	what  string
	every time.Duration
	burst int

	mu      sync.Mutex
	buckets map[string]*rate.Limiter
}

func newLimiter(what string, every time.Duration, burst int) *limiter {
	return &limiter{what: what, every: every, burst: burst, buckets: map[string]*rate.Limiter{}}
}

func (l *limiter) admit(caller string, cost int) error {
	if !l.bucket(caller).AllowN(time.Now(), cost) {
		return refuse(http.StatusTooManyRequests, "too many %s: the limit is %d at once, and then one every %s", l.what, l.burst, l.every)
	}
	return nil
}

func (l *limiter) bucket(caller string) *rate.Limiter {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.buckets[caller] == nil && len(l.buckets) >= maxBuckets {
		maps.DeleteFunc(l.buckets, func(_ string, bucket *rate.Limiter) bool { return bucket.Tokens() >= float64(l.burst) })
		if len(l.buckets) >= maxBuckets {
			caller = "everyone else"
		}
	}
	if l.buckets[caller] == nil {
		l.buckets[caller] = rate.NewLimiter(rate.Every(l.every), l.burst)
	}
	return l.buckets[caller]
}
