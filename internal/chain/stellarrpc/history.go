package stellarrpc

import (
	"context"
	"time"
)

// History is the range of ledgers whose events an RPC server can be asked for.
type History struct {
	// First is a little after the server's oldest ledger, since the server drops those while we read.
	First, Latest uint32
	// Since is about when First closed.
	Since time.Time
	// Whole says that the server still has the chain's first ledger.
	Whole bool
}

// historyMargin leaves out the oldest 1/200 of a history that is not whole: of seven days, 50 minutes.
const historyMargin = 200

// History asks the server how far back it goes.
func (c *Client) History(ctx context.Context) (History, error) {
	health, err := c.Health(ctx)
	if err != nil {
		return History{}, err
	}
	first, since, whole := health.OldestLedger, health.OldestLedgerCloseTime, health.OldestLedger <= 1
	if !whole {
		first += (health.LatestLedger - min(first, health.LatestLedger)) / historyMargin
		since += (health.LatestLedgerCloseTime - since) / historyMargin
	}
	return History{First: first, Latest: health.LatestLedger, Since: time.Unix(since, 0).UTC(), Whole: whole}, nil
}

// Covers says whether the history has everything from a ledger on.
func (h History) Covers(ledger uint32) bool {
	return h.Whole || h.First <= ledger
}

// Start is where to begin reading for the events from a ledger on.
func (h History) Start(from uint32) uint32 {
	return min(max(from, h.First), h.Latest)
}

// Now is the close time of the latest ledger. Deadlines go by it, and not by any machine's clock.
func (c *Client) Now(ctx context.Context) (time.Time, error) {
	health, err := c.Health(ctx)
	if err != nil || health.LatestLedgerCloseTime == 0 { // Older servers do not tell it.
		return time.Now(), err
	}
	return time.Unix(health.LatestLedgerCloseTime, 0), nil
}
