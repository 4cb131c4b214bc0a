// Package signed has what the escrow and channel schemes share for messages that are signed off the chain.
package signed

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"souk/x402"
)

const (
	// life is how long a message is signed for, and so how far the receiver's clock may be ahead of the sender's.
	life = 5 * time.Minute
	// longestLife is the most that a receiver takes, which lets its clock be behind too.
	longestLife = 3 * life
)

// Expiry is when a message runs out, in Unix seconds.
type Expiry int64

// NewExpiry is that of a message signed now.
func NewExpiry() Expiry { return Expiry(time.Now().Add(life).Unix()) }

// Current says whether a receiver takes the message now.
func (e Expiry) Current() bool {
	now := time.Now()
	return int64(e) > now.Unix() && int64(e) <= now.Add(longestLife).Unix()
}

// Bytes are what is signed of it.
func (e Expiry) Bytes() []byte { return binary.BigEndian.AppendUint64(nil, uint64(e)) }

// Attach sends a message as the payload of a payment, which is how a paywall finds its scheme.
func Attach(header http.Header, accepted x402.Offer, message any) error {
	payload, err := json.Marshal(message)
	if err != nil {
		return err
	}
	return x402.Payment{Version: x402.Version, Accepted: accepted, Payload: payload}.Attach(header)
}

// Read decodes a payment's payload, or gives a *x402.Refusal.
func Read(payment x402.Payment, into any) error {
	if err := json.Unmarshal(payment.Payload, into); err != nil {
		return &x402.Refusal{Reason: x402.ReasonInvalidPayload, Message: fmt.Sprintf("%.200s", err)}
	}
	return nil
}

// Challenge is the refusal that a paywall sends as a 402 with the route's offers.
func Challenge(reason string) error {
	return &x402.Refusal{Status: http.StatusPaymentRequired, Reason: reason}
}

// JSON is a reply of the scheme's own.
func JSON(status int, body any) (x402.Reply, error) {
	encoded, err := json.Marshal(body)
	return x402.Reply{Status: status, Header: http.Header{"Content-Type": {"application/json"}}, Body: encoded}, err
}
