// Package settings holds the local network's identity, and mainnet's limits and fees.
//
// The Soroban figures are those that the Stellar Development Foundation's Laboratory listed for mainnet in late 2026.
package settings

import (
	"sync"

	"github.com/stellar/go-stellar-sdk/network"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/localnet/ledger"
)

// The network's identity is testnet's, because the official x402 clients know no private network.
const (
	Passphrase = network.TestNetworkPassphrase
	USDCIssuer = "GBBD47IF6LWK7P7MDEVSCWR7DPUWV3NY3DTQEVFL4NAT4AQH3ZLLFLA5"
	Protocol   = 28
)

// USDC returns the asset that the faucet gives.
func USDC() xdr.Asset { return xdr.MustNewCreditAsset("USDC", USDCIssuer) }

// Classic settings. Amounts are in stroops.
const (
	Unit                = 10_000_000 // Stroops in one XLM, and in one unit of any classic asset.
	TotalXLM            = 100_000_000_000 * Unit
	BaseFee             = 100
	BaseReserve         = Unit / 2
	MaxSubentries       = 1000
	LedgerMaxOperations = 1000
)

// Limits of one Soroban transaction.
const (
	TxMaxInstructions     = 400_000_000
	TxMaxMemoryBytes      = 40 << 20
	TxMaxFootprintEntries = 400
	TxMaxDiskReadEntries  = 200
	TxMaxDiskReadBytes    = 200_000
	TxMaxWriteEntries     = 200
	TxMaxWriteBytes       = 132_096
	TxMaxEventBytes       = 16_384 // The return value counts too.
	TxMaxBytes            = 132_096
)

// Limits of all the Soroban transactions in one ledger.
const (
	LedgerMaxTransactions    = 2000
	LedgerMaxInstructions    = 580_000_000
	LedgerMaxDiskReadEntries = 2000
	LedgerMaxDiskReadBytes   = 400_000
	LedgerMaxWriteEntries    = 2000
	LedgerMaxWriteBytes      = 297_000
	LedgerMaxBytes           = 864_000
)

// Limits of one entry. Lifetimes are in ledgers.
const (
	MaxWasmBytes     = 131_072
	MaxKeyBytes      = 250
	MaxDataBytes     = 65_536
	MinTemporaryTTL  = 17_280
	MinPersistentTTL = 2_073_600
	MaxTTL           = 3_110_400
)

// stateSizeBytes is the mean size of mainnet's live Soroban state, which sets the price of rent.
const stateSizeBytes = 1_427_839_203

// Entries reads the config-setting ledger entries. They come from this package and are never stored, so that a later
// release can follow mainnet without migrating anyone's data.
type Entries struct{}

// Entry implements [ledger.Reader].
func (Entries) Entry(key ledger.Key) (ledger.Entry, error) { return encodedEntries()[key], nil }

var encodedEntries = sync.OnceValue(func() map[ledger.Key]ledger.Entry {
	entries := map[ledger.Key]ledger.Entry{}
	for _, setting := range all() {
		key := xdr.LedgerKey{
			Type:          xdr.LedgerEntryTypeConfigSetting,
			ConfigSetting: &xdr.LedgerKeyConfigSetting{ConfigSettingId: setting.ConfigSettingId},
		}
		data := xdr.LedgerEntryData{Type: xdr.LedgerEntryTypeConfigSetting, ConfigSetting: &setting}
		entries[ledger.KeyOf(key)] = ledger.Entry{XDR: ledger.Encode(xdr.LedgerEntry{LastModifiedLedgerSeq: 1, Data: data})}
	}
	return entries
})
