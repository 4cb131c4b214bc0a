package stellarrpc_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stellar/go-stellar-sdk/keypair"
	rpc "github.com/stellar/go-stellar-sdk/protocols/rpc"
	"github.com/stellar/go-stellar-sdk/txnbuild"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/localnet/localnettest"
	"souk/internal/chain/stellarrpc"
	"souk/internal/testkit/faultproxy"
)

const (
	send = "sendTransaction"
	poll = "getTransaction"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// rig is a client that pays one unit of USDC at a time, through a faulty proxy.
type rig struct {
	net      *localnettest.Net
	proxy    *faultproxy.Proxy
	client   *stellarrpc.Client
	from, to *keypair.Full
	opening  int64

	mu      sync.Mutex
	built   []stellarrpc.Signed
	charges []int64
	refusal error
}

func newRig(t *testing.T, net *localnettest.Net) *rig {
	r := &rig{net: net, proxy: faultproxy.Start(t, net.RPCURL), from: net.Account(t), to: net.Account(t)}
	r.opening = net.USDC(t, r.to.Address())
	r.client = stellarrpc.NewClient(stellarrpc.Config{URL: r.proxy.URL, Network: stellarrpc.Testnet, MaxInclusionFee: 5000, Fees: r})
	return r
}

func (r *rig) Reserve(context.Context, int64) (func(int64), error) {
	return func(fee int64) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.charges = append(r.charges, fee)
	}, r.refusal
}

func (r *rig) draft() stellarrpc.Draft {
	return stellarrpc.Draft{
		Operations: []xdr.Operation{stellarrpc.Pay(xdr.MustMuxedAddress(r.to.Address()), stellarrpc.Testnet.USDCAsset(), 1)},
		BeforeSend: func(signed stellarrpc.Signed) error {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.built = append(r.built, signed)
			return nil
		},
	}
}

// pay submits one payment, and checks how it ends.
func (r *rig) pay(t *testing.T, want error) (stellarrpc.Result, string) {
	t.Helper()
	result, err := r.client.Submit(t.Context(), r.from, r.draft())
	if !errors.Is(err, want) || result.Success != (want == nil) {
		t.Errorf("got %+v (%v), want %v", result.Code, err, want)
	}
	return result, fmt.Sprint(err)
}

func (r *rig) want(t *testing.T, builds int, payments int64) {
	t.Helper()
	if got := r.net.USDC(t, r.to.Address()) - r.opening; got != payments || len(r.built) != builds {
		t.Errorf("%d payments landed of %d built, want %d of %d", got, len(r.built), payments, builds)
	}
}

// direct is a client that bypasses the proxy.
func (r *rig) direct() *stellarrpc.Client {
	return stellarrpc.NewClient(stellarrpc.Config{URL: r.net.RPCURL, Network: stellarrpc.Testnet})
}

func status(name string) faultproxy.Fault { return faultproxy.Result(`{"status":"` + name + `"}`) }

func refusal(code xdr.TransactionResultCode) faultproxy.Fault {
	encoded := must(xdr.MarshalBase64(xdr.TransactionResult{Result: xdr.TransactionResultResult{Code: code}}))
	return faultproxy.Result(`{"status":"ERROR","errorResultXdr":"` + encoded + `"}`)
}

func sentEnvelope(request faultproxy.Request) (encoded string, envelope xdr.TransactionEnvelope) {
	var params rpc.SendTransactionRequest
	if err := errors.Join(json.Unmarshal(request.Params, &params), xdr.SafeUnmarshalBase64(params.Transaction, &envelope)); err != nil {
		panic(err)
	}
	return params.Transaction, envelope
}

func TestOneEnvelopeLandsOnceThroughFaults(t *testing.T) {
	t.Parallel()
	net := localnettest.Start(t)
	type fault = faultproxy.Fault
	notFound := faultproxy.EditResult(func(reply *rpc.GetTransactionResponse) {
		reply.TransactionDetails = rpc.TransactionDetails{Status: rpc.TransactionStatusNotFound}
	})
	lagging := faultproxy.Result(`{"status":"NOT_FOUND"}`)
	meta := func(encoded string) fault {
		return faultproxy.EditResult(func(reply *rpc.GetTransactionResponse) { reply.ResultMetaXDR = encoded })
	}
	for name, c := range map[string]struct{ sends, polls []fault }{
		"no fault":                    {},
		"try again later":             {sends: []fault{status("TRY_AGAIN_LATER"), status("TRY_AGAIN_LATER")}},
		"duplicate":                   {sends: []fault{faultproxy.EditResult(func(reply *rpc.SendTransactionResponse) { reply.Status = "DUPLICATE" })}},
		"unknown status":              {sends: []fault{status("MAYBE"), status("ERROR")}},
		"server's trouble":            {sends: []fault{faultproxy.Error(-32603, "no"), faultproxy.Status(502, "")}},
		"throttled":                   {sends: []fault{faultproxy.Status(429, "")}},
		"request lost":                {sends: []fault{{DropRequest: true}}},
		"reply lost":                  {sends: []fault{{DropReply: true}}},
		"sent twice":                  {sends: []fault{{Repeat: 1}}},
		"right sequence refused once": {sends: []fault{refusal(xdr.TransactionResultCodeTxBadSeq)}},
		"our own copy took the sequence": {
			sends: []fault{{DropReply: true}, refusal(xdr.TransactionResultCodeTxBadSeq)}, polls: slices.Repeat([]fault{lagging}, 20),
		},
		"refused after a copy landed": {
			sends: []fault{{DropReply: true}, refusal(xdr.TransactionResultCodeTxInsufficientFee)}, polls: slices.Repeat([]fault{lagging}, 20),
		},
		"dropped from the queue": {sends: []fault{status("PENDING")}},
		"slow to show":           {polls: []fault{faultproxy.Status(502, ""), notFound, notFound, notFound, status("ODD"), faultproxy.Result("null")}},
		"meta of version 3":      {polls: []fault{meta(must(xdr.MarshalBase64(xdr.TransactionMeta{V: 3, V3: &xdr.TransactionMetaV3{}})))}},
		"unreadable meta":        {polls: []fault{meta("AAAACQ==")}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, net)
			r.proxy.Set(faultproxy.Next(send, c.sends...), faultproxy.Next(poll, c.polls...))
			result, _ := r.pay(t, nil)
			r.want(t, 1, 1)
			if result.Hash != r.built[0].Hash || !slices.Equal(r.charges, []int64{100}) || r.proxy.Count(send) < len(c.sends) {
				t.Errorf("%s landed after %d sends and was charged %v", result.Hash, r.proxy.Count(send), r.charges)
			}
		})
	}
}

func TestRefusalsAndFailures(t *testing.T) {
	t.Parallel()
	r := newRig(t, localnettest.Start(t))
	for says, fault := range map[string]faultproxy.Fault{
		"TxInsufficientBalance": refusal(xdr.TransactionResultCodeTxInsufficientBalance),
		"RPC error -32602":      faultproxy.Error(-32602, "no"),
	} {
		r.proxy.Set(faultproxy.Next(send, fault))
		if _, err := r.pay(t, stellarrpc.ErrRejected); !strings.Contains(err, says) {
			t.Errorf("%q does not say %s", err, says)
		}
	}
	r.want(t, 2, 0)

	r.from = r.net.AccountWithoutTrustline(t)
	if _, err := r.pay(t, stellarrpc.ErrFailed); !strings.Contains(err, "SrcNoTrust") || !slices.Equal(r.charges, []int64{0, 0, 100}) {
		t.Errorf("it failed with %q, and the charges are %v", err, r.charges)
	}
	r.refusal = errors.New("today's fees are spent")
	r.pay(t, r.refusal)
	r.from = keypair.MustRandom()
	r.pay(t, stellarrpc.ErrNoAccount)
	r.want(t, 3, 0)
}

func TestTransactionNeverIncluded(t *testing.T) {
	t.Parallel()
	net := localnettest.Start(t)
	// swallow accepts a transaction that never lands, while time passes.
	swallow := func(passes time.Duration) faultproxy.Rule {
		fault := status("PENDING")
		fault.Rewrite = func(*faultproxy.Reply) { net.Advance(passes) }
		return faultproxy.Every(send, fault)
	}
	r := newRig(t, net)
	r.proxy.Set(swallow(2 * time.Minute))
	r.pay(t, stellarrpc.ErrRejected)

	for name, passes := range map[string]time.Duration{"within its time bound": 0, "beyond the server's history": 8 * 24 * time.Hour} {
		ctx, giveUp := context.WithCancel(t.Context())
		r.proxy.Set(swallow(passes), faultproxy.Next(poll, faultproxy.Fault{}, faultproxy.Fault{}, faultproxy.Fault{
			Rewrite: func(*faultproxy.Reply) { giveUp() },
		}))
		result, err := r.client.Submit(ctx, r.from, r.draft())
		if !errors.Is(err, stellarrpc.ErrUnknown) || result.Hash != r.built[len(r.built)-1].Hash {
			t.Errorf("%s: got %q (%v), want an unknown outcome with its hash", name, result.Hash, err)
		}
		giveUp()
	}
	r.want(t, 3, 0)
	if !slices.Equal(r.charges, []int64{0}) {
		t.Errorf("the charges are %v, want the fees of unknown outcomes to stay reserved", r.charges)
	}
}

func TestSequenceTakenByAnotherProcess(t *testing.T) {
	t.Parallel()
	r := newRig(t, localnettest.Start(t))
	interlope := sync.OnceFunc(func() {
		must(r.direct().Submit(t.Context(), r.from, stellarrpc.Draft{Operations: []xdr.Operation{stellarrpc.Trust(stellarrpc.Testnet.USDCAsset())}}))
	})
	r.proxy.Set(func(request faultproxy.Request) faultproxy.Fault {
		if request.RPC == send {
			interlope()
		}
		return faultproxy.Fault{}
	})
	r.pay(t, nil)
	r.want(t, 2, 1)
}

func TestTransactionInAStrangersFeeBumpIsNotRunAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t, localnettest.Start(t))
	var once sync.Once
	r.proxy.Set(func(request faultproxy.Request) faultproxy.Fault {
		if request.RPC == send {
			once.Do(func() {
				encoded, _ := sentEnvelope(request)
				ours, _ := must(txnbuild.TransactionFromXDR(encoded)).FeeBump()
				theirs := must(txnbuild.NewFeeBumpTransaction(txnbuild.FeeBumpTransactionParams{
					Inner: ours.InnerTransaction(), FeeAccount: r.to.Address(), BaseFee: 1000,
				}))
				signed := must(must(theirs.Sign(stellarrpc.Testnet.Passphrase, r.to)).Base64())
				must(r.net.Client.SendTransaction(t.Context(), rpc.SendTransactionRequest{Transaction: signed}))
			})
		}
		return faultproxy.Fault{}
	})
	must(stellarrpc.NewChannelPool(r.client, r.net.AccountWithoutTrustline(t), r.from).Submit(t.Context(), r.draft()))
	r.want(t, 1, 1)
}

func TestSubmissionsOfOneAccountTakeTurns(t *testing.T) {
	t.Parallel()
	r := newRig(t, localnettest.Start(t, localnettest.Options{LedgerClose: 20 * time.Millisecond}))
	r.proxy.Set(faultproxy.Next(send, faultproxy.Fault{}, refusal(xdr.TransactionResultCodeTxBadSeq)))
	var payers sync.WaitGroup
	for range 10 {
		payers.Go(func() { r.pay(t, nil) })
	}
	payers.Wait()
	r.want(t, 10, 10)
}

func TestBids(t *testing.T) {
	t.Parallel()
	net := localnettest.Start(t)
	stats := func(p10, p90 uint64) faultproxy.Fault {
		return faultproxy.EditResult(func(reply *rpc.GetFeeStatsResponse) {
			reply.InclusionFee.P10, reply.InclusionFee.P90 = p10, p90
			reply.SorobanInclusionFee.P90 = 999
		})
	}
	for name, c := range map[string]struct {
		stats faultproxy.Fault
		least uint32 // The lowest bid that the network takes.
		bids  []int64
		says  string // Of a refusal.
	}{
		"a quiet network":          {stats: stats(0, 0), bids: []int64{100}},
		"the going rate":           {stats: stats(100, 200), least: 200, bids: []int64{200}},
		"held to the ceiling":      {stats: stats(100, 90_000), bids: []int64{5000}},
		"no statistics":            {stats: faultproxy.Error(-32601, "no"), least: 200, bids: []int64{100, 1000}},
		"all above the ceiling":    {stats: stats(60_000, 90_000), says: "60000 stroops or more to get into a ledger, and the ceiling is 5000"},
		"outbid up to the ceiling": {stats: stats(100, 100), least: 60_000, bids: []int64{100, 1000, 5000}, says: "the ceiling is 5000"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, net)
			r.proxy.Set(faultproxy.Every("getFeeStats", c.stats), func(request faultproxy.Request) faultproxy.Fault {
				if request.RPC == send {
					if _, envelope := sentEnvelope(request); envelope.Fee() < c.least {
						return refusal(xdr.TransactionResultCodeTxInsufficientFee)
					}
				}
				return faultproxy.Fault{}
			})
			if c.says == "" {
				r.pay(t, nil)
			} else if _, err := r.pay(t, stellarrpc.ErrFeeTooHigh); !strings.Contains(err, c.says) {
				t.Errorf("%q does not say %q", err, c.says)
			}
			if !slices.EqualFunc(r.built, c.bids, func(signed stellarrpc.Signed, bid int64) bool { return signed.MaxFee == bid }) {
				t.Errorf("it built %+v, want bids of %v", r.built, c.bids)
			}
		})
	}
}
