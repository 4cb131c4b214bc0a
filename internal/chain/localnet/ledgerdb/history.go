package ledgerdb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	protocol "github.com/stellar/go-stellar-sdk/protocols/rpc"
	"github.com/stellar/go-stellar-sdk/toid"
	"github.com/stellar/go-stellar-sdk/xdr"
)

// Transaction is an applied transaction. A ledger numbers its transactions from 1.
type Transaction struct {
	At                     protocol.Cursor
	Hash                   []byte
	InnerHash              []byte // Only of a fee bump.
	CloseTime              int64
	Envelope, Result, Meta []byte
}

// Event is a contract event of a successful transaction.
type Event struct {
	At        protocol.Cursor
	Contract  []byte
	Hash      []byte
	CloseTime int64
	XDR       []byte
}

// End is the last place in the history that the head covers. Whatever is applied later comes after it.
func (h Head) End() protocol.Cursor {
	end := protocol.MaxCursor
	end.Ledger, end.Tx = h.Sequence, h.Transactions
	return end
}

func position(at protocol.Cursor) int64 {
	return int64(at.Ledger)<<toid.LedgerShift | int64(at.Tx)<<toid.TransactionShift | int64(at.Op)
}

func cursor(position int64) protocol.Cursor {
	id := toid.Parse(position)
	return protocol.Cursor{Ledger: uint32(id.LedgerSequence), Tx: uint32(id.TransactionOrder), Op: uint32(id.OperationOrder)}
}

// Transaction finds a transaction by either of its hashes in the history that the head covers, or returns nil.
func (s *Store) Transaction(ctx context.Context, head Head, hash xdr.Hash) (*Transaction, error) {
	var t Transaction
	var at int64
	// Reading one indexed row costs less than setting up its cancellation.
	err := s.selectTransaction.QueryRowContext(context.WithoutCancel(ctx), hash[:]).
		Scan(&at, &t.Hash, &t.InnerHash, &t.CloseTime, &t.Envelope, &t.Result, &t.Meta)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return nil, fmt.Errorf("read transaction %x: %w", hash, err)
	}
	if t.At = cursor(at); err != nil || t.At.Ledger < head.Oldest.Sequence || t.At.Cmp(head.End()) > 0 {
		return nil, nil
	}
	return &t, nil
}

// EventRange selects the events after one place and up to another, of the given contracts or else of all.
type EventRange struct {
	After, Through protocol.Cursor
	Contracts      [][]byte
}

// ScanEvents passes events to visit in order, until it returns false or an error.
func (s *Store) ScanEvents(ctx context.Context, r EventRange, visit func(Event) (more bool, err error)) error {
	query := `SELECT position, number, contract, hash, close_time, event FROM events
		WHERE (position, number) > (?, ?) AND position <= ?`
	args := []any{position(r.After), r.After.Event, position(r.Through)}
	if len(r.Contracts) > 0 {
		query += " AND contract IN (?" + strings.Repeat(", ?", len(r.Contracts)-1) + ")"
		for _, contract := range r.Contracts {
			args = append(args, contract)
		}
	}
	rows, err := s.readers.QueryContext(ctx, query+" ORDER BY position, number", args...)
	if err != nil {
		return fmt.Errorf("read events: %w", err)
	}
	defer func() { _ = rows.Close() }() // rows.Err reports what matters.
	for rows.Next() {
		var e Event
		var at int64
		var number uint32
		if err := rows.Scan(&at, &number, &e.Contract, &e.Hash, &e.CloseTime, &e.XDR); err != nil {
			return fmt.Errorf("read events: %w", err)
		}
		e.At = cursor(at)
		e.At.Event = number
		if more, err := visit(e); err != nil || !more {
			return err
		}
	}
	return rows.Err()
}
