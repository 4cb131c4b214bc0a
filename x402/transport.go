package x402

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"

	"souk/internal/platform/safehttp"
)

const defaultMaxBodyBytes = 8 << 20

// ErrNoAcceptableOffer reports a 402 whose terms a Transport would not pay. Nothing was signed.
var ErrNoAcceptableOffer = errors.New("x402: no acceptable offer")

// Transport is an http.RoundTripper that answers a 402 by paying, at most once for each request. It does not pay at
// the far end of a redirect. It is safe for concurrent use, and must not be copied after first use.
type Transport struct {
	Payer Payer
	// MaxAmount is the most to pay for one request, in the asset's smallest unit. With none, nothing is paid.
	MaxAmount int64
	// MaxTotal, if set, is the most to sign over the Transport's life, whether or not it is cashed.
	MaxTotal int64
	// Approve, if set, can refuse an offer, for instance one whose payee is not the expected one.
	Approve func(request *http.Request, offer Offer) error
	// BeforeSend, if set, is given each payment before it leaves. Store it here to survive a crash; an error stops it.
	BeforeSend func(request *http.Request, payment Payment) error
	// MaxBodyBytes bounds a request's body, which is kept so that it can be sent again. So much of a paid reply is read
	// ahead too, so that one which is cut short can be fetched again. The default is 8 MiB.
	MaxBodyBytes int
	// Base defaults to http.DefaultTransport.
	Base http.RoundTripper

	mu     sync.Mutex
	signed int64
}

// RoundTrip implements http.RoundTripper.
func (t *Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	body, err := t.readBody(request)
	if err != nil {
		return nil, err
	}
	unpaid := request.Clone(request.Context())
	if redirected := request.Response != nil; redirected {
		unpaid.Header.Del(HeaderPayment) // An http.Client copies it from the first request.
		return t.send(unpaid, body)
	}
	if payment, err := ReadPayment(request.Header); err == nil {
		return t.deliver(delivery{request: request, body: body, payment: payment, mayBeCashed: true})
	} else if !errors.Is(err, ErrNoHeader) {
		return nil, err
	}
	response, err := t.send(unpaid, body)
	if err != nil || response.StatusCode != http.StatusPaymentRequired {
		return response, err
	}
	challenge, err := ReadChallenge(response.Header)
	if errors.Is(err, ErrNoHeader) {
		return response, nil // Not every 402 is x402's.
	}
	discard(response)
	if err != nil {
		return nil, err
	}
	payment, err := t.pay(request, challenge)
	if err != nil {
		return nil, err
	}
	return t.deliver(delivery{request: request, body: body, payment: payment})
}

// discard reads a short body to its end, so that its connection can be used again.
func discard(response *http.Response) {
	_, _ = io.CopyN(io.Discard, response.Body, maxHeaderBytes)
	response.Body.Close()
}

func (t *Transport) readBody(request *http.Request) ([]byte, error) {
	if request.Body == nil {
		return nil, nil
	}
	defer request.Body.Close()
	body, err := safehttp.ReadAll(request.Body, cmp.Or(t.MaxBodyBytes, defaultMaxBodyBytes))
	if err != nil {
		return nil, fmt.Errorf("x402: read the request's body: %w", err)
	}
	return body, nil
}

func (t *Transport) send(request *http.Request, body []byte) (*http.Response, error) {
	request.ContentLength = int64(len(body))
	request.Body, request.GetBody = http.NoBody, nil
	if len(body) > 0 {
		request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
		request.Body, _ = request.GetBody()
	}
	return cmp.Or(t.Base, http.DefaultTransport).RoundTrip(request)
}

func (t *Transport) pay(request *http.Request, challenge Challenge) (Payment, error) {
	if t.Payer == nil {
		return Payment{}, errors.New("x402: the Transport has no Payer")
	}
	refusal := errors.New("none is in the payer's scheme, network and asset")
	for _, offer := range challenge.Accepts {
		if !t.Payer.Supports(offer) || !offer.PaysAfterWork() {
			continue
		}
		units, err := t.reserve(request, offer)
		if err != nil {
			refusal = err
			continue
		}
		payment, err := challenge.Pay(request.Context(), t.Payer, offer)
		if err == nil && t.BeforeSend != nil {
			err = t.BeforeSend(request, payment)
		}
		if err != nil {
			t.release(units)
		}
		return payment, err
	}
	return Payment{}, fmt.Errorf("%w: %w", ErrNoAcceptableOffer, refusal)
}

// Pay signs one of the challenge's offers. The caller has checked the offer's terms.
func (c Challenge) Pay(ctx context.Context, payer Payer, offer Offer) (Payment, error) {
	extensions, err := c.Extensions.withIdentifier(newIdentifier())
	if err != nil {
		return Payment{}, err
	}
	payload, err := payer.Sign(ctx, offer)
	if err != nil {
		return Payment{}, err
	}
	return Payment{Version: Version, Resource: &c.Resource, Accepted: offer, Payload: payload, Extensions: extensions}, nil
}

// reserve checks an offer against the limits and counts it towards the total.
func (t *Transport) reserve(request *http.Request, offer Offer) (int64, error) {
	units, err := offer.Units()
	if err != nil {
		return 0, err
	}
	if units > t.MaxAmount {
		return 0, fmt.Errorf("the price is %d units and MaxAmount is %d", units, t.MaxAmount)
	}
	if t.Approve != nil {
		if err := t.Approve(request, offer); err != nil {
			return 0, err
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if left := t.MaxTotal - t.signed; t.MaxTotal != 0 && units > left {
		return 0, fmt.Errorf("the price is %d units and %d are left of MaxTotal", units, left)
	}
	t.signed += units
	return units, nil
}

func (t *Transport) release(units int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.signed -= units
}
