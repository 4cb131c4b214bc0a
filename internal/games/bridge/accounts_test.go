package bridge

import (
	"context"
	"net/http"
	"testing"

	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/internal/chain/funding"
	"souk/internal/chain/localnet/localnettest"
	"souk/internal/chain/stellarrpc"
	"souk/internal/games/world"
	"souk/internal/model/money"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/publicnet"
)

func TestTheCitysAccountsTakeOneGiftAndABadOneHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	net := localnettest.Start(t)
	provider := publicnet.Serve(t, net.RPCURL, publicnet.Conditions{})
	chain := stellarrpc.NewClient(stellarrpc.Config{URL: provider.URL, Network: stellarrpc.Testnet})
	manager, own, poor, stranger := net.Account(t), keypair.MustRandom(), keypair.MustRandom(), keypair.MustRandom().Address()
	expect.Must(funding.Funder{Chain: chain, Treasury: manager}.Open(t.Context(), poor.Address(), money.Unit))

	held, good := map[string]*keypair.Full{poor.Address(): poor}, []string{own.Address()}
	for range 25 { // More than can sign one transaction.
		key := keypair.MustRandom()
		held[key.Address()], good = key, append(good, key.Address())
	}
	b := &Bridge{cfg: Config{
		Registry: Registry{Key: own},
		Funder:   funding.Funder{Chain: chain, HTTP: http.DefaultClient, FaucetURL: expect.Must(chain.CheckNetwork(t.Context())), Treasury: manager},
		HeldKey: func(_ context.Context, address string) (*keypair.Full, error) {
			if held[address] == nil {
				return nil, world.ErrUnknownPlayer
			}
			return held[address], nil
		},
	}}
	bad := []string{poor.Address(), stranger, "no address"}
	unpayable := b.prepare(t.Context(), append(bad, good...))

	for i, account := range expect.Must(chain.Accounts(t.Context(), good...)) {
		expect.NoError(t, unpayable[good[i]])
		expect.Equal(t, "trusts USDC", account.TrustsUSDC, true)
	}
	for _, payee := range bad {
		expect.Equal(t, payee+" is payable", unpayable[payee] == nil, false)
	}
	expect.Equal(t, "gifts of the faucet", provider.Take().Funded, 1)
}
