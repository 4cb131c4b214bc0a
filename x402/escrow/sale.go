package escrow

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/x402"
	"souk/x402/internal/lock"
	"souk/x402/internal/signed"
)

// saleTimeout bounds one request's steps, which a buyer who hangs up does not stop.
const saleTimeout = 2 * time.Minute

// Sell implements [x402.Scheme].
func (s *Seller) Sell(sale *x402.Sale) error {
	var question poll
	if err := signed.Read(sale.Payment, &question); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(sale.Request.Context()), saleTimeout)
	defer cancel()
	if question.Type == pollType {
		return s.answerPoll(ctx, sale, question)
	}
	payment, err := lock.Read(sale.Payment)
	if err != nil {
		return &x402.Refusal{Reason: x402.ReasonInvalidPayload, Message: err.Error()}
	}
	if lock.Commit(payment.Salt, sale.Body) != payment.Terms.Request {
		return &x402.Refusal{Status: http.StatusConflict, Message: "this payment is for another request"}
	}
	return s.takeLock(ctx, sale, payment)
}

// fingerprint ties a job to its route, so that no other handler runs it. The body is in the job's own id.
func fingerprint(r *http.Request) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(r.Method+" "+r.URL.RequestURI())))
}

// takeLock stores the request before it has the price locked, so that no crash leaves a job that it does not know.
func (s *Seller) takeLock(ctx context.Context, sale *x402.Sale, payment lock.Lock) error {
	unlock, err := sale.Books.Lock(sale.Request.Context(), ClaimKey(payment.Job))
	if err != nil {
		return err
	}
	defer unlock()
	seen, job, err := s.contract.Observe(ctx, sale.Payment)
	if err != nil {
		return err
	}
	claim, err := sale.Books.Load(ctx, ClaimKey(payment.Job))
	switch known := !errors.Is(err, x402.ErrNoClaim); {
	case known && err == nil && claim.Fingerprint != fingerprint(sale.Request):
		return &x402.Refusal{Status: http.StatusConflict, Message: "this payment was already used for another request"}
	case seen.State != x402.Open && seen.State != x402.Settled, !known && seen.State == x402.Settled && job.State != Locked:
		return signed.Challenge(x402.ReasonInvalidState)
	case !known:
		claim, err = s.newClaim(ctx, sale, payment, seen.State == x402.Settled)
	}
	if err != nil {
		return err
	}
	settlement := x402.Settlement{Success: true}
	if seen.State == x402.Open {
		if settlement, job, err = s.submit(ctx, sale, claim); err != nil {
			return err
		}
	}
	answer, status := report{Job: payment.Job, State: job.State}, http.StatusPaymentRequired
	if settlement.Success {
		s.resume(sale, claim, job)
		status = http.StatusAccepted
	}
	reply, err := signed.JSON(status, answer)
	if err != nil {
		return err
	}
	return sale.Answer(claim, settlement, reply)
}

// newClaim checks a payment and stores its request. Anyone can submit a lock, so it may be locked already.
func (s *Seller) newClaim(ctx context.Context, sale *x402.Sale, payment lock.Lock, locked bool) (x402.Claim, error) {
	offer, err := sale.Offer()
	if err != nil {
		return x402.Claim{}, err
	}
	if _, ok := payment.Call(s.contract.Escrow, offer); !ok {
		return x402.Claim{}, signed.Challenge(lock.ReasonTerms)
	}
	claim := x402.Claim{
		Key: ClaimKey(payment.Job), Payer: payment.Terms.Buyer, Fingerprint: fingerprint(sale.Request), Path: sale.Request.URL.Path,
		Payment: x402.Payment{Version: x402.Version, Accepted: offer, Payload: sale.Payment.Payload}, State: x402.Open,
		Data: claimData{ContentType: sale.Request.Header.Get("Content-Type"), Body: sale.Body}.encode(),
	}
	if !locked {
		if err := s.checkCapacity(sale, claim.Payer); err != nil {
			return claim, err
		}
		verification, err := sale.Facilitator.Verify(ctx, claim.Payment, offer)
		if err != nil {
			return claim, fmt.Errorf("verify: %w", err)
		}
		if !verification.Valid {
			return claim, signed.Challenge(cmp.Or(verification.Reason, x402.ReasonInvalidPayload))
		}
	}
	return claim, sale.Books.Create(ctx, claim)
}

// submit has the facilitator lock the price. Work begins only on the chain's own word.
func (s *Seller) submit(ctx context.Context, sale *x402.Sale, claim x402.Claim) (x402.Settlement, Job, error) {
	settlement, settleErr := sale.Facilitator.Settle(ctx, claim.Payment, claim.Payment.Accepted)
	if settleErr != nil {
		sale.Books.Logger.Warn("x402: the facilitator did not answer", "claim", claim.Key, "error", settleErr)
	}
	seen, job, err := s.contract.Observe(ctx, claim.Payment)
	switch {
	case err == nil && seen.State == x402.Settled && settlement.Success:
		return settlement, job, nil
	case err == nil && seen.State == x402.Settled:
		return x402.Settlement{Success: true}, job, nil
	case err != nil || settleErr != nil || settlement.Success || settlement.Pending():
		return x402.Settlement{Reason: x402.ReasonPending, Transaction: settlement.Transaction}, Job{}, nil
	}
	return settlement, Job{}, signed.Challenge(cmp.Or(settlement.Reason, x402.ReasonUnexpectedSettle))
}

func (s *Seller) answerPoll(ctx context.Context, sale *x402.Sale, question poll) error {
	forbidden := &x402.Refusal{Status: http.StatusForbidden, Message: "a poll needs a fresh signature of the job's buyer, or of any party to its dispute"}
	signer, err := keypair.ParseAddress(question.Signer)
	if err != nil || !question.Expires.Current() || signer.Verify(s.contract.pollMessage(question), question.Signature) != nil {
		return forbidden
	}
	claim, err := load(ctx, sale.Books, question.Job)
	if errors.Is(err, x402.ErrNoClaim) || err == nil && claim.Fingerprint != fingerprint(sale.Request) {
		return &x402.Refusal{Status: http.StatusNotFound, Message: "no such job was bought at this address"}
	} else if err != nil {
		return err
	}
	payment, err := lock.Read(claim.Payment)
	if err != nil {
		return err
	}
	if terms := payment.Terms; !slices.Contains([]string{terms.Buyer, terms.Seller, terms.Arbiter}, question.Signer) {
		return forbidden
	}
	job, err := s.contract.Get(ctx, question.Job)
	if errors.Is(err, ErrNotFound) {
		return &x402.Refusal{Status: http.StatusNotFound, Message: "the job's price is not locked"}
	} else if err != nil {
		return err
	}
	answer, status := report{Job: job.ID, State: job.State}, http.StatusAccepted
	if job.State == Disputed {
		data, err := dataOf(claim)
		if err != nil {
			return err
		}
		answer.Request, answer.Salt = data.Body, payment.Salt
	} else if question.Signer != job.Terms.Buyer {
		return forbidden
	}
	s.resume(sale, claim, job)
	answer.Percent, answer.Message = s.progressOf(job.ID)
	// A result leaves only once its hash is delivered. Before that, the buyer could keep it and be refunded too.
	if claim.Reply != nil && (job.Result != Hash{} || !claim.Reply.Succeeded()) {
		answer.Reply, status = (*reportedReply)(claim.Reply), http.StatusOK
	}
	reply, err := signed.JSON(status, answer)
	if err != nil {
		return err
	}
	return sale.Answer(claim, x402.Settlement{Success: true}, reply)
}

func load(ctx context.Context, books x402.Books, job Hash) (x402.Claim, error) {
	unlock, err := books.Lock(ctx, ClaimKey(job))
	if err != nil {
		return x402.Claim{}, err
	}
	defer unlock()
	return books.Load(ctx, ClaimKey(job))
}
