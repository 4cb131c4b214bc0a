package custody

import (
	"context"
	"errors"
	"fmt"
	"slices"

	rpc "github.com/stellar/go-stellar-sdk/protocols/rpc"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/stellarrpc"
)

const (
	eventsPerPage = 400
	maxEventPages = 100_000
)

// Change is one write to a job or a channel.
type Change[T any] struct {
	// After is the whole job or channel, after the write.
	After T
	// ToBuyer and ToPayee are what the write paid out.
	ToBuyer, ToPayee int64
	Tx               string
	Ledger           uint32
}

// Changes visits every write from a ledger on, oldest first, or with an id only the writes to that entry. It starts no
// earlier than the RPC server's history does, and gives the range that it covered. The last ledger may gain more.
func (c *contract[T]) Changes(ctx context.Context, from uint32, only *Hash, visit func(Change[T]) error) (first, last uint32, err error) {
	history, err := c.chain.History(ctx)
	if err != nil {
		return 0, 0, err
	}
	topics := rpc.TopicFilter{{ScVal: new(stellarrpc.SymbolValue("changed"))}, {Wildcard: new(rpc.WildCardExactOne)}}
	if only != nil {
		topics[1] = rpc.SegmentFilter{ScVal: new(only.value())}
	}
	first = history.Start(from)
	request := rpc.GetEventsRequest{
		StartLedger: first,
		Filters:     []rpc.EventFilter{{ContractIDs: []string{c.id}, Topics: []rpc.TopicFilter{topics}}},
		Pagination:  &rpc.PaginationOptions{Limit: eventsPerPage},
	}
	return first, history.Latest, c.chain.EachEvent(ctx, &request, maxEventPages, func(event rpc.EventInfo) error {
		var id, data xdr.ScVal
		if len(event.TopicXDR) != len(topics) {
			return errors.New("it has other topics than were asked for")
		}
		if err := errors.Join(stellarrpc.DecodeXDR(event.TopicXDR[1], &id), stellarrpc.DecodeXDR(event.ValueXDR, &data)); err != nil {
			return err
		}
		change, err := c.change(id, data, event.TransactionHash, uint32(event.Ledger))
		if err != nil {
			return err
		}
		return visit(change)
	}, nil)
}

// ChangesOf gives the writes that a transaction made.
func (c *contract[T]) ChangesOf(result stellarrpc.Result) (changes []Change[T], err error) {
	for _, encoded := range slices.Concat(result.Details.Events.ContractEventsXDR...) {
		var event xdr.ContractEvent
		if err := stellarrpc.DecodeXDR(encoded, &event); err != nil {
			return nil, fmt.Errorf("decode an event of %s: %w", result.Hash, err)
		}
		if body := event.Body.V0; event.ContractId != nil && *event.ContractId == *c.address.ContractId && body != nil && len(body.Topics) == 2 {
			change, err := c.change(body.Topics[1], body.Data, result.Hash, result.Ledger)
			if err != nil {
				return nil, err
			}
			changes = append(changes, change)
		}
	}
	return changes, nil
}

func (c *contract[T]) change(id, data xdr.ScVal, tx string, ledger uint32) (Change[T], error) {
	var d stellarrpc.Decoder
	get := d.Fields(data)
	change := Change[T]{
		After: c.decode(&d, d.Hash(id), get(c.entry)), ToBuyer: d.Amount(get("to_buyer")), ToPayee: d.Amount(get("to_payee")),
		Tx: tx, Ledger: ledger,
	}
	return change, d.Err
}
