package stellarrpc

import (
	"context"
	"errors"
	"fmt"

	rpc "github.com/stellar/go-stellar-sdk/protocols/rpc"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/model/money"
)

// ErrNoAccount reports an account that has not been created.
var ErrNoAccount = errors.New("the account does not exist")

// Entry is one ledger entry.
type Entry struct {
	Data xdr.LedgerEntryData
	// Modified is the ledger that last wrote it.
	Modified uint32
}

// Entries reads up to 200 entries as of one ledger. They come in the order of their keys, nil where there is none.
func (c *Client) Entries(ctx context.Context, keys ...xdr.LedgerKey) (entries []*Entry, ledger uint32, err error) {
	var request rpc.GetLedgerEntriesRequest
	for _, key := range keys {
		encoded, err := key.MarshalBinaryBase64()
		if err != nil {
			return nil, 0, fmt.Errorf("encode a ledger key: %w", err)
		}
		request.Keys = append(request.Keys, encoded)
	}
	var reply rpc.GetLedgerEntriesResponse
	if err := call(ctx, c, rpc.GetLedgerEntriesMethodName, request, &reply); err != nil {
		return nil, 0, err
	}
	if reply.LatestLedger == 0 {
		return nil, 0, fmt.Errorf("%w: its entries are of no ledger", ErrUnreachable)
	}
	found := make(map[string]*Entry, len(reply.Entries))
	for _, result := range reply.Entries {
		entry := &Entry{Modified: result.LastModifiedLedger}
		if err := DecodeXDR(result.DataXDR, &entry.Data); err != nil {
			return nil, 0, fmt.Errorf("decode a ledger entry: %w", err)
		}
		found[result.KeyXDR] = entry
	}
	for _, key := range request.Keys {
		entries = append(entries, found[key])
	}
	return entries, reply.LatestLedger, nil
}

// Account is what the chain knows of an address.
type Account struct {
	Exists     bool
	Sequence   int64
	XLM        money.Amount
	TrustsUSDC bool
	USDC       money.Amount
	// Ledger is the ledger at which the account was read.
	Ledger uint32
}

// Account reads an account (G…) and its USDC trustline.
func (c *Client) Account(ctx context.Context, address string) (Account, error) {
	id, err := xdr.AddressToAccountId(address)
	if err != nil {
		return Account{}, fmt.Errorf("%.70q is not a Stellar account", address)
	}
	entries, ledger, err := c.Entries(ctx,
		xdr.LedgerKey{Type: xdr.LedgerEntryTypeAccount, Account: &xdr.LedgerKeyAccount{AccountId: id}},
		xdr.LedgerKey{Type: xdr.LedgerEntryTypeTrustline, TrustLine: &xdr.LedgerKeyTrustLine{
			AccountId: id, Asset: c.cfg.Network.USDCAsset().ToTrustLineAsset(),
		}},
	)
	if err != nil {
		return Account{}, err
	}
	account := Account{Ledger: ledger}
	if entry := entries[0]; entry != nil && entry.Data.Account != nil {
		account.Exists = true
		account.Sequence = int64(entry.Data.Account.SeqNum)
		account.XLM = money.Amount(entry.Data.Account.Balance)
	}
	if entry := entries[1]; entry != nil && entry.Data.TrustLine != nil {
		account.TrustsUSDC = true
		account.USDC = money.Amount(entry.Data.TrustLine.Balance)
	}
	return account, nil
}
