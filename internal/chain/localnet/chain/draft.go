package chain

import (
	"context"
	"time"

	protocol "github.com/stellar/go-stellar-sdk/protocols/rpc"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/localnet/apply"
	"souk/internal/chain/localnet/ledger"
	"souk/internal/chain/localnet/ledgerdb"
)

// draft collects the changes of the next commit.
type draft struct {
	ledgerdb.Batch
	base *Snapshot
	fees []paidFee
}

func (c *Chain) newDraft() *draft {
	base := c.latest.Load()
	return &draft{base: base, Batch: ledgerdb.Batch{From: base.Head, To: base.Head, Entries: ledger.NewOverlay(base)}}
}

// beginLedger moves on to a later ledger. Its close time never goes back, whatever the clock does.
func (d *draft) beginLedger(sequence uint32, tick time.Time) {
	d.To.Info = ledger.Info{Sequence: sequence, CloseTime: max(d.To.CloseTime, tick.Unix())}
	d.To.Tick, d.To.Transactions = tick, 0
	d.Ledgers = append(d.Ledgers, d.To)
}

// catchUp skips the empty ledgers that should have closed by now.
func (d *draft) catchUp(now time.Time, pace time.Duration) {
	switch due := now.Sub(d.To.Tick) / pace; {
	case due > 0:
		d.beginLedger(d.To.Sequence+uint32(due), d.To.Tick.Add(due*pace))
	case due < 0: // The clock was set back. Waiting for it would stall the network.
		d.To.Tick = now
	}
}

// include applies a checked transaction in the draft's latest ledger.
func (d *draft) include(ctx context.Context, engine apply.Engine, tx *apply.Tx, baseFee int64) error {
	outcome, err := engine.Apply(ctx, d.Entries, d.To.Info, tx, baseFee)
	if err != nil {
		return err
	}
	d.To.Transactions++
	d.To.TotalTransactions++
	d.fees = append(d.fees, paidFee{ledger: d.To.Sequence, soroban: tx.IsSoroban(), stroops: baseFee})

	record := ledgerdb.Transaction{
		At:        protocol.Cursor{Ledger: d.To.Sequence, Tx: d.To.Transactions},
		Hash:      tx.Hash[:],
		CloseTime: d.To.CloseTime,
		Envelope:  tx.XDR,
		Result:    ledger.Encode(outcome.Result),
		Meta:      ledger.Encode(xdr.TransactionMeta{V: 4, V4: &outcome.Meta}),
	}
	if tx.Envelope.IsFeeBump() {
		record.InnerHash = tx.InnerHash[:]
	}
	d.Transactions = append(d.Transactions, record)
	for op, meta := range outcome.Meta.Operations {
		for number, event := range meta.Events {
			stored := ledgerdb.Event{At: record.At, Hash: record.Hash, CloseTime: record.CloseTime, XDR: ledger.Encode(event)}
			stored.At.Op, stored.At.Event = uint32(op), uint32(number)
			if event.ContractId != nil {
				stored.Contract = event.ContractId[:]
			}
			d.Events = append(d.Events, stored)
		}
	}
	return nil
}

// commit makes a draft durable, and then visible.
func (c *Chain) commit(ctx context.Context, d *draft) error {
	if len(d.Ledgers) == 0 && len(d.Transactions) == 0 && d.To.Tick.Equal(d.From.Tick) {
		return nil
	}
	if err := d.base.preserve(d.Entries); err != nil {
		return err
	}
	head, err := c.cfg.Store.Commit(ctx, &d.Batch)
	if err != nil {
		return err
	}
	c.fees.add(head.Sequence, d.fees)
	c.latest.Store(d.base.follow(head, d.Entries))
	close(d.base.superseded)
	return nil
}
