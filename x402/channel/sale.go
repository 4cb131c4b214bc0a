package channel

import (
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/sync/errgroup"

	"souk/internal/platform/ctxsync"
	"souk/x402"
	"souk/x402/internal/signed"
)

const (
	// storeTimeout bounds all steps of a sale other than the handler.
	storeTimeout = time.Minute
	// creditWait is how long an order waits for a buyer's other orders to be paid.
	creditWait = time.Second
	// topUpCheck is how often a buyer who is out of deposit makes the seller look for more.
	topUpCheck   = 200 * time.Millisecond
	maxPathBytes = 1024
	closedAtOnce = 16
)

// Refusals that may end soon: with the buyer's next voucher, and with a deposit that the seller has not seen yet.
var errOwing, errDeposit = signed.Challenge(ReasonNoCredit), signed.Challenge(ReasonDeposit)

// Sell implements [x402.Scheme]. An order costs two durable writes before its reply leaves: the credit, and the claim.
func (s *Seller) Sell(sale *x402.Sale) error {
	var message payload
	if err := signed.Read(sale.Payment, &message); err != nil {
		return err
	}
	if message.Type != orderType && message.Type != voucherType || len(message.Pays) > maxOrders || len(sale.Request.URL.Path) > maxPathBytes {
		return &x402.Refusal{Reason: x402.ReasonInvalidPayload, Message: "that is no order or voucher, or it is too large"}
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(sale.Request.Context()), sale.Timeout+storeTimeout)
	defer cancel()
	channel, err := s.view(ctx, message.Channel, viewLife)
	if errors.Is(err, ErrNotFound) {
		err = signed.Challenge(ReasonNotFound)
	} else if err == nil && (message.Type == voucherType || message.Voucher.Total != 0) {
		channel, err = s.checkVoucher(ctx, channel, message.Voucher)
	}
	if message.Type == voucherType {
		return s.takeVoucher(ctx, sale, channel, message.Remittance, err)
	} else if err != nil {
		return err
	}
	return s.takeOrder(ctx, sale, channel, message)
}

// checkVoucher goes by the key that the contract holds, and by bytes that it makes itself.
func (s *Seller) checkVoucher(ctx context.Context, channel Channel, voucher Voucher) (_ Channel, err error) {
	if voucher.Channel != channel.ID || !s.contract.Verify(channel.Terms.Key, voucher) {
		return channel, signed.Challenge(ReasonSignature)
	}
	if voucher.Total > channel.Deposited {
		channel, err = s.view(ctx, channel.ID, topUpCheck)
	}
	switch {
	case err != nil:
		return channel, err
	case voucher.Total > channel.Deposited:
		return channel, signed.Challenge(ReasonDeposit)
	case channel.State == Closed: // While it is only closing, a voucher for work that is done can still be cashed.
		return channel, signed.Challenge(ReasonClosing)
	}
	return channel, nil
}

// takeVoucher answers a voucher that came alone. Its request has no body, and so no price to put in a 402.
func (s *Seller) takeVoucher(ctx context.Context, sale *x402.Sale, channel Channel, remittance Remittance, refused error) error {
	if refusal, ok := errors.AsType[*x402.Refusal](refused); ok {
		return &x402.Refusal{Reason: refusal.Reason}
	} else if refused != nil {
		return refused
	}
	var paid []order
	a, err := s.update(ctx, channel, func(a *account) error {
		if !a.stored { // Otherwise anyone could have this seller pay the fees for cashing a stranger's channel.
			return &x402.Refusal{Reason: ReasonNotFound}
		}
		if !a.takesVouchers(channel) && remittance.Voucher.Total > a.Paid {
			return &x402.Refusal{Reason: ReasonClosing}
		}
		paid = a.remit(remittance, time.Now())
		return nil
	})
	if err != nil {
		return err
	}
	s.closePaid(ctx, sale.Books, channel, a.Voucher, paid)
	return sale.Answer(x402.Claim{Payer: channel.Terms.Buyer, Payment: sale.Payment}, x402.Settlement{Success: true}, x402.Reply{Status: http.StatusNoContent})
}

func (s *Seller) takeOrder(ctx context.Context, sale *x402.Sale, channel Channel, message payload) error {
	amount, err := sale.Payment.Accepted.Units()
	if err != nil || !ed25519.Verify(channel.Terms.Key[:], s.contract.orderMessage(message, amount, sale.Body), message.Signature) {
		return signed.Challenge(ReasonSignature)
	}
	if !message.Expires.Current() {
		return signed.Challenge(ReasonExpired)
	}
	request := sale.Request
	claim := x402.Claim{
		Key: ClaimKey(channel.ID, message.Nonce), Payer: channel.Terms.Buyer, Path: request.URL.Path, State: x402.Open,
		Fingerprint: fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %x", request.Method, request.URL.RequestURI(), message.Signature))),
	}
	unlock, err := sale.Books.Lock(request.Context(), claim.Key)
	if err != nil {
		return err
	}
	defer unlock()
	if stored, err := sale.Books.Load(ctx, claim.Key); err == nil {
		return s.repeat(ctx, sale, channel, message, stored, claim.Fingerprint)
	} else if !errors.Is(err, x402.ErrNoClaim) {
		return err
	}

	offer, err := sale.Offer()
	if err != nil {
		return err
	}
	if channel.Terms.Payee != offer.PayTo {
		return signed.Challenge(ReasonNotFound)
	}
	release, err := sale.Admit(claim.Payer)
	if err != nil {
		return err
	}
	defer release()
	a, err := s.reserve(ctx, sale, channel, message, amount)
	if err != nil {
		return err
	}
	message.Remittance = Remittance{} // The claim keeps the order alone.
	claim.Payment = x402.Payment{Version: x402.Version, Accepted: offer}
	if claim.Payment.Payload, err = json.Marshal(message); err != nil {
		return err
	}
	reply := sale.Work(ctx, claim, request, sale.Body)
	if reply.Succeeded() {
		claim.Reply = new(reply)
		err = sale.Books.Create(ctx, claim)
	} else if err = sale.Books.Abandon(ctx, claim); err == nil {
		_, err = s.update(ctx, channel, func(a *account) error {
			a.remove(func(o order) bool { return o.Nonce == message.Nonce })
			return nil
		})
	}
	if err != nil {
		return err
	}
	return answer(sale, claim, reply, Statement{Voucher: a.Voucher})
}

// answer reports success for a reply that is to be paid for, with no transaction.
func answer(sale *x402.Sale, claim x402.Claim, reply x402.Reply, statement Statement) error {
	reply.Header = statement.attach(reply.Header)
	return sale.Answer(claim, x402.Settlement{Success: reply.Succeeded()}, reply)
}

// repeat answers an order that was sent before, with the reply that it got then.
func (s *Seller) repeat(ctx context.Context, sale *x402.Sale, channel Channel, message payload, claim x402.Claim, fingerprint string) error {
	switch {
	case claim.Fingerprint != fingerprint:
		return &x402.Refusal{Status: http.StatusConflict, Message: "this order was already used for another request"}
	case claim.Reply == nil || claim.State == x402.Expired:
		return signed.Challenge(ReasonExpired)
	}
	a, err := s.update(ctx, channel, func(*account) error { return nil })
	if err != nil {
		return err
	}
	o := a.find(message.Nonce)
	return answer(sale, claim, *claim.Reply, Statement{Voucher: a.Voucher, Paid: claim.State == x402.Settled || o != nil && o.State == x402.Settled})
}

// reserve takes the order's remittance and gives it credit, in one write if both can be done at once.
func (s *Seller) reserve(ctx context.Context, sale *x402.Sale, channel Channel, message payload, amount int64) (a account, err error) {
	err = ctxsync.Retry(ctx, ctxsync.Doubling(2*time.Millisecond, 50*time.Millisecond), func() (again bool, _ error) {
		var paid []order
		var refusal error
		a, err = s.update(ctx, channel, func(a *account) error {
			now, before := time.Now(), a.Paid
			if paid = nil; a.takesVouchers(channel) {
				paid = a.remit(message.Remittance, now)
			}
			due := now.Add(sale.Timeout + s.cfg.PayWithin).UnixMilli()
			refusal = s.grant(a, channel, order{Nonce: message.Nonce, Amount: amount, Path: sale.Request.URL.Path, State: x402.Open, Due: due})
			if len(paid) == 0 && a.Paid == before { // There is nothing to write for a refusal.
				return refusal
			}
			return nil
		})
		if err == nil && len(paid) > 0 {
			voucher := a.Voucher
			s.closing.Go(func() {
				ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
				defer cancel()
				s.closePaid(ctx, sale.Books, channel, voucher, paid)
			})
		}
		if err == nil {
			err = refusal
		}
		if errors.Is(err, errDeposit) {
			if fresh, err := s.view(ctx, channel.ID, topUpCheck); err == nil && fresh.Deposited > channel.Deposited {
				again, channel = true, fresh
			}
		}
		return again || errors.Is(err, errOwing), err
	}, backoff.WithMaxElapsedTime(creditWait))
	return a, err
}

// grant adds an order to an account, or says why the buyer gets no credit for it.
func (s *Seller) grant(a *account, channel Channel, o order) error {
	if channel.State != Open {
		return signed.Challenge(ReasonClosing)
	}
	if earlier := a.find(o.Nonce); earlier != nil { // A crash cut its work short.
		if earlier.State != x402.Open || earlier.Amount != o.Amount {
			return signed.Challenge(ReasonExpired)
		}
		earlier.Due = o.Due
		return nil
	}
	switch owing := a.owing(); {
	case a.Paid+owing+o.Amount > channel.Deposited:
		return errDeposit
	case owing > 0 && owing+o.Amount > a.Paid/100*s.cfg.CreditPercent, len(a.Orders) >= maxOrders:
		return errOwing
	}
	if a.Orders = append(a.Orders, o); !s.expose(a, true) {
		a.Orders = a.Orders[:len(a.Orders)-1]
		return signed.Challenge(ReasonNoCredit)
	}
	return nil
}

// closePaid closes claims side by side, or one voucher for many orders would hold up the next. It leaves to Reconcile
// those that it cannot close.
func (s *Seller) closePaid(ctx context.Context, books x402.Books, channel Channel, voucher Voucher, paid []order) {
	var group errgroup.Group
	group.SetLimit(closedAtOnce)
	for _, o := range paid {
		group.Go(func() error { return s.closeClaim(ctx, books, books.Lock, channel, voucher, o) })
	}
	if err := group.Wait(); err != nil {
		books.Logger.Warn("x402: a claim could not be closed", "channel", channel.ID, "error", err)
	}
}

// closeClaim gives an order's claim the order's final state.
func (s *Seller) closeClaim(
	ctx context.Context, books x402.Books, lock func(context.Context, string) (func(), error), channel Channel, voucher Voucher, o order,
) error {
	key := ClaimKey(channel.ID, o.Nonce)
	unlock, err := lock(ctx, key)
	if errors.Is(err, x402.ErrClaimLocked) {
		return nil
	} else if err != nil {
		return err
	}
	defer unlock()
	claim, err := books.Load(ctx, key)
	switch {
	case errors.Is(err, x402.ErrNoClaim): // Its work never ended.
		err = books.Abandon(ctx, x402.Claim{Key: key, Payer: channel.Terms.Buyer, Path: o.Path, State: x402.Expired})
	case err == nil && !claim.Closed:
		if claim.State = o.State; o.State == x402.Settled {
			claim.Data, _ = json.Marshal(voucher) // It has no field that can fail.
		}
		err = books.Close(ctx, &claim)
	}
	if err == nil {
		s.finish(channel.ID, o.Nonce)
	}
	return err
}
