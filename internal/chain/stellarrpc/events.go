package stellarrpc

import (
	"context"
	"fmt"

	rpc "github.com/stellar/go-stellar-sdk/protocols/rpc"
	"github.com/stellar/go-stellar-sdk/xdr"
)

// EachEvent visits the events of a request, which must have a page limit, up to the latest ledger. It moves the
// request's cursor on, so that a later call goes on from there.
func (c *Client) EachEvent(ctx context.Context, request *rpc.GetEventsRequest, maxPages int, visit func(rpc.EventInfo) error) error {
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
