package operator

import (
	"context"
	"errors"
	"time"

	rpc "github.com/stellar/go-stellar-sdk/protocols/rpc"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/stellarrpc"
	"souk/internal/model/money"
)

const (
	eventsPerPage = 1000
	maxEventPages = 5000
	// slidingLedgers is how many of the RPC server's oldest ledgers are skipped, since it drops them while we read.
	slidingLedgers = 60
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
	if err = errors.Join(err, xdr.SafeUnmarshalBase64(event.TopicXDR[1], &from), xdr.SafeUnmarshalBase64(event.ValueXDR, &data)); err != nil {
		return Sale{}, err
	}
	payer, _ := stellarrpc.AddressOf(from)
	// A transfer with a memo or to a muxed address carries a map. No job is paid so, and it reads as zero.
	amount, _ := stellarrpc.AmountOf(data)
	return Sale{At: at.UTC(), Amount: money.Amount(amount), Payer: payer, Tx: event.TransactionHash}, nil
}
