package rpc

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"time"

	protocol "github.com/stellar/go-stellar-sdk/protocols/rpc"
	"github.com/stellar/go-stellar-sdk/strkey"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/localnet/ledgerdb"
)

const (
	defaultEventLimit = 100
	maxEventLimit     = 10_000
	maxScannedLedgers = 10_000
	maxPageBytes      = 4 << 20 // The most events at the largest size would not fit in memory.
)

func (s *Server) getEvents(ctx context.Context, c call, params protocol.GetEventsRequest) (*protocol.GetEventsResponse, error) {
	if err := cmp.Or(checkFormat(params.Format), params.Valid(maxEventLimit)); err != nil {
		return nil, invalidParams("%v", err)
	}
	paging := cmp.Or(params.Pagination, &protocol.PaginationOptions{})
	scan, err := s.eventRange(c.Head, params, paging.Cursor)
	if err != nil {
		return nil, err
	}
	reply := protocol.GetEventsResponse{
		Events:                []protocol.EventInfo{},
		Cursor:                scan.Through.String(),
		LatestLedger:          c.Sequence,
		LatestLedgerCloseTime: c.CloseTime,
		OldestLedger:          c.Oldest.Sequence,
		OldestLedgerCloseTime: c.Oldest.CloseTime,
	}
	limit, size := cmp.Or(paging.Limit, defaultEventLimit), 0
	err = s.cfg.Store.ScanEvents(ctx, scan, func(stored ledgerdb.Event) (bool, error) {
		var event xdr.ContractEvent
		if err := event.UnmarshalBinary(stored.XDR); err != nil {
			return false, fmt.Errorf("decode event %s: %w", stored.At, err)
		}
		if !params.Matches(xdr.DiagnosticEvent{InSuccessfulContractCall: true, Event: event}) {
			return true, nil
		}
		reply.Events = append(reply.Events, eventInfo(stored, event))
		size += len(stored.XDR)
		if uint(len(reply.Events)) == limit || size >= maxPageBytes {
			reply.Cursor = stored.At.String()
			return false, nil
		}
		return true, nil
	})
	return &reply, err
}

func (s *Server) eventRange(head ledgerdb.Head, params protocol.GetEventsRequest, cursor *protocol.Cursor) (ledgerdb.EventRange, error) {
	after := *cmp.Or(cursor, &protocol.Cursor{Ledger: params.StartLedger}) // No event is in transaction 0.
	if after.Ledger < head.Oldest.Sequence || after.Ledger > head.Sequence {
		// Clients read the range out of this message, so it has Stellar RPC's form.
		message := fmt.Sprintf("startLedger must be within the ledger range: %d - %d", head.Oldest.Sequence, head.Sequence)
		return ledgerdb.EventRange{}, &fault{codeInvalidRequest, message}
	}
	through := protocol.MaxCursor
	through.Ledger = min(after.Ledger+maxScannedLedgers-1, head.Sequence)
	if params.EndLedger != 0 {
		through.Ledger = min(through.Ledger, params.EndLedger-1)
	}
	// A cursor at the end of an open ledger would make its reader miss the ledger's later events.
	if through.Ledger == head.Sequence && !s.cfg.Chain.Final() {
		through = head.End()
	}
	return ledgerdb.EventRange{After: after, Through: through, Contracts: filteredContracts(params.Filters)}, nil
}

// filteredContracts returns the only contracts that valid filters can match, or nil if they can match any.
func filteredContracts(filters []protocol.EventFilter) [][]byte {
	var contracts [][]byte
	for _, filter := range filters {
		if len(filter.ContractIDs) == 0 {
			return nil
		}
		for _, id := range filter.ContractIDs {
			contracts = append(contracts, strkey.MustDecode(strkey.VersionByteContract, id))
		}
	}
	return contracts
}

func eventInfo(stored ledgerdb.Event, event xdr.ContractEvent) protocol.EventInfo {
	info := protocol.EventInfo{
		EventType:                protocol.GetEventTypeFromEventTypeXDR()[event.Type],
		Ledger:                   int32(stored.At.Ledger),
		LedgerClosedAt:           time.Unix(stored.CloseTime, 0).UTC().Format(time.RFC3339),
		ID:                       stored.At.String(),
		OpIndex:                  stored.At.Op,
		TxIndex:                  stored.At.Tx,
		TransactionHash:          hex.EncodeToString(stored.Hash),
		InSuccessfulContractCall: true,
		TopicXDR:                 each(event.Body.V0.Topics, xdrToBase64),
		ValueXDR:                 xdrToBase64(event.Body.V0.Data),
	}
	if stored.Contract != nil {
		info.ContractID = strkey.MustEncode(strkey.VersionByteContract, stored.Contract)
	}
	return info
}
