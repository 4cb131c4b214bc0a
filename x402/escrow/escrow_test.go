package escrow_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stellar/go-stellar-sdk/keypair"
	_ "modernc.org/sqlite"

	"souk/internal/chain/registry/registrytest"
	"souk/internal/testkit/expect"
	"souk/x402"
	"souk/x402/escrow"
	"souk/x402/internal/x402test"
	"souk/x402/sqlclaims"
	"souk/x402/stellar"
)

// shop is a seller that can be restarted at one address, with a buyer and an arbiter.
type shop struct {
	*x402test.Market
	t        *testing.T
	contract *escrow.Contract
	buyer    *escrow.Buyer
	arbiter  *keypair.Full
	claims   x402.ClaimStore
	url      string

	seller  *escrow.Seller
	paywall *x402.Paywall
	handler atomic.Pointer[http.Handler]
	runs    atomic.Int32
	closed  []x402.Claim
}

func shout(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	fmt.Fprint(w, strings.ToUpper(string(body)), " as ", r.Header.Get("Content-Type"))
}

func openShop(t *testing.T, work http.HandlerFunc) *shop {
	t.Parallel()
	market := registrytest.Start(t)
	address := market.Payments(t).Escrow
	s := &shop{Market: x402test.On(t, market.Net), t: t, arbiter: market.Admin}
	s.Facilitator = s.NewFacilitator(t, stellar.FacilitatorConfig{Escrow: address})
	s.contract = expect.Must(escrow.At(s.Chain, address, s.Channels))
	s.buyer = s.contract.Buyer(escrow.BuyerConfig{
		Signer: s.Buyer, MaxAmount: x402test.Price, Trusts: func(arbiter string) bool { return arbiter == s.arbiter.Address() },
	})
	s.loseClaims()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*s.handler.Load()).ServeHTTP(w, r) }))
	t.Cleanup(server.Close)
	s.url = server.URL + "/render"
	s.restart(work)
	return s
}

func (s *shop) loseClaims() {
	db := expect.Must(sql.Open("sqlite", filepath.Join(s.t.TempDir(), "claims.db")))
	claims := expect.Must(sqlclaims.SQLite(s.t.Context(), db, sqlclaims.Config{}))
	s.t.Cleanup(func() { _, _ = claims.Close(), db.Close() })
	s.claims = claims
}

func (s *shop) restart(work http.HandlerFunc) {
	if s.seller != nil {
		s.seller.Close()
	}
	s.seller = expect.Must(s.contract.Seller(escrow.SellerConfig{Signer: s.Seller, Arbiter: s.arbiter.Address()}))
	s.t.Cleanup(s.seller.Close)
	note := func(_ context.Context, claim x402.Claim) error { s.closed = append(s.closed, claim); return nil }
	s.paywall = s.Paywall(s.t, x402.PaywallConfig{Schemes: []x402.Scheme{s.seller}, Claims: s.claims, Settled: note, Abandoned: note})
	route := x402.Route{Offer: s.Offer, Schemes: []string{escrow.Scheme}, Timeout: escrow.MaxTimeout}
	s.handler.Store(new(s.paywall.Protect(route, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.runs.Add(1)
		work(w, r)
	}))))
}

func (s *shop) order() escrow.Ticket {
	request := expect.Must(http.NewRequestWithContext(s.t.Context(), http.MethodPost, s.url, strings.NewReader("a film")))
	request.Header.Set("Content-Type", "text/plain")
	var ticket escrow.Ticket // As after the buyer's restart.
	if err := json.Unmarshal(expect.Must(json.Marshal(expect.Must(s.buyer.Order(request)))), &ticket); err != nil {
		s.t.Fatal(err)
	}
	return ticket
}

// send posts a body with a payment, and gives the status and the 402's reason.
func (s *shop) send(payment x402.Payment, body string) string {
	request := expect.Must(http.NewRequestWithContext(s.t.Context(), http.MethodPost, s.url, strings.NewReader(body)))
	if err := payment.Attach(request.Header); err != nil {
		s.t.Fatal(err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	challenge, _ := x402.ReadChallenge(response.Header)
	return strings.TrimSpace(fmt.Sprint(response.StatusCode, " ", challenge.Error))
}

func (s *shop) poll(signer *keypair.Full, job escrow.Hash) (escrow.Status, error) {
	return s.contract.Poll(s.t.Context(), nil, signer, http.MethodPost, s.url, job, 0)
}

func (s *shop) wantClosed(state x402.State, refund int64) {
	s.t.Helper()
	if err := s.paywall.Reconcile(s.t.Context()); err != nil {
		s.t.Fatal(err)
	}
	if len(s.closed) != 1 || s.closed[0].State != state || expect.Must(escrow.RefundOf(s.closed[0])) != refund {
		s.t.Errorf("closed %+v; want one claim that is %s with %d refunded", s.closed, state, refund)
	}
}

// stall reports progress, and then waits for the seller to close.
func stall(_ http.ResponseWriter, r *http.Request) {
	escrow.Progress(r.Context(), 40, "frame 4 of 10")
	<-r.Context().Done()
}

func TestAJobSurvivesRestartsAndIsPaidAfterItsReview(t *testing.T) {
	s := openShop(t, stall)
	ticket := s.order()
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	if status, err := s.buyer.Collect(ctx, ticket, func(status escrow.Status) {
		if status.Percent == 40 {
			hangUp()
		}
	}); err == nil || status.Message != "frame 4 of 10" || status.State != escrow.Locked {
		t.Fatalf("at work: %+v, %v", status, err)
	}

	for range 2 {
		s.restart(shout)
		if status := expect.Must(s.buyer.Collect(t.Context(), ticket, nil)); string(status.Reply.Body) != "A FILM as text/plain" {
			t.Errorf("the result is %q", status.Reply.Body)
		}
	}
	if got := s.send(ticket.Payment, "a film"); got != "202" || s.runs.Load() != 2 {
		t.Errorf("a resend got %s, and the handler ran %d times", got, s.runs.Load())
	}
	if err := s.paywall.Reconcile(t.Context()); err != nil || s.Net.USDC(t, s.Seller.Address()) != 0 {
		t.Errorf("the seller was paid in the review time, or: %v", err)
	}
	s.Net.Advance(25 * time.Hour)
	s.wantClosed(x402.Settled, 0)
	s.WantTransfers(t, 1)
	if history := expect.Must(s.contract.History(t.Context(), ticket.Payment)); len(history) != 3 || history[2].Tx != s.closed[0].Transaction {
		t.Errorf("the history is %+v, and the claim names %q", history, s.closed[0].Transaction)
	}
}

func TestAFailedJobIsRefundedAtOnceWithItsCause(t *testing.T) {
	s := openShop(t, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "no film", http.StatusUnprocessableEntity) })
	ticket := s.order()
	_, err := s.buyer.Collect(t.Context(), ticket, nil)
	if status := expect.Must(s.poll(s.Buyer, ticket.Job)); !errors.Is(err, escrow.ErrRefunded) || string(status.Failure.Body) != "no film\n" {
		t.Errorf("got %+v, %v", status, err)
	}
	s.wantClosed(x402.Voided, x402test.Price)
	s.WantTransfers(t, 0)
}

func TestTheBuyerTakesItsMoneyBackFromASilentSeller(t *testing.T) {
	s := openShop(t, stall)
	status, err := s.buyer.Collect(t.Context(), s.order(), func(escrow.Status) { s.Net.Advance(13 * time.Hour) })
	if !errors.Is(err, escrow.ErrRefunded) || status.State != escrow.Expired {
		t.Errorf("got %+v, %v", status, err)
	}
	s.WantTransfers(t, 0)
}

func TestAHashWithNoResultIsDisputed(t *testing.T) {
	s := openShop(t, stall)
	ticket := s.order()
	s.send(ticket.Payment, "a film")
	expect.Must(s.contract.Deliver(t.Context(), s.Seller, ticket.Job, escrow.Hash{1}))
	status, err := s.buyer.Collect(t.Context(), ticket, func(escrow.Status) { s.Net.Advance(6 * time.Minute) })
	if !errors.Is(err, escrow.ErrNoResult) || status.State != escrow.Disputed {
		t.Fatalf("got %+v, %v", status, err)
	}
	expect.Must(s.contract.Rule(t.Context(), s.arbiter, ticket.Job, x402test.Price))
	s.WantTransfers(t, 0)
}

func TestAnotherResultThanTheDeliveredOneIsDisputedAtOnce(t *testing.T) {
	var s *shop
	s = openShop(t, func(w http.ResponseWriter, r *http.Request) {
		claim, _ := x402.ClaimOf(r.Context())
		job, _, _ := escrow.JobOf(claim.Payment)
		expect.Must(s.contract.Deliver(r.Context(), s.Seller, job, escrow.Hash{1}))
		shout(w, r)
	})
	if status, err := s.buyer.Collect(t.Context(), s.order(), nil); !errors.Is(err, escrow.ErrWrongResult) || status.State != escrow.Disputed || status.Reply != nil {
		t.Errorf("got %+v, %v", status, err)
	}
}

func TestOnlyTheBuyerAndTheArbiterOfADisputeSeeAJob(t *testing.T) {
	s := openShop(t, shout)
	ticket := s.order()
	expect.Must(s.buyer.Collect(t.Context(), ticket, nil))
	for _, other := range []*keypair.Full{s.Sponsor, s.arbiter} {
		if status, err := s.poll(other, ticket.Job); err == nil || status.Reply != nil {
			t.Errorf("%s saw %+v", other.Address(), status)
		}
	}
	expect.Must(s.contract.Dispute(t.Context(), s.Buyer, ticket.Job))
	if status := expect.Must(s.poll(s.arbiter, ticket.Job)); string(status.Request) != "a film" || status.Reply == nil {
		t.Errorf("the arbiter saw %+v", status)
	}
	s.Net.Advance(73 * time.Hour)
	s.wantClosed(x402.Settled, x402test.Price/2)
}

func TestAResultIsWithheldUntilItsDeliveryLands(t *testing.T) {
	var s *shop
	held := make(chan (<-chan struct{}), 1)
	s = openShop(t, func(w http.ResponseWriter, r *http.Request) {
		arrived, _ := s.Hold(t, "simulateTransaction")
		held <- arrived
		shout(w, r)
	})
	ticket := s.order()
	s.send(ticket.Payment, "a film")
	<-<-held
	var wire strings.Builder
	client := &http.Client{Transport: tee{&wire}}
	expect.Must(s.contract.Poll(t.Context(), client, s.Buyer, http.MethodPost, s.url, ticket.Job, 0))
	if !strings.Contains(wire.String(), `"locked"`) || strings.Contains(wire.String(), "reply") {
		t.Errorf("the seller said %s", &wire)
	}

	s.restart(stall)
	s.RPC.Set()
	if err := s.paywall.Reconcile(t.Context()); err != nil || expect.Must(s.poll(s.Buyer, ticket.Job)).Reply == nil {
		t.Errorf("the stored result was not delivered after a restart: %v", err)
	}
}

type tee struct{ to io.Writer }

func (t tee) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := http.DefaultTransport.RoundTrip(request)
	if err == nil {
		response.Body = struct {
			io.Reader
			io.Closer
		}{io.TeeReader(response.Body, t.to), response.Body}
	}
	return response, err
}

func TestASellerThatLostItsClaimsTakesTheLockedJobAgain(t *testing.T) {
	s := openShop(t, stall)
	ticket := s.order()
	s.send(ticket.Payment, "a film")
	s.loseClaims()
	s.restart(shout)
	expect.Must(s.buyer.Collect(t.Context(), ticket, nil))
	expect.Must(s.contract.Accept(t.Context(), s.Buyer, ticket.Job))
	s.wantClosed(x402.Settled, 0)
	s.WantTransfers(t, 1)
}

func TestOtherTermsAreRefusedOnBothSides(t *testing.T) {
	s := openShop(t, shout)
	ticket := s.order()
	offered := ticket.Payment.Accepted
	with := func(old, replacement string) x402.Offer {
		offer := offered
		offer.Extra = []byte(strings.Replace(string(offer.Extra), old, replacement, 1))
		return offer
	}
	for cause, offer := range map[string]x402.Offer{
		"names the contract": with(s.contract.Address(), offered.Asset),
		"is not trusted":     with(s.arbiter.Address(), s.Sponsor.Address()),
		"may not be the":     with(s.Seller.Address(), s.arbiter.Address()),
		"1s to dispute":      with(`:86400`, `:1`),
		"1s to rule":         with(`:259200`, `:1`),
		"to deliver":         with(`:90000`, `:90001`),
	} {
		if err := s.buyer.Check(offer); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v; want %q", err, cause)
		}
	}

	cheaper := offered
	cheaper.Amount = "1"
	for _, offer := range []x402.Offer{cheaper, with(`:90000`, `:1`), with(`:86400`, `:999999`)} {
		forged := ticket
		forged.Payment = expect.Must(s.buyer.Pay(t.Context(), x402.Challenge{}, offer, ticket.Body))
		forged.Payment.Accepted = offered
		if verified := expect.Must(s.Facilitator.Verify(t.Context(), forged.Payment, offered)); verified.Valid {
			t.Errorf("the facilitator takes %s", offer.Extra)
		}
		if _, err := s.buyer.Collect(t.Context(), forged, nil); !errors.Is(err, escrow.ErrNotLocked) || !strings.Contains(err.Error(), "voided, after HTTP status 402") {
			t.Errorf("%s gave %v", offer.Extra, err)
		}
	}
	if other, exact := s.send(ticket.Payment, "a song"), s.send(s.Sign(t), "a film"); other != "409" || exact != "402 unsupported_scheme" {
		t.Errorf("another body got %s, and an exact payment %s", other, exact)
	}
	s.WantTransfers(t, 0)
}

func TestALockRestoresAnArchivedContract(t *testing.T) {
	s := openShop(t, shout)
	s.Net.Advance(130 * 24 * time.Hour)
	expect.Must(s.buyer.Collect(t.Context(), s.order(), nil))
}
