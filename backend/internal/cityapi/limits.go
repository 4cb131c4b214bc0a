package cityapi

import (
	"net/http"
	"time"

	"souk/backend/internal/routing"
	"souk/backend/internal/throttle"
	"souk/internal/platform/safehttp"
)

const (
	requestsPerSecond = 50
	requestBurst      = 200
	// A look at a wallet is a call to the operator's RPC server, which payments need too.
	bridgePerSecond, bridgeBurst = 10, 100
	// The city has room for only so many players, so one address must not fill it. The operator's machine may run more.
	signUpEvery, signUpBurst           = time.Minute, 20
	localSignUpEvery, localSignUpBurst = time.Second, 100
)

type limits struct {
	// reads and actions are by agent for token holders, and by address for the rest.
	reads, actions        *throttle.Limiter
	signUps, localSignUps *throttle.Limiter
}

func newLimits() limits {
	return limits{
		reads:        newLimiter("reads", time.Second/requestsPerSecond, requestBurst),
		actions:      newLimiter("actions", time.Second/requestsPerSecond, requestBurst),
		signUps:      newLimiter("registrations", signUpEvery, signUpBurst),
		localSignUps: newLimiter("registrations", localSignUpEvery, localSignUpBurst),
	}
}

func newLimiter(what string, every time.Duration, burst int) *throttle.Limiter {
	return throttle.New(throttle.Limit{What: what, Burst: burst, Every: every})
}

func (l limits) admitSignUp(r *http.Request) error {
	caller := safehttp.CallerAddress(r)
	if caller.IsLoopback() {
		return l.localSignUps.Take("", 1)
	}
	return l.signUps.Take(caller.String(), 1)
}

// LimitBridge puts the bridge's routes under one rate limit for each address.
func LimitBridge(routes routing.Table) routing.Table {
	calls := newLimiter("requests about the market", time.Second/bridgePerSecond, bridgeBurst)
	limited := routing.Table{}
	for pattern, route := range routes {
		limited[pattern] = calls.Guard(route)
	}
	return limited
}
