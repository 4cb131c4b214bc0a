package chain

import (
	"cmp"
	"context"
	"time"

	"github.com/stellar/go-stellar-sdk/toid"

	"souk/internal/chain/localnet/apply"
	"souk/internal/chain/localnet/ledger"
	"souk/internal/chain/localnet/ledgerdb"
	"souk/internal/chain/localnet/settings"
)

// maxBatch bounds how many others a caller waits for before the shared commit.
const maxBatch = 64

// request is a submission; with no transaction, it only asks for due ledgers to be closed.
type request struct {
	tx      *apply.Tx
	receipt Receipt
	err     error
	done    chan struct{}
}

func (c *Chain) write(ctx context.Context) {
	defer close(c.stopped)
	for {
		var nextLedger <-chan time.Time
		if len(c.queue.waiting) > 0 {
			nextLedger = time.After(min(c.pace, c.latest.Load().Tick.Add(c.pace).Sub(c.now())))
		}
		var batch []*request
		select {
		case <-ctx.Done():
			return
		case first := <-c.requests:
			batch = c.gather(first)
		case <-nextLedger:
		}
		c.serve(context.WithoutCancel(ctx), batch)
	}
}

func (c *Chain) gather(first *request) []*request {
	batch := []*request{first}
	for len(batch) < maxBatch {
		select {
		case next := <-c.requests:
			batch = append(batch, next)
		default:
			return batch
		}
	}
	return batch
}

func (c *Chain) serve(ctx context.Context, batch []*request) {
	d, now := c.newDraft(), c.now()
	for len(c.queue.waiting) > 0 && now.Sub(d.To.Tick) >= c.pace {
		c.closeLedger(ctx, d)
	}
	d.catchUp(now, c.pace)

	submit := c.applyAtOnce
	if c.queues() {
		submit = c.enqueue
	}
	for _, r := range batch {
		if r.tx != nil {
			r.receipt, r.err = submit(ctx, d, r.tx)
		}
	}

	err := c.commit(ctx, d)
	if err != nil {
		c.cfg.Logger.Error("the local network dropped transactions that it could not store", "error", err)
		c.queue = queue{} // The queued transactions were checked against state that was not committed.
	}
	for _, r := range batch {
		r.receipt.Head, r.err = c.latest.Load().Head, cmp.Or(r.err, err)
		close(r.done)
	}
}

func (c *Chain) applyAtOnce(ctx context.Context, d *draft, tx *apply.Tx) (Receipt, error) {
	if d.To.Transactions >= toid.TransactionMask-1 { // An event's id has no room for more.
		return Receipt{Status: TryAgainLater}, nil
	}
	rejection, err := c.cfg.Engine.Check(ctx, d.Entries, d.To.Info, tx, 0)
	if err != nil || rejection != nil {
		return Receipt{Status: Rejected, Rejection: rejection}, err
	}
	return Receipt{Status: Pending}, d.include(ctx, c.cfg.Engine, tx, settings.BaseFee)
}

// Next returns the ledger in which a transaction would run if it were submitted at the given head.
func (c *Chain) Next(head ledgerdb.Head) ledger.Info {
	if !c.queues() {
		return head.Info
	}
	return ledger.Info{Sequence: head.Sequence + 1, CloseTime: max(head.CloseTime, head.Tick.Add(c.pace).Unix())}
}

// Final reports whether nothing more can enter the latest ledger.
func (c *Chain) Final() bool { return c.queues() }
