package x402

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"time"

	"souk/internal/platform/safehttp"
)

const (
	// settleMargin is the time for settlement that a payment must have left beyond the route's Timeout.
	settleMargin = 10 * time.Second
	// transitMargin allows for the validity that a payment loses before it arrives, since buyers sign for less than the
	// most.
	transitMargin = 30 * time.Second
	// paceMargin, in percent, allows for a buyer who counts on 7 s between ledgers while they take 4.
	paceMargin = 175
	// settleTimeout bounds all steps of a sale other than the handler.
	settleTimeout = 2 * time.Minute
)

// sale is one request to a protected handler. Its methods either write a response or return an error.
type sale struct {
	*Paywall
	route   Route
	handler http.Handler
	w       http.ResponseWriter
	r       *http.Request
	body    []byte
}

func (s *sale) serve() error {
	if err := s.readBody(); err != nil {
		return err
	}
	payment, err := ReadPayment(s.r.Header)
	switch {
	case errors.Is(err, ErrNoHeader) && s.r.Header.Get(headerPaymentV1) != "":
		return s.challenge(ReasonInvalidVersion + ": this seller speaks x402 version 2; send " + HeaderPayment)
	case errors.Is(err, ErrNoHeader):
		return s.challenge("payment required")
	case err != nil:
		return &Refusal{Status: http.StatusBadRequest, Message: err.Error()}
	case payment.Version != Version:
		return s.challenge(ReasonInvalidVersion)
	}
	if scheme := s.scheme(payment.Accepted.Scheme); scheme != nil {
		return s.sellBy(scheme, payment)
	}
	claim, err := s.newClaim(payment)
	if err != nil {
		return s.rejectUnclaimable(payment, err)
	}
	unlock, err := s.cfg.Claims.Lock(s.r.Context(), claim.Key)
	if err != nil {
		return err
	}
	defer unlock()
	// From here on money may move, so a buyer who hangs up does not stop the sale half way.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(s.r.Context()), s.route.Timeout+settleTimeout)
	defer cancel()
	stored, err := s.cfg.Claims.Load(ctx, claim.Key)
	switch {
	case errors.Is(err, ErrNoClaim):
		return s.begin(ctx, claim)
	case err != nil:
		return err
	case stored.Fingerprint != claim.Fingerprint:
		return &Refusal{Status: http.StatusConflict, Message: "this payment was already used for another request"}
	}
	return s.resume(ctx, stored)
}

func (s *sale) readBody() (err error) {
	if s.r.Body == nil {
		return nil
	}
	if s.body, err = safehttp.ReadAll(s.r.Body, s.route.MaxBodyBytes); errors.Is(err, safehttp.ErrTooLarge) {
		return &Refusal{Status: http.StatusRequestEntityTooLarge, Message: err.Error()}
	} else if err != nil {
		return &Refusal{Status: http.StatusBadRequest, Message: "read the body: " + err.Error()}
	}
	return nil
}

// rejectUnclaimable answers a payment from which no claim could be made. It gets a 402 if its terms are not ours or the
// scheme names a reason, and a 400 if it is malformed.
func (s *sale) rejectUnclaimable(payment Payment, cause error) error {
	offer, err := s.offer()
	if err != nil {
		return err
	}
	if reason := offer.mismatch(payment.Accepted); reason != "" && payment.Accepted.Scheme != "" {
		return s.challenge(reason)
	}
	if refusal, ok := errors.AsType[*Refusal](cause); ok && refusal.Reason != "" {
		return s.challenge(refusal.Reason)
	}
	return &Refusal{Status: http.StatusBadRequest, Message: cause.Error()}
}

func (s *sale) newClaim(payment Payment) (Claim, error) {
	identity, err := s.cfg.Chain.Identify(payment)
	if err != nil {
		return Claim{}, err
	}
	identifier, err := payment.Extensions.identifier()
	if err != nil {
		return Claim{}, err
	}
	if identifier == "" && s.route.Extensions.requireIdentifier() {
		return Claim{}, fmt.Errorf("x402: this seller demands an id in the %s extension", IdentifierExtension)
	}
	fingerprint := sha256.New()
	fmt.Fprintf(fingerprint, "%q %q %q %q %x", s.r.Method, s.r.URL.RequestURI(), identifier, payment.Payload, sha256.Sum256(s.body))
	return Claim{
		Key:         identity.Key(),
		Payer:       identity.Payer,
		Identifier:  identifier,
		Fingerprint: fmt.Sprintf("%x", fingerprint.Sum(nil)),
		Path:        s.r.URL.Path,
		Payment:     payment,
		State:       Open,
	}, nil
}

// begin verifies and claims a payment that has not been seen before, and completes its sale.
func (s *sale) begin(ctx context.Context, claim Claim) error {
	offer, err := s.offer()
	if err != nil {
		return err
	}
	if !s.route.accepts(offer.Scheme) {
		return s.challenge(ReasonUnsupportedScheme)
	}
	if reason := offer.mismatch(claim.Payment.Accepted); reason != "" {
		return s.challenge(reason)
	}
	// Only the payload is signed, so the other fields are replaced by our own: a facilitator may publish them in a
	// catalog.
	extensions, err := s.extensions().withIdentifier(claim.Identifier)
	if err != nil {
		return err
	}
	claim.Payment = Payment{
		Version: Version, Resource: new(s.resource()), Accepted: offer, Payload: claim.Payment.Payload, Extensions: extensions,
	}
	if reason, err := s.verify(ctx, claim); err != nil {
		return err
	} else if reason != "" {
		return s.challenge(reason)
	}
	release, err := s.admit(claim.Payer)
	if err != nil {
		return err
	}
	defer release()
	if err := s.cfg.Claims.Create(ctx, claim); errors.Is(err, ErrIdentifierTaken) {
		return &Refusal{Status: http.StatusConflict, Message: err.Error()}
	} else if err != nil {
		return err
	}
	return s.complete(ctx, claim)
}

// resume continues the sale of a resent payment from its stored claim.
func (s *sale) resume(ctx context.Context, claim Claim) error {
	if err := s.refresh(ctx, &claim); err != nil && claim.Reply != nil {
		s.cfg.Logger.Warn("x402: a claim could not be resumed", "claim", claim.Key, "error", err)
		return s.release(claim, claim.pending()) // It may have been submitted already.
	} else if err != nil {
		return err
	}
	if claim.State == Open && claim.Reply == nil {
		if reason, err := s.verify(ctx, claim); err != nil {
			return err
		} else if reason != "" {
			return s.challenge(reason)
		}
	}
	if claim.needsWork() {
		release, err := s.admit(claim.Payer)
		if err != nil && claim.State == Settled {
			return s.deferReply(claim, err.Error())
		} else if err != nil {
			return err
		}
		defer release()
	}
	return s.complete(ctx, claim)
}

// verify gives the reason to refuse a payment, or "" if there is none.
func (s *sale) verify(ctx context.Context, claim Claim) (reason string, err error) {
	verification, err := s.cfg.Facilitator.Verify(ctx, claim.Payment, claim.Payment.Accepted)
	if err != nil {
		return "", fmt.Errorf("verify: %w", err)
	}
	if !verification.Valid {
		return cmp.Or(verification.Reason, ReasonInvalidPayload), nil
	}
	seen, err := s.cfg.Chain.Observe(ctx, claim.Payment, "")
	switch {
	case err != nil:
		return "", fmt.Errorf("observe the payment: %w", err)
	case seen.State != Open:
		return ReasonInvalidState, nil
	case seen.Remaining < s.route.Timeout+settleMargin:
		return ReasonExpiresTooSoon, nil
	}
	return "", nil
}
