package stellar

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"time"

	protocol "github.com/stellar/go-stellar-sdk/protocols/rpc"
	"github.com/stellar/go-stellar-sdk/xdr"

	rpc "souk/internal/stellar"
	"souk/x402"
)

const (
	// longestLife bounds an offer's maxTimeoutSeconds, and with it the ledgers in which a payment can have been spent.
	longestLife = time.Hour
	// ledgerSlack covers RPC servers that differ in height.
	ledgerSlack = 32

	eventsPerPage = 1000
	maxEventPages = 50
)

// lifeOf is the most ledgers for which a payment of the offer may be signed.
func lifeOf(offer x402.Offer) uint32 {
	seconds := min(max(offer.MaxTimeoutSeconds, 1), int(longestLife.Seconds()))
	return rpc.Ledgers(time.Duration(seconds) * time.Second)
}

// Observe implements [x402.Chain]. It decides by which transaction spent the payment's nonce.
func (c *Chain) Observe(ctx context.Context, payment x402.Payment, hint string) (x402.Observation, error) {
	signed, err := readPayment(payment)
	if err != nil {
		return x402.Observation{}, err
	}
	if raw, err := hex.DecodeString(hint); err == nil && len(raw) == len(xdr.Hash{}) {
		seen, err := c.inspect(ctx, signed, hex.EncodeToString(raw))
		if err != nil && !errors.Is(err, rpc.ErrNotFound) || seen.State == x402.Settled || seen.State == x402.Voided {
			return seen, err
		}
	}
	entries, latest, err := c.client.Entries(ctx, rpc.NonceKey(signed.from, signed.nonce), archivalKey)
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
		return x402.Observation{State: x402.Open, Remaining: time.Duration(signed.expiry-latest) * rpc.LedgerTime}, nil
	case latest-earliest < nonceMemory(entries[1]):
		return x402.Observation{State: x402.Expired}, nil
	}
	// The nonce's entry would have lapsed by now, so its absence proves nothing. Only history can tell.
	return c.search(ctx, signed, earliest, signed.expiry, x402.Expired)
}

var archivalKey = xdr.LedgerKey{
	Type:          xdr.LedgerEntryTypeConfigSetting,
	ConfigSetting: &xdr.LedgerKeyConfigSetting{ConfigSettingId: xdr.ConfigSettingIdConfigSettingStateArchival},
}

// nonceMemory is for how many ledgers the chain surely keeps a spent nonce. It is a setting, which differs between
// networks and can be voted up, so half of it is held back for a nonce that was spent under an earlier value.
func nonceMemory(archival *rpc.Entry) uint32 {
	if archival == nil || archival.Data.ConfigSetting == nil || archival.Data.ConfigSetting.StateArchivalSettings == nil {
		return 0
	}
	return uint32(archival.Data.ConfigSetting.StateArchivalSettings.MinTemporaryTtl) / 2
}

// inspect says what one transaction did with the payment's nonce: Open if nothing.
func (c *Chain) inspect(ctx context.Context, payment signedTransfer, hash string) (x402.Observation, error) {
	result, err := c.client.Transaction(ctx, hash)
	if err != nil {
		return x402.Observation{}, fmt.Errorf("stellar: transaction %s: %w", hash, err)
	}
	envelope, err := result.Envelope()
	if result.Success && err != nil {
		return x402.Observation{State: x402.Unclear}, nil // What we cannot read proves neither that it did nor that it did not.
	}
	if !result.Success || !namesNonce(envelope, payment) {
		return x402.Observation{State: x402.Open}, nil
	}
	seen := x402.Observation{State: x402.Voided, Transaction: hash, Fee: result.Fee}
	// A transaction may carry authorizations that it does not use. Only a bare transfer is sure to have used this one.
	done, err := readSignedTransfer(envelope)
	if err != nil || !done.asset.Equals(payment.asset) {
		seen.State = x402.Unclear
	} else if done.to.Equals(payment.to) && done.amount == payment.amount {
		seen.State = x402.Settled
	}
	return seen, nil
}

func namesNonce(envelope xdr.TransactionEnvelope, payment signedTransfer) bool {
	for _, operation := range envelope.Operations() {
		invoke := operation.Body.InvokeHostFunctionOp
		if invoke != nil && slices.ContainsFunc(invoke.Auth, func(entry xdr.SorobanAuthorizationEntry) bool {
			credentials, ok := rpc.AddressCredentials(entry)
			return ok && int64(credentials.Nonce) == payment.nonce && credentials.Address.Equals(payment.from)
		}) {
			return true
		}
	}
	return false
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
		seen, err := c.inspect(ctx, payment, hash)
		if err != nil || seen.State == x402.Settled || seen.State == x402.Voided {
			return seen, err
		}
		if seen.State == x402.Unclear && best.Transaction == "" {
			best = seen
		}
	}
	return best, nil
}

func transfersBetween(from, to xdr.ScAddress) protocol.TopicFilter {
	return protocol.TopicFilter{
		{ScVal: new(rpc.SymbolValue(transferFunction))},
		{ScVal: new(rpc.AddressValue(from))},
		{ScVal: new(rpc.AddressValue(unmuxed(to)))},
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
			if err := xdr.SafeUnmarshalBase64(event.ValueXDR, &data); err != nil {
				return nil, fmt.Errorf("stellar: decode a transfer event: %w", err)
			}
			if amount, _ := rpc.TransferredAmount(data); amount == payment.amount || amount == 0 {
				hashes = append(hashes, event.TransactionHash)
			}
		}
		if len(page.Events) < eventsPerPage { // The range is well within what one call scans.
			return hashes, nil
		}
		cursor, err := protocol.ParseCursor(page.Cursor)
		if err != nil {
			return nil, fmt.Errorf("stellar: read the events' cursor: %w", err)
		}
		request.StartLedger, request.Pagination.Cursor = 0, &cursor
	}
	return nil, fmt.Errorf("stellar: the payer made over %d transfers in the payment's life", maxEventPages*eventsPerPage)
}
