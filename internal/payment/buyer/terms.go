package buyer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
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
	// shortestLifeSeconds leaves a payment time to be verified and settled.
	shortestLifeSeconds = 15
)

// begin asks the seller's terms, signs, and follows the payment.
func (d *deal) begin(ctx context.Context, limits Limits) error {
	challenge, ok := d.askTerms(ctx)
	if ok {
		if err := d.sign(ctx, challenge); err != nil {
			return &NotSentError{err}
		}
	}
	if d.Payment == nil {
		return d.close(ctx)
	}
	if err := d.hold(ctx, limits); err != nil {
		return &NotSentError{err}
	}
	d.seen.State = x402.Open
	return d.follow(ctx)
}

// askTerms sends the request unpaid. If that gives no terms, it has judged the seller.
func (d *deal) askTerms(ctx context.Context) (x402.Challenge, bool) {
	got := d.probe(ctx)
	switch {
	case got.succeeded() && d.Agent == "":
		d.Verdict, d.Output, d.Price = Delivered, got.body, 0
	case got.succeeded():
		d.judge(Failed, "it asked for no payment, so it is not the listed service")
	case got.status != http.StatusPaymentRequired:
		d.judgeTrouble(ctx, got)
	default:
		challenge, err := x402.ReadChallenge(got.header)
		if err == nil {
			return challenge, true
		}
		d.judge(Failed, err.Error())
	}
	return x402.Challenge{}, false
}

// probe soon gives up on a seller that is not there, since the next one is waiting. One that asks for time, as a node
// does that is starting, gets some.
func (d *deal) probe(ctx context.Context) reply {
	pauses := ctxsync.Doubling(firstProbePause, longestProbePause)
	for pacer, try := ctxsync.StartPacer(), 1; ; try++ {
		got := d.post(ctx, nil)
		asksForTime := got.status == http.StatusServiceUnavailable && got.header.Get("Retry-After") != "" && pacer.Elapsed() < d.cfg.Patience
		if !got.mayChange() || try >= probeTries && !asksForTime || ctxsync.Sleep(ctx, pauses.NextBackOff()) != nil {
			return got
		}
	}
}

// sign sets the payment, or else judges the seller.
func (d *deal) sign(ctx context.Context, challenge x402.Challenge) error {
	offer, err := d.choose(challenge.Accepts)
	if err != nil {
		d.judge(Failed, err.Error())
		return nil
	}
	payer := &watchedPayer{Payer: d.payer}
	payment, err := challenge.Pay(ctx, payer, offer)
	switch {
	case errors.Is(err, stellar.ErrCannotReceive):
		d.judge(Unusable, err.Error())
		return nil
	case payer.err != nil:
		return payer.err
	case err != nil:
		d.judge(Failed, err.Error())
		return nil
	}
	identity, err := d.cfg.Chain.Identify(payment)
	if err != nil {
		return err
	}
	d.Payment, d.ClaimKey, d.State = &payment, identity.Key(), x402.Open
	d.trace("signed", "nonce "+identity.Nonce)
	return nil
}

// watchedPayer tells our own failure to sign from a fault in the seller's challenge.
type watchedPayer struct {
	x402.Payer
	err error
}

func (p *watchedPayer) Sign(ctx context.Context, offer x402.Offer) (payload json.RawMessage, err error) {
	payload, p.err = p.Payer.Sign(ctx, offer)
	return payload, p.err
}

// choose finds the offer that has the order's terms.
func (d *deal) choose(offers []x402.Offer) (x402.Offer, error) {
	refusal := errors.New("it does not take USDC on this network, paid after the work")
	for _, offer := range offers {
		if !d.payer.Supports(offer) || !offer.PaysAfterWork() {
			continue
		}
		var price money.Amount
		if price, refusal = d.checkTerms(offer); refusal == nil {
			d.Payee, d.Price = offer.PayTo, price
			return offer, nil
		}
	}
	return x402.Offer{}, refusal
}

func (d *deal) checkTerms(offer x402.Offer) (money.Amount, error) {
	units, err := offer.Units()
	price := money.Amount(units)
	switch listed := d.Agent != ""; {
	case err != nil:
		return 0, err
	case listed && offer.PayTo != d.Payee:
		return 0, fmt.Errorf("it asks to pay %.70s, and its listing names %s", offer.PayTo, d.Payee)
	case listed && price != d.Price:
		return 0, fmt.Errorf("it asks %s USDC, and its listing says %s", price, d.Price)
	case price > d.Price:
		return 0, fmt.Errorf("it asks %s USDC, and the most allowed is %s", price, d.Price)
	case offer.MaxTimeoutSeconds < shortestLifeSeconds:
		return 0, fmt.Errorf("it wants a payment that lasts %d s, which is too short to settle", offer.MaxTimeoutSeconds)
	}
	return price, nil
}
