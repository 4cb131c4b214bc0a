package config

import (
	"testing"

	"souk/internal/model/money"
	"souk/internal/ops/datadir"
	"souk/internal/testkit/expect"
)

func TestTrialsAreOnUnlessTheMoneyIsReal(t *testing.T) {
	for _, network := range []string{Local, Testnet, Pubnet} {
		settings, err := Settings{Network: network, RPCURL: "http://127.0.0.1:1", DailyCap: money.Unit}.Resolve(datadir.Metadata{})
		expect.NoError(t, err)
		expect.Equal(t, "trials on "+network, *settings.Trials, network != Pubnet)
	}
}
