package buyer

import (
	"cmp"
	"context"
	"errors"
	"path"

	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/platform/store"
	"souk/x402"
	"souk/x402/channel"
)

// termsPerChannel bounds the 402s that are remembered of one payee.
const termsPerChannel = 64

// errChannelFull rolls back a hold for which the channel has no room, or which it no longer takes.
var errChannelFull = errors.New("the channel cannot cover it")

// channelled is the scheme for many small jobs. Its payment is an order, which cannot be cashed. The money moves when
// the channel's total is raised, in the transaction that closes a delivered purchase, and the voucher for that total
// goes to the seller afterwards (channel_remit.go). Deposits are made off every purchase's path (channel_keeper.go).
type channelled struct{ *keeper }

func (c channelled) supports(p *activePurchase, offer x402.Offer) bool {
	if p.Agent == "" || p.noChannel {
		return false
	}
	p.tab = c.usable(p.Wallet, offer.PayTo)
	return p.tab != nil && p.tab.payer.Supports(offer)
}

func (channelled) check(context.Context, *activePurchase, x402.Offer) error { return nil }

func (channelled) sign(_ context.Context, p *activePurchase, challenge x402.Challenge, offer x402.Offer) (x402.Payment, string, error) {
	payment, nonce, err := p.tab.payer.Order(offer, p.tab.id, p.Body, channel.Remittance{})
	if err != nil {
		return payment, "", ourError{err}
	}
	for _, other := range challenge.Accepts { // The exact offer has the job's time limit.
		p.Timeout = p.timeoutFor(other)
	}
	p.Channel = p.tab.id.String()
	p.trace("ordered", "channel "+p.Channel)
	return payment, channel.ClaimKey(p.tab.id, nonce), nil
}

// An order is nothing that the chain could see or would have to cancel.

func (channelled) isCovered(context.Context, *activePurchase) bool { return true }

func (channelled) observe(context.Context, *activePurchase, string) (x402.Observation, error) {
	return x402.Observation{State: x402.Open}, nil
}

func (channelled) void(context.Context, *activePurchase, func(string) error) (x402.Observation, error) {
	return x402.Observation{State: x402.Expired}, nil
}

func (c channelled) complete(ctx context.Context, p *activePurchase) (err error) {
	if p.tab == nil {
		if p.tab, err = c.tabByID(ctx, p.Channel); err != nil {
			return err
		}
	}
	got, err := c.sendOrder(ctx, p)
	if err != nil {
		return err
	}
	statement, taken := channel.ReadStatement(got.header)
	defer p.tab.noteTerms(p)
	switch refused := !taken && got.err == nil && !got.succeeded(); {
	case refused && p.resumed: // These books may be a backup, older than the voucher that paid it.
		p.judge(Interrupted, "its order ran out while souk was not running")
	case refused:
		return p.payByExact(ctx, got)
	default:
		if err := p.judgeReply(ctx, got); err != nil {
			return err
		}
	}
	if p.State, p.shown = x402.Expired, p.tab.adopt(statement); p.Verdict == Delivered {
		p.State = x402.Settled
		p.trace("totalled", "")
	} else {
		p.trace("dropped", "")
	}
	return nil
}

// termsKey names a 402 that has passed the checks against a listing.
type termsKey struct {
	endpoint string
	price    money.Amount
}

// knownTerms gives the seller's latest 402, if the purchase would go through a channel. That saves asking for it: should
// the terms have changed, the seller refuses the order, which is free.
func (k *keeper) knownTerms(p *activePurchase) (challenge x402.Challenge, known bool) {
	if k == nil || p.Agent == "" || p.noChannel {
		return challenge, false
	}
	if t := k.usable(p.Wallet, p.Payee); t != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		challenge, known = t.terms[termsKey{p.Endpoint, p.Price}]
	}
	return challenge, known
}

func (t *tab) noteTerms(p *activePurchase) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.terms == nil || len(t.terms) >= termsPerChannel {
		t.terms = map[termsKey]x402.Challenge{}
	}
	if key := (termsKey{p.Endpoint, p.Price}); p.Channel != "" && p.Verdict == Delivered && !p.resumed {
		t.terms[key] = x402.Challenge{Accepts: p.challenge.Accepts}
	} else {
		delete(t.terms, key)
	}
}

// payByExact replaces an order that the seller did not take. The price stays held, and the purchase is still one hire.
func (p *activePurchase) payByExact(ctx context.Context, refusal reply) error {
	p.trace("refused", refusal.explanation())
	ordered, via := p.Purchase, p.via
	p.Payment, p.Channel, p.noChannel = nil, "", true
	challenge, err := x402.ReadChallenge(refusal.header)
	challenged := err == nil
	if !challenged {
		challenge, challenged = p.fetchChallenge(ctx)
	}
	if challenged {
		if err := p.sign(ctx, challenge); err != nil {
			p.judge(Interrupted, err.Error())
		} else if p.Scheme == Escrow {
			p.judge(Declined, "it refused the channel, and now sells only under escrow")
		}
	}
	if p.Verdict != "" {
		ordered.State, ordered.Verdict, ordered.Reason, ordered.Trace = x402.Expired, p.Verdict, p.Reason, p.Trace
		p.Purchase, p.via = ordered, via
		return ctx.Err()
	}
	err = p.cfg.DB.Write(ctx, func(tx *store.Tx) error {
		if err := p.update(tx, "payment", "scheme", "claim_key", "channel"); err != nil {
			return err
		}
		return releaseInChannel(tx, ordered)
	})
	if err != nil {
		return err
	}
	return p.via.complete(ctx, p)
}

// holdInChannel keeps a part of the deposit for an order, and keeps the channel from closing under it.
func holdInChannel(tx *store.Tx, p Purchase) error {
	held := tx.Exec("UPDATE channels SET held = held + ? WHERE id = ? AND state = 'open' AND total + held + ? <= deposited", p.Price, p.Channel, p.Price)
	if held.Error == nil && held.RowsAffected == 0 {
		return errChannelFull
	}
	return held.Error
}

func releaseInChannel(tx *store.Tx, p Purchase) error {
	return tx.Later().Exec("UPDATE channels SET held = held - ? WHERE id = ?", p.Price, p.Channel).Error
}

// adoptTotal takes up a higher total that is proven to bear our signature, which books from a backup do not know.
func adoptTotal(tx *store.Tx, id string, total money.Amount) error {
	return tx.Later().Exec("UPDATE channels SET adopted = adopted + ? - total, total = ?, adopted_at = ? WHERE id = ? AND total < ?",
		total, total, store.Now(), id, total).Error
}

// closeInChannel adds a delivered purchase to its channel's total, and signs that. The voucher leaves only once the
// transaction has committed, so no crash can make one purchase count twice.
func (p *activePurchase) closeInChannel(tx *store.Tx, next *Purchase) error {
	if p.shown > 0 {
		if err := adoptTotal(tx, next.Channel, p.shown); err != nil {
			return err
		}
	}
	if !next.Cashed() {
		return releaseInChannel(tx, *next)
	}
	rise := next.Price
	if p.resumed { // A total that was adopted while it was open is taken to include it, whatever the seller says.
		explained := tx.Exec("UPDATE channels SET adopted = adopted - ? WHERE id = ? AND adopted >= ? AND adopted_at >= ?",
			next.Price, next.Channel, next.Price, next.Created)
		if explained.Error != nil {
			return explained.Error
		} else if explained.RowsAffected > 0 {
			rise = 0
		}
	}
	var row Deposit
	err := tx.Raw("UPDATE channels SET held = held - ?, total = total + ?, price = ?, used_at = ? WHERE id = ? RETURNING total, deposited, step, price",
		next.Price, rise, next.Price, store.Now(), next.Channel).Scan(&row).Error
	if err != nil {
		return err
	}
	voucher, err := p.tab.payer.Sign(p.tab.id, int64(row.Total))
	if err != nil {
		return err
	}
	next.ChannelTotal, next.ChannelSignature = row.Total, voucher.Signature
	paid := *next
	tx.AfterCommit(func() {
		p.keeper.remit(p.tab, paid)
		p.keeper.noteRoom(p.tab, row)
	})
	return tx.Later().Exec("UPDATE purchases SET channel_total = ?, channel_signature = ? WHERE job = ? AND attempt = ?",
		row.Total, voucher.Signature, next.Job, next.Attempt).Error
}

// OrderNonce names a purchase's order in its channel.
func (p Purchase) OrderNonce() (nonce channel.Hash) {
	_ = nonce.UnmarshalText([]byte(path.Base(p.ClaimKey))) // The key was made of it.
	return nonce
}

// PaidIn is what the registry's record of a success names: the payment's transaction, or else its channel.
func (p Purchase) PaidIn() string {
	return cmp.Or(p.Tx, p.Channel)
}

func (p Purchase) hireChannel() *session.Channel {
	if p.Channel == "" {
		return nil
	}
	return &session.Channel{ID: p.Channel, Job: channel.Hash(p.Hash()).String(), Total: p.ChannelTotal}
}
