package channel

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"souk/internal/platform/safehttp"
	"souk/x402"
	"souk/x402/stellar"
)

const (
	defaultMaxBodyBytes = 8 << 20
	rememberedOffers    = 1024
)

// TransportConfig holds a Transport's limits. Signer and MaxAmount are required.
type TransportConfig struct {
	Signer stellar.Signer
	// MaxAmount is the most to pay for one request, in USDC's smallest unit. The deposits bound the total.
	MaxAmount int64
	// Accept, if set, judges each 2xx reply before it is paid for. After an error, nothing is signed.
	Accept func(request *http.Request, reply x402.Reply) error
	// Fallback, such as an *x402.Transport, is given the requests that no channel can pay for. With none, they fail
	// with [x402.ErrNoAcceptableOffer].
	Fallback http.RoundTripper
	// MaxBodyBytes bounds a request and its reply. The default is 8 MiB.
	MaxBodyBytes int
	// Base defaults to http.DefaultTransport.
	Base http.RoundTripper
}

// Transport is an http.RoundTripper that pays through the channels that [Transport.Open] has given it. It remembers
// each URL's offer, so a repeat purchase is one round trip. It is safe for concurrent use.
//
// It stores nothing: after a restart it takes up its total from the seller, if that bears its own signature. Only one
// Transport at a time may use a channel.
type Transport struct {
	payer  *Payer
	cfg    TransportConfig
	offers *lru.Cache[string, x402.Offer]
	// tabs holds a *tab for each payee.
	tabs sync.Map
}

// Transport makes a Transport. Close it when done, which pays for the last replies.
func (c *Contract) Transport(cfg TransportConfig) (*Transport, error) {
	payer, err := c.Payer(cfg.Signer)
	if err != nil {
		return nil, err
	}
	cfg.MaxBodyBytes, cfg.Base = cmp.Or(cfg.MaxBodyBytes, defaultMaxBodyBytes), cmp.Or(cfg.Base, http.DefaultTransport)
	offers, err := lru.New[string, x402.Offer](rememberedOffers)
	return &Transport{payer: payer, cfg: cfg, offers: offers}, err
}

// Open finds or opens the channel to a payee, and tops it up so that all its deposits come to total. A repeat deposits
// nothing more, so call it at every start. The contract's StartClose and, a day later, Settle return what is left.
func (t *Transport) Open(ctx context.Context, payee string, total int64) (Channel, error) {
	channel, err := t.payer.Find(ctx, payee)
	if err != nil {
		return Channel{}, err
	}
	change, err := t.payer.contract.Deposit(ctx, t.cfg.Signer, channel.Terms, total)
	if err != nil {
		return Channel{}, fmt.Errorf("channel: %w", err)
	}
	if known, ok := t.tabs.Load(payee); !ok || known.(*tab).channel != channel.ID {
		t.tabs.Store(payee, &tab{payer: t.payer, base: t.cfg.Base, channel: channel.ID, total: change.After.Cashed})
	}
	return change.After, nil
}

// Close hands over the vouchers that sellers do not have yet.
func (t *Transport) Close() (err error) {
	for _, open := range t.tabs.Range {
		err = errors.Join(err, open.(*tab).flush())
	}
	return err
}

// RoundTrip implements http.RoundTripper. An error means that nothing was paid through a channel.
func (t *Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	var body []byte
	if request.Body != nil {
		defer request.Body.Close()
		var err error
		if body, err = safehttp.ReadAll(request.Body, t.cfg.MaxBodyBytes); err != nil {
			return nil, fmt.Errorf("channel: read the request's body: %w", err)
		}
	}
	if redirected := request.Response != nil; redirected {
		return t.cfg.Base.RoundTrip(withBody(request, body))
	}
	route := request.Method + " " + request.URL.String()
	offer, _ := t.offers.Get(route)
	refusal := "none is for a channel that is open, at a price up to MaxAmount"
	for range 3 { // A remembered offer may be out of date, and the next 402 may be the first.
		response, err := t.send(request, body, offer)
		if err != nil || response.StatusCode != http.StatusPaymentRequired {
			return response, err
		}
		challenge, err := x402.ReadChallenge(response.Header)
		if errors.Is(err, x402.ErrNoHeader) {
			return response, nil // Not every 402 is x402's.
		}
		_, _ = io.CopyN(io.Discard, response.Body, 64<<10) // So that the connection can be used again.
		if response.Body.Close(); err != nil {
			return nil, err
		}
		tried := offer
		if offer = t.choose(challenge); offer.Scheme == "" {
			t.offers.Remove(route)
			break
		}
		t.offers.Add(route, offer)
		if offer.Amount == tried.Amount && offer.PayTo == tried.PayTo && offer.MaxTimeoutSeconds == tried.MaxTimeoutSeconds {
			refusal = fmt.Sprintf("the seller refuses the order: %.100q", challenge.Error)
			break
		}
	}
	if t.cfg.Fallback == nil {
		return nil, fmt.Errorf("%w: %s", x402.ErrNoAcceptableOffer, refusal)
	}
	return t.cfg.Fallback.RoundTrip(withBody(request, body))
}

func (t *Transport) choose(challenge x402.Challenge) x402.Offer {
	for _, offer := range challenge.Accepts {
		amount, err := offer.Units()
		if _, open := t.tabs.Load(offer.PayTo); open && err == nil && amount <= t.cfg.MaxAmount && t.payer.Supports(offer) {
			return offer
		}
	}
	return x402.Offer{}
}

// send makes the request with an order for the offer, or unpaid if there is none, and pays for a reply that it accepts.
func (t *Transport) send(request *http.Request, body []byte, offer x402.Offer) (*http.Response, error) {
	found, open := t.tabs.Load(offer.PayTo)
	if !open {
		return t.cfg.Base.RoundTrip(withBody(request, body))
	}
	tab := found.(*tab)
	earlier := tab.take()
	payment, nonce, err := t.payer.Order(offer, tab.channel, body, earlier)
	var response *http.Response
	var reply x402.Reply
	if err == nil {
		if response, reply, err = t.deliver(request, body, payment); err != nil && request.Context().Err() == nil {
			response, reply, err = t.deliver(request, body, payment) // The seller has kept the reply that was lost.
		}
	}
	statement, taken := ReadStatement(reply.Header)
	if !taken {
		tab.putBack(earlier)
	}
	if err != nil || !taken || statement.Paid || !reply.Succeeded() {
		return response, err
	}
	if t.cfg.Accept != nil {
		if err := t.cfg.Accept(request, reply); err != nil {
			return nil, fmt.Errorf("channel: the reply is not paid for: %w", err)
		}
	}
	price, _ := offer.Units() // choose has read it.
	tab.owe(request, nonce, price, statement)
	return response, nil
}

// deliver reads the whole reply, since one that is cut short is not paid for.
func (t *Transport) deliver(request *http.Request, body []byte, payment x402.Payment) (*http.Response, x402.Reply, error) {
	ordered := withBody(request, body)
	if err := payment.Attach(ordered.Header); err != nil {
		return nil, x402.Reply{}, err
	}
	response, err := t.cfg.Base.RoundTrip(ordered)
	if err != nil {
		return nil, x402.Reply{}, err
	}
	defer response.Body.Close()
	reply := x402.Reply{Status: response.StatusCode, Header: response.Header}
	if reply.Body, err = safehttp.ReadAll(response.Body, t.cfg.MaxBodyBytes); err != nil {
		return nil, x402.Reply{}, fmt.Errorf("channel: read the reply: %w", err)
	}
	response.Body = io.NopCloser(bytes.NewReader(reply.Body))
	return response, reply, nil
}

func withBody(request *http.Request, body []byte) *http.Request {
	clone := request.Clone(request.Context())
	clone.ContentLength, clone.Body, clone.GetBody = int64(len(body)), http.NoBody, nil
	if len(body) > 0 {
		clone.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
		clone.Body, _ = clone.GetBody()
	}
	return clone
}
