package stellar

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	protocol "github.com/stellar/go-stellar-sdk/protocols/rpc"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/stellarrpc"
	"souk/x402"
)

const (
	// longestAcceptedLife bounds an offer's maxTimeoutSeconds, and with it the ledgers in which a payment can have been spent.
	longestAcceptedLife = time.Hour
	// ledgerSlack covers RPC servers that differ in height.
	ledgerSlack = 32

	eventsPerPage = 1000
	maxEventPages = 50
)

// lifeOf is the most ledgers for which a payment of the offer may be signed: by a payer who takes ledgers to be quick.
func lifeOf(offer x402.Offer) uint32 {
	return stellarrpc.Ledgers(timeoutOf(offer), stellarrpc.FastestLedgerTime)
}

func timeoutOf(offer x402.Offer) time.Duration {
	return time.Duration(min(max(offer.MaxTimeoutSeconds, 1), int(longestAcceptedLife.Seconds()))) * time.Second
}

// Observe implements [x402.Chain]. It decides by which transaction spent the payment's nonce.
func (c *Chain) Observe(ctx context.Context, payment x402.Payment, hint string) (x402.Observation, error) {
	signed, err := c.readPayment(payment)
	if err != nil {
		return x402.Observation{}, err
	}
	if stellarrpc.IsHash(hint) {
		hinted, err := c.readSpender(ctx, hint, signed.from)
		if err != nil && !errors.Is(err, stellarrpc.ErrNotFound) {
			return x402.Observation{}, err
		}
		if seen := hinted.effectOn(signed); seen.State == x402.Settled || seen.State == x402.Voided {
			return seen, nil
		}
	}
	entries, latest, err := c.client.Entries(ctx, stellarrpc.NonceKey(signed.from, signed.nonce), archivalKey)
	if err != nil {
		return x402.Observation{}, err
	}
	earliest := max(signed.expiry-min(lifeOf(payment.Accepted)+ledgerSlack, signed.expiry), 1)
	switch spent := entries[0]; {
	case spent != nil && spent.Modified != 0:
		return c.search(ctx, signed, spent.Modified, spent.Modified, x402.Unclear)
	case spent != nil:
		return c.search(ctx, signed, earliest, min(latest, signed.expiry), x402.Unclear)
	case latest <= signed.expiry:
		return x402.Observation{State: x402.Open, Remaining: time.Duration(signed.expiry-latest) * c.client.Pace()}, nil
	case latest-earliest < nonceRetention(entries[1]):
		return x402.Observation{State: x402.Expired}, nil
	}
	// The nonce's entry would have lapsed by now, so its absence proves nothing. Only history can tell.
	return c.search(ctx, signed, earliest, signed.expiry, x402.Expired)
}

var archivalKey = xdr.LedgerKey{
	Type:          xdr.LedgerEntryTypeConfigSetting,
	ConfigSetting: &xdr.LedgerKeyConfigSetting{ConfigSettingId: xdr.ConfigSettingIdConfigSettingStateArchival},
}

// nonceRetention is for how many ledgers the chain surely keeps a spent nonce. The network's setting may have been
// raised since a nonce was spent, so only half of it is relied on.
func nonceRetention(archival *stellarrpc.Entry) uint32 {
	if archival == nil || archival.Data.ConfigSetting == nil || archival.Data.ConfigSetting.StateArchivalSettings == nil {
		return 0
	}
	return uint32(archival.Data.ConfigSetting.StateArchivalSettings.MinTemporaryTtl) / 2
}

// search looks through a range of ledgers for the transaction that spent the nonce. ifNone is the state if none did.
func (c *Chain) search(ctx context.Context, payment signedTransfer, first, last uint32, ifNone x402.State) (x402.Observation, error) {
	health, err := c.client.Health(ctx)
	if err != nil {
		return x402.Observation{}, err
	}
	if health.OldestLedger > last {
		return x402.Observation{State: x402.Unclear}, nil
	}
	if health.OldestLedger > first {
		first, ifNone = health.OldestLedger, x402.Unclear
	}
	hashes, err := c.likelySpenders(ctx, payment, first, last)
	if err != nil {
		return x402.Observation{}, err
	}
	best := x402.Observation{State: ifNone}
	for _, hash := range slices.Backward(hashes) {
		candidate, err := c.cachedSpender(ctx, hash, payment.from)
		if err != nil {
			return x402.Observation{}, err
		}
		seen := candidate.effectOn(payment)
		if seen.State == x402.Settled || seen.State == x402.Voided {
			return seen, nil
		}
		if seen.State == x402.Unclear && best.Transaction == "" {
			best = seen
		}
	}
	return best, nil
}

func transfersBetween(from, to xdr.ScAddress) protocol.TopicFilter {
	return protocol.TopicFilter{
		{ScVal: new(stellarrpc.SymbolValue(transferFunction))},
		{ScVal: new(stellarrpc.AddressValue(from))},
		{ScVal: new(stellarrpc.AddressValue(unmuxed(to)))},
		{Wildcard: new(protocol.WildCardExactOne)}, // The asset's name.
	}
}

// likelySpenders lists the transactions in which the payer sent the payee or itself the payment's amount, or nothing.
func (c *Chain) likelySpenders(ctx context.Context, payment signedTransfer, first, last uint32) ([]string, error) {
	request := protocol.GetEventsRequest{
		StartLedger: first,
		Filters: []protocol.EventFilter{{
			ContractIDs: []string{text(payment.asset)},
			Topics:      []protocol.TopicFilter{transfersBetween(payment.from, payment.to), transfersBetween(payment.from, payment.from)},
		}},
		Pagination: &protocol.PaginationOptions{Limit: eventsPerPage},
	}
	var hashes []string
	for range maxEventPages {
		page, err := c.client.Events(ctx, request)
		if err != nil {
			return nil, err
		}
		if page.LatestLedger < last {
			return nil, fmt.Errorf("stellar: the RPC server has not reached ledger %d", last)
		}
		for _, event := range page.Events {
			if uint32(event.Ledger) > last {
				return hashes, nil
			}
			var data xdr.ScVal
			if err := stellarrpc.DecodeXDR(event.ValueXDR, &data); err != nil {
				return nil, fmt.Errorf("stellar: decode a transfer event: %w", err)
			}
			if amount, _ := stellarrpc.TransferredAmount(data); amount == payment.amount || amount == 0 {
				hashes = append(hashes, event.TransactionHash)
			}
		}
		cursor, err := protocol.ParseCursor(page.Cursor)
		if err != nil {
			return nil, fmt.Errorf("stellar: read the events' cursor: %w", err)
		}
		// A short page is the end only if its range was not narrowed. The local network keeps a cursor out of its open ledger.
		stoodStill := request.Pagination.Cursor != nil && *request.Pagination.Cursor == cursor
		if len(page.Events) < eventsPerPage && (cursor.Ledger > last || cursor.Ledger >= page.LatestLedger || stoodStill) {
			return hashes, nil
		}
		request.StartLedger, request.Pagination.Cursor = 0, &cursor
	}
	return nil, fmt.Errorf("stellar: the payer made over %d transfers in the payment's life", maxEventPages*eventsPerPage)
}
