package x402

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"time"
)

// Scheme is a way to pay whose sale has steps of its own, such as escrow. A paywall hands it each request that carries a
// payment in its name. It keeps its claims in the paywall's store, under keys that start with that name and a slash.
// It must be safe for concurrent use.
type Scheme interface {
	Name() string
	// Offer restates a route's price, for work that may take so long. After an error, the 402 leaves the scheme out.
	Offer(price Offer, timeout time.Duration) (Offer, error)
	// Sell answers with [Sale.Answer], or returns an error. A *Refusal with the status 402 is sent as a challenge.
	Sell(sale *Sale) error
	// Reconcile does what is due while no buyer is asking. It is given the keys of its unclosed claims.
	Reconcile(ctx context.Context, books Books, unclosed []string) error
}

// Books are a paywall's claims and hooks, for a [Scheme].
type Books struct {
	ClaimStore
	Logger *slog.Logger

	paywall *Paywall
}

// Close runs the hook of a claim whose State is final, and stores it as closed. Hold the claim's lock.
func (b Books) Close(ctx context.Context, claim *Claim) error { return b.paywall.close(ctx, claim) }

// Abandon runs the hook of a claim that was never stored, and will not be paid.
func (b Books) Abandon(ctx context.Context, claim Claim) error {
	return runHook(ctx, b.paywall.cfg.Abandoned, claim)
}

// Sale is one request whose payment names a [Scheme]. The payment is not verified.
type Sale struct {
	Request *http.Request
	Body    []byte
	Payment Payment
	// Timeout is the route's.
	Timeout     time.Duration
	Books       Books
	Facilitator Facilitator

	sale   *sale
	scheme Scheme
}

// Offer gives the scheme's offer for this request, or a *Refusal if that is not what the payment accepts.
func (s *Sale) Offer() (Offer, error) {
	price, err := s.sale.price()
	if err != nil {
		return Offer{}, err
	}
	offer, err := s.scheme.Offer(price, s.Timeout)
	reason := offer.mismatch(s.Payment.Accepted)
	if err != nil || !slices.Contains(s.sale.route.Schemes, s.scheme.Name()) {
		reason = ReasonUnsupportedScheme
	}
	if reason != "" {
		return Offer{}, &Refusal{Status: http.StatusPaymentRequired, Reason: reason}
	}
	return offer, nil
}

// Admit enforces MaxJobsPerPayer. Call release when the job ends.
func (s *Sale) Admit(payer string) (release func(), err error) { return s.sale.admit(payer) }

// Work runs the route's handler on a request, within the route's limits. It may be called after Sell has returned.
func (s *Sale) Work(ctx context.Context, claim Claim, request *http.Request, body []byte) Reply {
	return s.sale.work(ctx, claim, request, body)
}

// Answer sends the response, with what has become of the claim's payment.
func (s *Sale) Answer(claim Claim, settlement Settlement, reply Reply) error {
	if err := s.sale.report(claim, settlement); err != nil {
		return err
	}
	s.sale.writeReply(reply)
	return nil
}

func (p *Paywall) books() Books {
	return Books{ClaimStore: p.cfg.Claims, Logger: p.cfg.Logger, paywall: p}
}

func (p *Paywall) scheme(name string) Scheme {
	for _, scheme := range p.cfg.Schemes {
		if scheme.Name() == name {
			return scheme
		}
	}
	return nil
}

// sellBy does not ask whether the route offers the scheme, since a sale that has begun must be able to end.
func (s *sale) sellBy(scheme Scheme, payment Payment) error {
	err := scheme.Sell(&Sale{
		Request: s.r, Body: s.body, Payment: payment, Timeout: s.route.Timeout, Books: s.books(), Facilitator: s.cfg.Facilitator,
		sale: s, scheme: scheme,
	})
	if refusal, ok := errors.AsType[*Refusal](err); ok && refusal.Status == http.StatusPaymentRequired {
		return s.challenge(refusal.Reason)
	}
	return err
}
