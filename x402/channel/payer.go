package channel

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/stellar/go-stellar-sdk/strkey"

	"souk/internal/chain/custody"
	"souk/x402"
	"souk/x402/internal/signed"
	"souk/x402/stellar"
)

// channelsPerRead is how many of a buyer's channels to one payee Find asks about at once.
const channelsPerRead = 16

// Payer signs for one buyer's channels. It keeps no state and, but for Find, makes no RPC call.
//
// Its caller keeps each channel's total, and must raise it by one step at a time: to the total before, or the one that
// [Payer.Adopt] gives, plus the price of one accepted reply.
type Payer struct {
	contract *Contract
	signer   stellar.Signer
	key      Hash
}

// Payer pays from the signer's account, whose key also signs the orders and the totals.
func (c *Contract) Payer(signer stellar.Signer) (*Payer, error) {
	if signer == nil {
		return nil, errors.New("channel: a payer needs a Signer")
	}
	key, err := strkey.Decode(strkey.VersionByteAccountID, signer.Address())
	if err != nil {
		return nil, fmt.Errorf("channel: the signer is not an account: %w", err)
	}
	return &Payer{contract: c, signer: signer, key: Hash(key)}, nil
}

// Find gives the payer's open channel to a payee. If there is none, it gives the next, which has no State and which a
// deposit with its Terms opens. It needs no records, so it also finds a channel that a backup does not know.
func (p *Payer) Find(ctx context.Context, payee string) (Channel, error) {
	for first := uint32(0); ; first += channelsPerRead {
		var candidates [channelsPerRead]Channel
		var ids [channelsPerRead]Hash
		for i := range candidates {
			terms := Terms{Buyer: p.signer.Address(), Payee: payee, Key: p.key, Delay: custody.MinDelay, Number: first + uint32(i)}
			id, err := terms.ID()
			if err != nil {
				return Channel{}, fmt.Errorf("channel: %w", err)
			}
			candidates[i], ids[i] = Channel{ID: id, Terms: terms}, id
		}
		found, err := p.contract.GetAll(ctx, ids[:]...)
		if err != nil {
			return Channel{}, err
		}
		for _, candidate := range candidates {
			if channel, exists := found[candidate.ID]; !exists {
				return candidate, nil
			} else if channel.State == Open {
				return channel, nil
			}
		}
	}
}

// Supports says whether an offer is for this scheme and this contract. The price and the payee are the caller's to judge.
func (p *Payer) Supports(offer x402.Offer) bool {
	var named extra
	return offer.Scheme == Scheme && offer.Network == p.contract.network.ID && offer.Asset == p.contract.network.USDC &&
		json.Unmarshal(offer.Extra, &named) == nil && named.Contract == p.contract.Address()
}

// Order signs an order for a request with this body. It cannot be cashed, and may be sent again for five minutes. It
// can carry a remittance for earlier orders, which saves that a request.
func (p *Payer) Order(offer x402.Offer, channel Hash, body []byte, earlier Remittance) (_ x402.Payment, nonce Hash, _ error) {
	amount, err := offer.Units()
	if err != nil {
		return x402.Payment{}, nonce, err
	}
	order := payload{Type: orderType, Channel: channel, Expires: signed.NewExpiry(), Remittance: earlier}
	_, _ = rand.Read(order.Nonce[:]) // It never fails.
	if order.Signature, err = p.signer.Sign(p.contract.orderMessage(order, amount, body)); err != nil {
		return x402.Payment{}, nonce, err
	}
	encoded, err := json.Marshal(order)
	return x402.Payment{Version: x402.Version, Accepted: offer, Payload: encoded}, order.Nonce, err
}

// Carrying gives a signed order with another remittance, which its signature does not cover.
func Carrying(order x402.Payment, earlier Remittance) (_ x402.Payment, err error) {
	var message payload
	if err := json.Unmarshal(order.Payload, &message); err != nil {
		return order, fmt.Errorf("channel: read an order: %w", err)
	}
	message.Remittance = earlier
	order.Payload, err = json.Marshal(message)
	return order, err
}

// Adopt gives the total to add to: the payer's own, unless the seller shows a higher one that the payer has signed, as
// it can after the payer's restore from a backup.
func (p *Payer) Adopt(channel Hash, own int64, statement Statement) int64 {
	if shown := statement.Voucher; shown.Total > own && shown.Channel == channel && p.contract.Verify(p.key, shown) {
		return shown.Total
	}
	return own
}

// Sign makes the voucher for a total. That is the payment, and it cannot be taken back.
func (p *Payer) Sign(channel Hash, total int64) (Voucher, error) {
	return p.contract.Sign(p.signer, channel, total)
}

// Remit hands a voucher to the seller, at the method and URL of any of its routes. It may be repeated.
func (p *Payer) Remit(ctx context.Context, base http.RoundTripper, method, url string, remittance Remittance) error {
	request, err := http.NewRequestWithContext(ctx, method, url, nil)
	if err != nil {
		return err
	}
	message := payload{Type: voucherType, Channel: remittance.Voucher.Channel, Remittance: remittance}
	if err := signed.Attach(request.Header, x402.Offer{Scheme: Scheme, Network: p.contract.network.ID}, message); err != nil {
		return err
	}
	response, err := base.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusNoContent {
		return fmt.Errorf("channel: the seller answers a voucher with HTTP status %d", response.StatusCode)
	}
	return nil
}
