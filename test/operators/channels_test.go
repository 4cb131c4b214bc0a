package operators

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"souk/internal/audit"
	"souk/internal/chain/localnet/localnettest"
	"souk/internal/market/operator"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/platform/store/storetest"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/freeport"
	"souk/internal/testkit/souktest"
)

func TestJobsThroughAChannel(t *testing.T) {
	t.Parallel()
	const price = money.Unit / 500
	net := localnettest.Start(t)
	user := souktest.New(t, "SOUK_RPC_URL="+net.RPCURL, "SOUK_TRIALS=false", "SOUK_DEPOSIT_BUDGET=0.5")
	market := user.Serve()
	shop := souktest.New(t, "SOUK_RPC_URL="+net.RPCURL, "CONTRACT_ID="+market.ContractID)
	arrived, stall := make(chan struct{}, 1), atomic.Bool{}
	service := serveHTTP(t, func(w http.ResponseWriter, _ *http.Request) {
		if stall.CompareAndSwap(true, false) {
			arrived <- struct{}{}
			time.Sleep(300 * time.Millisecond)
		}
		fmt.Fprint(w, `{"word":"souk"}`)
	})
	address := expect.Must(freeport.Address())
	payee := register(shop, "words", "word", "http://"+address, price.String()).Payee
	sell := func() *souktest.Server {
		return shop.Listen("paywall", "--agent", "words", "--upstream", service, "--listen", address)
	}
	paywall := sell()
	earned, had := net.USDC(t, payee), souktest.JSON[wire.Wallet](user, "wallet").USDC
	jobs := money.Amount(0)
	submit := func() string {
		jobs++
		return market.Submit(t, `{"query":"a word","capability":"word","input":{"query":"a word"}}`)
	}
	paidHire := func(id string) session.Hire {
		t.Helper()
		hires := market.Ended(t, id).Steps[0].Hires
		expect.Equal(t, "the hire", hires[len(hires)-1].Status, session.HirePaid)
		return hires[len(hires)-1]
	}
	verify := func(receipt string, status int, want string) {
		t.Helper()
		wantExit(t, verifyReceipt(user, receipt), status, want)
	}

	t.Log("A worker that is hired often gets a channel, and a total that is not cashed is no fault.")
	for range 3 {
		paidHire(submit())
	}
	souktest.Eventually(t, "a channel opens", func() bool { return souktest.JSON[wire.Wallet](user, "wallet").Locked > 0 })
	first := submit()
	hire := paidHire(first)
	if hire.Channel == nil || hire.Channel.Total != price || hire.Tx != "" {
		t.Fatalf("the hire is %+v", hire)
	}
	early := user.Must("receipt", first)
	verify(early, 0, "Signed totals confirmed: 1. Not cashed yet: 1.")
	expect.Equal(t, "what the audit finds uncashed", souktest.JSON[audit.Report](user, "audit").Uncashed, price)

	t.Log("A job outlasts kill -9 of its buyer, and the vouchers that of their seller.")
	stall.Store(true)
	cutOff := submit()
	<-arrived
	market.Kill()
	market = user.Serve()
	expect.Equal(t, "the total", paidHire(cutOff).Channel.Total, 2*price)
	souktest.Eventually(t, "the seller has both vouchers", func() bool {
		return souktest.JSON[operator.Earnings](shop, "agent", "earnings", "words").Uncashed == 2*price
	})
	wantExit(t, shop.Run("agent", "earnings", "words"), 0, "Of that, "+(2*price).String()+" USDC is in payment channels")
	wantExit(t, shop.Run("wallet", "channels"), 0, "souk agent earnings ID")
	paywall.Kill()
	paywall = sell()
	paywall.Interrupt()
	paywall.Wait()
	expect.Equal(t, "what the seller has, having stopped", money.Amount(net.USDC(t, payee)-earned), jobs*price)

	t.Log("Everything follows a job to the transaction that cashed it.")
	earnings := souktest.JSON[operator.Earnings](shop, "agent", "earnings", "words")
	expect.Equal(t, "the jobs, total and uncashed", [3]money.Amount{money.Amount(earnings.Count), earnings.Total, earnings.Uncashed}, [3]money.Amount{jobs, jobs * price})
	cashing := earnings.Jobs[slices.IndexFunc(earnings.Jobs, func(sale operator.Sale) bool { return sale.Channel != "" })].Tx
	verify(early, 0, "Cashed in transaction "+cashing)
	report := souktest.JSON[audit.Report](user, "audit")
	expect.Equal(t, "cashings", report.Cashings, audit.Tally{Checked: 1})
	expect.Equal(t, "the API's tx", souktest.Get[session.Session](t, market, "/api/status/"+first).Steps[0].Hires[0].Tx, cashing)
	verify(user.Must("receipt", first), 0, "Cashed in transaction "+cashing)
	souktest.Eventually(t, "the dashboard shows it", func() bool {
		return strings.Contains(market.Call(t, http.MethodGet, "/payment/"+hire.Channel.Job, "").Body, cashing)
	})

	t.Log("A close returns the rest after a day, with no server running.")
	market.Interrupt()
	market.Wait()
	wantExit(t, user.Run("wallet", "close", "nobody"), 1, "no payment channel")
	expect.Contains(t, user.Must("wallet", "close", "words"), "closes ")
	net.Advance(25 * time.Hour)
	expect.Contains(t, user.Must("wallet", "close"), "Nothing is locked")
	expect.Equal(t, "the wallet", souktest.JSON[wire.Wallet](user, "wallet").USDC, had-jobs*price)
	user.Must("audit")
}

func TestChannelsShowOnASharedDatabase(t *testing.T) {
	t.Parallel()
	shared := []string{
		"SOUK_DATABASE_URL=" + storetest.StartServer(t).URL, "SOUK_RPC_URL=" + localnettest.Start(t).RPCURL,
		"SOUK_KEY_SEED=a seed that is for these tests only", "SOUK_TRIALS=false",
	}
	first, second := souktest.New(t, shared...), souktest.New(t, shared...)
	market := first.Serve("--deposit-budget", "0.5")
	var hire session.Hire
	var spent money.Amount
	souktest.Eventually(t, "a job goes through a channel", func() bool {
		hire = market.Ended(t, market.Submit(t, `{"query":"2 + 2"}`)).Steps[0].Hires[0]
		spent += hire.Price
		return hire.Channel != nil
	})
	souktest.Eventually(t, "the worker's earnings count it", func() bool {
		return souktest.JSON[operator.Earnings](first, "agent", "earnings", hire.Agent).Total == spent
	})

	withNoSettings := souktest.New(t)
	withNoSettings.Dir = first.Dir
	wantExit(t, withNoSettings.Run("agent", "earnings", hire.Agent), 0, "give --database-url")

	second.Serve()
	if souktest.JSON[wire.Wallet](second, "wallet").Locked == 0 {
		t.Error("a node with no budget of its own shows nothing locked")
	}
}
