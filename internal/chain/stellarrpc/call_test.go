package stellarrpc_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	rpc "github.com/stellar/go-stellar-sdk/protocols/rpc"

	"souk/internal/chain/localnet/localnettest"
	"souk/internal/chain/stellarrpc"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/faultproxy"
	"souk/internal/testkit/publicnet"
)

const (
	read     = "getLedgerEntries"
	simulate = "simulateTransaction"
)

func (r *rig) balanceCall(t *testing.T) error {
	owner := stellarrpc.AddressValue(must(stellarrpc.ParseAddress(r.from.Address())))
	_, err := r.client.Simulate(t.Context(), stellarrpc.Nobody, stellarrpc.Call(must(stellarrpc.ParseAddress(stellarrpc.Testnet.USDC)), "balance", owner))
	return err
}

func TestTheServersTroublePassesOrIsNamedAsIts(t *testing.T) {
	t.Parallel()
	net := localnettest.Start(t)
	for i, trouble := range append(publicnet.Troubles(simulate), faultproxy.Fault{DropReply: true}, faultproxy.Result("null")) {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			r := newRig(t, net)
			r.proxy.Set(faultproxy.Next(simulate, trouble, trouble))
			expect.NoError(t, r.balanceCall(t))

			r.client = stellarrpc.NewClient(stellarrpc.Config{URL: r.proxy.URL + "/secret-key", Network: stellarrpc.Testnet})
			r.proxy.Set(faultproxy.Every(simulate, trouble))
			err := r.balanceCall(t)
			_, contracts := errors.AsType[*stellarrpc.SimulationError](err)
			if !errors.Is(err, stellarrpc.ErrUnreachable) || contracts || strings.Contains(err.Error(), "secret-key") || r.proxy.Count(simulate) != 3+6 {
				t.Errorf("after %d calls it gives %v", r.proxy.Count(simulate), err)
			}
		})
	}
}

func TestAFaultyRequestIsNotRepeated(t *testing.T) {
	t.Parallel()
	r := newRig(t, localnettest.Start(t))
	r.net.Advance(8 * 24 * time.Hour)
	_, err := r.client.Events(t.Context(), rpc.GetEventsRequest{StartLedger: 1})
	if _, refused := errors.AsType[*stellarrpc.RPCError](err); !refused || errors.Is(err, stellarrpc.ErrUnreachable) || r.proxy.Count("getEvents") != 1 {
		t.Errorf("after %d calls, a start that is too old gives %v", r.proxy.Count("getEvents"), err)
	}
}

func TestRetryAfterHoldsBackEveryCall(t *testing.T) {
	t.Parallel()
	r := newRig(t, localnettest.Start(t))
	r.proxy.Set(faultproxy.Next(read, publicnet.Throttle("2")))
	began := time.Now()
	must(r.client.Account(t.Context(), r.from.Address()))
	if waited := time.Since(began); waited < 2*time.Second || r.proxy.Count(read) != 2 {
		t.Errorf("it made %d calls in %s", r.proxy.Count(read), waited)
	}

	r.proxy.Set(faultproxy.Next(read, publicnet.Throttle("120")))
	for range 2 {
		if _, err := r.client.Account(t.Context(), r.from.Address()); !errors.Is(err, stellarrpc.ErrUnreachable) || !strings.Contains(err.Error(), "not to be called") {
			t.Errorf("got %v", err)
		}
	}
	expect.Equal(t, "calls", r.proxy.Count(read), 3)
}

func TestWeSlowDownToTheServersLimit(t *testing.T) {
	t.Parallel()
	provider := publicnet.Serve(t, localnettest.Start(t).RPCURL, publicnet.Conditions{Second: time.Second, CallsPerSecond: 40})
	client := stellarrpc.NewClient(stellarrpc.Config{URL: provider.URL, Network: stellarrpc.Testnet})
	const callers = 4
	var group sync.WaitGroup
	for range callers {
		group.Go(func() {
			for range 32 {
				must(client.Health(t.Context()))
			}
		})
	}
	group.Wait()
	if counts := provider.Take(); counts.Throttled > callers {
		t.Errorf("%d of %d calls were refused, want only those under way at the first refusal", counts.Throttled, counts.Calls)
	}
}

func TestANodeThatIsBehindIsNotBelieved(t *testing.T) {
	t.Parallel()
	r := newRig(t, localnettest.Start(t))
	r.net.Advance(time.Minute)
	latest := must(r.client.Health(t.Context())).LatestLedger
	many := func(method string, fault faultproxy.Fault) faultproxy.Rule {
		return faultproxy.Next(method, fault, fault, fault, fault, fault, fault) // As many as a call bears failures.
	}
	r.proxy.Set(
		many(read, faultproxy.Result(fmt.Sprintf(`{"entries":[],"latestLedger":%d}`, latest-1))),
		many(simulate, faultproxy.Result(fmt.Sprintf(`{"error":"HostError: Error(Storage, MissingValue)","latestLedger":%d}`, latest-1))),
		many("getEvents", faultproxy.Error(-32600, fmt.Sprintf("startLedger must be within the ledger range: 1 - %d", latest-1))),
	)
	expect.Equal(t, "the account exists", must(r.client.Account(t.Context(), r.from.Address())).Exists, true)
	expect.NoError(t, r.balanceCall(t))
	must(r.client.Events(t.Context(), rpc.GetEventsRequest{StartLedger: latest}))
}

func TestAFalseHeightIsDroppedOnlyForALedgerThatHasJustClosed(t *testing.T) {
	t.Parallel()
	for name, age := range map[string]time.Duration{"current": 0, "stuck": time.Hour} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, localnettest.Start(t))
			r.proxy.Set(faultproxy.Next(read, faultproxy.Result(`{"entries":[],"latestLedger":4000000000}`)))
			must(r.client.Account(t.Context(), r.from.Address()))

			r.proxy.Set(faultproxy.Every("getHealth", faultproxy.EditResult(func(reply *rpc.GetHealthResponse) {
				reply.LatestLedgerCloseTime = time.Now().Add(-age).Unix()
			})))
			ctx, cancel := context.WithTimeout(t.Context(), map[string]time.Duration{"current": 20 * time.Second, "stuck": time.Second}[name])
			defer cancel()
			account, err := r.client.Account(ctx, r.from.Address())
			if believed := err == nil && account.Exists; believed != (age == 0) {
				t.Errorf("the next read gives %+v, %v", account, err)
			}
		})
	}
}

func TestServersFailOver(t *testing.T) {
	t.Parallel()
	net := localnettest.Start(t)
	net.Advance(time.Minute)
	for name, fault := range map[string]faultproxy.Fault{
		"down":      {DropRequest: true},
		"throttled": publicnet.Throttle("120"),
		"behind":    faultproxy.Result(`{"entries":[],"latestLedger":1}`),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, stranger, spare := newRig(t, net), faultproxy.Start(t, net.RPCURL), faultproxy.Start(t, net.RPCURL)
			stranger.Set(faultproxy.Every("getNetwork", faultproxy.Result(`{"passphrase":"another"}`)))
			r.client = stellarrpc.NewClient(stellarrpc.Config{URL: r.proxy.URL, Fallbacks: []string{stranger.URL, spare.URL}, Network: stellarrpc.Testnet})
			must(r.client.Health(t.Context()))
			r.proxy.Set(faultproxy.Every(read, fault))
			r.pay(t, nil)
			r.want(t, 1, 1)
			expect.Equal(t, "reads from the first, from another network, and sends to the spare",
				[3]int{r.proxy.Count(read), stranger.Count(read), spare.Count(send)}, [3]int{1, 0, 1})
		})
	}
}

func TestADeadFallbackIsLeftAlone(t *testing.T) {
	t.Parallel()
	r := newRig(t, localnettest.Start(t))
	dead := faultproxy.Start(t, r.net.RPCURL)
	dead.Set(faultproxy.Every("getNetwork", faultproxy.Fault{DropRequest: true}))
	r.client = stellarrpc.NewClient(stellarrpc.Config{URL: dead.URL, Fallbacks: []string{r.proxy.URL}, Network: stellarrpc.Testnet})
	r.proxy.Set(faultproxy.Next(read, publicnet.Throttle("1")))
	r.pay(t, nil)
	expect.Equal(t, "calls to the dead server", dead.Count("getNetwork"), 1)
}

func TestPaceIsMeasured(t *testing.T) {
	t.Parallel()
	for closeEvery, want := range map[time.Duration]time.Duration{4 * time.Second: 4 * time.Second, 7 * time.Second: 7 * time.Second, time.Second: stellarrpc.LedgerTime} {
		net := localnettest.Start(t, localnettest.Options{LedgerClose: closeEvery})
		net.Advance(time.Hour)
		client := stellarrpc.NewClient(stellarrpc.Config{URL: net.RPCURL, Network: stellarrpc.Testnet})
		must(client.Health(t.Context()))
		expect.Equal(t, "pace", client.Pace(), want)
	}
}

func TestPendingTransactionsShareOnePoll(t *testing.T) {
	t.Parallel()
	const payers, rounds = 8, 3
	net := publicnet.Start(t, 6*time.Second, 12)
	provider := publicnet.Serve(t, net.RPCURL, publicnet.Conditions{})
	client := stellarrpc.NewClient(stellarrpc.Config{URL: provider.URL, Network: stellarrpc.Testnet})
	rigs := make([]*rig, payers)
	var group sync.WaitGroup
	for i := range rigs {
		group.Go(func() { rigs[i] = newRig(t, net) })
	}
	group.Wait()
	pay := func(times int) {
		for _, r := range rigs {
			group.Go(func() {
				for r.client = client; times > len(r.built); {
					r.pay(t, nil)
				}
			})
		}
		group.Wait()
	}
	pay(2) // By now it knows the pace.
	provider.Take()
	pay(2 + rounds)
	// Each is looked up once in a ledger. Were each to poll for itself, it would be several times.
	if polls := provider.Take().ByMethod[poll]; polls > 2*payers*rounds {
		t.Errorf("%d transactions took %d polls", payers*rounds, polls)
	}
}
