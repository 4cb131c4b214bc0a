package localnet_test

import (
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stellar/go-stellar-sdk/keypair"
	protocol "github.com/stellar/go-stellar-sdk/protocols/rpc"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/localnet/localnettest"
	"souk/internal/chain/localnet/settings"
)

// slowPace is so slow that ledgers close only when a test moves the clock.
const slowPace = time.Minute

func (w wallet) closeLedger() uint32 {
	w.Advance(slowPace)
	return w.latest().Sequence
}

// startQueued returns a network with a queue, and accounts that hold XLM.
func startQueued(t *testing.T, accounts int) (wallet, []*keypair.Full) {
	w := start(t, localnettest.Options{LedgerClose: slowPace})
	keys := make([]*keypair.Full, accounts)
	var funding sync.WaitGroup
	for i := range keys {
		funding.Go(func() { keys[i] = w.AccountWithoutTrustline(t) })
	}
	done := make(chan struct{})
	go func() { funding.Wait(); close(done) }()
	for {
		select {
		case <-done:
			return w, keys
		case <-time.After(10 * time.Millisecond):
			w.closeLedger()
		}
	}
}

func TestQueueHoldsOneTransactionPerAccount(t *testing.T) {
	w, keys := startQueued(t, 2)
	a, b := keys[0], keys[1]
	first, other := w.build(a, payXLM(b, 1)), w.build(a, payXLM(b, 2))
	following := first
	following.SeqNum++

	equal(t, "the first", w.send(sign(first, a)).Status, "PENDING")
	equal(t, "the same again", w.send(sign(first, a)).Status, "DUPLICATE")
	equal(t, "another with its number", w.send(sign(other, a)).Status, "TRY_AGAIN_LATER")
	equal(t, "the next number", w.send(sign(following, a)).Status, "TRY_AGAIN_LATER")
	equal(t, "before the ledger closes", w.find(hashOf(sign(first, a))).Status, "NOT_FOUND")
	equal(t, "the payee's XLM before", w.XLM(t, b.Address()), 10_000*unit)

	sequence := w.closeLedger()
	equal(t, "its ledger", w.find(hashOf(sign(first, a))).Ledger, sequence)
	equal(t, "the payee's XLM after", w.XLM(t, b.Address()), 10_000*unit+1)
	equal(t, "the same once applied", w.outcome(sign(first, a)), "ERROR TxBadSeq")
	equal(t, "the next number now", w.send(sign(following, a)).Status, "PENDING")

	cursor := must(protocol.ParseCursor(w.events(protocol.GetEventsRequest{StartLedger: sequence}).Cursor))
	equal(t, "a closed ledger's cursor", cursor.Tx, protocol.MaxCursor.Tx)

	// A clock that jumps must not carry a pending transaction past its ledger.
	w.Advance(1000 * slowPace)
	equal(t, "its ledger after a jump", w.find(hashOf(sign(following, a))).Ledger, sequence+1)
}

func TestFeeBumpReplacesAQueuedTransaction(t *testing.T) {
	w, keys := startQueued(t, 3)
	a, b, sponsor := keys[0], keys[1], keys[2]
	queued, rival := sign(w.build(a, payXLM(b, 1)), a), sign(w.build(a, payXLM(b, 2)), a)
	w.send(queued)
	equal(t, "under ten times the bid", w.outcome(bump(rival, sponsor, 1999, sponsor)), "ERROR TxInsufficientFee")
	equal(t, "ten times, unsigned", w.outcome(bump(rival, sponsor, 2000)), "ERROR TxBadAuth")
	equal(t, "ten times", w.send(bump(rival, sponsor, 6_000*unit, sponsor)).Status, "PENDING")
	second := bump(sign(w.build(b, payXLM(a, 1)), b), sponsor, 6_000*unit, sponsor)
	equal(t, "more fees than the sponsor has", w.outcome(second), "ERROR TxInsufficientBalance")
	w.closeLedger()
	equal(t, "the replaced one", w.find(hashOf(queued)).Status, "NOT_FOUND")
	equal(t, "the payee's XLM", w.XLM(t, b.Address()), 10_000*unit+2)
}

func TestFullLedgersGoToTheHighestBids(t *testing.T) {
	w, keys := startQueued(t, 4)
	// A ledger has room for two of these, and the queue for four.
	heavy := func(source *keypair.Full, instructions, bid xdr.Uint32) xdr.TransactionEnvelope {
		tx := w.prepare(w.build(source, invoke(usdcContract, "decimals")))
		tx.Ext.SorobanData.Resources.Instructions, tx.Ext.SorobanData.ResourceFee, tx.Fee = instructions, 500_000, 500_000+bid
		return sign(tx, source)
	}
	const half = 290_000_000
	low := heavy(keys[0], half, 100)
	equal(t, "the low bid", w.send(low).Status, "PENDING")

	for range 4 {
		high, middle := heavy(keys[1], half, 900), heavy(keys[2], half, 300)
		w.send(middle)
		w.send(high)
		equal(t, "with the queue full", w.send(heavy(keys[3], half+1, 100)).Status, "TRY_AGAIN_LATER")
		w.closeLedger()
		applied := w.find(hashOf(high))
		equal(t, "the high bid's place", applied.ApplicationOrder, 1)
		fees := metaOf(applied).SorobanMeta.Ext.V1
		equal(t, "its inclusion fee", feeOf(applied)-int64(fees.TotalNonRefundableResourceFeeCharged+fees.TotalRefundableResourceFeeCharged), 300)
		equal(t, "the low bid", w.find(hashOf(low)).Status, "NOT_FOUND")
	}

	equal(t, "the low bid, dropped and banned", w.send(low).Status, "TRY_AGAIN_LATER")
	w.Advance(10 * slowPace)
	equal(t, "the low bid after its ban", w.send(low).Status, "PENDING")
	w.closeLedger()
	stats := must(w.Client.GetFeeStats(t.Context())).SorobanInclusionFee
	equal(t, "count, least, P10, P20 and mode", [5]uint64{uint64(stats.TransactionCount), stats.Min, stats.P10, stats.P20, stats.Mode}, [5]uint64{9, 100, 100, 300, 300})
}

func TestQueuedTransactionIsCheckedAgain(t *testing.T) {
	w, keys := startQueued(t, 2)
	a, b := keys[0], keys[1]
	// The higher bid goes first, and leaves b unable to pay its own fee.
	drain := w.build(a, from(b, payXLM(a, 9_999*unit)))
	drain.Fee = 1000
	late := sign(w.build(b, payXLM(a, 1)), b)
	equal(t, "the later one", w.send(late).Status, "PENDING")
	equal(t, "the earlier one", w.send(sign(drain, a, b)).Status, "PENDING")
	w.closeLedger()
	equal(t, "the later one", w.find(hashOf(late)).Status, "NOT_FOUND")
	equal(t, "b's XLM", w.XLM(t, b.Address()), unit)
}

func TestLedgersCloseByThemselves(t *testing.T) {
	w := start(t, localnettest.Options{LedgerClose: 20 * time.Millisecond})
	a, b := w.Account(t), w.Account(t)
	w.run(a, transfer(a, b, unit))
	equal(t, "the payee's USDC", w.USDC(t, b.Address()), 101*unit)
}

func TestFaucet(t *testing.T) {
	w := start(t, localnettest.Options{LedgerClose: 20 * time.Millisecond})
	ask := func(address string) (int, string) {
		reply := serve(w.Network.Friendbot(), http.MethodGet, "/?addr="+address, "")
		return reply.Code, reply.Body.String()
	}
	refused := func(address, why string) {
		t.Helper()
		status, body := ask(address)
		equal(t, "status", status, http.StatusBadRequest)
		contains(t, "reply", body, why)
	}

	key := keypair.MustRandom()
	statuses := make(chan int, 5)
	for range cap(statuses) {
		go func() { status, _ := ask(key.Address()); statuses <- status }()
	}
	counts := map[int]int{}
	for range cap(statuses) {
		counts[<-statuses]++
	}
	equal(t, "gifts and refusals to five at once", [2]int{counts[http.StatusOK], counts[http.StatusBadRequest]}, [2]int{1, 4})
	equal(t, "XLM", w.XLM(t, key.Address()), 10_000*unit)
	refused(key.Address(), `"detail":"account already funded to starting balance"`)

	w.run(key, trust(settings.USDC(), 250*unit))
	w.Fund(t, key.Address())
	w.Fund(t, key.Address())
	refused(key.Address(), "no room")
	equal(t, "USDC", w.USDC(t, key.Address()), 200*unit)

	for _, bad := range []string{"", "G", usdcContract, key.Seed()} {
		refused(bad, `"invalid_field":"addr"`)
	}
}
