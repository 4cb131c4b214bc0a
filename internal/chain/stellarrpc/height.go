package stellarrpc

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	rpc "github.com/stellar/go-stellar-sdk/protocols/rpc"

	"souk/internal/platform/plaintext"
)

// checkHeight notes how far a reply's server has got, and gives an error for a reply that must not be acted on.
func (c *Client) checkHeight(s *server, result any, seenBefore uint32) error {
	var at ledgerRange
	// What has happened stays true, however far behind the node that tells of it.
	lasting := false
	switch reply := result.(type) {
	case *rpc.GetNetworkResponse:
		s.onNetwork.Store(reply.Passphrase == c.cfg.Network.Passphrase)
	case *rpc.GetHealthResponse:
		at = ledgerRange{reply.LatestLedger, reply.OldestLedger, reply.LatestLedgerCloseTime, reply.OldestLedgerCloseTime}
	case *rpc.GetEventsResponse:
		at = ledgerRange{reply.LatestLedger, reply.OldestLedger, reply.LatestLedgerCloseTime, reply.OldestLedgerCloseTime}
		if cursor, err := rpc.ParseCursor(reply.Cursor); err == nil && cursor.Ledger == at.latest && cursor.Tx == rpc.MaxCursor.Tx {
			c.queues.Store(true) // Nothing more can enter its latest ledger.
		}
	case *rpc.GetTransactionResponse:
		at = ledgerRange{reply.LatestLedger, reply.OldestLedger, reply.LatestLedgerCloseTime, reply.OldestLedgerCloseTime}
		if lasting = reply.Status == rpc.TransactionStatusSuccess || reply.Status == rpc.TransactionStatusFailed; !lasting && reply.Status != rpc.TransactionStatusNotFound {
			return fmt.Errorf("unknown transaction status %.40q", reply.Status)
		}
	case *rpc.SendTransactionResponse:
		at, lasting = ledgerRange{latest: reply.LatestLedger, latestClose: reply.LatestLedgerCloseTime}, true
	case *rpc.GetLedgerEntriesResponse:
		if at.latest = reply.LatestLedger; at.latest == 0 {
			return errors.New("its entries are of no ledger")
		}
	case *rpc.SimulateTransactionResponse:
		// The server's own faults, such as "preflight queue full", come in the same field as the contract's.
		if first, _, _ := strings.Cut(reply.Error, "\n"); reply.Error != "" && !strings.Contains(first, "HostError") {
			return fmt.Errorf("it could not simulate: %s", plaintext.Line(first, 300))
		}
		at.latest = reply.LatestLedger
	}
	switch far := seenBefore-at.latest > mostLag; {
	case at.latest == 0 || at.latest >= seenBefore:
	case far && at.isCurrent(time.Now()): // What we had seen was false, or the network has been reset.
		c.ledgers.forget(seenBefore)
	case lasting:
	case far:
		return fmt.Errorf("%w: at ledger %d, and we have seen %d", errFarBehind, at.latest, seenBefore)
	default:
		return fmt.Errorf("%w: at ledger %d, and we have seen %d", errBehind, at.latest, seenBefore)
	}
	c.ledgers.note(at, time.Now())
	return nil
}

var lastNumber = regexp.MustCompile(`ledger.*\D(\d{1,10})\D*$`)

// startsAhead says whether events were refused for starting after the server's latest ledger. The code is the same for
// a start that is too old, and only the message, which ends with the latest ledger, tells them apart.
func startsAhead(params any, refusal *RPCError) bool {
	request, ok := params.(rpc.GetEventsRequest)
	match := lastNumber.FindStringSubmatch(refusal.Message)
	if !ok || refusal.Code != codeInvalidRequest || match == nil {
		return false
	}
	latest, _ := strconv.ParseUint(match[1], 10, 64)
	return uint64(firstLedger(request)) > latest
}
