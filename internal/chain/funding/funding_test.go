package funding

import (
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/internal/chain/localnet/localnettest"
	"souk/internal/chain/stellarrpc"
	"souk/internal/model/money"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/faultproxy"
	"souk/internal/testkit/publicnet"
)

func TestWithNoFaucetTheTreasuryPaysOnce(t *testing.T) {
	net := localnettest.Start(t)
	funder := Funder{Chain: stellarrpc.NewClient(stellarrpc.Config{URL: net.RPCURL, Network: stellarrpc.Testnet}), Treasury: net.Account(t)}
	key := keypair.MustRandom()
	channels := stellarrpc.ChannelSet(key, 0, 3)
	var left []int64
	for range 2 {
		account, err := funder.OpenForUSDC(t.Context(), key, 10*money.Unit)
		if err != nil || !account.TrustsUSDC {
			t.Fatalf("%+v, %v", account, err)
		}
		if err := (Funder{Chain: funder.Chain, Treasury: key}).OpenAll(t.Context(), Channels(channels)...); err != nil {
			t.Fatal(err)
		}
		left = append(left, net.XLM(t, funder.Treasury.Address())+net.XLM(t, key.Address()))
	}
	if left[0] != left[1] || net.XLM(t, channels[2].Address()) != int64(channelXLM) {
		t.Errorf("XLM after each round: %v", left)
	}

	funder.Treasury = keypair.MustRandom()
	if _, err := funder.Open(t.Context(), funder.Treasury.Address(), money.Unit); err == nil || !strings.Contains(err.Error(), "send it at least 1 XLM") {
		t.Errorf("a treasury that does not exist: %v", err)
	}
}

func TestAThrottledFaucetFundsOneAccountAndThatOneTheRest(t *testing.T) {
	net := localnettest.Start(t)
	provider := publicnet.Serve(t, net.RPCURL, publicnet.Conditions{FriendbotEvery: time.Second})
	chain := stellarrpc.NewClient(stellarrpc.Config{URL: provider.URL, Network: stellarrpc.Testnet})
	funder := Funder{Chain: chain, HTTP: http.DefaultClient, FaucetURL: expect.Must(chain.CheckNetwork(t.Context())), Treasury: keypair.MustRandom()}
	wants := Channels(stellarrpc.ChannelSet(funder.Treasury, 0, 120))
	for range 25 { // More than can sign one transaction.
		key := keypair.MustRandom()
		wants = append(wants, Want{Address: key.Address(), XLM: 5 * money.Unit, FreeXLM: 1000 * money.Unit, TrustUSDC: key})
	}
	expect.NoError(t, funder.OpenAll(t.Context(), wants...))
	for _, want := range wants {
		if got := expect.Must(chain.Account(t.Context(), want.Address)); got.XLM < want.XLM || got.TrustsUSDC != (want.TrustUSDC != nil) {
			t.Errorf("got %+v", got)
		}
	}
	counts := provider.Take()
	expect.Equal(t, "gifts and transactions", [2]int{counts.Funded, counts.ByMethod["sendTransaction"]}, [2]int{1, 3})
}

func TestAccountsThatAnEarlierRunOpensMeanwhile(t *testing.T) {
	net := localnettest.Start(t)
	proxy, treasury := faultproxy.Start(t, net.RPCURL), net.Account(t)
	open := func(url string, count int) {
		funder := Funder{Chain: stellarrpc.NewClient(stellarrpc.Config{URL: url, Network: stellarrpc.Testnet}), Treasury: treasury}
		expect.NoError(t, funder.OpenAll(t.Context(), Channels(stellarrpc.ChannelSet(treasury, 0, count))...))
	}
	earlier := sync.OnceFunc(func() { open(net.RPCURL, 2) })
	proxy.Set(func(request faultproxy.Request) faultproxy.Fault {
		if request.RPC == "sendTransaction" {
			earlier()
		}
		return faultproxy.Fault{}
	})
	open(proxy.URL, 3)
	expect.Equal(t, "the last account's XLM", net.XLM(t, stellarrpc.ChannelSet(treasury, 0, 3)[2].Address()), int64(channelXLM))
}
