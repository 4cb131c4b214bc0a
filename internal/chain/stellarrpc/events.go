package stellarrpc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	rpc "github.com/stellar/go-stellar-sdk/protocols/rpc"
	"github.com/stellar/go-stellar-sdk/xdr"
)

const (
	// A server scans at most widestSpan ledgers in a call, and gives up after 10 s, which a busy contract's take.
	widestSpan, narrowestSpan = 10_000, 30
	codeOutOfTime             = -32001
)

// Events gives one page of events. A short page is not the end: follow its cursor. A long history is read in ranges of
// ledgers, which narrow while the server runs out of time on them, and widen again.
func (c *Client) Events(ctx context.Context, request rpc.GetEventsRequest) (rpc.GetEventsResponse, error) {
	span := cmp.Or(c.eventSpan.Load(), widestSpan)
	long := firstLedger(request)+4*narrowestSpan <= c.ledgers.latest()
	for ; long && span > narrowestSpan; span = max(span/4, narrowestSpan) {
		reply, err := c.eventsWithin(ctx, request, span, len(c.servers.all))
		if errors.Is(err, ErrUnreachable) && !ranOutOfTime(err) {
			reply, err = c.eventsWithin(ctx, request, span, (callTries-1)*len(c.servers.all))
		}
		if !ranOutOfTime(err) || ctx.Err() != nil {
			return reply, err
		}
	}
	return c.eventsWithin(ctx, request, span, callTries*len(c.servers.all))
}

func firstLedger(request rpc.GetEventsRequest) uint32 {
	if request.Pagination != nil && request.Pagination.Cursor != nil {
		return request.Pagination.Cursor.Ledger
	}
	return request.StartLedger
}

func ranOutOfTime(err error) bool {
	refusal, refused := errors.AsType[*RPCError](err)
	return refused && refusal.Code == codeOutOfTime || errors.Is(err, context.DeadlineExceeded)
}

// eventsWithin has the server scan no more than span ledgers.
func (c *Client) eventsWithin(ctx context.Context, request rpc.GetEventsRequest, span uint32, tries int) (reply rpc.GetEventsResponse, err error) {
	ranged, after := request, ""
	if paging := request.Pagination; paging != nil && paging.Cursor != nil {
		// A cursor cannot be given an end, so its ledger is read again.
		ranged.StartLedger, ranged.Pagination = paging.Cursor.Ledger, &rpc.PaginationOptions{Limit: paging.Limit}
		after = paging.Cursor.String()
	}
	ranged.EndLedger = ranged.StartLedger + span
	if request.EndLedger == 0 && ranged.EndLedger <= c.ledgers.latest() {
		if err := callUpTo(ctx, c, tries, rpc.GetEventsMethodName, ranged, &reply); err != nil {
			return reply, err
		}
		c.eventSpan.Store(min(span+span/4, widestSpan))
		if reply.Cursor > after { // Otherwise the cursor's own ledger has filled the page.
			reply.Events = slices.DeleteFunc(reply.Events, func(event rpc.EventInfo) bool { return event.ID <= after })
			return reply, nil
		}
	}
	err = callUpTo(ctx, c, tries, rpc.GetEventsMethodName, request, &reply)
	return reply, err
}

// EachEvent visits the events of a request, which must have a page limit, up to the latest ledger. It moves the
// request's cursor on, so that a later call goes on from there. paged, if set, is called after each move.
func (c *Client) EachEvent(ctx context.Context, request *rpc.GetEventsRequest, maxPages int, visit func(rpc.EventInfo) error, paged func()) error {
	for range maxPages {
		page, err := c.Events(ctx, *request)
		if err != nil {
			return err
		}
		for _, event := range page.Events {
			if err := visit(event); err != nil {
				return fmt.Errorf("event %.40q: %w", event.ID, err)
			}
		}
		next, err := rpc.ParseCursor(page.Cursor)
		if err != nil {
			return fmt.Errorf("the RPC server gave the cursor %.40q, which is not one", page.Cursor)
		}
		// The local network never moves a cursor into its open ledger, so a cursor that has not moved also means the end.
		stoodStill := request.Pagination.Cursor != nil && *request.Pagination.Cursor == next
		request.StartLedger, request.Pagination.Cursor = 0, &next
		if paged != nil {
			paged()
		}
		if uint(len(page.Events)) < request.Pagination.Limit && (next.Ledger >= page.LatestLedger || stoodStill) {
			return nil
		}
	}
	return fmt.Errorf("there are over %d pages of events", maxPages)
}

// TransferredAmount reads the data of a token's event: an amount, or with a memo or a muxed payee, a map that has one.
func TransferredAmount(data xdr.ScVal) (int64, bool) {
	if fields, ok := data.GetMap(); ok && fields != nil {
		for _, field := range *fields {
			if field.Key.Equals(SymbolValue("amount")) {
				return AmountOf(field.Val)
			}
		}
	}
	return AmountOf(data)
}
