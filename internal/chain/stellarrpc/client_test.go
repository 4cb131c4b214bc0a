package stellarrpc_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/stellar/go-stellar-sdk/keypair"
	rpc "github.com/stellar/go-stellar-sdk/protocols/rpc"
	"github.com/stellar/go-stellar-sdk/strkey"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/localnet/localnettest"
	"souk/internal/chain/stellarrpc"
	"souk/internal/testkit/faultproxy"
)

func TestCheckNetwork(t *testing.T) {
	t.Parallel()
	net := localnettest.Start(t)
	if faucet, err := stellarrpc.NewClient(stellarrpc.Config{URL: net.RPCURL, Network: stellarrpc.Testnet}).CheckNetwork(t.Context()); faucet != net.FriendbotURL {
		t.Errorf("the faucet is %q (%v)", faucet, err)
	}
	_, err := stellarrpc.NewClient(stellarrpc.Config{URL: net.RPCURL, Network: stellarrpc.Pubnet}).CheckNetwork(t.Context())
	if err == nil || !strings.Contains(err.Error(), stellarrpc.Testnet.Passphrase) {
		t.Errorf("another network gives %v", err)
	}
}

func TestInvoke(t *testing.T) {
	t.Parallel()
	r := newRig(t, localnettest.Start(t))
	value := func(key *keypair.Full) xdr.ScVal {
		return stellarrpc.AddressValue(must(stellarrpc.ParseAddress(key.Address())))
	}
	transfer := func(amount int64) xdr.HostFunction {
		return stellarrpc.Call(must(stellarrpc.ParseAddress(stellarrpc.Testnet.USDC)), "transfer", value(r.from), value(r.to), stellarrpc.AmountValue(amount))
	}
	if _, err := r.client.Invoke(t.Context(), r.to, transfer(1)); !errors.Is(err, stellarrpc.ErrWrongSigner) {
		t.Errorf("another's key gives %v", err)
	}
	_, err := r.client.Invoke(t.Context(), r.from, transfer(1e15))
	if code, _ := stellarrpc.ContractCode(err); code != 10 || strings.Contains(err.Error(), "\n") {
		t.Errorf("too much gives %v", err)
	}

	// The local network restores entries within the invocation, so the proxy asks for the older, separate step.
	r.proxy.Set(
		faultproxy.Next("simulateTransaction", faultproxy.EditResult(func(reply *rpc.SimulateTransactionResponse) {
			reply.RestorePreamble = &rpc.RestorePreamble{TransactionDataXDR: must(xdr.MarshalBase64(xdr.SorobanTransactionData{ResourceFee: 50_000}))}
		})),
		faultproxy.Every("getFeeStats", faultproxy.EditResult(func(reply *rpc.GetFeeStatsResponse) { reply.SorobanInclusionFee.P90 = 321 })),
	)
	envelope := must(must(r.client.Invoke(t.Context(), r.from, transfer(1))).Envelope())
	if bid := int64(envelope.Fee()) - int64(envelope.V1.Tx.Ext.SorobanData.ResourceFee); bid != 321 || len(r.charges) != 2 {
		t.Errorf("it bid %d, in %d transactions", bid, len(r.charges))
	}
	r.want(t, 0, 1)
}

func TestUSDCIsTheIssuersContract(t *testing.T) {
	for _, network := range []stellarrpc.Network{stellarrpc.Testnet, stellarrpc.Pubnet} {
		id := must(network.USDCAsset().ContractID(network.Passphrase))
		if got := strkey.MustEncode(strkey.VersionByteContract, id[:]); got != network.USDC {
			t.Errorf("on %s it is %s", network.ID, got)
		}
	}
}

func TestChannelKeysFollowFromTheSponsors(t *testing.T) {
	sponsor := keypair.MustRandom()
	var addresses []string
	for _, key := range slices.Concat(stellarrpc.ChannelSet(sponsor, 0, 2), stellarrpc.ChannelSet(sponsor, 0, 3), stellarrpc.ChannelSet(keypair.MustRandom(), 0, 1)) {
		addresses = append(addresses, key.Address())
	}
	if !slices.Equal(addresses[:2], addresses[2:4]) || len(slices.Compact(slices.Sorted(slices.Values(addresses)))) != 4 {
		t.Errorf("got %v, want a larger pool to keep the first two, and all others to differ", addresses)
	}
}
