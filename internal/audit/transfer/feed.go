package transfer

import (
	"context"
	"errors"
	"fmt"
	"slices"

	rpc "github.com/stellar/go-stellar-sdk/protocols/rpc"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/stellarrpc"
	"souk/internal/model/money"
)

const (
	eventsPerPage = 1000
	// One request takes five filters of five patterns, and an account needs two patterns.
	patternsPerFilter  = 5
	accountsPerRequest = 12
	// maxPages bounds what a server can make us read in one go.
	maxPages = 100_000
)

// Event is one change of USDC balances.
type Event struct {
	// ID is unique, and sorts in the order of events.
	ID string
	Tx string
	// Sender is "" for newly issued money, and Receiver for money that was burnt or clawed back.
	Sender, Receiver string
	Amount           money.Amount
}

// Feed reads the events that touch some accounts.
type Feed struct {
	// Progress, if set, is told how many ledgers have been read, on average for all the accounts.
	Progress func(ledgers uint32)

	chain *stellarrpc.Client
	start uint32
	// requests each cover some of the accounts, and move on as they are read.
	requests []rpc.GetEventsRequest
}

// NewFeed starts at a ledger.
func NewFeed(chain *stellarrpc.Client, accounts []string, start uint32) (*Feed, error) {
	feed := &Feed{chain: chain, start: start}
	one, rest := rpc.SegmentFilter{Wildcard: new(rpc.WildCardExactOne)}, rpc.SegmentFilter{Wildcard: new(rpc.WildCardZeroOrMore)}
	for some := range slices.Chunk(accounts, accountsPerRequest) {
		var patterns []rpc.TopicFilter
		for _, account := range some {
			address, err := stellarrpc.ParseAddress(account)
			if err != nil {
				return nil, err
			}
			named := rpc.SegmentFilter{ScVal: new(stellarrpc.AddressValue(address))}
			patterns = append(patterns, rpc.TopicFilter{one, named, rest}, rpc.TopicFilter{one, one, named, one})
		}
		request := rpc.GetEventsRequest{StartLedger: start, Pagination: &rpc.PaginationOptions{Limit: eventsPerPage}}
		for topics := range slices.Chunk(patterns, patternsPerFilter) {
			request.Filters = append(request.Filters, rpc.EventFilter{ContractIDs: []string{chain.Network().USDC}, Topics: topics})
		}
		feed.requests = append(feed.requests, request)
	}
	return feed, nil
}

// CatchUp visits the events since the last call. They come in no order, and one between two of the accounts may come twice.
func (f *Feed) CatchUp(ctx context.Context, visit func(Event) error) error {
	decode := func(info rpc.EventInfo) error {
		event, moves, err := decodeEvent(info)
		if err != nil || !moves {
			return err
		}
		return visit(event)
	}
	for i := range f.requests {
		if err := f.chain.EachEvent(ctx, &f.requests[i], maxPages, decode, f.tellProgress); err != nil {
			return fmt.Errorf("read the transfers of USDC: %w", err)
		}
	}
	return nil
}

func (f *Feed) tellProgress() {
	if f.Progress == nil {
		return
	}
	var read uint32
	for _, request := range f.requests {
		if cursor := request.Pagination.Cursor; cursor != nil {
			read += cursor.Ledger - min(f.start, cursor.Ledger)
		}
	}
	f.Progress(read / uint32(len(f.requests)))
}

// decodeEvent reports false for an event that moves nothing, such as an approval.
func decodeEvent(info rpc.EventInfo) (Event, bool, error) {
	var topics [3]xdr.ScVal
	for i, encoded := range info.TopicXDR[:min(len(info.TopicXDR), len(topics))] {
		if err := xdr.SafeUnmarshalBase64(encoded, &topics[i]); err != nil {
			return Event{}, false, err
		}
	}
	event := Event{ID: info.ID, Tx: info.TransactionHash}
	first, _ := stellarrpc.AddressOf(topics[1])
	second, _ := stellarrpc.AddressOf(topics[2])
	switch name, _ := topics[0].GetSym(); name {
	case "transfer":
		event.Sender, event.Receiver = first, second
	case "mint":
		event.Receiver = first
	case "burn", "clawback":
		event.Sender = first
	default:
		return Event{}, false, nil
	}
	var data xdr.ScVal
	if err := xdr.SafeUnmarshalBase64(info.ValueXDR, &data); err != nil {
		return Event{}, false, err
	}
	amount, ok := stellarrpc.TransferredAmount(data)
	if !ok {
		return Event{}, false, errors.New("it has no amount")
	}
	event.Amount = money.Amount(amount)
	return event, true, nil
}
