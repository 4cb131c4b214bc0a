package stellar

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/stellarrpc"
	"souk/internal/model/money"
	"souk/x402"
)

const (
	// expiryMargin is how many ledgers short of the longest life a payment is signed, so that a facilitator whose RPC
	// server is behind ours still accepts it.
	expiryMargin = 4
	// envelopeLife is the time bound that the official client gives its envelope, which is never submitted.
	envelopeLife = 5 * time.Minute
	// seenLedgerTTL is how long the latest ledger's number is cached. It is a small part of a ledger's time.
	seenLedgerTTL = stellarrpc.LedgerTime / 20
)

// Why a payment could not be made.
var (
	ErrCannotPay     = errors.New("the payer cannot pay")
	ErrCannotReceive = errors.New("the payee cannot be paid")
)

// Payer signs payments from one account. It implements [x402.Payer].
type Payer struct {
	chain  *Chain
	signer Signer
	latest atomic.Pointer[seenLedger]
}

// seenLedger is the latest ledger as of some moment. The number is 0 after a failed simulation.
type seenLedger struct {
	ledger uint32
	at     time.Time
}

// Payer pays from the signer's account, which needs USDC and no XLM beyond its reserve.
func (c *Chain) Payer(signer Signer) *Payer {
	return &Payer{chain: c, signer: signer}
}

// Supports implements [x402.Payer].
func (p *Payer) Supports(offer x402.Offer) bool {
	return offer.Scheme == scheme && offer.Network == p.chain.network.ID && offer.Asset == p.chain.network.USDC
}

// Sign implements [x402.Payer]. It simulates the payment, so it fails with [ErrCannotPay] or [ErrCannotReceive] if an
// account is not ready for it.
func (p *Payer) Sign(ctx context.Context, offer x402.Offer) (json.RawMessage, error) {
	if !p.Supports(offer) {
		return nil, fmt.Errorf("stellar: the offer is not for USDC on %s", p.chain.network.ID)
	}
	payment, err := p.chain.transferFor(p.signer.Address(), offer)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrCannotReceive, err)
	}
	life := min(lifeOf(offer), stellarrpc.Ledgers(stellarrpc.LongestSignedLife))
	simulation, err := p.simulateFromNow(ctx, payment, life-min(expiryMargin, life/3))
	if _, refused := errors.AsType[*stellarrpc.SimulationError](err); refused {
		return nil, p.explain(ctx, payment, err)
	} else if err != nil {
		return nil, err
	}
	// The facilitator wants the fee to cover its own, later simulation, in which rent may have risen.
	headroom := stellarrpc.MinInclusionFee + simulation.Draft.ResourceFee()/20
	envelope, err := simulation.Draft.Unsigned(stellarrpc.Nobody, 1, headroom, time.Now().Add(envelopeLife).Unix())
	if err != nil {
		return nil, err
	}
	encoded, err := xdr.MarshalBase64(envelope)
	if err != nil {
		return nil, fmt.Errorf("stellar: encode the payment: %w", err)
	}
	return json.Marshal(payload{Transaction: encoded})
}

// simulateFromNow signs a transfer that expires `life` ledgers after the latest. To save an RPC call it first tries the
// cached ledger, and signs again if the simulation shows another.
func (p *Payer) simulateFromNow(ctx context.Context, payment transfer, life uint32) (stellarrpc.Simulation, error) {
	nonce := newNonce() // Both signatures share it, so that at most one can be spent: the RPC server sees each.
	signFrom := func(ledger uint32) (stellarrpc.Simulation, error) {
		simulation, err := p.simulate(ctx, signedTransfer{transfer: payment, nonce: nonce, expiry: ledger + life})
		p.latest.Store(&seenLedger{ledger: simulation.Ledger, at: time.Now()})
		return simulation, err
	}
	if seen := p.latest.Load(); seen != nil && seen.ledger != 0 && time.Since(seen.at) < seenLedgerTTL {
		simulation, err := signFrom(seen.ledger)
		if err == nil && simulation.Ledger == seen.ledger || errors.Is(err, stellarrpc.ErrUnreachable) {
			return simulation, err
		}
	}
	health, err := p.chain.client.Health(ctx)
	if err != nil {
		return stellarrpc.Simulation{}, err
	}
	return signFrom(health.LatestLedger)
}

func newNonce() int64 {
	var random [8]byte
	_, _ = rand.Read(random[:]) // It never fails.
	return int64(binary.BigEndian.Uint64(random[:]) >> 1)
}

func (p *Payer) simulate(ctx context.Context, signed signedTransfer) (stellarrpc.Simulation, error) {
	call := signed.call()
	entry, err := p.chain.network.Authorize(p.signer, *call.InvokeContract, signed.nonce, signed.expiry)
	if err != nil {
		return stellarrpc.Simulation{}, err
	}
	return p.chain.client.Simulate(ctx, stellarrpc.Nobody, call, entry)
}

// explain says which account made a transfer's simulation fail.
func (p *Payer) explain(ctx context.Context, payment transfer, refusal error) error {
	payer, err := p.chain.client.Account(ctx, p.signer.Address())
	if err != nil {
		return err
	}
	if lack := p.chain.lacks(p.signer.Address(), payer); lack != "" {
		return fmt.Errorf("%w: %s", ErrCannotPay, lack)
	}
	if price := money.Amount(payment.amount); payer.USDC < price {
		return fmt.Errorf("%w: %s has %s USDC, and the price is %s", ErrCannotPay, p.signer.Address(), payer.USDC, price)
	}
	if _, byContract := stellarrpc.ContractCode(refusal); !byContract { // Such as a key that may not sign for its account.
		return fmt.Errorf("%w: %w", ErrCannotPay, refusal)
	}
	if to := unmuxed(payment.to); to.AccountId != nil {
		payee, err := p.chain.client.Account(ctx, text(to))
		if err != nil {
			return err
		}
		if lack := p.chain.lacks(text(to), payee); lack != "" {
			return fmt.Errorf("%w: %s", ErrCannotReceive, lack)
		}
	}
	// What is left, such as a full or frozen trustline, can be on either side. A transfer to oneself tells which.
	payment.to = payment.from
	if _, err := p.chain.client.Simulate(ctx, stellarrpc.Nobody, payment.call()); err != nil {
		return fmt.Errorf("%w: %w", ErrCannotPay, err)
	}
	return fmt.Errorf("%w: %w", ErrCannotReceive, refusal)
}

func (c *Chain) lacks(address string, account stellarrpc.Account) string {
	switch {
	case !account.Exists:
		return fmt.Sprintf("the account %s does not exist", address)
	case !account.TrustsUSDC:
		return fmt.Sprintf("%s has no trustline for USDC:%s", address, c.network.USDCIssuer)
	}
	return ""
}

// VoidOptions are the optional parts of [Payer.Void].
type VoidOptions struct {
	// BeforeSend, if set, is given the transaction's hash before it is sent. After an error from it, nothing is sent.
	BeforeSend func(hash string) error
}

// Void cancels a payment that the payer signed, by spending its nonce on a transfer of nothing to itself. The seller
// may cash it first, so after any error only [Chain.Observe] can say what became of it.
//
// The channels must not include the payer's account.
func (p *Payer) Void(ctx context.Context, payment x402.Payment, via *Channels, opts VoidOptions) (x402.Observation, error) {
	if via == nil {
		return x402.Observation{}, errors.New("stellar: a void needs Channels")
	}
	void, err := p.chain.readPayment(payment)
	if err != nil {
		return x402.Observation{}, err
	}
	if text(void.from) != p.signer.Address() {
		return x402.Observation{}, errors.New("stellar: only its payer can void a payment")
	}
	void.to, void.amount = void.from, 0
	simulation, err := p.simulate(ctx, void)
	if err != nil {
		return x402.Observation{}, err
	}
	if opts.BeforeSend != nil {
		simulation.Draft.BeforeSend = func(signed stellarrpc.Signed) error { return opts.BeforeSend(signed.Hash) }
	}
	result, err := via.pool.Submit(ctx, simulation.Draft)
	if err != nil {
		return x402.Observation{}, err
	}
	return x402.Observation{State: x402.Voided, Transaction: result.Hash, Fee: result.Fee}, nil
}
