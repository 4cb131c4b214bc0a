package x402_test

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"souk/x402"
	"souk/x402/internal/x402test"
)

// shop is a paywall on loopback around a handler whose runs are counted.
type shop struct {
	*x402test.Market
	paywall *x402.Paywall
	url     string
	runs    atomic.Int64
}

// stock says how a shop differs from one that echoes its request at the market's price.
type stock struct {
	cfg     x402.PaywallConfig
	route   x402.Route
	handler http.HandlerFunc
}

func openShop(t *testing.T, m *x402test.Market, stock stock) *shop {
	t.Helper()
	s := &shop{Market: m, paywall: m.Paywall(t, stock.cfg)}
	if stock.route.Offer.Scheme == "" {
		stock.route.Offer = m.Offer
	}
	if stock.handler == nil {
		stock.handler = echo
	}
	mux := http.NewServeMux()
	mux.Handle("/goods", s.paywall.Protect(stock.route, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.runs.Add(1)
		stock.handler(w, r)
	})))
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.url = server.URL + "/goods"
	return s
}

func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	fmt.Fprintf(w, "goods:%s", body)
}

// answer is a response, read whole.
type answer struct {
	status     int
	header     http.Header
	body       string
	challenge  x402.Challenge
	settlement x402.Settlement
}

func request(t *testing.T, url, body string, payment ...x402.Payment) *http.Request {
	t.Helper()
	r, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range payment {
		if err := p.Attach(r.Header); err != nil {
			t.Fatal(err)
		}
	}
	return r
}

func try(transport http.RoundTripper, r *http.Request) (answer, error) {
	response, err := (&http.Client{Transport: transport}).Do(r)
	if err != nil {
		return answer{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	got := answer{status: response.StatusCode, header: response.Header, body: string(body)}
	got.challenge, _ = x402.ReadChallenge(response.Header)
	got.settlement, _ = x402.ReadSettlement(response.Header)
	return got, err
}

func do(t *testing.T, transport http.RoundTripper, r *http.Request) answer {
	t.Helper()
	got, err := try(transport, r)
	if err != nil {
		t.Errorf("%s %s: %v", r.Method, r.URL, err)
	}
	return got
}

// post sends a payment with a plain client, which never sends it again.
func (s *shop) post(t *testing.T, body string, payment ...x402.Payment) answer {
	t.Helper()
	return do(t, nil, request(t, s.url, body, payment...))
}

// sign pays the shop's own challenge, with its extensions.
func (s *shop) sign(t *testing.T) x402.Payment {
	t.Helper()
	challenge := s.post(t, "").challenge
	payment, err := challenge.Pay(t.Context(), s.Payer, challenge.Accepts[0])
	if err != nil {
		t.Fatal(err)
	}
	return payment
}

func (s *shop) transport() *x402.Transport {
	return &x402.Transport{Payer: s.Payer, MaxAmount: x402test.Price}
}

func (s *shop) want(t *testing.T, runs, transfers int64) {
	t.Helper()
	if got := s.runs.Load(); got != runs {
		t.Errorf("the handler ran %d times, want %d", got, runs)
	}
	s.WantTransfers(t, transfers)
}

func (s *shop) reconcile(t *testing.T) {
	t.Helper()
	if err := s.paywall.Reconcile(t.Context()); err != nil {
		t.Fatal(err)
	}
}

func (a answer) wantGoods(t *testing.T, body string) {
	t.Helper()
	if a.status != http.StatusOK || a.body != "goods:"+body || !a.settlement.Success || len(a.settlement.Transaction) != 64 {
		t.Errorf("got %d %.100q with %+v, want the goods and a receipt", a.status, a.body, a.settlement)
	}
}

func (a answer) wantStatus(t *testing.T, status int) {
	t.Helper()
	if a.status != status || strings.Contains(a.body, "goods:") || a.settlement.Success {
		t.Errorf("got %d %.300q with %+v, want %d and no goods", a.status, a.body, a.settlement, status)
	}
}

// wantReason checks for a 402 with a reason, whether it came from verifying or from settling.
func (a answer) wantReason(t *testing.T, reason string) {
	t.Helper()
	a.wantStatus(t, http.StatusPaymentRequired)
	if got := cmp.Or(a.settlement.Reason, a.challenge.Error); !strings.HasPrefix(got, reason) {
		t.Errorf("the reason is %q, want %q", got, reason)
	}
}
