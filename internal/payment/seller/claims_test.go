package seller_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"souk/internal/chain/localnet/localnettest"
	"souk/internal/payment/seller"
	"souk/internal/payment/seller/sellertest"
	"souk/internal/platform/store"
	"souk/internal/platform/store/storetest"
	"souk/internal/testkit/expect"
	"souk/x402"
	"souk/x402/stellar"
)

const priceUnits = 100_000

// rig is a paywall whose claims are in a database, and a buyer.
type rig struct {
	*sellertest.Env
	t     *testing.T
	db    *store.DB
	offer x402.Offer
	payer *stellar.Payer

	runs, settled, abandoned atomic.Int32
	status                   int
}

func newRig(t *testing.T, env *sellertest.Env) *rig {
	return &rig{
		Env: env, t: t, db: storetest.Open(t), offer: env.Offer(t, "0.01"),
		payer: env.Chain.Payer(env.Net.Account(t)), status: http.StatusOK,
	}
}

func newEnv(t *testing.T) *sellertest.Env {
	t.Parallel()
	return sellertest.NewEnv(t, localnettest.Start(t))
}

// open starts a paywall with nothing in memory. Its nth write is its last, and is stored only if lands is set.
func (s *rig) open(nth int32, lands bool) (*x402.Paywall, http.Handler) {
	paywall, err := x402.NewPaywall(x402.PaywallConfig{
		Facilitator: s.Facilitator, Chain: s.Chain, Claims: &mortal{Claims: seller.NewClaims(s.db), last: nth, lands: lands},
		Settled:   func(context.Context, x402.Claim) error { s.settled.Add(1); return nil },
		Abandoned: func(context.Context, x402.Claim) error { s.abandoned.Add(1); return nil },
	})
	if err != nil {
		s.t.Fatal(err)
	}
	return paywall, paywall.Protect(x402.Route{Offer: s.offer}, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		s.runs.Add(1)
		w.Header().Set("Content-Type", "application/octet-stream")
		sellertest.Sale{Writer: w}.Reply(s.status, exactBytes)
	}))
}

const exactBytes = "\x00\xff<not text>\n"

var errDead = errors.New("the process died")

// mortal is a store whose process dies at a chosen write.
type mortal struct {
	*seller.Claims
	last   int32
	lands  bool
	writes atomic.Int32
}

func (m *mortal) write(write func() error) error {
	turn := m.writes.Add(1)
	if m.last == 0 || turn < m.last {
		return write()
	}
	if turn == m.last && m.lands {
		return errors.Join(write(), errDead)
	}
	return errDead
}

func (m *mortal) Create(ctx context.Context, claim x402.Claim) error {
	return m.write(func() error { return m.Claims.Create(ctx, claim) })
}

func (m *mortal) Update(ctx context.Context, claim x402.Claim) error {
	return m.write(func() error { return m.Claims.Update(ctx, claim) })
}

func send(handler http.Handler, payment *x402.Payment, body string) *httptest.ResponseRecorder {
	request, reply := httptest.NewRequest(http.MethodPost, "/job", strings.NewReader(body)), httptest.NewRecorder()
	if payment != nil {
		_ = payment.Attach(request.Header) // Without it, the test fails on a 402.
	}
	handler.ServeHTTP(reply, request)
	return reply
}

func (s *rig) sign(handler http.Handler) *x402.Payment {
	challenge, err := x402.ReadChallenge(send(handler, nil, "").Header())
	if err != nil {
		s.t.Fatal(err)
	}
	payment, err := challenge.Pay(s.t.Context(), s.payer, challenge.Accepts[0])
	if err != nil {
		s.t.Fatal(err)
	}
	return &payment
}

func (s *rig) expectSold(reply *httptest.ResponseRecorder) {
	s.t.Helper()
	settlement, _ := x402.ReadSettlement(reply.Header())
	if reply.Code != http.StatusOK || reply.Body.String() != exactBytes || reply.Header().Get("Content-Type") != "application/octet-stream" ||
		len(settlement.Transaction) != 64 {
		s.t.Errorf("got %d %q with %+v", reply.Code, reply.Body, settlement)
	}
	if earned := s.Net.USDC(s.t, s.offer.PayTo); earned != priceUnits {
		s.t.Errorf("the payee has %d", earned)
	}
}

func TestOnePaymentSentTwentyTimesBuysOneRun(t *testing.T) {
	s := newRig(t, newEnv(t))
	_, handler := s.open(0, false)
	payment := s.sign(handler)
	var group sync.WaitGroup
	for range 20 {
		group.Go(func() { s.expectSold(send(handler, payment, "job")) })
	}
	group.Wait()
	_, handler = s.open(0, false)
	s.expectSold(send(handler, payment, "job"))
	if code := send(handler, payment, "another job").Code; code != http.StatusConflict {
		t.Errorf("another request got %d", code)
	}
	second := s.sign(handler)
	second.Extensions = payment.Extensions
	if code := send(handler, second, "job").Code; code != http.StatusConflict {
		t.Errorf("another payment with the same identifier got %d", code)
	}
	if s.runs.Load() != 1 || s.settled.Load() != 1 {
		t.Errorf("the work ran %d times and the hook %d", s.runs.Load(), s.settled.Load())
	}
}

func TestARestartAtEachWriteSellsOnce(t *testing.T) {
	env := newEnv(t)
	for name, c := range map[string]struct {
		write int32
		lands bool
		runs  int32
	}{
		"before the claim":          {1, false, 1},
		"after the claim":           {1, true, 1},
		"before the reply is kept":  {2, false, 2},
		"after the reply is kept":   {2, true, 1},
		"settled, before it closes": {3, false, 1},
		"closed":                    {3, true, 1},
	} {
		t.Run(name, func(t *testing.T) {
			s := newRig(t, env)
			_, handler := s.open(c.write, c.lands)
			payment := s.sign(handler)
			if reply := send(handler, payment, "job"); reply.Code == http.StatusOK {
				t.Fatal("the sale was not cut off")
			}
			if earned := s.Net.USDC(t, s.offer.PayTo); (earned > 0) != (c.write == 3) {
				t.Errorf("the payee has %d at the crash", earned)
			}
			_, handler = s.open(0, false)
			if s.expectSold(send(handler, payment, "job")); s.runs.Load() != c.runs || s.settled.Load() == 0 {
				t.Errorf("the work ran %d times and the hook %d", s.runs.Load(), s.settled.Load())
			}
		})
	}
}

func TestAFailedJobIsFreeAndReleasesItsClaim(t *testing.T) {
	s := newRig(t, newEnv(t))
	_, handler := s.open(0, false)
	payment := s.sign(handler)
	s.status = http.StatusUnprocessableEntity
	if code := send(handler, payment, "1/0").Code; code != s.status || s.Net.USDC(t, s.offer.PayTo) != 0 {
		t.Fatalf("got %d, and the payee has %d", code, s.Net.USDC(t, s.offer.PayTo))
	}
	s.status = http.StatusOK
	s.expectSold(send(handler, payment, "1/1"))
}

func TestClaimsLeftOpenAreClosedWithNoBuyerAsking(t *testing.T) {
	s := newRig(t, newEnv(t))
	for _, write := range []int32{2, 3} {
		_, handler := s.open(write, false)
		send(handler, s.sign(handler), "job")
	}
	s.settled.Store(0)
	paywall, _ := s.open(0, false)
	for _, want := range []struct{ settled, abandoned, open int }{{1, 0, 1}, {1, 1, 0}, {1, 1, 0}} {
		err := paywall.Reconcile(t.Context())
		open, _, listErr := seller.NewClaims(s.db).Unclosed(t.Context(), "")
		if err != nil || listErr != nil || int(s.settled.Load()) != want.settled || int(s.abandoned.Load()) != want.abandoned || len(open) != want.open {
			t.Fatalf("%d settled, %d abandoned, %d open (%v, %v); want %+v", s.settled.Load(), s.abandoned.Load(), len(open), err, listErr, want)
		}
		s.Net.Advance(10 * time.Minute)
	}
}

func TestStuckClaimsStarveNoOthers(t *testing.T) {
	t.Parallel()
	db := storetest.Open(t)
	// All are of one millisecond. A page and more are another node's, and the last is this one's.
	expect.NoError(t, db.Write(t.Context(), func(tx *store.Tx) error {
		return tx.Exec(`WITH RECURSIVE numbers (n) AS (SELECT 1000 UNION ALL SELECT n + 1 FROM numbers WHERE n < 2100)
			INSERT INTO claims (claim_key, payer, identifier, fingerprint, path, payee, amount, payment, state, tx, created, closed)
			SELECT 'key ' || n, '', '', '', '/' || n, '', 1, '{}', 'expired', '', 1, 0 FROM numbers`).Error
	}))
	paywall := expect.Must(seller.NewPaywall(seller.Config{
		Facilitator: &x402.RemoteFacilitator{}, Chain: &stellar.Chain{}, DB: db, Elsewhere: func(path string) bool { return path != "/2100" },
	}))
	claims := paywall.Claims
	unlock := expect.Must(claims.Lock(t.Context(), "key 2100"))
	expect.NoError(t, paywall.Reconcile(t.Context()))
	expect.Equal(t, "closed under a request's lock", expect.Must(claims.Load(t.Context(), "key 2100")).Closed, false)
	unlock()
	expect.NoError(t, paywall.Reconcile(t.Context()))
	expect.Equal(t, "this node's is closed", expect.Must(claims.Load(t.Context(), "key 2100")).Closed, true)
	expect.Equal(t, "another's is closed", expect.Must(claims.Load(t.Context(), "key 2099")).Closed, false)
}
