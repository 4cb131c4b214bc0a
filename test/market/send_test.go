package market

import (
	"strings"
	"testing"
	"time"

	rpc "github.com/stellar/go-stellar-sdk/protocols/rpc"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/localnet/localnettest"
	"souk/internal/chain/stellarrpc"
	"souk/internal/model/money"
	"souk/internal/model/wire"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/faultproxy"
	"souk/internal/testkit/souktest"
)

func TestSendMindsMemosAndReserves(t *testing.T) {
	t.Parallel()
	net := localnettest.Start(t)
	chain := stellarrpc.NewClient(stellarrpc.Config{URL: net.RPCURL, Network: stellarrpc.Testnet})
	key := net.Account(t)
	exchange := key.Address()
	expect.Must(chain.Submit(t.Context(), key, stellarrpc.Draft{Operations: []xdr.Operation{{Body: xdr.OperationBody{
		Type: xdr.OperationTypeManageData, ManageDataOp: &xdr.ManageDataOp{DataName: "config.memo_required", DataValue: &xdr.DataValue{'1'}},
	}}}}))
	user := souktest.New(t, "SOUK_RPC_URL="+net.RPCURL)
	wallet := souktest.JSON[wire.Wallet](user, "wallet", "fund")
	send := func(args ...string) souktest.Result { return user.Run(append([]string{"wallet", "send"}, args...)...) }

	expect.Contains(t, send(exchange, "1").Stderr, "SEP-29", "--memo")
	expect.Contains(t, send(exchange, "1", "--memo", strings.Repeat("é", 15)).Stderr, "30 bytes")
	expect.Contains(t, send(exchange, "1", "--memo", "").Stderr, "empty")
	expect.Contains(t, send(exchange, "1", "--memo", "12 ").Stderr, "space")
	expect.Contains(t, send(exchange, "1", "--memo", "x", "--memo-type", "id").Stderr, "whole number")
	most := wallet.XLM - usdc("1.5") - stellarrpc.MinInclusionFee
	expect.Contains(t, send(exchange, (most+1).String(), "--asset", "XLM", "--memo", "1").Stderr, "at most "+most.String(), "reserve of 1.5")
	expect.Equal(t, "XLM after the refusals", money.Amount(net.XLM(t, wallet.Address)), wallet.XLM)

	muxed := expect.Must(xdr.MuxedAccountFromAccountId(exchange, 7))
	for _, c := range []struct {
		args []string
		want xdr.Memo
	}{
		{[]string{exchange, "--memo", "18446744073709551615"}, xdr.MemoID(1<<64 - 1)},
		{[]string{exchange, "--memo", "007"}, xdr.MemoText("007")},
		{[]string{exchange, "--memo", "42", "--memo-type", "text"}, xdr.MemoText("42")},
		{[]string{muxed.Address()}, xdr.Memo{}},
	} {
		result := souktest.JSON[struct{ Tx string }](user, append(append([]string{"wallet", "send"}, c.args...), "1")...)
		memo := expect.Must(expect.Must(chain.Transaction(t.Context(), result.Tx)).Envelope()).Memo()
		expect.Equal(t, strings.Join(c.args, " "), expect.Must(xdr.MarshalBase64(memo)), expect.Must(xdr.MarshalBase64(c.want)))
	}
	user.Must("wallet", "send", exchange, (most - 4*stellarrpc.MinInclusionFee).String(), "--asset", "XLM", "--memo", "1")
	expect.Contains(t, send(exchange, "1", "--memo", "1").Stderr, "cannot pay the fee", "reserve of 1.5")
}

// pubnetWallet is a user whose RPC server claims to be pubnet's, and the command that sends it XLM. The local network
// behind the server refuses what is signed for pubnet, so the proxy's count tells whether anything was sent.
func pubnetWallet(t *testing.T) (user *souktest.User, proxy *faultproxy.Proxy, send []string) {
	net := localnettest.Start(t)
	proxy = faultproxy.Start(t, net.RPCURL)
	proxy.Set(faultproxy.Every("getNetwork", faultproxy.EditResult(func(reply *rpc.GetNetworkResponse) {
		reply.Passphrase, reply.FriendbotURL = stellarrpc.Pubnet.Passphrase, ""
	})))
	user = souktest.New(t, "SOUK_NETWORK=pubnet", "SOUK_RPC_URL="+proxy.URL, "SOUK_DAILY_CAP=1")
	net.Fund(t, souktest.JSON[wire.Wallet](user, "wallet").Address)
	return user, proxy, []string{"wallet", "send", net.Account(t).Address(), "2", "--asset", "XLM", "--memo", "77"}
}

func TestAScriptSendsOnPubnetOnlyWithYes(t *testing.T) {
	t.Parallel()
	user, proxy, send := pubnetWallet(t)
	refused := user.StartWithInput(strings.NewReader("y\n"), send...).Wait()
	expect.Contains(t, refused.Stderr, "2 XLM to "+send[2], `id memo "77"`, "--yes")
	expect.Equal(t, "exit status and transactions", [2]int{refused.Status, proxy.Count("sendTransaction")}, [2]int{2, 0})
	user.Run(append(send, "--yes")...)
	expect.Equal(t, "transactions with --yes", proxy.Count("sendTransaction"), 1)
}

func TestAuditTellsItsProgressThroughAPassingError(t *testing.T) {
	t.Parallel()
	net := localnettest.Start(t)
	proxy := faultproxy.Start(t, net.RPCURL)
	user := souktest.New(t, "SOUK_RPC_URL="+proxy.URL)
	user.Must("ask", "2+2")
	net.Advance(3 * 24 * time.Hour)
	net.Account(t)

	told, pages := make(chan struct{}), 0
	outOfTime := faultproxy.Error(-32001, "request exceeded processing limit threshold")
	proxy.Set(func(request faultproxy.Request) faultproxy.Fault {
		if request.RPC != "getEvents" || !strings.Contains(string(request.Params), stellarrpc.Testnet.USDC) {
			return faultproxy.Fault{}
		}
		if pages++; pages != 3 {
			return faultproxy.Fault{}
		}
		select {
		case <-told:
		case <-t.Context().Done():
		}
		return outOfTime
	})
	audit := user.Start("audit")
	audit.Await("Reading USDC transfers: ")
	close(told)
	expect.Contains(t, audit.Wait().Stdout, "No difference")
}
