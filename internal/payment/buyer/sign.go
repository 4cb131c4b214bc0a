package buyer

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"souk/internal/model/money"
	"souk/internal/platform/ctxsync"
	"souk/x402"
	"souk/x402/stellar"
)

const (
	probeTries = 4
	// The pause between two tries doubles from the first of these to the second.
	firstProbePause, longestProbePause = 50 * time.Millisecond, 400 * time.Millisecond
)

var errNoOffer = errors.New("it does not take USDC on this network, paid after the work")

// A scheme gives these for an offer that is not the seller's fault: a failure on our side, and fair terms that
// we do not take.
type (
	ourError  struct{ error }
	ourChoice struct{ error }
)

// begin makes a new purchase: it fetches the terms, signs, holds the price, and only then sends the payment.
func (p *activePurchase) begin(ctx context.Context, limits Limits) error {
	if err := p.signAndHold(ctx, limits); err != nil {
		return &NotSentError{err}
	}
	if p.Payment == nil {
		return p.close(ctx)
	}
	p.observed.State = x402.Open
	err := p.complete(ctx)
	if err == nil && p.keeper != nil {
		p.keeper.noteHire(p)
	}
	return err
}

// signAndHold starts again without the channel if that turns out to have no room.
func (p *activePurchase) signAndHold(ctx context.Context, limits Limits) (err error) {
	unsigned := p.Purchase
	var known, challenged bool
	if p.challenge, known = p.keeper.knownTerms(p); !known {
		if p.challenge, challenged = p.fetchChallenge(ctx); !challenged {
			return nil
		}
	}
	err = p.sign(ctx, p.challenge)
	if known && p.Channel == "" { // Only an order may rest on remembered terms.
		err = errChannelFull
	} else if err == nil && p.Payment != nil {
		err = p.hold(ctx, limits)
	}
	if !errors.Is(err, errChannelFull) {
		return err
	}
	p.keeper.setAside(p.Payee)
	p.Purchase, p.noChannel = unsigned, true
	return p.signAndHold(ctx, limits)
}

// fetchChallenge sends the request unpaid to get the 402. If there is none, it sets the verdict and returns false.
func (p *activePurchase) fetchChallenge(ctx context.Context) (x402.Challenge, bool) {
	got := p.probe(ctx)
	switch {
	case got.succeeded() && p.Agent == "":
		p.Verdict, p.Output, p.Price = Delivered, got.body, 0
	case got.succeeded():
		p.judge(Failed, "it asked for no payment, so it is not the listed service")
	case got.status != http.StatusPaymentRequired:
		p.assignFault(ctx, got)
	default:
		challenge, err := x402.ReadChallenge(got.header)
		if err == nil {
			return challenge, true
		}
		p.judge(Failed, err.Error())
	}
	return x402.Challenge{}, false
}

// probe sends the request unpaid. It retries only briefly, since another seller can take the job, except after a 503
// with Retry-After, which a node gives while it starts.
func (p *activePurchase) probe(ctx context.Context) (got reply) {
	began, tries := time.Now(), 0
	_ = ctxsync.Retry(ctx, ctxsync.Doubling(firstProbePause, longestProbePause), func() (again bool, _ error) {
		got = p.post(ctx, nil)
		tries++
		starting := got.status == http.StatusServiceUnavailable && got.header.Get("Retry-After") != ""
		return got.retryable() && (tries < probeTries || starting && time.Since(began) < p.cfg.RetryWindow), nil
	}) // If ctx ends, the last reply stands.
	return got
}

// sign sets Payment, or else a verdict if the seller's terms are unacceptable. An error is a failure on our side.
func (p *activePurchase) sign(ctx context.Context, challenge x402.Challenge) error {
	offer, err := p.choose(ctx, challenge.Accepts)
	var payment x402.Payment
	if err == nil {
		payment, p.ClaimKey, err = p.via.sign(ctx, p, challenge, offer)
	}
	ours, isOurs := errors.AsType[ourError](err)
	_, byChoice := errors.AsType[ourChoice](err)
	switch {
	case err == nil:
		p.Payment, p.Scheme, p.State = &payment, offer.Scheme, x402.Open
	case byChoice, isOurs && errors.Is(ours.error, stellar.ErrCannotReceive):
		p.judge(Unusable, err.Error())
	case isOurs:
		return ours.error
	default:
		p.judge(Failed, err.Error())
	}
	return nil
}

// choose finds the first offer that has the order's terms, in a scheme that we can pay by. A channel goes before all.
func (p *activePurchase) choose(ctx context.Context, offers []x402.Offer) (x402.Offer, error) {
	refusal := errNoOffer
	if at := slices.IndexFunc(offers, func(offer x402.Offer) bool { return offer.Scheme == Channel }); at > 0 {
		offers = slices.Concat(offers[at:at+1], offers[:at], offers[at+1:])
	}
	for _, offer := range offers {
		via, known := p.schemes[offer.Scheme]
		if !known || !via.supports(p, offer) {
			continue
		}
		var price money.Amount
		if price, refusal = p.checkTerms(offer); refusal != nil {
			continue
		}
		if refusal = via.check(ctx, p, offer); refusal == nil {
			p.via, p.Payee, p.Price = via, offer.PayTo, price
			return offer, nil
		}
	}
	return x402.Offer{}, refusal
}

func (p *activePurchase) checkTerms(offer x402.Offer) (money.Amount, error) {
	units, err := offer.Units()
	price := money.Amount(units)
	switch listed := p.Agent != ""; {
	case err != nil:
		return 0, err
	case listed && offer.PayTo != p.Payee:
		return 0, fmt.Errorf("it asks to pay %.70s, and its listing names %s", offer.PayTo, p.Payee)
	case listed && price != p.Price:
		return 0, fmt.Errorf("it asks %s USDC, and its listing says %s", price, p.Price)
	case price > p.Price:
		return 0, fmt.Errorf("it asks %s USDC, and the most allowed is %s", price, p.Price)
	}
	return price, nil
}
