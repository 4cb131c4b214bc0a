package x402

import (
	"encoding/json"
	"fmt"
	"maps"
	"strconv"
	"strings"
)

// Version is the version of the protocol that this package speaks.
const Version = 2

// Reasons for refusing a payment that every scheme shares. A scheme adds its own.
const (
	ReasonInsufficientFunds   = "insufficient_funds"
	ReasonInvalidNetwork      = "invalid_network"
	ReasonInvalidPayload      = "invalid_payload"
	ReasonInvalidRequirements = "invalid_payment_requirements"
	ReasonInvalidState        = "invalid_transaction_state"
	ReasonInvalidVersion      = "invalid_x402_version"
	ReasonUnsupportedScheme   = "unsupported_scheme"
	ReasonUnexpectedSettle    = "unexpected_settle_error"
	// ReasonExpiresTooSoon refuses a payment that would not outlive the work.
	ReasonExpiresTooSoon = "payment_expires_too_soon"
	// ReasonFacilitatorDenied refuses a payment because the seller's facilitator does not accept the seller's API key.
	ReasonFacilitatorDenied = "facilitator_denies_seller"
	// ReasonPending is no refusal: the payment may still land. Send it again, and sign nothing new.
	ReasonPending = "settlement_pending"
)

// Challenge is what a 402 carries: the protocol's PaymentRequired.
type Challenge struct {
	Version    int        `json:"x402Version"`
	Error      string     `json:"error,omitempty"`
	Resource   Resource   `json:"resource"`
	Accepts    []Offer    `json:"accepts"`
	Extensions Extensions `json:"extensions,omitempty"`
}

// Resource describes what is for sale.
type Resource struct {
	URL         string `json:"url"`
	Description string `json:"description,omitempty"`
	MimeType    string `json:"mimeType,omitempty"`
}

// Offer is one way to pay: the protocol's PaymentRequirements.
type Offer struct {
	Scheme string `json:"scheme"`
	// Network is a CAIP-2 name, such as "stellar:testnet".
	Network           string          `json:"network"`
	Amount            string          `json:"amount"`
	Asset             string          `json:"asset"`
	PayTo             string          `json:"payTo"`
	MaxTimeoutSeconds int             `json:"maxTimeoutSeconds"`
	Extra             json.RawMessage `json:"extra,omitempty"`

	// unknown keeps the fields of later versions, since a seller wants its offer echoed whole.
	unknown map[string]json.RawMessage
}

type plainOffer Offer

// UnmarshalJSON implements json.Unmarshaler.
func (o *Offer) UnmarshalJSON(data []byte) error {
	*o = Offer{}
	if err := json.Unmarshal(data, (*plainOffer)(o)); err != nil {
		return err
	}
	if err := json.Unmarshal(data, &o.unknown); err != nil {
		return err
	}
	maps.DeleteFunc(o.unknown, func(name string, _ json.RawMessage) bool {
		for known := range strings.FieldsSeq("scheme network amount asset payTo maxTimeoutSeconds extra") {
			if strings.EqualFold(name, known) { // As encoding/json matches names.
				return true
			}
		}
		return false
	})
	return nil
}

// MarshalJSON implements json.Marshaler.
func (o Offer) MarshalJSON() ([]byte, error) {
	known, err := json.Marshal(plainOffer(o))
	if err != nil || len(o.unknown) == 0 {
		return known, err
	}
	fields := maps.Clone(o.unknown)
	if err := json.Unmarshal(known, &fields); err != nil {
		return nil, err
	}
	return json.Marshal(fields)
}

// Units reads Amount, which must be a whole number above zero, in digits only.
func (o Offer) Units() (int64, error) {
	units, err := strconv.ParseInt(o.Amount, 10, 64)
	if err != nil || units <= 0 || strconv.FormatInt(units, 10) != o.Amount {
		return 0, fmt.Errorf("x402: the amount %.40q is not a whole number of units above zero", o.Amount)
	}
	return units, nil
}

// mismatch gives the reason why the terms that a buyer accepted are not the offer's, or "". It leaves Extra out, to
// which a buyer may add.
func (o Offer) mismatch(accepted Offer) (reason string) {
	switch {
	case o.Scheme != accepted.Scheme:
		return ReasonUnsupportedScheme
	case o.Network != accepted.Network:
		return ReasonInvalidNetwork
	case o.Amount != accepted.Amount || o.Asset != accepted.Asset || o.PayTo != accepted.PayTo,
		o.MaxTimeoutSeconds != accepted.MaxTimeoutSeconds:
		return ReasonInvalidRequirements
	}
	return ""
}

// PaysAfterWork says whether the seller settles only once it has a reply to give, which is the protocol's default.
func (o Offer) PaysAfterWork() bool {
	var extra struct {
		Flow string `json:"paymentFlow"`
	}
	if len(o.Extra) > 0 && json.Unmarshal(o.Extra, &extra) != nil {
		return false
	}
	return extra.Flow == "" || extra.Flow == "authorization"
}

// Payment is a signed answer to a challenge: the protocol's PaymentPayload. Whoever holds it can cash it, so keep it
// out of logs.
type Payment struct {
	Version  int       `json:"x402Version"`
	Resource *Resource `json:"resource,omitempty"`
	Accepted Offer     `json:"accepted"`
	// Payload is the scheme's own.
	Payload    json.RawMessage `json:"payload"`
	Extensions Extensions      `json:"extensions,omitempty"`
}

// Verification is a facilitator's opinion of a payment: the protocol's VerifyResponse.
type Verification struct {
	Valid   bool   `json:"isValid"`
	Reason  string `json:"invalidReason,omitempty"`
	Message string `json:"invalidMessage,omitempty"`
	Payer   string `json:"payer,omitempty"`
}

// Settlement is the outcome of cashing a payment: the protocol's SettleResponse.
type Settlement struct {
	Success     bool   `json:"success"`
	Transaction string `json:"transaction"`
	Network     string `json:"network"`
	Payer       string `json:"payer,omitempty"`
	Reason      string `json:"errorReason,omitempty"`
	Message     string `json:"errorMessage,omitempty"`
}

// Pending says that the outcome is not known yet.
func (s Settlement) Pending() bool {
	return !s.Success && s.Reason == ReasonPending
}

// Supported lists what a facilitator can settle.
type Supported struct {
	Kinds      []Kind   `json:"kinds"`
	Extensions []string `json:"extensions,omitempty"`
	// Signers maps a pattern of networks, such as "stellar:*", to the addresses that the facilitator signs with.
	Signers map[string][]string `json:"signers,omitempty"`
}

// Kind is a scheme on a network.
type Kind struct {
	Version int             `json:"x402Version"`
	Scheme  string          `json:"scheme"`
	Network string          `json:"network"`
	Extra   json.RawMessage `json:"extra,omitempty"`
}
