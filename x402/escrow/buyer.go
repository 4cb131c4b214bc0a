package escrow

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/custody"
	"souk/internal/chain/stellarrpc"
	"souk/internal/model/money"
	"souk/x402"
	"souk/x402/internal/lock"
	"souk/x402/stellar"
)

// BuyerConfig says which terms a Buyer takes. Signer and Trusts are required.
type BuyerConfig struct {
	Signer stellar.Signer
	// Trusts says whether an address may rule on this buyer's disputes.
	Trusts func(arbiter string) bool
	// MinReview is the least time to dispute in, and for the arbiter to rule in. The default is an hour.
	MinReview time.Duration
	// MaxWork is the longest that a seller may hold the price without delivering. The default is the contract's 25 hours.
	MaxWork time.Duration

	// MaxAmount is the most that [Buyer.Order] signs for, in USDC's smallest unit. With none, it signs nothing.
	MaxAmount int64
	// Client makes the calls of Order and Collect. The default gives each 2 minutes.
	Client *http.Client
	// MaxBodyBytes bounds their request and result. The default is 8 MiB.
	MaxBodyBytes int
}

// Buyer buys jobs under escrow: in two steps with [Buyer.Order] and [Buyer.Collect], or in smaller ones with
// [Buyer.Pay], [Contract.Observe] and [Contract.Poll]. It is safe for concurrent use.
type Buyer struct {
	contract *Contract
	cfg      BuyerConfig
}

// Buyer makes a Buyer, whose account needs USDC and no XLM beyond its reserve.
func (c *Contract) Buyer(cfg BuyerConfig) *Buyer {
	cfg.MinReview, cfg.MaxWork = cmp.Or(cfg.MinReview, time.Hour), cmp.Or(cfg.MaxWork, custody.MaxWork)
	cfg.MaxBodyBytes = cmp.Or(cfg.MaxBodyBytes, defaultMaxBytes)
	return &Buyer{contract: c, cfg: cfg}
}

// Check says why the buyer would not take an offer. The price and the payee are the caller's to judge.
func (b *Buyer) Check(offer x402.Offer) error {
	_, err := b.terms(offer)
	return err
}

func (b *Buyer) terms(offer x402.Offer) (Terms, error) {
	network := b.contract.client.Network()
	contract, terms, err := lock.Offered(offer)
	switch {
	case err != nil:
		return terms, err
	case b.cfg.Signer == nil || b.cfg.Trusts == nil:
		return terms, errors.New("escrow: BuyerConfig needs a Signer and Trusts")
	case offer.Network != network.ID || offer.Asset != network.USDC:
		return terms, fmt.Errorf("escrow: the offer is not for USDC on %s", network.ID)
	case contract != b.contract.Address():
		return terms, fmt.Errorf("escrow: the offer names the contract %.60q, and not %s", contract, b.contract.Address())
	case !b.cfg.Trusts(terms.Arbiter):
		return terms, fmt.Errorf("escrow: the arbiter %.60q is not trusted", terms.Arbiter)
	case min(terms.Review, terms.Ruling) < b.cfg.MinReview:
		return terms, fmt.Errorf("escrow: the offer leaves %s to dispute and %s to rule, and each must be %s", terms.Review, terms.Ruling, b.cfg.MinReview)
	case terms.Work > b.cfg.MaxWork:
		return terms, fmt.Errorf("escrow: the seller wants %s to deliver, and may have %s", terms.Work, b.cfg.MaxWork)
	}
	terms.Buyer = b.cfg.Signer.Address()
	if _, err := terms.ID(); err != nil {
		return terms, fmt.Errorf("escrow: %w", err)
	}
	return terms, nil
}

// Pay checks one of a challenge's offers, and signs its lock for a request with this body. It sends nothing. Store the
// payment first: it is the only way back to the job. It fails with [stellar.ErrCannotPay] if the account is short.
func (b *Buyer) Pay(ctx context.Context, challenge x402.Challenge, offer x402.Offer, body []byte) (x402.Payment, error) {
	terms, err := b.terms(offer)
	if err != nil {
		return x402.Payment{}, err
	}
	payload := lock.Payload{Type: lock.Type}
	_, _ = rand.Read(payload.Salt[:]) // It never fails.
	terms.Request = lock.Commit(payload.Salt, body)
	call, transfer, err := b.contract.LockCalls(terms)
	if err != nil {
		return x402.Payment{}, err
	}
	client := b.contract.client
	account, err := client.Account(ctx, terms.Buyer)
	if err != nil {
		return x402.Payment{}, err
	}
	if price := money.Amount(terms.Amount); account.USDC < price {
		return x402.Payment{}, fmt.Errorf("%w: %s has %s USDC, and the price is %s", stellar.ErrCannotPay, terms.Buyer, account.USDC, price)
	}
	life := time.Duration(min(max(offer.MaxTimeoutSeconds, 1), int(stellarrpc.LongestSignedLife.Seconds()))) * time.Second
	expiry := account.Ledger + stellarrpc.Ledgers(life, stellarrpc.SlowestLedgerTime)
	entry, err := client.Network().Authorize(b.cfg.Signer, *call.InvokeContract, stellarrpc.NewNonce(), expiry, transfer)
	if err != nil {
		return x402.Payment{}, err
	}
	if payload.Authorization, err = xdr.MarshalBase64(entry); err != nil {
		return x402.Payment{}, err
	}
	encoded, err := json.Marshal(payload)
	return x402.Payment{Version: x402.Version, Resource: &challenge.Resource, Accepted: offer, Payload: encoded}, err
}

// Void cancels a payment that has not been locked, by spending its nonce on a transfer of nothing. The seller may lock
// it first, so after any error only [Contract.Observe] can say what became of it.
func (b *Buyer) Void(ctx context.Context, payment x402.Payment) (x402.Observation, error) {
	signed, err := lock.Read(payment)
	if err != nil {
		return x402.Observation{}, err
	}
	client, self := b.contract.client, stellarrpc.AddressValue(signed.Buyer)
	token, err := stellarrpc.ParseAddress(client.Network().USDC)
	if err != nil {
		return x402.Observation{}, err
	}
	call := stellarrpc.Call(token, "transfer", self, self, stellarrpc.AmountValue(0))
	entry, err := client.Network().Authorize(b.cfg.Signer, *call.InvokeContract, signed.Nonce, signed.Expiry)
	if err != nil {
		return x402.Observation{}, err
	}
	simulation, err := client.Simulate(ctx, stellarrpc.Nobody, call, entry)
	if err != nil {
		return x402.Observation{}, err
	}
	result, err := b.contract.via.Submit(ctx, simulation.Draft)
	if err != nil {
		return x402.Observation{}, err
	}
	return x402.Observation{State: x402.Voided, Transaction: result.Hash, Fee: result.Fee}, nil
}
