package stellarrpc_test

import (
	"encoding/json"
	"slices"
	"sync"
	"testing"
	"time"

	rpc "github.com/stellar/go-stellar-sdk/protocols/rpc"

	"souk/internal/chain/custody"
	"souk/internal/chain/localnet/localnettest"
	"souk/internal/chain/stellarrpc"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/faultproxy"
)

func TestALongHistoryIsReadInRangesThatTheServerCanScan(t *testing.T) {
	t.Parallel()
	net := localnettest.Start(t)
	for range 3 {
		net.Account(t)
		net.Account(t)
		net.Advance(8 * time.Hour)
	}
	net.Account(t)
	read := func(url string, limit uint) (ids []string) {
		client := stellarrpc.NewClient(stellarrpc.Config{URL: url, Network: stellarrpc.Testnet})
		request := rpc.GetEventsRequest{StartLedger: must(client.Health(t.Context())).OldestLedger, Pagination: &rpc.PaginationOptions{Limit: limit}}
		expect.NoError(t, client.EachEvent(t.Context(), &request, 1000, func(event rpc.EventInfo) error {
			ids = append(ids, event.ID)
			return nil
		}, nil))
		return ids
	}
	all := read(net.RPCURL, 1000)
	if len(all) < 7 || !slices.IsSorted(all) || len(slices.Compact(slices.Clone(all))) != len(all) {
		t.Fatalf("the events are %v", all)
	}
	if got := read(net.RPCURL, 1); !slices.Equal(got, all) {
		t.Errorf("one to a page, it read %v, want %v", got, all)
	}

	latest := must(stellarrpc.NewClient(stellarrpc.Config{URL: net.RPCURL, Network: stellarrpc.Testnet}).Health(t.Context())).LatestLedger
	proxy := faultproxy.Start(t, net.RPCURL)
	proxy.Set(faultproxy.Next("getEvents", faultproxy.Error(-32603, "could not read from the database")), func(request faultproxy.Request) faultproxy.Fault {
		var asked rpc.GetEventsRequest
		if request.RPC != "getEvents" || json.Unmarshal(request.Params, &asked) != nil {
			return faultproxy.Fault{}
		}
		if asked.Pagination.Cursor != nil {
			asked.StartLedger = asked.Pagination.Cursor.Ledger
		}
		if asked.EndLedger == 0 {
			asked.EndLedger = latest
		}
		if asked.EndLedger > asked.StartLedger+1000 {
			return faultproxy.Error(-32001, "request exceeded processing limit threshold")
		}
		return faultproxy.Fault{}
	})
	if got := read(proxy.URL, 1000); !slices.Equal(got, all) {
		t.Errorf("from a server that can scan 1,000 ledgers, it read %v, want %v", got, all)
	}
}

func TestAContractsHistoryIsReadWhileTheServerDropsItsOldestLedgers(t *testing.T) {
	t.Parallel()
	r := newRig(t, localnettest.Start(t))
	r.net.Advance(8 * 24 * time.Hour)
	slide := sync.OnceFunc(func() { r.net.Advance(time.Minute) })
	r.proxy.Set(func(request faultproxy.Request) faultproxy.Fault {
		if request.RPC == "getEvents" {
			slide()
		}
		return faultproxy.Fault{}
	})
	contract := must(custody.EscrowAt(r.client, stellarrpc.Testnet.USDC, nil))
	first, last, err := contract.Changes(t.Context(), 0, nil, func(custody.Change[custody.Job]) error { return nil })
	if read := time.Duration(last-first) * stellarrpc.LedgerTime; err != nil || read < 167*time.Hour {
		t.Errorf("it read %s of the seven days: %v", read, err)
	}
}
