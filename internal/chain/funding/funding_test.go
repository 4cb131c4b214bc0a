package funding

import (
	"strings"
	"testing"

	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/internal/chain/localnet/localnettest"
	"souk/internal/chain/stellarrpc"
	"souk/internal/model/money"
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
		if err := funder.OpenChannels(t.Context(), key, channels); err != nil {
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
