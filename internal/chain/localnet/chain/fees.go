package chain

import (
	"maps"
	"slices"
	"sync"

	protocol "github.com/stellar/go-stellar-sdk/protocols/rpc"
)

// The ledgers over which Stellar RPC gathers its fee statistics.
const (
	sorobanFeeLedgers = 50
	classicFeeLedgers = 10
)

// paidFee is an inclusion fee for one operation.
type paidFee struct {
	ledger  uint32
	soroban bool
	stroops int64
}

// feeWindow counts the transactions that paid each fee in recent ledgers. It starts empty with the process.
type feeWindow struct {
	sync.Mutex
	counts map[paidFee]uint32
}

func (w *feeWindow) add(latest uint32, fees []paidFee) {
	w.Lock()
	defer w.Unlock()
	if w.counts == nil {
		w.counts = map[paidFee]uint32{}
	}
	for _, fee := range fees {
		w.counts[fee]++
	}
	maps.DeleteFunc(w.counts, func(fee paidFee, _ uint32) bool { return fee.ledger+sorobanFeeLedgers <= latest })
}

// FeeStats describes the inclusion fees paid in the ledgers up to the given one.
func (c *Chain) FeeStats(latest uint32) protocol.GetFeeStatsResponse {
	return protocol.GetFeeStatsResponse{
		SorobanInclusionFee: c.fees.distribution(true, latest, sorobanFeeLedgers),
		InclusionFee:        c.fees.distribution(false, latest, classicFeeLedgers),
		LatestLedger:        latest,
	}
}

// distribution is all zeros when nothing was paid, as it is from Stellar RPC.
func (w *feeWindow) distribution(soroban bool, latest, ledgers uint32) protocol.FeeDistribution {
	w.Lock()
	defer w.Unlock()
	counts := map[uint64]uint32{}
	var total uint32
	for fee, n := range w.counts {
		if fee.soroban == soroban && fee.ledger+ledgers > latest {
			counts[uint64(fee.stroops)] += n
			total += n
		}
	}
	if total == 0 {
		return protocol.FeeDistribution{}
	}
	fees := slices.Sorted(maps.Keys(counts))
	mode := fees[0]
	for _, fee := range fees {
		if counts[fee] > counts[mode] {
			mode = fee
		}
	}
	percentile := func(p uint64) (fee uint64) { // By nearest rank.
		var seen uint64
		for _, fee = range fees {
			if seen += uint64(counts[fee]); seen*100 >= p*uint64(total) {
				break
			}
		}
		return fee
	}
	return protocol.FeeDistribution{
		Min: fees[0], Max: fees[len(fees)-1], Mode: mode,
		P10: percentile(10), P20: percentile(20), P30: percentile(30), P40: percentile(40), P50: percentile(50),
		P60: percentile(60), P70: percentile(70), P80: percentile(80), P90: percentile(90), P95: percentile(95),
		P99: percentile(99), TransactionCount: total, LedgerCount: min(ledgers, latest),
	}
}
