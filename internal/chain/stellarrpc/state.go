package stellarrpc

import (
	"context"
	"errors"
	"fmt"
	"slices"

	rpc "github.com/stellar/go-stellar-sdk/protocols/rpc"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/model/money"
)

// MaxKeys is the most entries that one call reads.
const MaxKeys = 200

// baseReserve is the XLM that an account must keep for each of its ledger entries, and twice for itself. No RPC method
// tells it, and it has not changed since 2018.
const baseReserve = money.Unit / 2

// ErrNoAccount reports an account that has not been created.
var ErrNoAccount = errors.New("the account does not exist")

// Entry is one ledger entry.
type Entry struct {
	Data xdr.LedgerEntryData
	// Modified is the ledger that last wrote it.
	Modified uint32
}

// Entries reads up to MaxKeys entries as of one ledger. They come in the order of their keys, nil where there is none.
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
	Exists   bool
	Sequence int64
	XLM      money.Amount
	// Reserve is the XLM that it cannot spend: its minimum balance, and what its open offers are selling.
	Reserve    money.Amount
	TrustsUSDC bool
	USDC       money.Amount
	// Ledger is the ledger at which the account was read.
	Ledger uint32
}

// Account reads an account (G…) and its USDC trustline.
func (c *Client) Account(ctx context.Context, address string) (Account, error) {
	accounts, err := c.Accounts(ctx, address)
	if err != nil {
		return Account{}, err
	}
	return accounts[0], nil
}

// Accounts reads several accounts, in one call for each hundred.
func (c *Client) Accounts(ctx context.Context, addresses ...string) (accounts []Account, err error) {
	for batch := range slices.Chunk(addresses, MaxKeys/2) {
		var keys []xdr.LedgerKey
		for _, address := range batch {
			id, err := xdr.AddressToAccountId(address)
			if err != nil {
				return nil, fmt.Errorf("%.70q is not a Stellar account", address)
			}
			keys = append(keys,
				xdr.LedgerKey{Type: xdr.LedgerEntryTypeAccount, Account: &xdr.LedgerKeyAccount{AccountId: id}},
				xdr.LedgerKey{Type: xdr.LedgerEntryTypeTrustline, TrustLine: &xdr.LedgerKeyTrustLine{
					AccountId: id, Asset: c.cfg.Network.USDCAsset().ToTrustLineAsset(),
				}},
			)
		}
		entries, ledger, err := c.Entries(ctx, keys...)
		if err != nil {
			return nil, err
		}
		for pair := range slices.Chunk(entries, 2) {
			accounts = append(accounts, readAccount(pair[0], pair[1], ledger))
		}
	}
	return accounts, nil
}

func readAccount(entry, trustline *Entry, ledger uint32) Account {
	account := Account{Ledger: ledger}
	if entry != nil && entry.Data.Account != nil {
		account.Exists = true
		account.Sequence = int64(entry.Data.Account.SeqNum)
		account.XLM = money.Amount(entry.Data.Account.Balance)
		account.Reserve = reserveOf(entry.Data.Account)
	}
	if trustline != nil && trustline.Data.TrustLine != nil {
		account.TrustsUSDC = true
		account.USDC = money.Amount(trustline.Data.TrustLine.Balance)
	}
	return account
}

func reserveOf(account *xdr.AccountEntry) money.Amount {
	entries := 2 + int64(account.NumSubEntries) + int64(account.NumSponsoring()) - int64(account.NumSponsored())
	return money.Amount(entries)*baseReserve + money.Amount(account.Liabilities().Selling)
}

// MemoRequired says whether an account refuses payments that have no memo, by SEP-29. An exchange's does, since the
// memo names the customer.
func (c *Client) MemoRequired(ctx context.Context, account xdr.AccountId) (bool, error) {
	key := xdr.LedgerKey{Type: xdr.LedgerEntryTypeData, Data: &xdr.LedgerKeyData{AccountId: account, DataName: "config.memo_required"}}
	entries, _, err := c.Entries(ctx, key)
	if err != nil || entries[0] == nil || entries[0].Data.Data == nil {
		return false, err
	}
	return string(entries[0].Data.Data.DataValue) == "1", nil
}
