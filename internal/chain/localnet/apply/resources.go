package apply

import (
	"context"
	"fmt"
	"slices"

	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/localnet/ledger"
	"souk/internal/chain/localnet/settings"
)

// maxResourceFee is the protocol's bound, which keeps sums of fees far from overflow.
const maxResourceFee = 1 << 50

// sorobanFault returns what is wrong with a Soroban transaction's declarations, or "".
func (c *check) sorobanFault(ctx context.Context) string {
	tx := c.tx
	for _, find := range []func(*Tx) string{invocationFault, limitFault, footprintFault} {
		if fault := find(tx); fault != "" {
			return fault
		}
	}
	declared := int64(tx.soroban.ResourceFee)
	least, _, err := c.Host.ResourceFee(ctx, tx.Usage())
	c.state.fail(err)
	switch {
	case declared < least:
		return fmt.Sprintf("the resource fee is %d stroops, but the declared resources cost %d", declared, least)
	case declared > min(tx.MaxFee(), maxResourceFee):
		return fmt.Sprintf("the resource fee of %d stroops is more than the transaction's fee allows", declared)
	}
	return ""
}

func invocationFault(tx *Tx) string {
	op := tx.Envelope.Operations()[0]
	if op.Body.InvokeHostFunctionOp == nil {
		return ""
	}
	function := op.Body.InvokeHostFunctionOp.HostFunction
	switch {
	case tx.Envelope.Memo().Type != xdr.MemoTypeMemoNone:
		return "a contract call cannot carry a memo"
	case tx.Envelope.SourceAccount().Med25519 != nil || op.SourceAccount != nil && op.SourceAccount.Med25519 != nil:
		return "a contract call cannot have a muxed source account"
	case function.Wasm != nil:
		return over("bytes of Wasm", len(*function.Wasm), settings.MaxWasmBytes)
	}
	return ""
}

func limitFault(tx *Tx) string {
	usage, footprint := tx.Usage(), tx.soroban.Resources.Footprint
	for _, fault := range []string{
		over("instructions", usage.Instructions, settings.TxMaxInstructions),
		over("bytes read from disk", usage.DiskReadBytes, settings.TxMaxDiskReadBytes),
		over("bytes written", usage.WriteBytes, settings.TxMaxWriteBytes),
		over("entries read from disk", usage.DiskReadEntries, settings.TxMaxDiskReadEntries),
		over("entries written", usage.WriteEntries, settings.TxMaxWriteEntries),
		over("footprint entries", len(footprint.ReadOnly)+len(footprint.ReadWrite), settings.TxMaxFootprintEntries),
		over("bytes of transaction", usage.TransactionBytes, settings.TxMaxBytes),
	} {
		if fault != "" {
			return fault
		}
	}
	return ""
}

func footprintFault(tx *Tx) string {
	footprint := tx.soroban.Resources.Footprint
	seen := map[ledger.Key]bool{}
	for _, decoded := range footprintKeys(footprint) {
		key := ledger.KeyOf(decoded)
		switch {
		case !key.PaysRent() && decoded.Account == nil && decoded.TrustLine == nil:
			return fmt.Sprintf("a footprint cannot hold a key of type %s", decoded.Type)
		case decoded.TrustLine != nil && !validTrustline(*decoded.TrustLine):
			return "the footprint names a trustline that cannot exist"
		case len(key) > settings.MaxKeyBytes:
			return over("bytes of key", len(key), settings.MaxKeyBytes)
		case seen[key]:
			return "the footprint holds a key twice"
		}
		seen[key] = true
	}
	archived := tx.archivedIndexes()
	for i, index := range archived {
		if i > 0 && index <= archived[i-1] {
			return "the indexes of archived entries must ascend"
		}
		if uint64(index) >= uint64(len(footprint.ReadWrite)) || !ledger.KeyOf(footprint.ReadWrite[index]).Persistent() {
			return fmt.Sprintf("archived entry %d is not a persistent entry of the read-write footprint", index)
		}
	}
	return ""
}

func validTrustline(key xdr.LedgerKeyTrustLine) bool {
	if key.Asset.AlphaNum4 == nil && key.Asset.AlphaNum12 == nil {
		return false
	}
	asset := key.Asset.ToAsset()
	return validAsset(asset) && !isIssuer(key.AccountId, asset)
}

func footprintKeys(footprint xdr.LedgerFootprint) []xdr.LedgerKey {
	return slices.Concat(footprint.ReadOnly, footprint.ReadWrite)
}

// over describes a use that passes its limit, and returns "" for one that does not.
func over[N int | int64 | uint32](what string, used N, limit int64) string {
	if int64(used) <= limit {
		return ""
	}
	return fmt.Sprintf("%d %s, where the limit is %d", used, what, limit)
}
