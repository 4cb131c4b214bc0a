package chain

import (
	"souk/internal/chain/localnet/apply"
	"souk/internal/chain/localnet/settings"
)

// load is how much of each of a ledger's limited resources some transactions declare.
type load [resourceKinds]int64

const (
	classicOperations = iota
	sorobanTransactions
	instructions
	diskReadEntries
	diskReadBytes
	writeEntries
	writeBytes
	transactionBytes
	resourceKinds
)

var fullLedger = load{
	classicOperations:   settings.LedgerMaxOperations,
	sorobanTransactions: settings.LedgerMaxTransactions,
	instructions:        settings.LedgerMaxInstructions,
	diskReadEntries:     settings.LedgerMaxDiskReadEntries,
	diskReadBytes:       settings.LedgerMaxDiskReadBytes,
	writeEntries:        settings.LedgerMaxWriteEntries,
	writeBytes:          settings.LedgerMaxWriteBytes,
	transactionBytes:    settings.LedgerMaxBytes,
}

func loadOf(tx *apply.Tx) load {
	if !tx.IsSoroban() {
		return load{classicOperations: tx.Operations()}
	}
	usage := tx.Usage()
	return load{
		sorobanTransactions: 1,
		instructions:        int64(usage.Instructions),
		diskReadEntries:     int64(usage.DiskReadEntries),
		diskReadBytes:       int64(usage.DiskReadBytes),
		writeEntries:        int64(usage.WriteEntries),
		writeBytes:          int64(usage.WriteBytes),
		transactionBytes:    int64(usage.TransactionBytes),
	}
}

func (l load) plus(other load) load {
	for kind := range l {
		l[kind] += other[kind]
	}
	return l
}

func (l load) fits(ledgers int64) bool {
	for kind := range l {
		if l[kind] > ledgers*fullLedger[kind] {
			return false
		}
	}
	return true
}
