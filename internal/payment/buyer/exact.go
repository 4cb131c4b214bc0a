package buyer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"souk/x402"
	"souk/x402/stellar"
)

// ShortestLifeSeconds leaves a payment time to be verified and settled.
const ShortestLifeSeconds = 15

var errNoChannels = errors.New("there is no account to send a void from")

// exact is a signed transfer, which the seller cashes after the work.
type exact struct {
	chain    *stellar.Chain
	payers   map[string]*stellar.Payer
	channels *stellar.Channels
}

func newExact(cfg Config) exact {
	e := exact{chain: cfg.Chain, payers: map[string]*stellar.Payer{}, channels: cfg.Channels}
	for _, wallet := range cfg.Wallets {
		e.payers[wallet.Address()] = cfg.Chain.Payer(wallet)
	}
	return e
}

func (e exact) supports(p *activePurchase, offer x402.Offer) bool {
	return e.payers[p.Wallet].Supports(offer)
}

func (e exact) sign(ctx context.Context, p *activePurchase, challenge x402.Challenge, offer x402.Offer) (x402.Payment, string, error) {
	payment, err := challenge.Pay(ctx, ourPayer{e.payers[p.Wallet]}, offer)
	if err != nil {
		return payment, "", err
	}
	identity, err := e.chain.Identify(payment)
	if err != nil {
		return payment, "", ourError{err}
	}
	p.trace("signed", "nonce "+identity.Nonce)
	return payment, identity.Key(), nil
}

// ourPayer marks the errors of Sign, so that our failure to sign can be told from a fault in the challenge.
type ourPayer struct{ x402.Payer }

func (p ourPayer) Sign(ctx context.Context, offer x402.Offer) (json.RawMessage, error) {
	payload, err := p.Payer.Sign(ctx, offer)
	if err != nil {
		return nil, ourError{err}
	}
	return payload, nil
}

// isCovered signs again, which simulates the transfer. The signature is discarded.
func (e exact) isCovered(ctx context.Context, p *activePurchase) bool {
	_, err := e.payers[p.Wallet].Sign(ctx, p.Payment.Accepted)
	return err == nil
}

func (e exact) observe(ctx context.Context, p *activePurchase, hint string) (x402.Observation, error) {
	return e.chain.Observe(ctx, *p.Payment, hint)
}

func (exact) check(_ context.Context, _ *activePurchase, offer x402.Offer) error {
	switch {
	case !offer.PaysAfterWork():
		return errNoOffer
	case offer.MaxTimeoutSeconds < ShortestLifeSeconds:
		return fmt.Errorf("it wants a payment that lasts %d s, which is too short to settle", offer.MaxTimeoutSeconds)
	}
	return nil
}

// complete sends the payment, voids it if that left it unspent, and asks again for an output that was paid for and not
// received.
func (exact) complete(ctx context.Context, p *activePurchase) error {
	if p.observed.State == x402.Open && p.Verdict == "" {
		if err := p.deliver(ctx); err != nil {
			return err
		}
	}
	if err := p.endPayment(ctx); err != nil {
		return err
	}
	switch {
	case p.Spent() && p.Verdict != Delivered:
		return p.collect(ctx)
	case !p.Spent() && p.Verdict == Delivered:
		p.judge(Failed, "it answered as if it had been paid, and the chain shows no such payment")
	case p.Verdict == "":
		p.judge(Interrupted, "the payment ran out while souk was not running")
	}
	return nil
}

func (e exact) void(ctx context.Context, p *activePurchase, beforeSend func(hash string) error) (x402.Observation, error) {
	if e.channels == nil {
		return x402.Observation{}, errNoChannels
	}
	return e.payers[p.Wallet].Void(ctx, *p.Payment, e.channels, stellar.VoidOptions{BeforeSend: beforeSend})
}
