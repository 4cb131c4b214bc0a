package publicnet

import (
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	rpc "github.com/stellar/go-stellar-sdk/protocols/rpc"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/testkit/faultproxy"
)

// laggingNode turns the network's replies into those of a node that lacks the latest ledger. It learns the past from the
// replies that go by. Where that is not enough, the reply stays as it is.
type laggingNode struct {
	mu sync.Mutex
	// versions has what each ledger key was seen to hold, oldest first. The zero value is no entry.
	versions map[string][]rpc.LedgerEntryResult
	// deployed is the latest ledger in which code was seen to be uploaded, or a contract created.
	deployed uint32
}

func (l *laggingNode) answer(request faultproxy.Request, behind bool) faultproxy.Fault {
	switch request.RPC {
	case rpc.GetLedgerEntriesMethodName:
		return faultproxy.EditResult(func(reply *rpc.GetLedgerEntriesResponse) {
			l.entries(paramsOf[rpc.GetLedgerEntriesRequest](request).Keys, reply, behind)
		})
	case rpc.GetTransactionMethodName:
		return faultproxy.EditResult(func(reply *rpc.GetTransactionResponse) { l.transaction(reply, behind) })
	}
	switch {
	case !behind:
	case request.RPC == rpc.GetHealthMethodName:
		return faultproxy.EditResult(func(reply *rpc.GetHealthResponse) {
			reply.LatestLedger, reply.LatestLedgerCloseTime = stepBack(reply.LatestLedger, reply.OldestLedger, reply.LatestLedgerCloseTime, reply.OldestLedgerCloseTime)
		})
	case request.RPC == rpc.SimulateTransactionMethodName:
		return faultproxy.EditResult(l.simulation)
	case request.RPC == rpc.GetEventsMethodName:
		return events(paramsOf[rpc.GetEventsRequest](request))
	}
	return faultproxy.Fault{}
}

func paramsOf[T any](request faultproxy.Request) (params T) {
	_ = json.Unmarshal(request.Params, &params) // The network refuses what does not decode.
	return params
}

// stepBack gives the ledger before the latest, and its close time.
func stepBack(latest, oldest uint32, latestClose, oldestClose int64) (uint32, int64) {
	if latest <= oldest {
		return latest, latestClose
	}
	return latest - 1, latestClose - (latestClose-oldestClose)/int64(latest-oldest)
}

func (l *laggingNode) entries(keys []string, reply *rpc.GetLedgerEntriesResponse, behind bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.versions == nil {
		l.versions = map[string][]rpc.LedgerEntryResult{}
	}
	past := []rpc.LedgerEntryResult{}
	for _, key := range keys {
		var entry rpc.LedgerEntryResult
		if at := slices.IndexFunc(reply.Entries, func(e rpc.LedgerEntryResult) bool { return e.KeyXDR == key }); at >= 0 {
			entry = reply.Entries[at]
		}
		seen := l.versions[key]
		if len(seen) == 0 || seen[len(seen)-1].LastModifiedLedger < entry.LastModifiedLedger {
			seen = append(seen[max(len(seen)-1, 0):], entry)
			l.versions[key] = seen
		}
		if entry.LastModifiedLedger == reply.LatestLedger {
			entry = seen[0]
			behind = behind && entry.LastModifiedLedger < reply.LatestLedger
		}
		if entry.KeyXDR != "" {
			past = append(past, entry)
		}
	}
	if behind && reply.LatestLedger > 1 {
		reply.Entries, reply.LatestLedger = past, reply.LatestLedger-1
	}
}

func (l *laggingNode) transaction(reply *rpc.GetTransactionResponse, behind bool) {
	var envelope xdr.TransactionEnvelope
	if xdr.SafeUnmarshalBase64(reply.EnvelopeXDR, &envelope) == nil {
		if invoke := envelope.Operations()[0].Body.InvokeHostFunctionOp; invoke != nil && invoke.HostFunction.InvokeContract == nil {
			l.mu.Lock()
			l.deployed = max(l.deployed, reply.Ledger)
			l.mu.Unlock()
		}
	}
	if !behind {
		return
	}
	reply.LatestLedger, reply.LatestLedgerCloseTime = stepBack(reply.LatestLedger, reply.OldestLedger, reply.LatestLedgerCloseTime, reply.OldestLedgerCloseTime)
	if reply.Ledger > reply.LatestLedger {
		reply.TransactionDetails, reply.LedgerCloseTime = rpc.TransactionDetails{Status: rpc.TransactionStatusNotFound}, 0
	}
}

func (l *laggingNode) simulation(reply *rpc.SimulateTransactionResponse) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if reply.LatestLedger = max(reply.LatestLedger, 2) - 1; l.deployed > reply.LatestLedger {
		*reply = rpc.SimulateTransactionResponse{Error: "HostError: Error(Storage, MissingValue)", LatestLedger: reply.LatestLedger}
	}
}

func events(request rpc.GetEventsRequest) faultproxy.Fault {
	if request.Pagination != nil && request.Pagination.Cursor != nil {
		request.StartLedger = request.Pagination.Cursor.Ledger
	}
	var refusal string
	edit := faultproxy.EditResult(func(reply *rpc.GetEventsResponse) {
		reply.LatestLedger, reply.LatestLedgerCloseTime = stepBack(reply.LatestLedger, reply.OldestLedger, reply.LatestLedgerCloseTime, reply.OldestLedgerCloseTime)
		if request.StartLedger > reply.LatestLedger {
			refusal = fmt.Sprintf("startLedger must be within the ledger range: %d - %d", reply.OldestLedger, reply.LatestLedger)
		}
		reply.Events = slices.DeleteFunc(reply.Events, func(event rpc.EventInfo) bool { return uint32(event.Ledger) > reply.LatestLedger })
		if cursor, err := rpc.ParseCursor(reply.Cursor); err == nil && cursor.Ledger > reply.LatestLedger {
			end := rpc.MaxCursor
			end.Ledger = reply.LatestLedger
			reply.Cursor = end.String()
		}
	})
	return faultproxy.Fault{Rewrite: func(reply *faultproxy.Reply) {
		if edit.Rewrite(reply); refusal != "" {
			*reply = *faultproxy.Error(-32600, refusal).Answer
		}
	}}
}
