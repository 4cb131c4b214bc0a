package buyer

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"souk/internal/chain/stellarrpc"
	"souk/internal/model/session"
	"souk/internal/platform/store"
	"souk/x402"
	"souk/x402/escrow"
	"souk/x402/stellar"
)

// lockInHistory is how long after a purchase began an RPC server is sure to remember its lock.
const lockInHistory = time.Hour

// EscrowMarket is a Market that buys under escrow too.
type EscrowMarket interface {
	// EscrowContract is the only contract in which a price may be locked, or "" if there is none.
	EscrowContract(context.Context) (string, error)
	// RefuseEscrow gives the reason not to take an offer with these terms, or "".
	RefuseEscrow(ctx context.Context, order Order, terms escrow.Terms) (string, error)
	// Progressed runs in the transaction that stores a running job's progress, and Refunded in the one that posts a
	// refund after the purchase has closed. For a refund before that, see the Balance in Record.
	Progressed(*store.Tx, Purchase) error
	Refunded(*store.Tx, Purchase) error
}

// escrowed is the scheme for long or dear jobs. Its payment locks the price in a contract; the purchase then waits for
// the job (escrow_wait.go), and the contract pays out after the purchase has closed (escrow_review.go).
type escrowed struct{}

func (escrowed) supports(p *activePurchase, offer x402.Offer) bool {
	network := p.cfg.RPC.Network()
	return offer.Network == network.ID && offer.Asset == network.USDC
}

func (escrowed) check(ctx context.Context, p *activePurchase, offer x402.Offer) error {
	terms, err := escrow.Offered(offer)
	if err != nil {
		return err
	}
	address, err := p.escrowMarket.EscrowContract(ctx)
	switch {
	case err != nil:
		return ourError{err}
	case address == "" || p.cfg.Channels == nil:
		return ourChoice{errors.New("it sells under escrow, and this market has no escrow contract (see: souk deploy --upgrade)")}
	case len(p.Header) > 0:
		return ourChoice{errors.New("it sells under escrow, where a request can have no headers of its own")}
	case offer.MaxTimeoutSeconds < ShortestLifeSeconds:
		return fmt.Errorf("it wants a payment that lasts %d s, which is too short to lock", offer.MaxTimeoutSeconds)
	}
	if refusal, err := p.escrowMarket.RefuseEscrow(ctx, p.Order, terms); err != nil {
		return ourError{err}
	} else if refusal != "" {
		return ourChoice{errors.New(refusal)}
	}
	_, buying, err := p.escrowAt(address, terms.Arbiter)
	if err != nil {
		return ourError{err}
	}
	if err := buying.Check(offer); err != nil {
		return err
	}
	p.Escrow = &session.Escrow{Contract: address, Arbiter: terms.Arbiter}
	return nil
}

func (p *activePurchase) escrowAt(address, arbiter string) (*escrow.Contract, *escrow.Buyer, error) {
	contract, err := escrow.At(p.cfg.Chain, address, p.cfg.Channels)
	if err != nil {
		return nil, nil, err
	}
	return contract, contract.Buyer(escrow.BuyerConfig{
		Signer: p.signer(p.Wallet), Trusts: func(named string) bool { return named == arbiter },
	}), nil
}

func (b *Buyer) signer(wallet string) stellar.Signer {
	if at := slices.IndexFunc(b.cfg.Wallets, func(w stellar.Signer) bool { return w.Address() == wallet }); at >= 0 {
		return b.cfg.Wallets[at]
	}
	return nil
}

func (escrowed) sign(ctx context.Context, p *activePurchase, challenge x402.Challenge, offer x402.Offer) (x402.Payment, string, error) {
	_, buying, err := p.escrowAt(p.Escrow.Contract, p.Escrow.Arbiter)
	if err != nil {
		return x402.Payment{}, "", ourError{err}
	}
	payment, err := buying.Pay(ctx, challenge, offer, p.Body)
	if err != nil {
		return payment, "", ourError{err}
	}
	id, _, err := escrow.JobOf(payment)
	p.Escrow.ID = id.String()
	p.trace("signed", "job "+id.String())
	return payment, escrow.ClaimKey(id), err
}

func (escrowed) isCovered(ctx context.Context, p *activePurchase) bool {
	account, err := p.cfg.RPC.Account(ctx, p.Wallet)
	return err == nil && account.USDC >= p.Price
}

// observe gives Settled, with the lock's transaction, for a price that was locked.
func (escrowed) observe(ctx context.Context, p *activePurchase, _ string) (x402.Observation, error) {
	contract, _, err := p.escrowAt(p.Escrow.Contract, p.Escrow.Arbiter)
	if err != nil {
		return x402.Observation{}, err
	}
	seen, job, err := contract.Observe(ctx, *p.Payment)
	if seen.State == x402.Voided { // By a void whose answer was lost. With no transaction to show, it is as if it had run out.
		seen.State = x402.Expired
	}
	if err != nil || seen.State != x402.Settled {
		return seen, err
	}
	history, err := contract.History(ctx, *p.Payment)
	switch {
	case err != nil:
		return seen, err
	case len(history) > 0 && history[0].After.State == escrow.Locked:
		var lock stellarrpc.Result
		if lock, err = p.cfg.RPC.Transaction(ctx, history[0].Tx); err != nil {
			return seen, err
		}
		seen.Transaction, seen.Fee = history[0].Tx, lock.Fee
	case p.Created.Add(lockInHistory) > store.Now():
		return seen, errors.New("the RPC server has the job, and not yet its lock")
	}
	p.seeEscrow(job)
	return seen, nil
}

func (escrowed) void(ctx context.Context, p *activePurchase, _ func(hash string) error) (x402.Observation, error) {
	_, buying, err := p.escrowAt(p.Escrow.Contract, p.Escrow.Arbiter)
	if err != nil {
		return x402.Observation{}, err
	}
	return buying.Void(ctx, *p.Payment)
}

func (escrowed) complete(ctx context.Context, p *activePurchase) error {
	if p.State == x402.Open {
		if err := p.lock(ctx); err != nil || !p.Cashed() {
			return err
		}
		if err := p.saveProgress(ctx); err != nil {
			return err
		}
	}
	return p.awaitJob(ctx)
}

// lock has the seller lock the price, and voids the payment if it does not. It sets a verdict unless the price is locked.
func (p *activePurchase) lock(ctx context.Context) error {
	if p.observed.State == x402.Open && p.Verdict == "" {
		got, err := p.sendWithRetries(ctx, p.cfg.RetryWindow)
		if err != nil {
			return err
		}
		if got.succeeded() {
			err = p.confirm(ctx)
			p.judge(Failed, "it took the job, and the chain shows no lock")
		} else {
			p.assignFault(ctx, got)
			err = p.observe(ctx)
		}
		if err != nil {
			return err
		}
		if got.status == http.StatusPaymentRequired && p.Verdict == Failed && p.refusalIsOurFault(ctx, got) {
			p.Verdict = Interrupted
		}
	}
	if err := p.endPayment(ctx); err != nil {
		return err
	}
	if p.Cashed() {
		p.judge("", "")
	} else if p.Verdict == "" {
		p.judge(Interrupted, "the payment ran out while souk was not running")
	}
	return nil
}
