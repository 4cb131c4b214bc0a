package channel

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"net/http"
	"slices"

	"souk/x402/internal/signed"
)

const (
	orderType, voucherType = "order", "voucher"

	// HeaderStatement is on a seller's answer to an order that it took. It holds JSON in standard base64.
	HeaderStatement = "Payment-Channel"
)

// extra is the scheme's part of an offer.
type extra struct {
	Contract string `json:"contract"`
}

// Remittance is a voucher, with the nonces of the orders that its total has come to include.
type Remittance struct {
	Voucher Voucher `json:"voucher,omitzero"`
	Pays    []Hash  `json:"pays,omitempty"`
}

// payload is an order, a remittance, or an order with a remittance for earlier ones.
type payload struct {
	Type      string        `json:"type"`
	Channel   Hash          `json:"channelId"`
	Nonce     Hash          `json:"nonce,omitzero"`
	Expires   signed.Expiry `json:"expires,omitempty"`
	Signature []byte        `json:"signature,omitempty"`
	Remittance
}

func (c *Contract) orderMessage(order payload, amount int64, body []byte) []byte {
	hash := sha256.Sum256(body)
	terms := slices.Concat(order.Nonce[:], binary.BigEndian.AppendUint64(nil, uint64(amount)), order.Expires.Bytes(), hash[:])
	return c.Message("souk-channel order v1", order.Channel, terms)
}

// Statement is the seller's word on a channel, in its answer to an order.
type Statement struct {
	// Voucher is the highest that it holds, if any.
	Voucher Voucher `json:"voucher,omitzero"`
	// Paid says that this order is paid already, so nothing more must be signed for it.
	Paid bool `json:"paid,omitempty"`
}

// ReadStatement reports false for a response that has none, or none that can be read.
func ReadStatement(header http.Header) (statement Statement, ok bool) {
	decoded, err := base64.StdEncoding.DecodeString(header.Get(HeaderStatement))
	if err != nil || json.Unmarshal(decoded, &statement) != nil {
		return Statement{}, false
	}
	return statement, true
}

// attach gives a copy of the header with the statement in it.
func (s Statement) attach(header http.Header) http.Header {
	encoded, _ := json.Marshal(s) // It has no field that can fail.
	if header = header.Clone(); header == nil {
		header = http.Header{}
	}
	header.Set(HeaderStatement, base64.StdEncoding.EncodeToString(encoded))
	return header
}

// ClaimKey is the name by which a paywall knows an order.
func ClaimKey(channel, nonce Hash) string {
	return Scheme + "/" + channel.String() + "/" + nonce.String()
}
