// Package publicnet makes a local network behave as the public ones do: slow ledgers, RPC nodes at different heights, a
// rate limit, passing errors, a throttled Friendbot, and a Horizon that reports the pace.
//
//	net := publicnet.Start(t, 6*time.Second, 10)
//	provider := publicnet.Serve(t, net.RPCURL, publicnet.Rough(10))
//
// It is for tests only.
package publicnet

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"sync"
	"testing"
	"time"

	"souk/internal/chain/localnet/localnettest"
	"souk/internal/testkit/faultproxy"
)

// Start runs a network whose ledgers close at a pace, by a clock that runs speed times as fast as the real one.
func Start(tb testing.TB, pace time.Duration, speed int) *localnettest.Net {
	tb.Helper()
	return localnettest.Start(tb, localnettest.Options{LedgerClose: pace, Speed: speed})
}

// Conditions are a provider's shortcomings. The zero value has none.
type Conditions struct {
	// Second is how long the network's second really is.
	Second time.Duration
	// CallsPerSecond is the rate above which calls get a 429 with Retry-After.
	CallsPerSecond int
	// One call in BehindOneIn goes to a node that is a ledger behind, and one in TroubleOneIn meets a passing error.
	BehindOneIn, TroubleOneIn int
	// FriendbotEvery is the least time between two calls that Friendbot takes. It refuses the very first as well.
	FriendbotEvery time.Duration
	Seed           uint64
}

// Rough has every shortcoming, for a network that runs at a speed.
func Rough(speed int) Conditions {
	second := time.Second / time.Duration(speed)
	return Conditions{Second: second, CallsPerSecond: 15, BehindOneIn: 4, TroubleOneIn: 30, FriendbotEvery: second}
}

// Provider is the RPC service and the Friendbot of a public network.
type Provider struct {
	// URL is the RPC's. getNetwork places Friendbot beside it. Only Serve sets it.
	URL string

	conditions  Conditions
	laggingNode laggingNode

	mu            sync.Mutex
	random        *rand.Rand
	window        time.Time
	inWindow      int
	lastFriendbot time.Time
	counts        Counts
}

// Counts is what a provider has been asked.
type Counts struct {
	// Calls are all RPC calls, and ByMethod those that were not throttled.
	Calls    int
	ByMethod map[string]int
	// Throttled, Troubled and Behind are the calls that met each shortcoming.
	Throttled, Troubled, Behind int
	// Funded is how many calls Friendbot took.
	Funded int
}

// New makes a provider for a proxy that the test has already. See [Provider.Rule].
func New(conditions Conditions) *Provider {
	return &Provider{conditions: conditions, random: rand.New(rand.NewPCG(conditions.Seed, 0)), counts: Counts{ByMethod: map[string]int{}}}
}

// Serve puts a provider in front of a local network until the test ends.
func Serve(tb testing.TB, rpcURL string, conditions Conditions) *Provider {
	tb.Helper()
	p, proxy := New(conditions), faultproxy.Start(tb, rpcURL)
	proxy.Set(p.Rule)
	p.URL = proxy.URL
	return p
}

// Take gives the counts since it was last called.
func (p *Provider) Take() Counts {
	p.mu.Lock()
	defer p.mu.Unlock()
	counts := p.counts
	counts.ByMethod, p.counts = maps.Clone(counts.ByMethod), Counts{ByMethod: map[string]int{}}
	return counts
}

// Rule is a [faultproxy.Rule].
func (p *Provider) Rule(request faultproxy.Request) faultproxy.Fault {
	p.mu.Lock()
	defer p.mu.Unlock()
	if request.RPC == "" {
		return p.friendbot()
	}
	p.counts.Calls++
	if time.Since(p.window) >= p.conditions.Second {
		p.window, p.inWindow = time.Now(), 0
	}
	if p.inWindow++; p.conditions.CallsPerSecond != 0 && p.inWindow > p.conditions.CallsPerSecond {
		p.counts.Throttled++
		return Throttle("1")
	}
	p.counts.ByMethod[request.RPC]++
	if p.oneIn(p.conditions.TroubleOneIn) {
		p.counts.Troubled++
		troubles := Troubles(request.RPC)
		return troubles[p.random.IntN(len(troubles))]
	}
	if p.conditions.BehindOneIn == 0 {
		return faultproxy.Fault{}
	}
	behind := p.oneIn(p.conditions.BehindOneIn)
	if behind {
		p.counts.Behind++
	}
	return p.laggingNode.answer(request, behind)
}

func (p *Provider) oneIn(n int) bool {
	return n != 0 && p.random.IntN(n) == 0
}

func (p *Provider) friendbot() faultproxy.Fault {
	if first := p.lastFriendbot.IsZero(); first && p.conditions.FriendbotEvery != 0 {
		p.lastFriendbot = time.Now()
	}
	if time.Since(p.lastFriendbot) < p.conditions.FriendbotEvery {
		return Throttle("1")
	}
	p.lastFriendbot = time.Now()
	p.counts.Funded++
	return faultproxy.Fault{}
}

// Throttle answers 429, with a Retry-After unless that is "".
func Throttle(retryAfter string) faultproxy.Fault {
	fault := faultproxy.Status(http.StatusTooManyRequests, "Too Many Requests")
	if retryAfter != "" {
		fault.Answer.Header = http.Header{"Retry-After": {retryAfter}}
	}
	return fault
}

// Troubles are the passing errors that Stellar RPC, or a gateway in front of it, gives for a method.
func Troubles(method string) []faultproxy.Fault {
	troubles := []faultproxy.Fault{
		faultproxy.Error(-32603, "could not read from the database"),
		faultproxy.Error(-32001, "request exceeded processing limit threshold"),
		faultproxy.Status(http.StatusBadGateway, "<html>Bad Gateway</html>"),
	}
	if method == "simulateTransaction" {
		troubles = append(troubles, faultproxy.Result(`{"error":"preflight queue full","latestLedger":0}`))
	}
	return troubles
}

// Horizon answers /ledgers, newest first, as for a network that has kept a pace.
func Horizon(pace func() time.Duration) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		type ledger struct {
			ClosedAt string   `json:"closed_at"`
			Links    struct{} `json:"_links"`
		}
		records, now := make([]ledger, 20), time.Now().UTC().Truncate(time.Second)
		for i := range records {
			records[i].ClosedAt = now.Add(-time.Duration(i) * pace()).Format(time.RFC3339)
		}
		encoded, _ := json.Marshal(records) // Strings always encode.
		w.Header().Set("Content-Type", "application/hal+json")
		fmt.Fprintf(w, `{"_links":{"next":{"href":""},"prev":{"href":""}},"_embedded":{"records":%s}}`, encoded)
	})
}
