package settings

import "github.com/stellar/go-stellar-sdk/xdr"

// all returns the settings as the ledger holds them. The fees, in stroops, appear only here: the host computes with them.
func all() []xdr.ConfigSettingEntry {
	cpu, memory := costParams()
	return []xdr.ConfigSettingEntry{{
		ConfigSettingId:      xdr.ConfigSettingIdConfigSettingContractMaxSizeBytes,
		ContractMaxSizeBytes: new(xdr.Uint32(MaxWasmBytes)),
	}, {
		ConfigSettingId:          xdr.ConfigSettingIdConfigSettingContractDataKeySizeBytes,
		ContractDataKeySizeBytes: new(xdr.Uint32(MaxKeyBytes)),
	}, {
		ConfigSettingId:            xdr.ConfigSettingIdConfigSettingContractDataEntrySizeBytes,
		ContractDataEntrySizeBytes: new(xdr.Uint32(MaxDataBytes)),
	}, {
		ConfigSettingId: xdr.ConfigSettingIdConfigSettingContractComputeV0,
		ContractCompute: &xdr.ConfigSettingContractComputeV0{
			LedgerMaxInstructions:           LedgerMaxInstructions,
			TxMaxInstructions:               TxMaxInstructions,
			TxMemoryLimit:                   TxMaxMemoryBytes,
			FeeRatePerInstructionsIncrement: 3,
		},
	}, {
		ConfigSettingId: xdr.ConfigSettingIdConfigSettingContractLedgerCostV0,
		ContractLedgerCost: &xdr.ConfigSettingContractLedgerCostV0{
			LedgerMaxDiskReadEntries:        LedgerMaxDiskReadEntries,
			LedgerMaxDiskReadBytes:          LedgerMaxDiskReadBytes,
			LedgerMaxWriteLedgerEntries:     LedgerMaxWriteEntries,
			LedgerMaxWriteBytes:             LedgerMaxWriteBytes,
			TxMaxDiskReadEntries:            TxMaxDiskReadEntries,
			TxMaxDiskReadBytes:              TxMaxDiskReadBytes,
			TxMaxWriteLedgerEntries:         TxMaxWriteEntries,
			TxMaxWriteBytes:                 TxMaxWriteBytes,
			FeeDiskReadLedgerEntry:          781,
			FeeWriteLedgerEntry:             1250,
			FeeDiskRead1Kb:                  223,
			SorobanStateTargetSizeBytes:     3_000_000_000,
			RentFee1KbSorobanStateSizeLow:   -17_000,
			RentFee1KbSorobanStateSizeHigh:  10_000,
			SorobanStateRentFeeGrowthFactor: 5000,
		},
	}, {
		ConfigSettingId: xdr.ConfigSettingIdConfigSettingContractLedgerCostExtV0,
		ContractLedgerCostExt: &xdr.ConfigSettingContractLedgerCostExtV0{
			TxMaxFootprintEntries: TxMaxFootprintEntries,
			FeeWrite1Kb:           437,
		},
	}, {
		ConfigSettingId:        xdr.ConfigSettingIdConfigSettingContractHistoricalDataV0,
		ContractHistoricalData: &xdr.ConfigSettingContractHistoricalDataV0{FeeHistorical1Kb: 2029},
	}, {
		ConfigSettingId: xdr.ConfigSettingIdConfigSettingContractEventsV0,
		ContractEvents: &xdr.ConfigSettingContractEventsV0{
			TxMaxContractEventsSizeBytes: TxMaxEventBytes,
			FeeContractEvents1Kb:         2500,
		},
	}, {
		ConfigSettingId: xdr.ConfigSettingIdConfigSettingContractBandwidthV0,
		ContractBandwidth: &xdr.ConfigSettingContractBandwidthV0{
			LedgerMaxTxsSizeBytes: LedgerMaxBytes,
			TxMaxSizeBytes:        TxMaxBytes,
			FeeTxSize1Kb:          203,
		},
	}, {
		ConfigSettingId:            xdr.ConfigSettingIdConfigSettingContractCostParamsCpuInstructions,
		ContractCostParamsCpuInsns: &cpu,
	}, {
		ConfigSettingId:            xdr.ConfigSettingIdConfigSettingContractCostParamsMemoryBytes,
		ContractCostParamsMemBytes: &memory,
	}, {
		ConfigSettingId: xdr.ConfigSettingIdConfigSettingStateArchival,
		StateArchivalSettings: &xdr.StateArchivalSettings{
			MaxEntryTtl:                            MaxTTL,
			MinTemporaryTtl:                        MinTemporaryTTL,
			MinPersistentTtl:                       MinPersistentTTL,
			PersistentRentRateDenominator:          1215,
			TempRentRateDenominator:                2430,
			MaxEntriesToArchive:                    1000,
			LiveSorobanStateSizeWindowSampleSize:   30,
			LiveSorobanStateSizeWindowSamplePeriod: 64,
			EvictionScanSize:                       500_000,
			StartingEvictionScanLevel:              7,
		},
	}, {
		ConfigSettingId:        xdr.ConfigSettingIdConfigSettingContractExecutionLanes,
		ContractExecutionLanes: &xdr.ConfigSettingContractExecutionLanesV0{LedgerMaxTxCount: LedgerMaxTransactions},
	}, {
		ConfigSettingId:            xdr.ConfigSettingIdConfigSettingLiveSorobanStateSizeWindow,
		LiveSorobanStateSizeWindow: &[]xdr.Uint64{stateSizeBytes},
	}}
}
