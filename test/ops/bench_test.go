package ops

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"souk/internal/chain/localnet/localnettest"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
	"souk/x402"
)

const (
	measuring, flooding = 4 * time.Second, 10 * time.Second
	measuringCallers    = 32
)

var errRefused = errors.New("refused")

// BenchmarkOverload finds the rate that a node can serve, and then offers ten times that, whether or not it answers.
// The load comes from this process, so it shares the machine with the node. Run it with -benchtime 1x.
func BenchmarkOverload(b *testing.B) {
	for _, ledger := range []string{"0s", "1s"} {
		for _, work := range []struct {
			name    string
			prepare func(*testing.B, *souktest.User, *souktest.Server) (call func() error, payer string)
		}{{"queries", asking}, {"paid-calls", buying}} {
			b.Run(work.name+"/ledger="+ledger, func(b *testing.B) {
				user := souktest.New(b)
				server := user.Serve("--trials=false", "--rate-limit=1000000", "--log-level=warn", "--ledger-close="+ledger)
				call, payer := work.prepare(b, user, server)
				served := closedLoop(b, call)
				rate := float64(len(served.done)) / served.took.Seconds()
				flood := openLoop(b, call, 10*rate)

				loss := faucetUSDC - money.Amount(localnettest.Dial(b, server.URL).USDC(b, payer))
				expect.Equal(b, "the payer's loss", loss, money.Amount(len(served.done)+len(flood.done))*mathPrice)
				expect.Equal(b, "jobs failed", mathWorker(b, user).JobsFailed, 0)
				user.Must("audit")
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(rate, "can-serve/s")
				b.ReportMetric(float64(len(flood.done)+len(flood.refused))/flooding.Seconds(), "offered/s")
				b.ReportMetric(float64(len(flood.done))/flood.took.Seconds(), "served/s")
				b.ReportMetric(float64(len(flood.refused)), "refused")
				b.ReportMetric(millisAt(flood.refused, 0.5), "refusal-p50-ms")
				b.ReportMetric(millisAt(flood.refused, 0.99), "refusal-p99-ms")
				b.ReportMetric(millisAt(flood.done, 0.99), "served-p99-ms")
			})
		}
	}
}

// outcomes are the times that calls took.
type outcomes struct {
	mu            sync.Mutex
	done, refused []time.Duration
	took          time.Duration
}

func (o *outcomes) add(b *testing.B, due time.Time, err error) {
	took := time.Since(due)
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case err == nil:
		o.done = append(o.done, took)
	case errors.Is(err, errRefused):
		o.refused = append(o.refused, took)
	case !b.Failed():
		b.Error(err)
	}
}

func closedLoop(b *testing.B, call func() error) *outcomes {
	o, start := &outcomes{}, time.Now()
	var callers sync.WaitGroup
	for range measuringCallers {
		callers.Go(func() {
			for now := time.Now(); now.Sub(start) < measuring; now = time.Now() {
				o.add(b, now, call())
			}
		})
	}
	callers.Wait()
	o.took = time.Since(start)
	return o
}

// openLoop times each call from when it was due, so that a late start counts against it.
func openLoop(b *testing.B, call func() error, rate float64) *outcomes {
	o, start := &outcomes{}, time.Now()
	var calls sync.WaitGroup
	for i := range int(rate * flooding.Seconds()) {
		due := start.Add(time.Duration(float64(i) / rate * float64(time.Second)))
		time.Sleep(time.Until(due))
		calls.Go(func() { o.add(b, due, call()) })
	}
	calls.Wait()
	o.took = time.Since(start)
	return o
}

func millisAt(times []time.Duration, quantile float64) float64 {
	if len(times) == 0 {
		return 0
	}
	slices.Sort(times)
	return times[int(quantile*float64(len(times)-1))].Seconds() * 1000
}

var manyConnections = &http.Transport{MaxIdleConnsPerHost: 4096}

// send gives the body of a reply that is a success.
func send(transport http.RoundTripper, method, url, body string) (string, error) {
	request := expect.Must(http.NewRequest(method, url, strings.NewReader(body)))
	request.Header.Set("Content-Type", "application/json")
	response, err := transport.RoundTrip(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	switch {
	case response.StatusCode == http.StatusTooManyRequests && response.Header.Get("Retry-After") != "":
		return "", errRefused
	case response.StatusCode >= http.StatusMultipleChoices:
		return "", fmt.Errorf("%s: %d %s", url, response.StatusCode, reply)
	}
	return string(reply), err
}

func asking(b *testing.B, user *souktest.User, server *souktest.Server) (call func() error, payer string) {
	return func() error {
		reply, err := send(manyConnections, http.MethodPost, server.URL+"/api/query", sum)
		if err != nil {
			return err
		}
		events, err := send(manyConnections, http.MethodGet, server.URL+"/api/events/"+souktest.Decode[wire.Accepted](b, reply).SessionID, "")
		if err != nil {
			return err
		}
		last := souktest.Decode[session.Event](b, events[strings.LastIndex(events, "data: ")+len("data: "):])
		if last.Session == nil || last.Session.Status != session.Done || len(last.Session.Steps[0].Hires) != 1 {
			return fmt.Errorf("an accepted query was not done at its first hire:\n%s", events)
		}
		return nil
	}, souktest.JSON[wire.Wallet](user, "wallet").Address
}

func buying(b *testing.B, _ *souktest.User, server *souktest.Server) (call func() error, payer string) {
	buyer := newOutsider(b, localnettest.Dial(b, server.URL), server)
	paying := &x402.Transport{Payer: buyer.payer, MaxAmount: int64(mathPrice), Base: manyConnections}
	return func() error {
		_, err := send(paying, http.MethodPost, server.URL+mathPath, mathInput)
		return err
	}, buyer.address
}
