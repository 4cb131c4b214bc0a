package stellar

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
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
	simulation, err := p.simulateFromNow(ctx, payment, offer)
	if _, refused := errors.AsType[*stellarrpc.SimulationError](err); refused {
		return nil, p.explain(ctx, payment, err)
	} else if err != nil {
		return nil, err
	}
	// Older facilitators want the fee to cover their own, later simulation, in which rent may have risen.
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

// signedLife is for how many ledgers a payment is signed. The official facilitator allows the offer's timeout divided by
// its own reading of the pace: the mean of the last 19 ledgers, rounded up to a second. That can be well above the
// longer mean that we know, so we count on slow ledgers whatever we have measured.
func signedLife(offer x402.Offer, pace time.Duration) uint32 {
	slow := max(stellarrpc.SlowestLedgerTime, (pace+pace/10).Truncate(time.Second)+time.Second)
	life := min(stellarrpc.Ledgers(timeoutOf(offer), slow), stellarrpc.Ledgers(stellarrpc.LongestSignedLife, pace))
	return life - min(expiryMargin, life/4)
}

// simulateFromNow signs a transfer whose life starts at the latest ledger. To save an RPC call it first tries one that
// was seen a moment ago, and signs again if the simulation shows that to be out of date.
func (p *Payer) simulateFromNow(ctx context.Context, payment transfer, offer x402.Offer) (stellarrpc.Simulation, error) {
	client := p.chain.client
	nonce := stellarrpc.NewNonce() // Both signatures share it, so that at most one can be spent: the RPC server sees each.
	signFrom := func(ledger uint32) (stellarrpc.Simulation, error) {
		return p.simulate(ctx, signedTransfer{transfer: payment, nonce: nonce, expiry: ledger + signedLife(offer, client.Pace())})
	}
	if seen := client.RecentLedger(); seen != 0 {
		simulation, err := signFrom(seen)
		if err == nil && simulation.Ledger <= seen+signedLife(offer, client.Pace())/20 || errors.Is(err, ErrUnreachable) {
			return simulation, err
		}
	}
	health, err := client.Health(ctx)
	if err != nil {
		return stellarrpc.Simulation{}, err
	}
	return signFrom(health.LatestLedger)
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
	if _, err := p.chain.client.Simulate(ctx, stellarrpc.Nobody, payment.call()); errors.Is(err, ErrUnreachable) {
		return err
	} else if err != nil {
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
