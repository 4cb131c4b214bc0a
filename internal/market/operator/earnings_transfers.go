package operator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	rpc "github.com/stellar/go-stellar-sdk/protocols/rpc"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/stellarrpc"
	"souk/internal/model/money"
)

const (
	eventsPerPage = 1000
	maxEventPages = 5000
)

// transfersTo lists the USDC that others have sent to an address, from a ledger on.
func transfersTo(ctx context.Context, chain *stellarrpc.Client, payee string, first uint32) ([]Sale, error) {
	address, err := stellarrpc.ParseAddress(payee)
	if err != nil {
		return nil, err
	}
	anything := rpc.SegmentFilter{Wildcard: new(rpc.WildCardExactOne)}
	topics := rpc.TopicFilter{{ScVal: new(stellarrpc.SymbolValue("transfer"))}, anything, {ScVal: new(stellarrpc.AddressValue(address))}, anything}
	request := rpc.GetEventsRequest{
		StartLedger: first, Pagination: &rpc.PaginationOptions{Limit: eventsPerPage},
		Filters: []rpc.EventFilter{{ContractIDs: []string{chain.Network().USDC}, Topics: []rpc.TopicFilter{topics}}},
	}
	var received []Sale
	err = chain.EachEvent(ctx, &request, maxEventPages, func(event rpc.EventInfo) error {
		sale, err := readTransfer(event)
		if sale.Payee = payee; sale.Amount > 0 && sale.Payer != payee {
			received = append(received, sale)
		}
		return err
	}, nil)
	return received, err
}

func readTransfer(event rpc.EventInfo) (Sale, error) {
	var from, data xdr.ScVal
	if len(event.TopicXDR) < 2 {
		return Sale{}, errors.New("it names no sender")
	}
	at, err := time.Parse(time.RFC3339, event.LedgerClosedAt)
	if err = errors.Join(err, stellarrpc.DecodeXDR(event.TopicXDR[1], &from), stellarrpc.DecodeXDR(event.ValueXDR, &data)); err != nil {
		return Sale{}, err
	}
	payer, _ := stellarrpc.AddressOf(from)
	// A transfer with a memo or to a muxed address carries a map. No job is paid so, and it reads as zero.
	amount, _ := stellarrpc.AmountOf(data)
	return Sale{At: at.UTC(), Amount: money.Amount(amount), Payer: payer, Tx: event.TransactionHash}, nil
}

// isPayment tells an x402 payment, which is a contract call, from a wallet's ordinary one.
func (r EarningsReader) isPayment(ctx context.Context, tx string) (bool, error) {
	result, err := r.Chain.Transaction(ctx, tx)
	if errors.Is(err, stellarrpc.ErrNotFound) {
		return false, nil // It has just left the server's history.
	} else if err != nil {
		return false, fmt.Errorf("read the transaction %s: %w", tx, err)
	}
	envelope, err := result.Envelope()
	if err != nil {
		return false, fmt.Errorf("read the transaction %s: %w", tx, err)
	}
	return slices.ContainsFunc(envelope.Operations(), func(op xdr.Operation) bool { return op.Body.InvokeHostFunctionOp != nil }), nil
}
