// Package lock reads and writes the payment of the escrow scheme, for its buyer, its seller and its facilitator.
package lock

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/custody"
	"souk/internal/chain/stellarrpc"
	"souk/x402"
)

const (
	// Scheme is the scheme's name.
	Scheme = "souk-escrow"
	// Type tells a lock from the scheme's other messages.
	Type = "lock"
	// ReasonTerms refuses a lock on other terms than the offer's.
	ReasonTerms = "invalid_souk_escrow_terms"
)

// Extra is the scheme's part of an offer.
type Extra struct {
	Contract      string `json:"contract"`
	Seller        string `json:"seller"`
	Arbiter       string `json:"arbiter"`
	WorkSeconds   uint32 `json:"workSeconds"`
	ReviewSeconds uint32 `json:"reviewSeconds"`
	RulingSeconds uint32 `json:"rulingSeconds"`
	// Flow is "escrow", which tells any client that the money moves before the work.
	Flow          string `json:"paymentFlow"`
	FeesSponsored bool   `json:"areFeesSponsored"`
}

// Offered gives an offer's contract and its terms, but for the buyer and the request.
func Offered(offer x402.Offer) (contract string, terms custody.JobTerms, err error) {
	var extra Extra
	if offer.Scheme != Scheme || json.Unmarshal(offer.Extra, &extra) != nil {
		return "", terms, errors.New("escrow: that is no offer of " + Scheme)
	}
	amount, err := offer.Units()
	return extra.Contract, custody.JobTerms{
		Seller: extra.Seller, Payee: offer.PayTo, Arbiter: extra.Arbiter, Amount: amount,
		Work:   time.Duration(extra.WorkSeconds) * time.Second,
		Review: time.Duration(extra.ReviewSeconds) * time.Second,
		Ruling: time.Duration(extra.RulingSeconds) * time.Second,
	}, err
}

// Commit is the hash of a request that goes on the chain. The salt keeps onlookers from guessing the body.
func Commit(salt custody.Hash, body []byte) custody.Hash {
	hash := sha256.Sum256(body)
	return sha256.Sum256(slices.Concat(salt[:], hash[:]))
}

// Payload is the scheme's part of a payment.
type Payload struct {
	Type string `json:"type"`
	// Authorization is the buyer's Soroban authorization entry, as XDR in base64.
	Authorization string       `json:"authorizationEntry"`
	Salt          custody.Hash `json:"salt"`
}

// Lock is a payment that has been read. Its signature is not verified.
type Lock struct {
	Job   custody.Hash
	Terms custody.JobTerms
	Salt  custody.Hash
	Entry xdr.SorobanAuthorizationEntry
	// Buyer, Nonce and Expiry are from the entry's credentials.
	Buyer  xdr.ScAddress
	Nonce  int64
	Expiry uint32
}

// Read decodes a payment.
func Read(payment x402.Payment) (Lock, error) {
	var payload Payload
	var read Lock
	if err := json.Unmarshal(payment.Payload, &payload); err != nil {
		return Lock{}, fmt.Errorf("escrow: the payment's payload: %w", err)
	}
	if err := stellarrpc.DecodeXDR(payload.Authorization, &read.Entry); err != nil {
		return Lock{}, fmt.Errorf("escrow: the payment's authorization entry: %w", err)
	}
	credentials, signed := stellarrpc.AddressCredentials(read.Entry)
	call := read.Entry.RootInvocation.Function.ContractFn
	if payload.Type != Type || !signed || credentials.Address.AccountId == nil || call == nil || len(call.Args) != 1 {
		return Lock{}, errors.New("escrow: the payment is no lock that an account has signed")
	}
	var d stellarrpc.Decoder
	read.Terms, read.Salt = custody.DecodeJobTerms(&d, call.Args[0]), payload.Salt
	read.Buyer, read.Nonce, read.Expiry = credentials.Address, int64(credentials.Nonce), uint32(credentials.SignatureExpirationLedger)
	if d.Expect(read.Terms.Buyer == read.Buyer.AccountId.Address(), "the buyer's signature"); d.Err != nil {
		return Lock{}, fmt.Errorf("escrow: the payment's terms: %w", d.Err)
	}
	var err error
	read.Job, err = read.Terms.ID()
	return read, err
}

// Call gives the call that the lock authorizes, if that is just what the offer asks, in this contract.
func (l Lock) Call(escrow *custody.Escrow, offer x402.Offer) (_ xdr.HostFunction, ok bool) {
	contract, terms, err := Offered(offer)
	if err != nil || contract != escrow.Address() {
		return xdr.HostFunction{}, false
	}
	terms.Buyer, terms.Request = l.Terms.Buyer, l.Terms.Request
	call, transfer, err := escrow.LockCalls(terms)
	if err != nil {
		return xdr.HostFunction{}, false
	}
	want, wantErr := xdr.MarshalBase64(stellarrpc.Invocation(*call.InvokeContract, transfer))
	got, gotErr := xdr.MarshalBase64(l.Entry.RootInvocation)
	return call, wantErr == nil && gotErr == nil && got == want
}
