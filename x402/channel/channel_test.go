package channel_test

import (
	"context"
	"database/sql"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	_ "modernc.org/sqlite"

	"souk/internal/chain/registry/registrytest"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/faultproxy"
	"souk/x402"
	"souk/x402/channel"
	"souk/x402/internal/x402test"
	"souk/x402/sqlclaims"
)

const price = x402test.Price

// shop is a seller that can be restarted at one address, and a buyer with a channel to it.
type shop struct {
	*x402test.Market
	tb       testing.TB
	contract *channel.Contract
	payer    *channel.Payer
	channel  channel.Channel
	offer    x402.Offer
	url      string

	cfg     channel.SellerConfig
	timeout time.Duration
	store   *sqlclaims.Store
	seller  *channel.Seller
	paywall *x402.Paywall
	handler atomic.Pointer[http.Handler]

	runs, settled, abandoned atomic.Int64
}

func openShop(tb testing.TB, jobs int64) *shop {
	if t, ok := tb.(*testing.T); ok {
		t.Parallel()
	}
	market := registrytest.Start(tb)
	s := &shop{Market: x402test.On(tb, market.Net), tb: tb, timeout: time.Minute}
	s.contract = expect.Must(channel.At(s.Chain, market.Payments(tb).Channel, s.Channels))
	s.payer = expect.Must(s.contract.Payer(s.Buyer))
	s.loseStore()
	s.restart()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*s.handler.Load()).ServeHTTP(w, r) }))
	tb.Cleanup(func() { server.Close(); s.seller.Close() })
	s.url = server.URL + "/echo"
	terms := expect.Must(s.payer.Find(tb.Context(), s.Seller.Address())).Terms
	s.channel = expect.Must(s.contract.Deposit(tb.Context(), s.Buyer, terms, jobs*price)).After
	return s
}

func (s *shop) loseStore() {
	db := expect.Must(sql.Open("sqlite", filepath.Join(s.tb.TempDir(), "claims.db")+"?_pragma=journal_mode(wal)"))
	store := expect.Must(sqlclaims.SQLite(s.tb.Context(), db, sqlclaims.Config{}))
	s.tb.Cleanup(func() { s.seller.Close(); _, _ = store.Close(), db.Close() })
	s.store = store
}

func (s *shop) restart() {
	if s.seller != nil {
		s.seller.Close()
	}
	s.cfg.Store = s.store
	s.seller = expect.Must(s.contract.Seller(s.cfg))
	s.offer = expect.Must(s.seller.Offer(s.Offer, s.timeout))
	count := func(n *atomic.Int64) func(context.Context, x402.Claim) error {
		return func(context.Context, x402.Claim) error { n.Add(1); return nil }
	}
	s.paywall = s.Paywall(s.tb, x402.PaywallConfig{
		Schemes: []x402.Scheme{s.seller}, Claims: s.store, Settled: count(&s.settled), Abandoned: count(&s.abandoned),
	})
	route := x402.Route{Offer: s.Offer, Schemes: []string{"exact", channel.Scheme}, Timeout: s.timeout}
	s.handler.Store(new(s.paywall.Protect(route, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.runs.Add(1)
		body, _ := io.ReadAll(r.Body)
		if string(body) == "fail" {
			w.WriteHeader(http.StatusUnprocessableEntity)
		}
		_, _ = w.Write(body)
	}))))
}

func (s *shop) transport(cfg channel.TransportConfig) *channel.Transport {
	cfg.Signer, cfg.MaxAmount = s.Buyer, price
	transport := expect.Must(s.contract.Transport(cfg))
	expect.Must(transport.Open(s.tb.Context(), s.Seller.Address(), s.channel.Deposited))
	s.tb.Cleanup(func() { _ = transport.Close() })
	return transport
}

// buy gives the status and the body, or the error.
func (s *shop) buy(transport http.RoundTripper, body string) string {
	response, err := transport.RoundTrip(expect.Must(http.NewRequestWithContext(s.tb.Context(), http.MethodPost, s.url, strings.NewReader(body))))
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	if challenge, err := x402.ReadChallenge(response.Header); err == nil {
		return challenge.Error
	}
	if statement, _ := channel.ReadStatement(response.Header); statement.Paid {
		return "paid"
	}
	return fmt.Sprint(response.StatusCode, " ", string(expect.Must(io.ReadAll(response.Body))))
}

func (s *shop) want(got, want string) {
	s.tb.Helper()
	if !strings.Contains(got, want) {
		s.tb.Errorf("got %q; want %q", got, want)
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func paying(payment x402.Payment) roundTripper {
	return func(r *http.Request) (*http.Response, error) {
		if err := payment.Attach(r.Header); err != nil {
			return nil, err
		}
		return http.DefaultTransport.RoundTrip(r)
	}
}

// order signs an order for the body "job", with a voucher for so many jobs unless that is 0.
func (s *shop) order(id channel.Hash, jobs int64, pays ...channel.Hash) (roundTripper, channel.Hash) {
	var earlier channel.Remittance
	if jobs > 0 {
		earlier = channel.Remittance{Voucher: expect.Must(s.payer.Sign(id, jobs*price)), Pays: pays}
	}
	payment, nonce, err := s.payer.Order(s.offer, id, []byte("job"), earlier)
	if err != nil {
		s.tb.Fatal(err)
	}
	return paying(payment), nonce
}

func (s *shop) must(err error) {
	s.tb.Helper()
	if err != nil {
		s.tb.Fatal(err)
	}
}

// wantPaid closes the channel as its buyer would, and judges by the chain's balances.
func (s *shop) wantPaid(jobs int64) {
	s.tb.Helper()
	ctx := s.tb.Context()
	if _, err := s.contract.StartClose(ctx, s.Buyer, s.channel.ID); !errors.Is(err, channel.ErrWrongState) {
		s.must(err)
	}
	s.must(s.paywall.Reconcile(ctx))
	s.Net.Advance(25 * time.Hour)
	expect.Must(s.contract.Settle(ctx, s.channel.ID))
	s.WantTransfers(s.tb, jobs)
}

func TestParallelCallsArePaidOnceEachWithNoRPCCall(t *testing.T) {
	s := openShop(t, 1000)
	transport := s.transport(channel.TransportConfig{})
	for range 40 { // Credit for four jobs at once.
		s.want(s.buy(transport, "warm"), "200 warm")
	}
	var calls atomic.Int64
	s.RPC.Set(func(faultproxy.Request) faultproxy.Fault { calls.Add(1); return faultproxy.Fault{} })
	var buyers sync.WaitGroup
	for buyer := range 4 {
		buyers.Go(func() {
			for job := range 15 {
				body := fmt.Sprint(buyer, "/", job)
				s.want(s.buy(transport, body), "200 "+body)
			}
		})
	}
	buyers.Wait()
	s.must(transport.Close())
	if s.seller.Close(); calls.Load() != 0 || s.runs.Load() != 100 || s.settled.Load() != 100 {
		t.Errorf("%d RPC calls, %d runs and %d settled claims", calls.Load(), s.runs.Load(), s.settled.Load())
	}
	s.restart()
	s.wantPaid(100)
	s.must(s.paywall.Reconcile(t.Context()))
	if left := expect.Must(s.store.Accounts(t.Context())); len(left) != 0 || s.settled.Load() != 100 || s.abandoned.Load() != 0 {
		t.Errorf("%d settled and %d abandoned, leaving %s", s.settled.Load(), s.abandoned.Load(), left)
	}
}

func TestFailedAndRejectedRepliesAreFreeAndDoNotJamTheChannel(t *testing.T) {
	s := openShop(t, 10)
	s.timeout, s.cfg.PayWithin = 500*time.Millisecond, time.Millisecond
	s.restart()
	transport := s.transport(channel.TransportConfig{Accept: func(_ *http.Request, reply x402.Reply) error {
		if string(reply.Body) == "wrong" {
			return errors.New("it is wrong")
		}
		return nil
	}})
	s.want(s.buy(transport, "fail"), "422 fail")
	s.want(s.buy(transport, "wrong"), "not paid for: it is wrong")
	s.want(s.buy(transport, "early"), channel.ReasonNoCredit)
	s.must(s.paywall.Reconcile(t.Context()))
	s.want(s.buy(transport, "right"), "200 right")
	s.must(transport.Close())
	if s.abandoned.Load() != 2 || s.settled.Load() != 1 {
		t.Errorf("%d abandoned and %d settled", s.abandoned.Load(), s.settled.Load())
	}
	s.wantPaid(1)
}

func TestCreditIsBoundedAcrossBuyersAndRestarts(t *testing.T) {
	s := openShop(t, 10)
	s.cfg.DailyCredit = price
	s.restart()
	terms := s.channel.Terms
	terms.Number++
	other := expect.Must(s.contract.Deposit(t.Context(), s.Buyer, terms, price)).After.ID
	first, nonce := s.order(s.channel.ID, 0)
	second, _ := s.order(other, 0)
	s.want(s.buy(first, "job"), "200 job")
	s.restart()
	s.want(s.buy(second, "job"), channel.ReasonNoCredit)
	s.want(s.buy(first, "job"), "200 job")

	remittance := channel.Remittance{Voucher: expect.Must(s.payer.Sign(s.channel.ID, price)), Pays: []channel.Hash{nonce}}
	s.must(s.payer.Remit(t.Context(), http.DefaultTransport, http.MethodPost, s.url, remittance))
	s.want(s.buy(first, "job"), "paid")
	s.want(s.buy(second, "job"), "200 job")
	if s.runs.Load() != 2 {
		t.Errorf("the handler ran %d times for two orders", s.runs.Load())
	}
}

func TestABuyerAddsOnlyToATotalThatItSigned(t *testing.T) {
	s := openShop(t, 1000)
	forged := expect.Must(s.contract.Sign(s.Seller, s.channel.ID, 900*price))
	elsewhere := expect.Must(s.payer.Sign(channel.Hash{1}, 900*price))
	for _, voucher := range []channel.Voucher{forged, elsewhere} {
		lying := s.transport(channel.TransportConfig{Base: roundTripper(func(r *http.Request) (*http.Response, error) {
			response, err := http.DefaultTransport.RoundTrip(r)
			if statement, ok := channel.ReadStatement(response.Header); ok && statement.Voucher.Total == 0 {
				response.Header.Set(channel.HeaderStatement, base64.StdEncoding.EncodeToString(expect.Must(json.Marshal(channel.Statement{Voucher: voucher}))))
			}
			return response, err
		})})
		s.want(s.buy(lying, "job"), "200 job")
		s.must(lying.Close())
		s.must(s.seller.Cash(t.Context()))
		s.loseStore()
		s.restart()
	}
	for range 2 { // Each Transport is a buyer that has lost its records.
		restored := s.transport(channel.TransportConfig{})
		s.want(s.buy(restored, "job"), "200 job")
		s.must(restored.Close())
	}
	s.wantPaid(4)
}

func TestARestoredSellerIsPaidOnceAndGivesNothingAway(t *testing.T) {
	s := openShop(t, 10)
	transport := s.transport(channel.TransportConfig{})
	for range 3 {
		s.want(s.buy(transport, "job"), "200 job")
	}
	s.must(transport.Close())
	s.loseStore()
	s.restart()
	// The voucher for three forgotten jobs buys no new one.
	first, _ := s.order(s.channel.ID, 3)
	second, _ := s.order(s.channel.ID, 3)
	s.want(s.buy(first, "job"), "200 job")
	s.want(s.buy(second, "job"), channel.ReasonNoCredit)
	s.wantPaid(3)
}

func TestTheSellerChecksKeyPayeeContractAndBody(t *testing.T) {
	s := openShop(t, 10)
	ctx := t.Context()
	stranger := expect.Must(s.contract.Payer(s.Sponsor))
	byStranger, _, _ := stranger.Order(s.offer, s.channel.ID, []byte("job"), channel.Remittance{})
	s.want(s.buy(paying(byStranger), "job"), channel.ReasonSignature)
	forged := channel.Remittance{Voucher: expect.Must(stranger.Sign(s.channel.ID, price))}
	withForged, _, _ := s.payer.Order(s.offer, s.channel.ID, []byte("job"), forged)
	s.want(s.buy(paying(withForged), "job"), channel.ReasonSignature)
	order, _ := s.order(s.channel.ID, 0)
	s.want(s.buy(order, "another job"), channel.ReasonSignature)
	order, _ = s.order(s.channel.ID, 11)
	s.want(s.buy(order, "job"), channel.ReasonDeposit)
	cheaper := s.offer
	cheaper.Amount = "1"
	forLess, _, _ := s.payer.Order(cheaper, s.channel.ID, []byte("job"), channel.Remittance{})
	s.want(s.buy(paying(forLess), "job"), x402.ReasonInvalidRequirements)

	toItself := expect.Must(s.payer.Find(ctx, s.Buyer.Address()))
	order, _ = s.order(toItself.ID, 0)
	s.want(s.buy(order, "job"), channel.ReasonNotFound)
	expect.Must(s.contract.Deposit(ctx, s.Buyer, toItself.Terms, price))
	s.want(s.buy(order, "job"), channel.ReasonNotFound)
	if s.payer.Remit(ctx, http.DefaultTransport, http.MethodPost, s.url, channel.Remittance{Voucher: expect.Must(s.payer.Sign(toItself.ID, 1))}) == nil {
		t.Error("the seller took on the cashing of another payee's channel")
	}

	// Another contract might hold another token.
	elsewhere := expect.Must(expect.Must(channel.At(s.Chain, s.Offer.Asset, s.Channels)).Payer(s.Buyer))
	foreign, _, _ := elsewhere.Order(s.offer, s.channel.ID, []byte("job"), channel.Remittance{})
	s.want(s.buy(paying(foreign), "job"), channel.ReasonSignature)
	if elsewhere.Supports(s.offer) || !s.payer.Supports(s.offer) || s.runs.Load() != 0 {
		t.Errorf("a payer supports the wrong contract, or the handler ran %d times", s.runs.Load())
	}
}

func TestAllOfADepositIsSpentAndThenTheBuyerFallsBack(t *testing.T) {
	s := openShop(t, 3)
	s.cfg.CashAt = 2 * price
	s.restart()
	transport := s.transport(channel.TransportConfig{Fallback: &x402.Transport{Payer: s.Payer, MaxAmount: price}})
	received := func(jobs int64) {
		t.Helper()
		s.want(s.buy(transport, "job"), "200 job")
		s.must(errors.Join(transport.Close(), s.paywall.Reconcile(t.Context())))
		if got := s.Net.USDC(t, s.Seller.Address()); got != jobs*price {
			t.Errorf("the seller has %d; want %d jobs' worth", got, jobs)
		}
	}
	received(0)
	received(2)
	received(2) // The total is above the contract's balance, and within the deposits.
	received(3) // By exact.
	expect.Must(transport.Open(t.Context(), s.Seller.Address(), 4*price))
	time.Sleep(200 * time.Millisecond) // A seller looks for a top-up no more often.
	received(5)
	s.wantPaid(5)
}

func TestAClosingChannelPaysForDoneWorkAndBuysNoMore(t *testing.T) {
	s := openShop(t, 10)
	first, nonce := s.order(s.channel.ID, 0)
	s.want(s.buy(first, "job"), "200 job")
	expect.Must(s.contract.StartClose(t.Context(), s.Buyer, s.channel.ID))
	s.must(s.paywall.Reconcile(t.Context()))
	second, _ := s.order(s.channel.ID, 1, nonce)
	s.want(s.buy(second, "job"), channel.ReasonClosing)
	if s.payer.Remit(t.Context(), http.DefaultTransport, http.MethodPost, s.url, channel.Remittance{Voucher: expect.Must(s.payer.Sign(s.channel.ID, price+1))}) == nil {
		t.Error("the seller took a voucher for nothing, to cash at its own cost")
	}
	s.wantPaid(1)
	if next := expect.Must(s.payer.Find(t.Context(), s.Seller.Address())); next.Terms.Number != 1 || next.State != "" {
		t.Errorf("the next channel is %+v", next)
	}
}

func TestALostReplyIsFetchedAgainAndPaidOnce(t *testing.T) {
	s := openShop(t, 10)
	var lost atomic.Bool
	transport := s.transport(channel.TransportConfig{Base: roundTripper(func(r *http.Request) (*http.Response, error) {
		response, err := http.DefaultTransport.RoundTrip(r)
		if err == nil && response.StatusCode == http.StatusOK && !lost.Swap(true) {
			return nil, errors.Join(errors.New("lost"), response.Body.Close())
		}
		return response, err
	})})
	s.want(s.buy(transport, "job"), "200 job")
	if s.must(transport.Close()); s.runs.Load() != 1 {
		t.Errorf("the handler ran %d times", s.runs.Load())
	}
	s.wantPaid(1)
}

// BenchmarkPaidCall has the buyer and the seller in one process, and the seller's books on disk.
func BenchmarkPaidCall(b *testing.B) {
	for _, callers := range []int{1, 32} {
		b.Run(fmt.Sprint(callers, "-callers"), func(b *testing.B) {
			s := openShop(b, 99_000)
			transport := s.transport(channel.TransportConfig{Base: &http.Transport{MaxIdleConnsPerHost: 2 * callers}})
			for range 10 * callers { // Credit for them all.
				s.want(s.buy(transport, "warm"), "200 warm")
			}
			b.ResetTimer()
			var made atomic.Int64
			var buyers sync.WaitGroup
			for range callers {
				buyers.Go(func() {
					for made.Add(1) <= int64(b.N) {
						s.want(s.buy(transport, "job"), "200 job")
					}
				})
			}
			buyers.Wait()
			s.must(transport.Close())
			s.seller.Close()
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "calls/s")
		})
	}
}
