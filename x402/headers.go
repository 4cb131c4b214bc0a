package x402

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
)

// The protocol's headers. Each holds JSON in standard base64.
const (
	HeaderChallenge  = "Payment-Required"
	HeaderPayment    = "Payment-Signature"
	HeaderSettlement = "Payment-Response"

	headerPaymentV1 = "X-Payment"
)

// maxHeaderBytes is many times a real header, and keeps a stranger from choosing how much we decode and store.
const maxHeaderBytes = 64 << 10

// ErrNoHeader reports a message that lacks the header asked for.
var ErrNoHeader = errors.New("header is missing")

// ReadChallenge reads the terms of a 402.
func ReadChallenge(header http.Header) (Challenge, error) {
	var challenge Challenge
	if err := readHeader(header, HeaderChallenge, &challenge); err != nil {
		return Challenge{}, err
	}
	if challenge.Version != Version {
		return Challenge{}, fmt.Errorf("x402: the seller speaks version %d, not %d", challenge.Version, Version)
	}
	if len(challenge.Accepts) == 0 {
		return Challenge{}, errors.New("x402: the seller makes no offer")
	}
	return challenge, nil
}

// ReadPayment reads the payment that a request carries. It does not verify it.
func ReadPayment(header http.Header) (Payment, error) {
	var payment Payment
	if err := readHeader(header, HeaderPayment, &payment); err != nil {
		return Payment{}, err
	}
	if payment.Version == 0 || len(payment.Payload) == 0 {
		return Payment{}, fmt.Errorf(`x402: the %s header needs "x402Version" and "payload"`, HeaderPayment)
	}
	return payment, nil
}

// ReadSettlement reads the seller's account of a settlement. Only the chain can confirm it.
func ReadSettlement(header http.Header) (Settlement, error) {
	var settlement Settlement
	err := readHeader(header, HeaderSettlement, &settlement)
	return settlement, err
}

// Attach puts the payment on a request's header.
func (p Payment) Attach(header http.Header) error {
	return writeHeader(header, HeaderPayment, p)
}

func readHeader(header http.Header, name string, into any) error {
	value := header.Get(name)
	if value == "" {
		return fmt.Errorf("x402: the %s %w", name, ErrNoHeader)
	}
	if len(value) > maxHeaderBytes {
		return fmt.Errorf("x402: the %s header has over %d bytes", name, maxHeaderBytes)
	}
	decoded, err := base64.StdEncoding.DecodeString(value)
	if err != nil {
		return fmt.Errorf("x402: the %s header is not standard base64: %w", name, err)
	}
	if err := json.Unmarshal(decoded, into); err != nil {
		return fmt.Errorf("x402: the %s header holds bad JSON: %w", name, err)
	}
	return nil
}

func writeHeader(header http.Header, name string, value any) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return fmt.Errorf("x402: encode the %s header: %w", name, err)
	}
	header.Set(name, base64.StdEncoding.EncodeToString(encoded))
	return nil
}
