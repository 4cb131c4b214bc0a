package market

import (
	"flag"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"souk/internal/chain/localnet/localnettest"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/faultproxy"
	"souk/internal/testkit/publicnet"
	"souk/internal/testkit/souktest"
)

var speedFlag = flag.Int("speed", 12, "how many times as fast as the real clock the public network's runs")

// fundWhenAsked does what a first run asks of its user, and gives the wallet's address.
func fundWhenAsked(t testing.TB, net *localnettest.Net, run *souktest.Process) string {
	run.Await("when it arrives")
	expect.Contains(t, run.Output(), "https://faucet.circle.com")
	address := regexp.MustCompile(`G[A-Z2-7]{55}`).FindString(run.Output())
	net.Fund(t, address)
	return address
}

func answered(t *testing.T, run *souktest.Process) session.Session {
	t.Helper()
	result := run.Wait()
	if result.Status != 0 {
		t.Fatalf("%+v", result)
	}
	return souktest.Decode[session.Session](t, result.Stdout)
}

func TestTestnetFromNothing(t *testing.T) {
	t.Parallel()
	net := publicnet.Start(t, 6*time.Second, *speedFlag)
	provider, down := publicnet.Serve(t, net.RPCURL, publicnet.Rough(*speedFlag)), faultproxy.Start(t, net.RPCURL)
	down.Set(func(faultproxy.Request) faultproxy.Fault { return faultproxy.Fault{DropRequest: true} })
	user := souktest.New(t)

	ask := user.Start("ask", "--json", mainQuery, "--network", "testnet", "--rpc-url", down.URL+"?key=secret", "--rpc-url", provider.URL)
	address := fundWhenAsked(t, net, ask)
	expect.Equal(t, "the wallet, seen meanwhile", souktest.JSON[wire.Wallet](user, "wallet").Address, address)
	expect.Equal(t, "hires", hires(answered(t, ask)), "mth_exact paid; snt_clause paid")
	counts := provider.Take()
	if counts.Funded != 1 || counts.Troubled == 0 || counts.Behind == 0 {
		t.Errorf("the provider met %+v, want one gift, and some of each shortcoming", counts)
	}
	if counts.Calls > 250 {
		t.Errorf("the first run made %d calls: %+v", counts.Calls, counts)
	}
	row := agent(t, user, "mth_exact") // The folder remembers its network, and both servers.
	expect.Equal(t, "reputation", row.Reputation, 5050)
	expect.Equal(t, "the payee's gain", net.USDC(t, row.Payee), int64(usdc("0.001")))

	t.Run("API keys", func(t *testing.T) { testKeys(t, user) })
}

func TestAnInterruptedSetUpGoesOn(t *testing.T) {
	t.Parallel()
	net := publicnet.Start(t, 6*time.Second, *speedFlag)
	proxy, provider := faultproxy.Start(t, net.RPCURL), publicnet.New(publicnet.Conditions{BehindOneIn: 4})
	user := souktest.New(t, "SOUK_NETWORK=testnet", "SOUK_RPC_URL="+proxy.URL)
	// Each run is killed with a transaction pending: the accounts', one of the registry's, and some of the listings.
	for _, sends := range []int{1, 2, 6} {
		var sent atomic.Bool
		faults := append(make([]faultproxy.Fault, sends-1), faultproxy.Fault{Rewrite: func(*faultproxy.Reply) { sent.Store(true) }})
		proxy.Set(faultproxy.Next("sendTransaction", faults...), provider.Rule)
		run := user.Start("ask", "2+2")
		souktest.Eventually(t, "a transaction is sent", func() bool { return sent.Load() || strings.Contains(run.Output(), "souk: ") })
		if !sent.Load() {
			t.Fatal(run.Output())
		}
		run.Kill()
	}
	proxy.Set(provider.Rule)
	ask := user.Start("ask", "--json", "2+2")
	fundWhenAsked(t, net, ask)
	expect.Equal(t, "hires", hires(answered(t, ask)), "mth_exact paid")
	expect.Equal(t, "gifts of the faucet", provider.Take().Funded, 1)
	expect.Equal(t, "listings", len(souktest.JSON[wire.Agents](user, "agents").Agents), len(souktest.JSON[wire.Agents](souktest.Prepared(t), "agents").Agents))
}

func TestDoctorPaysOrNamesTheStepThatFailed(t *testing.T) {
	t.Parallel()
	net := publicnet.Start(t, 6*time.Second, *speedFlag)
	proxy, provider := faultproxy.Start(t, net.RPCURL), publicnet.New(publicnet.Rough(*speedFlag))
	user := souktest.New(t, "SOUK_RPC_URL="+proxy.URL)
	doctor := []string{"doctor", "--network", "testnet", "--pay"}

	proxy.Set(faultproxy.Every("/friendbot", publicnet.Throttle("3600")))
	expect.Contains(t, user.Run(doctor...).Stdout, "fault  set-up", "the faucet did not fund", "429")

	proxy.Set(provider.Rule)
	run := user.Start(doctor...)
	fundWhenAsked(t, net, run)
	result := run.Wait()
	expect.Equal(t, "exit status", result.Status, 0)
	expect.Contains(t, result.Stdout, "ok     set-up", "ok     hire", "ok     payment", "ok     answer", "ok     transfer")

	facilitator := faultproxy.Start(t, net.RPCURL)
	facilitator.Set(func(faultproxy.Request) faultproxy.Fault {
		return faultproxy.Status(200, `{"isValid":false,"invalidReason":"invalid_exact_stellar_signature_expiration_too_far"}`)
	})
	result = user.Run(append(doctor, "--facilitator-url", facilitator.URL)...)
	expect.Contains(t, result.Stdout, "ok     hire", "fault  payment", "expiration_too_far")
	expect.Equal(t, "the worker's reputation", agent(t, user, "mth_exact").Reputation, 5050)
}

// BenchmarkPublicNetwork counts the ledgers and calls that docs/reference/public-networks.md gives. It runs at 5 s ledgers by the
// real clock, under a limit of 15 calls a second.
func BenchmarkPublicNetwork(b *testing.B) {
	const pace, idleLedgers = 5 * time.Second, 6
	net := publicnet.Start(b, pace, 1)
	provider := publicnet.Serve(b, net.RPCURL, publicnet.Conditions{Second: time.Second, CallsPerSecond: 15})
	user := souktest.New(b, "SOUK_NETWORK=testnet", "SOUK_RPC_URL="+provider.URL, souktest.WithCity)
	measure := func(name string, meanwhile func(*souktest.Process)) {
		began := time.Now()
		run := user.Start("ask", "17 * 23")
		meanwhile(run)
		run.Await("391")
		b.ReportMetric(float64(time.Since(began))/float64(pace), name+"-ledgers")
		expect.Equal(b, "exit status", run.Wait().Status, 0)
		counts := provider.Take()
		b.ReportMetric(float64(counts.Calls), name+"-calls")
		b.Logf("%s: %+v", name, counts)
	}
	measure("first", func(run *souktest.Process) { fundWhenAsked(b, net, run) })
	measure("later", func(*souktest.Process) {})
	user.Serve()
	time.Sleep(pace)
	provider.Take()
	time.Sleep(idleLedgers * pace)
	b.ReportMetric(float64(provider.Take().Calls)/idleLedgers, "idle-calls/ledger")
}
