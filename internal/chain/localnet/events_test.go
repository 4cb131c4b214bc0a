package localnet_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	protocol "github.com/stellar/go-stellar-sdk/protocols/rpc"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/localnet/settings"
)

func (w wallet) events(request protocol.GetEventsRequest) protocol.GetEventsResponse {
	return must(w.Client.GetEvents(w.t.Context(), request))
}

func (w wallet) eventsAfter(cursor string, limit uint, filters []protocol.EventFilter) protocol.GetEventsResponse {
	paging := protocol.PaginationOptions{Cursor: new(must(protocol.ParseCursor(cursor))), Limit: limit}
	return w.events(protocol.GetEventsRequest{Filters: filters, Pagination: &paging})
}

func byContract(contract string) []protocol.EventFilter {
	return []protocol.EventFilter{{ContractIDs: []string{contract}}}
}

func firstTopics(page protocol.GetEventsResponse) string {
	var topics []string
	for _, event := range page.Events {
		topics = append(topics, decode[xdr.ScVal](event.TopicXDR[0]).String())
	}
	return strings.Join(topics, " ")
}

func TestClassicPaymentsEmitTheContractsEvents(t *testing.T) {
	w := start(t)
	a, b := w.Account(t), w.Account(t)
	classic := w.run(a, pay(b, settings.USDC(), 5)).Events.ContractEventsXDR[0][0]
	equal(t, "a classic payment's event", classic, w.run(a, transfer(a, b, 5)).Events.ContractEventsXDR[0][0])

	burn := pay(b, settings.USDC(), 5)
	burn.Body.PaymentOp.Destination = xdr.MustMuxedAddress(settings.USDCIssuer)
	byContractCall := invoke(usdcContract, "transfer", address(a.Address()), address(settings.USDCIssuer), i128(5))
	equal(t, "a burn's event", w.run(a, burn).Events.ContractEventsXDR[0][0], w.run(a, byContractCall).Events.ContractEventsXDR[0][0])

	tx := w.build(a, pay(b, settings.USDC(), 5))
	tx.Memo = xdr.MemoID(7)
	w.succeed(sign(tx, a))
	page := w.events(protocol.GetEventsRequest{StartLedger: 1, Filters: byContract(usdcContract)})
	equal(t, "USDC's events", firstTopics(page), "mint mint transfer transfer burn burn transfer")
	equal(t, "with a memo", decode[xdr.ScVal](page.Events[6].ValueXDR).String(), "[{amount 5} {to_muxed_id 7}]")
	equal(t, "its transaction", page.Events[6].TransactionHash, hashOf(sign(tx, a)))
}

func TestEventFilters(t *testing.T) {
	w := start(t)
	owner, contract := w.deployScratchpad()
	x, y := symbol("x"), symbol("y")
	w.run(owner, emit(contract, 0, symbol("a")))
	w.run(owner, emit(contract, 0, symbol("b"), x))
	w.run(owner, emit(contract, 0, symbol("c"), x, y))
	one, rest := protocol.SegmentFilter{Wildcard: new("*")}, protocol.SegmentFilter{Wildcard: new("**")}
	topics := func(segments ...protocol.SegmentFilter) protocol.EventFilter {
		return protocol.EventFilter{Topics: []protocol.TopicFilter{segments}}
	}
	for want, filters := range map[string][]protocol.EventFilter{
		"transfer a b c": nil,
		"a b c":          byContract(contract),
		"b":              {topics(one, protocol.SegmentFilter{ScVal: &x})},
		"b c":            {topics(one, protocol.SegmentFilter{ScVal: &x}, rest)},
		"a":              {byContract(usdcContract)[0], topics(one)},
		"":               {{EventType: protocol.EventTypeSet{"system": nil}}},
	} {
		equal(t, "events", firstTopics(w.events(protocol.GetEventsRequest{StartLedger: 1, Filters: filters})), want)
	}
}

func TestEventCursorMissesNothingInTheOpenLedger(t *testing.T) {
	w := start(t)
	a, b := w.Account(t), w.Account(t)
	usdc := byContract(usdcContract)
	cursor := w.events(protocol.GetEventsRequest{StartLedger: 1, Filters: usdc}).Cursor
	for round := range 3 {
		if round == 2 {
			w.Advance(time.Minute)
		}
		idle := w.eventsAfter(cursor, 0, usdc)
		equal(t, "events with nothing new", len(idle.Events), 0)
		cursor = idle.Cursor

		w.run(a, pay(b, settings.USDC(), 1), pay(b, settings.USDC(), 2), pay(b, settings.USDC(), 3))
		var amounts []string
		for range 2 {
			page := w.eventsAfter(cursor, 2, usdc)
			for _, event := range page.Events {
				amounts = append(amounts, decode[xdr.ScVal](event.ValueXDR).String())
			}
			cursor = page.Cursor
		}
		equal(t, "amounts in two pages", fmt.Sprint(amounts), "[1 2 3]")
	}
}

func TestEventScanAndRetention(t *testing.T) {
	w := start(t)
	a, b := w.Account(t), w.Account(t)
	usdc := byContract(usdcContract)
	page := w.events(protocol.GetEventsRequest{StartLedger: 1, Filters: usdc})
	w.Advance(25_000 * 5 * time.Second)
	payment := w.run(a, transfer(a, b, 1))

	var sizes []int
	for must(protocol.ParseCursor(page.Cursor)).Ledger < payment.Ledger {
		page = w.eventsAfter(page.Cursor, 0, usdc)
		sizes = append(sizes, len(page.Events))
	}
	equal(t, "events in each page", fmt.Sprint(sizes), "[0 0 1]")
	excluded := w.events(protocol.GetEventsRequest{StartLedger: payment.Ledger - 1, EndLedger: payment.Ledger})
	equal(t, "events before the payment's ledger", len(excluded.Events), 0)

	w.Advance(7*24*time.Hour - time.Hour)
	equal(t, "within seven days", w.find(payment.TransactionHash).Status, "SUCCESS")
	w.Advance(2 * time.Hour)
	gone := w.find(payment.TransactionHash)
	equal(t, "after seven days", gone.Status, "NOT_FOUND")
	equal(t, "ledgers of history", gone.LatestLedger-gone.OldestLedger+1, 120_960)
	equal(t, "seconds of history", gone.LatestLedgerCloseTime-gone.OldestLedgerCloseTime, 120_959*5)
	for _, start := range []uint32{gone.OldestLedger - 1, gone.LatestLedger + 100} {
		_, err := w.Client.GetEvents(t.Context(), protocol.GetEventsRequest{StartLedger: start})
		if err == nil || !strings.Contains(err.Error(), "[-32600] startLedger must be within the ledger range") {
			t.Errorf("events from ledger %d: %v", start, err)
		}
	}
}
