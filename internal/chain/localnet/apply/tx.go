// Package apply checks and applies transactions: the part of a validator's work that lies outside the Soroban host.
//
// A transaction's faults are results, in Stellar's codes. A Go error is a fault of the network itself.
package apply

import (
	"fmt"

	"github.com/stellar/go-stellar-sdk/network"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/localnet/host"
	"souk/internal/chain/localnet/ledger"
	"souk/internal/chain/localnet/settings"
)

// Tx is a transaction envelope of any of the three kinds.
type Tx struct {
	Envelope  xdr.TransactionEnvelope
	XDR       []byte
	Hash      xdr.Hash
	InnerHash xdr.Hash // The same as Hash, except in a fee bump.

	soroban    *xdr.SorobanTransactionData
	innerBytes int
}

// NewTx hashes an envelope.
func NewTx(envelope xdr.TransactionEnvelope) (*Tx, error) {
	hash, err := network.HashTransactionInEnvelope(envelope, settings.Passphrase)
	if err != nil {
		return nil, fmt.Errorf("hash the transaction: %w", err)
	}
	tx := &Tx{Envelope: envelope, XDR: ledger.Encode(envelope), Hash: hash, InnerHash: hash, soroban: SorobanData(envelope)}
	tx.innerBytes = len(tx.XDR)
	if envelope.IsFeeBump() {
		inner := envelope.FeeBump.Tx.InnerTx
		tx.innerBytes = len(ledger.Encode(inner))
		if tx.InnerHash, err = network.HashTransaction(inner.V1.Tx, settings.Passphrase); err != nil {
			return nil, fmt.Errorf("hash the inner transaction: %w", err)
		}
	}
	return tx, nil
}

// SorobanData returns an envelope's declared resources, or nil.
func SorobanData(envelope xdr.TransactionEnvelope) *xdr.SorobanTransactionData {
	switch {
	case envelope.V1 != nil:
		return envelope.V1.Tx.Ext.SorobanData
	case envelope.FeeBump != nil:
		return envelope.FeeBump.Tx.InnerTx.V1.Tx.Ext.SorobanData
	}
	return nil
}

// IsSorobanOperation reports whether the operation is one of the three that declare resources.
func IsSorobanOperation(op xdr.Operation) bool {
	return op.Body.InvokeHostFunctionOp != nil || op.Body.ExtendFootprintTtlOp != nil || op.Body.RestoreFootprintOp != nil
}

// IsSoroban reports whether the transaction declares Soroban resources.
func (tx *Tx) IsSoroban() bool { return tx.soroban != nil }

// Source is the account whose sequence number the transaction uses.
func (tx *Tx) Source() xdr.AccountId { return tx.Envelope.SourceAccount().ToAccountId() }

// FeeSource is the account that pays.
func (tx *Tx) FeeSource() xdr.AccountId { return tx.Envelope.FeeAccount().ToAccountId() }

// MaxFee is the most that the fee source offers, resources included.
func (tx *Tx) MaxFee() int64 {
	if tx.Envelope.IsFeeBump() {
		return tx.Envelope.FeeBumpFee()
	}
	return int64(tx.Envelope.Fee())
}

// Operations counts the operations that pay an inclusion fee. A fee bump is one of them.
func (tx *Tx) Operations() int64 {
	n := max(1, int64(tx.Envelope.OperationsCount()))
	if tx.Envelope.IsFeeBump() {
		n++
	}
	return n
}

// Bid is the inclusion fee offered for each operation.
func (tx *Tx) Bid() int64 { return (max(0, tx.MaxFee()) - tx.resourceFee()) / tx.Operations() }

func (tx *Tx) resourceFee() int64 {
	if tx.soroban == nil {
		return 0
	}
	return min(max(0, int64(tx.soroban.ResourceFee)), maxResourceFee)
}

// Usage returns the resources that a Soroban transaction declares.
func (tx *Tx) Usage() host.Usage {
	resources := tx.soroban.Resources
	// Live Soroban state is held in memory; only classic and archived entries are read from disk.
	diskReads := len(tx.archivedIndexes())
	for _, key := range footprintKeys(resources.Footprint) {
		if key.ContractData == nil && key.ContractCode == nil {
			diskReads++
		}
	}
	if ops := tx.Envelope.Operations(); len(ops) == 1 && ops[0].Body.RestoreFootprintOp != nil {
		diskReads = len(resources.Footprint.ReadWrite)
	}
	return host.Usage{
		Instructions:     uint32(resources.Instructions),
		DiskReadEntries:  uint32(diskReads),
		WriteEntries:     uint32(len(resources.Footprint.ReadWrite)),
		DiskReadBytes:    uint32(resources.DiskReadBytes),
		WriteBytes:       uint32(resources.WriteBytes),
		TransactionBytes: uint32(tx.innerBytes),
	}
}

// archivedIndexes lists the read-write keys that the transaction pays to restore.
func (tx *Tx) archivedIndexes() []xdr.Uint32 {
	if ext := tx.soroban.Ext.ResourceExt; ext != nil {
		return ext.ArchivedSorobanEntries
	}
	return nil
}

func (tx *Tx) operationSource(op xdr.Operation) xdr.AccountId {
	if op.SourceAccount != nil {
		return op.SourceAccount.ToAccountId()
	}
	return tx.Source()
}
