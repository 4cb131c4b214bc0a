package apply

import (
	"cmp"

	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/localnet/ledger"
	"souk/internal/chain/localnet/settings"
)

// state is a layer of writes with typed access. A failed read looks like an absent entry and is remembered, so the
// rules stay free of error handling; whoever made the first layer checks err before using any outcome.
type state struct {
	*ledger.Overlay
	base   ledger.Reader
	ledger ledger.Info
	err    *error
}

func newState(base ledger.Reader, info ledger.Info) *state {
	return &state{Overlay: ledger.NewOverlay(base), base: base, ledger: info, err: new(error)}
}

// layer returns a state whose writes count only once they are absorbed.
func (s *state) layer() *state {
	return &state{Overlay: ledger.NewOverlay(s), base: s, ledger: s.ledger, err: s.err}
}

func (s *state) fail(err error) { *s.err = cmp.Or(*s.err, err) }

// get returns a live or archived entry. A temporary one that has expired is absent.
func (s *state) get(key ledger.Key) ledger.Entry { return s.getFrom(s, key) }

func (s *state) getFrom(source ledger.Reader, key ledger.Key) ledger.Entry {
	entry, err := source.Entry(key)
	s.fail(err)
	if key.Temporary() && entry.Expired(s.ledger.Sequence) {
		return ledger.Entry{}
	}
	return entry
}

func (s *state) decode(entry ledger.Entry) xdr.LedgerEntry {
	if !entry.Exists() {
		return xdr.LedgerEntry{}
	}
	decoded, err := entry.Decode()
	if err != nil {
		s.fail(err)
		return xdr.LedgerEntry{}
	}
	return decoded
}

func (s *state) put(key ledger.Key, data xdr.LedgerEntryData) {
	entry := xdr.LedgerEntry{LastModifiedLedgerSeq: xdr.Uint32(s.ledger.Sequence), Data: data}
	s.Set(key, ledger.Entry{XDR: ledger.Encode(entry)})
}

// account returns a copy of the account, or nil.
func (s *state) account(id xdr.AccountId) *xdr.AccountEntry {
	return s.decode(s.get(ledger.AccountKey(id))).Data.Account
}

func (s *state) putAccount(account *xdr.AccountEntry) {
	s.put(ledger.AccountKey(account.AccountId), xdr.LedgerEntryData{Type: xdr.LedgerEntryTypeAccount, Account: account})
}

// trustline returns a copy of the trustline, or nil.
func (s *state) trustline(id xdr.AccountId, asset xdr.Asset) *xdr.TrustLineEntry {
	return s.decode(s.get(ledger.TrustlineKey(id, asset))).Data.TrustLine
}

func (s *state) putTrustline(line *xdr.TrustLineEntry) {
	data := xdr.LedgerEntryData{Type: xdr.LedgerEntryTypeTrustline, TrustLine: line}
	s.put(ledger.TrustlineKey(line.AccountId, line.Asset.ToAsset()), data)
}

// newAccount returns an account as it is created in the given ledger.
func newAccount(id xdr.AccountId, balance xdr.Int64, sequence uint32) *xdr.AccountEntry {
	return &xdr.AccountEntry{
		AccountId:  id,
		Balance:    balance,
		SeqNum:     xdr.SequenceNumber(sequence) << 32,
		Thresholds: xdr.Thresholds{1, 0, 0, 0},
	}
}

// spendable is the XLM above the account's reserve. With no offers or sponsorships, nothing else is tied up.
func spendable(account *xdr.AccountEntry) int64 {
	return int64(account.Balance) - (2+int64(account.NumSubEntries))*settings.BaseReserve
}

// useSequence records that the account sent the transaction with this sequence number.
func useSequence(account *xdr.AccountEntry, number int64, info ledger.Info) {
	account.SeqNum = xdr.SequenceNumber(number)
	v3 := xdr.AccountEntryExtensionV3{SeqLedger: xdr.Uint32(info.Sequence), SeqTime: xdr.TimePoint(info.CloseTime)}
	v2 := xdr.AccountEntryExtensionV2{
		SignerSponsoringIDs: make([]xdr.SponsorshipDescriptor, len(account.Signers)),
		Ext:                 xdr.AccountEntryExtensionV2Ext{V: 3, V3: &v3},
	}
	account.Ext = xdr.AccountEntryExt{V: 1, V1: &xdr.AccountEntryExtensionV1{Ext: xdr.AccountEntryExtensionV1Ext{V: 2, V2: &v2}}}
}
