package x402_test

import (
	"encoding/base64"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"

	"souk/x402"
	"souk/x402/internal/x402test"
)

// FuzzPaymentHeader sends a real paywall the JSON of a header. No one can forge a signature, so none may buy anything.
func FuzzPaymentHeader(f *testing.F) {
	m := x402test.Start(f)
	voided := m.Sign(f)
	m.Void(f, voided)
	voided.Extensions = x402.Extensions{"payment-identifier": json.RawMessage(`{"info":{"id":"pay_0123456789abcdef"}}`)}
	seed, err := json.Marshal(voided)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(seed)
	f.Add([]byte(`{"x402Version":2,"accepted":{"scheme":"exact"},"payload":{"transaction":"AAAAAg=="}}`))
	f.Add([]byte(`{"x402Version":1,"payload":{}}`))
	paywall, err := x402.NewPaywall(x402.PaywallConfig{Facilitator: m.Facilitator, Chain: m.Chain, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		f.Fatal(err)
	}
	handler := paywall.Protect(x402.Route{Offer: m.Offer}, http.NotFoundHandler())

	f.Fuzz(func(t *testing.T, header []byte) {
		r, w := httptest.NewRequest(http.MethodGet, "/", nil), httptest.NewRecorder()
		r.Header.Set(x402.HeaderPayment, base64.StdEncoding.EncodeToString(header))
		handler.ServeHTTP(w, r)
		challenge, _ := x402.ReadChallenge(w.Header())
		if w.Code != http.StatusBadRequest && (w.Code != http.StatusPaymentRequired || challenge.Error == "") {
			t.Errorf("got %d %s", w.Code, w.Body)
		}
	})
}

// FuzzOffers lets a seller say anything. Whatever is then paid is within the limit.
func FuzzOffers(f *testing.F) {
	f.Add(toyOffer)
	f.Add(`{"scheme":"toy","amount":"99","Amount":"7","later":{"a":[1]},"extra":{"paymentFlow":"authorization"}},null`)
	f.Add(toyOffer + `],"extensions":{"payment-identifier":{"info":{"required":true},"schema":{}}},"x":[`)
	f.Fuzz(func(t *testing.T, offers string) {
		seller := &toySeller{offers: offers}
		if _, err := try(&x402.Transport{Payer: &toyPayer{}, MaxAmount: 10, Base: seller}, request(t, toyURL, "")); err != nil {
			if len(seller.payments) > 0 {
				t.Fatalf("it paid and then failed: %v", err)
			}
			return
		}
		sent, err := base64.StdEncoding.DecodeString(seller.payments[0])
		var payment x402.Payment
		var exact struct{ Accepted map[string]json.RawMessage } // As a peer reads it, to whom a name's case matters.
		if err != nil || json.Unmarshal(sent, &payment) != nil || json.Unmarshal(sent, &exact) != nil {
			t.Fatalf("it sent %s", sent)
		}
		units, err := strconv.Atoi(payment.Accepted.Amount)
		if err != nil || units < 1 || units > 10 || string(exact.Accepted["amount"]) != strconv.Quote(payment.Accepted.Amount) {
			t.Errorf("it accepted %s", sent)
		}
	})
}
