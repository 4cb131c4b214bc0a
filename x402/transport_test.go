package x402_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"souk/internal/testkit/faultproxy"
	"souk/x402"
	"souk/x402/internal/x402test"
)

// whenPaid gives the faults, in order, to the requests that carry a payment.
func whenPaid(faults ...faultproxy.Fault) faultproxy.Rule {
	next := faultproxy.Next("/goods", faults...)
	return func(r faultproxy.Request) faultproxy.Fault {
		if r.Header.Get(x402.HeaderPayment) == "" {
			return faultproxy.Fault{}
		}
		return next(r)
	}
}

func TestLostReplyIsFetchedWithTheSamePayment(t *testing.T) {
	t.Parallel()
	s := openShop(t, x402test.Start(t), stock{})
	proxy := faultproxy.Start(t, s.url)
	proxy.Set(whenPaid(faultproxy.Fault{DropRequest: true}, faultproxy.Fault{DropReply: true}, faultproxy.Status(503, "")))
	body := strings.Repeat("0123456789", 5000)
	r := request(t, proxy.URL, "")
	r.Body, r.GetBody = io.NopCloser(iotest.HalfReader(strings.NewReader(body))), nil // It can be read only once.

	do(t, s.transport(), r).wantGoods(t, body)
	s.want(t, 1, 1)
	if r.Header.Get(x402.HeaderPayment) != "" {
		t.Error("the caller's request was changed")
	}
}

func TestHandlersOwnGatewayErrorIsNotSentAgain(t *testing.T) {
	t.Parallel()
	s := openShop(t, x402test.Start(t), stock{handler: func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }})
	do(t, s.transport(), request(t, s.url, "")).wantStatus(t, http.StatusBadGateway)
	s.want(t, 1, 0)
}

func TestUnknownOutcomeCanBeResumed(t *testing.T) {
	t.Parallel()
	s := openShop(t, x402test.Start(t), stock{})
	ctx, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	proxy := faultproxy.Start(t, s.url)
	proxy.Set(whenPaid(faultproxy.Fault{Rewrite: func(*faultproxy.Reply) { giveUp() }, DropReply: true}))

	_, err := try(s.transport(), request(t, proxy.URL, "figs").WithContext(ctx))
	unknown, ok := errors.AsType[*x402.UnknownOutcomeError](err)
	if !ok {
		t.Fatalf("got %v, want an unknown outcome", err)
	}
	do(t, s.transport(), request(t, proxy.URL, "figs", unknown.Payment)).wantGoods(t, "figs")
	s.want(t, 1, 1)
}

// toyPayer signs anything in the scheme "toy", and counts its signatures.
type toyPayer struct{ signed atomic.Int64 }

func (*toyPayer) Supports(offer x402.Offer) bool { return offer.Scheme == "toy" }

func (p *toyPayer) Sign(context.Context, x402.Offer) (json.RawMessage, error) {
	return json.Marshal(p.signed.Add(1))
}

// toySeller makes its offers to an unpaid request, and answers the paid ones in turn, repeating the last answer.
type toySeller struct {
	offers  string
	answers []func() *http.Response

	mu       sync.Mutex
	payments []string
}

func (s *toySeller) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Header.Get(x402.HeaderPayment) == "" {
		return respond(402, x402.HeaderChallenge, `{"x402Version":2,"accepts":[`+s.offers+`]}`)(), nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.payments = append(s.payments, r.Header.Get(x402.HeaderPayment))
	if len(s.answers) == 0 {
		return respond(200)(), nil
	}
	return s.answers[min(len(s.payments), len(s.answers))-1](), nil
}

// respond takes a status, and perhaps a header's name and JSON.
func respond(status int, header ...string) func() *http.Response {
	return func() *http.Response {
		recorder := httptest.NewRecorder()
		if len(header) > 0 {
			recorder.Header().Set(header[0], base64.StdEncoding.EncodeToString([]byte(header[1])))
		}
		recorder.WriteHeader(status)
		return recorder.Result()
	}
}

const (
	toyURL   = "http://127.0.0.1/goods" // Nothing dials it.
	toyOffer = `{"scheme":"toy","amount":"10","payTo":"seller"}`
)

func TestTransportResendsUntilTheAnswerIsDefinite(t *testing.T) {
	type answers = []func() *http.Response
	pending := respond(402, x402.HeaderSettlement, `{"success":false,"errorReason":"settlement_pending"}`)
	failed := respond(402, x402.HeaderSettlement, `{"success":false,"errorReason":"insufficient_funds"}`)
	dead := respond(402, x402.HeaderSettlement, `{"success":false,"errorReason":"invalid_transaction_state"}`)
	submitted := respond(402, x402.HeaderSettlement, `{"success":false,"errorReason":"failed","transaction":"ab"}`)
	cutShort := func() *http.Response {
		response := respond(200)()
		response.Body = io.NopCloser(iotest.ErrReader(io.ErrUnexpectedEOF))
		return response
	}
	for name, c := range map[string]struct {
		answers       answers
		sends, status int // A status of 0 is an unknown outcome.
	}{
		"refused":                   {answers{respond(402)}, 1, 402},
		"seller fails":              {answers{respond(500)}, 1, 500},
		"pending, then done":        {answers{pending, pending, respond(200)}, 3, 200},
		"not settled":               {answers{failed}, 1, 402},
		"submitted, and given up":   {answers{submitted}, 1, 0},
		"pending, then failed":      {answers{pending, failed}, 2, 0},
		"pending, then dead":        {answers{pending, dead}, 2, 402},
		"no such route":             {answers{respond(404)}, 1, 404},
		"gateway, then no route":    {answers{respond(502), respond(404), respond(200)}, 3, 200},
		"gateway, then a redirect":  {answers{respond(502), respond(302)}, 2, 0},
		"gateway, then used":        {answers{respond(502), respond(409)}, 2, 409},
		"pending for ever":          {answers{pending}, 6, 0},
		"pending, then unavailable": {answers{pending, respond(503)}, 6, 0},
		"gateway, then done":        {answers{respond(502), respond(504), respond(429), respond(200)}, 4, 200},
		"unavailable, then done":    {answers{respond(503), respond(200)}, 2, 200},
		"a proxy's own status":      {answers{respond(524)}, 6, 0},
		"gateway, then spent":       {answers{respond(502), respond(402)}, 2, 0},
		"body cut short":            {answers{cutShort, respond(200)}, 2, 200},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				payer, seller := &toyPayer{}, &toySeller{offers: toyOffer, answers: c.answers}
				got, err := try(&x402.Transport{Payer: payer, MaxAmount: 10, Base: seller}, request(t, toyURL, ""))
				if _, unknown := errors.AsType[*x402.UnknownOutcomeError](err); got.status != c.status || unknown != (c.status == 0) {
					t.Errorf("got %d (%v), want %d", got.status, err, c.status)
				}
				if len(seller.payments) != c.sends || payer.signed.Load() != 1 || seller.payments[0] != seller.payments[c.sends-1] {
					t.Errorf("signed %d and sent %v, want one payment %d times", payer.signed.Load(), seller.payments, c.sends)
				}
			})
		})
	}
}

// net/http repeats a GET by itself when a connection that it has used before breaks.
func TestARepeatByTheBaseTransportIsNoProofEither(t *testing.T) {
	var cashed atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get(x402.HeaderPayment) != "" && !cashed.Swap(true) {
			panic(http.ErrAbortHandler)
		}
		w.Header().Set(x402.HeaderChallenge, base64.StdEncoding.EncodeToString([]byte(`{"x402Version":2,"accepts":[`+toyOffer+`]}`)))
		w.WriteHeader(http.StatusPaymentRequired)
	}))
	defer server.Close()
	get := request(t, server.URL, "")
	get.Method = http.MethodGet
	got, err := try(&x402.Transport{Payer: &toyPayer{}, MaxAmount: 10, Base: server.Client().Transport}, get)
	if _, unknown := errors.AsType[*x402.UnknownOutcomeError](err); !unknown {
		t.Errorf("got %d (%v), want an unknown outcome", got.status, err)
	}
}

func TestTransportSignsOnlyWhatItMay(t *testing.T) {
	amount := func(text string) string { return strings.Replace(toyOffer, `"10"`, `"`+text+`"`, 1) }
	for name, offers := range map[string]string{
		"too dear":               amount("11"),
		"cheap only elsewhere":   `{"scheme":"other","amount":"1"},` + amount("5000"),
		"other payee":            strings.Replace(toyOffer, "seller", "thief", 1),
		"paid before the work":   strings.Replace(toyOffer, "}", `,"extra":{"paymentFlow":"upfront"}}`, 1),
		"not a number of units":  strings.Join([]string{amount("0"), amount("-1"), amount("1e1"), amount("0.5"), amount("+1"), amount("01"), amount("")}, ","),
		"beyond sixty-four bits": amount("18446744073709551617"),
	} {
		payer := &toyPayer{}
		transport := &x402.Transport{Payer: payer, MaxAmount: 10, Base: &toySeller{offers: offers},
			Approve: func(_ *http.Request, offer x402.Offer) error {
				if offer.PayTo != "seller" {
					return errors.New("not the listed payee")
				}
				return nil
			}}
		if _, err := try(transport, request(t, toyURL, "")); !errors.Is(err, x402.ErrNoAcceptableOffer) || payer.signed.Load() != 0 {
			t.Errorf("%s: signed %d, with %v", name, payer.signed.Load(), err)
		}
	}
}

func TestTransportEchoesTheOfferThatItChose(t *testing.T) {
	chosen := `{"amount":"10","asset":"a","extra":{"b":1},"later":[true],"maxTimeoutSeconds":60,"network":"n","payTo":"p","scheme":"toy"}`
	seller := &toySeller{offers: `{"scheme":"toy","amount":"11"},` + chosen}
	do(t, &x402.Transport{Payer: &toyPayer{}, MaxAmount: 10, Base: seller}, request(t, toyURL, ""))
	if sent, _ := base64.StdEncoding.DecodeString(seller.payments[0]); !strings.Contains(string(sent), `"accepted":`+chosen) {
		t.Errorf("it sent %s", sent)
	}
}

func TestMaxTotalHoldsAcrossParallelRequests(t *testing.T) {
	seller := &toySeller{offers: toyOffer}
	var journalWorks atomic.Bool
	transport := &x402.Transport{Payer: &toyPayer{}, MaxAmount: 10, MaxTotal: 35, Base: seller,
		BeforeSend: func(*http.Request, x402.Payment) error {
			if !journalWorks.Load() {
				return io.ErrShortWrite
			}
			return nil
		}}
	if _, err := try(transport, request(t, toyURL, "")); !errors.Is(err, io.ErrShortWrite) || len(seller.payments) != 0 {
		t.Fatalf("a payment that could not be stored was sent %d times, with %v", len(seller.payments), err)
	}
	journalWorks.Store(true)
	var calls sync.WaitGroup
	for range 20 {
		calls.Go(func() { _, _ = try(transport, request(t, toyURL, "")) })
	}
	calls.Wait()
	if len(seller.payments) != 3 {
		t.Errorf("%d payments of 10 went out under a total of 35", len(seller.payments))
	}
}

func TestAnOverdrawnMaxTotalPaysNothing(t *testing.T) {
	transport := &x402.Transport{Payer: &toyPayer{}, MaxAmount: 10, MaxTotal: -1, Base: &toySeller{offers: toyOffer}}
	if _, err := try(transport, request(t, toyURL, "")); !errors.Is(err, x402.ErrNoAcceptableOffer) {
		t.Errorf("got %v", err)
	}
}

func TestTransportPaysNoOneElse(t *testing.T) {
	payer := &toyPayer{}
	transport := &x402.Transport{Payer: payer, MaxAmount: 10, MaxBodyBytes: 4}
	mux := http.NewServeMux()
	mux.HandleFunc("/moved", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set(x402.HeaderSettlement, base64.StdEncoding.EncodeToString([]byte(`{"success":false}`)))
		http.Redirect(w, r, "/far", http.StatusTemporaryRedirect)
	})
	mux.HandleFunc("/far", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get(x402.HeaderPayment) != "" {
			t.Error("a payment followed a redirect")
		}
		w.Header().Set(x402.HeaderChallenge, base64.StdEncoding.EncodeToString([]byte(`{"x402Version":2,"accepts":[`+toyOffer+`]}`)))
		w.WriteHeader(http.StatusPaymentRequired)
	})
	mux.HandleFunc("/plain", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusPaymentRequired) })
	server := httptest.NewServer(mux)
	defer server.Close()

	do(t, transport, request(t, server.URL+"/moved", "")).wantStatus(t, 402)
	do(t, transport, request(t, server.URL+"/moved", "", x402.Payment{Version: 2, Payload: json.RawMessage("1")})).wantStatus(t, 402)
	do(t, transport, request(t, server.URL+"/plain", "")).wantStatus(t, 402)
	damaged := request(t, server.URL+"/far", "")
	damaged.Header.Set(x402.HeaderPayment, "a stored payment, damaged")
	for _, r := range []*http.Request{damaged, request(t, server.URL+"/far", "too long")} {
		if got, err := try(transport, r); err == nil {
			t.Errorf("got %d, want an error", got.status)
		}
	}
	if payer.signed.Load() != 0 {
		t.Error("it signed a payment")
	}
}
