package registry

import (
	"context"
	"errors"
	"fmt"
	"time"

	rpc "github.com/stellar/go-stellar-sdk/protocols/rpc"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/stellarrpc"
)

// eventsPerPage keeps a reply under 1 MB with the longest rows.
const eventsPerPage = 400

// ErrGap reports that the RPC server no longer has all the events after a cursor. Start again
// from a Checkpoint.
var ErrGap = errors.New("the RPC server's history does not reach back to the cursor")

// ErrTooManyPages reports that CatchUp reached its limit of pages before the latest ledger.
var ErrTooManyPages = errors.New("too many pages of events are waiting")

// ChangeKind is the name of the event behind a Change.
type ChangeKind string

// The events that carry a row.
const (
	Registered ChangeKind = "registered"
	Updated    ChangeKind = "updated"
	Repriced   ChangeKind = "repriced"
	Retired    ChangeKind = "retired"
	Recorded   ChangeKind = "recorded"
	Summarized ChangeKind = "summarized"
)

// Change is one write to a row.
type Change struct {
	Kind  ChangeKind
	Agent Agent // The whole row, after the write.
	// Record is set if Kind is Recorded, Summary if it is Summarized, and Recorder for both.
	Record   *Record
	Summary  *Summary
	Recorder string

	EventID string // Unique, and sorts in the order of events.
	Ledger  uint32
	At      time.Time // When the ledger closed.
	Tx      string
}

// Cursor is a place in the contract's events. It can be stored.
type Cursor struct {
	// Ledger is where reading goes on: at its start, unless After is set.
	Ledger uint32
	// After is the server's own cursor, inside Ledger or at its end.
	After string
}

// ChangePage is a stretch of the contract's events. Even an empty one need not be the last.
type ChangePage struct {
	Changes []Change
	Next    Cursor
	// CaughtUp says that there is no later change, up to and including LatestLedger.
	CaughtUp     bool
	LatestLedger uint32
}

// Checkpoint reads every row, and gives a cursor from before the first was read. Rows can change
// while their pages are read, so they show one moment only once the changes since are applied.
func (c *Contract) Checkpoint(ctx context.Context) ([]Agent, Cursor, error) {
	agents, oldest, err := c.allPages(ctx, "list_agents")
	if err != nil {
		return nil, Cursor{}, err
	}
	return agents, Cursor{Ledger: oldest}, nil
}

// CatchUp visits each page of changes from a cursor up to the latest ledger, oldest first. It advances the cursor past
// each page that visit accepts, so after any error a later call resumes at the first page that was not handled.
// maxPages bounds how much an RPC server can make one call read.
func (c *Contract) CatchUp(ctx context.Context, cursor *Cursor, maxPages int, visit func(ChangePage) error) error {
	for range maxPages {
		page, err := c.Changes(ctx, *cursor)
		if err != nil {
			return err
		}
		if err := visit(page); err != nil {
			return err
		}
		if *cursor = page.Next; page.CaughtUp {
			return nil
		}
	}
	return fmt.Errorf("%w: over %d", ErrTooManyPages, maxPages)
}

// Changes reads one page of the changes from a cursor on, oldest first.
func (c *Contract) Changes(ctx context.Context, from Cursor) (ChangePage, error) {
	reply, err := c.events(ctx, from)
	if err != nil {
		return ChangePage{}, err
	}
	next, err := rpc.ParseCursor(reply.Cursor)
	if err != nil {
		return ChangePage{}, fmt.Errorf("the RPC server gave the cursor %.40q, which is not one", reply.Cursor)
	}
	page := ChangePage{
		Next:         Cursor{Ledger: next.Ledger, After: reply.Cursor},
		LatestLedger: reply.LatestLedger,
		// A cursor that did not move has caught up too: the local network never puts it inside an open ledger.
		CaughtUp: len(reply.Events) < eventsPerPage && (next.Ledger >= reply.LatestLedger || reply.Cursor == from.After),
	}
	for _, event := range reply.Events {
		change, ok, err := decodeChange(event)
		if err != nil {
			return ChangePage{}, fmt.Errorf("decode event %.40q: %w", event.ID, err)
		}
		if ok {
			page.Changes = append(page.Changes, change)
		}
	}
	return page, nil
}

func (c *Contract) events(ctx context.Context, from Cursor) (rpc.GetEventsResponse, error) {
	request := rpc.GetEventsRequest{
		StartLedger: from.Ledger,
		Filters:     []rpc.EventFilter{{ContractIDs: []string{c.id}}},
		Pagination:  &rpc.PaginationOptions{Limit: eventsPerPage},
	}
	if from.After != "" {
		after, err := rpc.ParseCursor(from.After)
		if err != nil {
			return rpc.GetEventsResponse{}, fmt.Errorf("read the cursor: %w", err)
		}
		request.StartLedger, request.Pagination.Cursor = 0, &after
	}

	reply, err := c.chain.Events(ctx, request)
	oldest := reply.OldestLedger
	if _, refused := errors.AsType[*stellarrpc.RPCError](err); refused && !errors.Is(err, stellarrpc.ErrUnreachable) {
		if health, err := c.chain.Health(ctx); err == nil {
			oldest = health.OldestLedger
		}
	}
	if from.Ledger < oldest {
		return reply, fmt.Errorf("%w: it starts at ledger %d, and the cursor is at %d", ErrGap, oldest, from.Ledger)
	}
	return reply, err
}

// decodeChange reports false for an event that carries no row.
func decodeChange(event rpc.EventInfo) (Change, bool, error) {
	if len(event.TopicXDR) == 0 {
		return Change{}, false, nil
	}
	var topic, data xdr.ScVal
	if err := stellarrpc.DecodeXDR(event.TopicXDR[0], &topic); err != nil {
		return Change{}, false, err
	}
	name, _ := topic.GetSym()
	change := Change{Kind: ChangeKind(name), EventID: event.ID, Ledger: uint32(event.Ledger), Tx: event.TransactionHash}
	switch change.Kind {
	case Registered, Updated, Repriced, Retired, Recorded, Summarized:
	default:
		return Change{}, false, nil
	}

	if err := stellarrpc.DecodeXDR(event.ValueXDR, &data); err != nil {
		return Change{}, false, err
	}
	var d decoder
	get := d.Fields(data)
	change.Agent = d.agent(get("agent"))
	switch change.Kind {
	case Recorded:
		change.Record, change.Recorder = new(d.record(get("record"))), d.Address(get("recorder"))
	case Summarized:
		change.Summary, change.Recorder = new(d.summary(get("summary"))), d.Address(get("recorder"))
	}
	at, err := time.Parse(time.RFC3339, event.LedgerClosedAt)
	change.At = at
	return change, true, errors.Join(d.Err, err)
}
