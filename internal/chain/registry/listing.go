package registry

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/stellar/go-stellar-sdk/strkey"

	"souk/internal/model/money"
)

// The contract's bounds on a listing. Lengths are in bytes.
const (
	MaxNameLen        = 48 // An id or a capability.
	MaxRoleLen        = 32
	MaxDescriptionLen = 200
	MaxEndpointLen    = 256
	MaxPriceMicro     = 1_000_000_000_000
)

var (
	namePattern     = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)
	rolePattern     = regexp.MustCompile(`^[A-Za-z0-9]+$`)
	endpointPattern = regexp.MustCompile(`^https?://([^/?#]+)`)
)

// Listing is what an owner says about its agent.
type Listing struct {
	ID          string
	Capability  string
	Role        string
	Description string
	Endpoint    string
	Payee       string // An account (G…) or a contract (C…).
	PriceMicro  int64  // Millionths of a USDC.
	HiresOthers bool
}

// Price is PriceMicro as an amount, which the contract's bound keeps from overflowing.
func (l Listing) Price() money.Amount {
	return money.Amount(l.PriceMicro) * money.Micro
}

// Validate applies the contract's rules. Its error is the one that the contract would give,
// with the reason added.
func (l Listing) Validate() error {
	for _, err := range []error{
		checkName(ErrInvalidID, l.ID),
		checkName(ErrInvalidCapability, l.Capability),
		checkRole(l.Role),
		checkDescription(l.Description),
		checkEndpoint(l.Endpoint),
		checkPrice(l.PriceMicro),
		checkAddress("payee", l.Payee),
	} {
		if err != nil {
			return err
		}
	}
	return nil
}

func checkName(invalid error, name string) error {
	switch {
	case len(name) > MaxNameLen:
		return tooLong(invalid, name, MaxNameLen)
	case !namePattern.MatchString(name):
		return fmt.Errorf("%w %+q: use lowercase ASCII letters, digits and _, starting with a letter", invalid, name)
	}
	return nil
}

func checkRole(role string) error {
	switch {
	case len(role) > MaxRoleLen:
		return tooLong(ErrInvalidRole, role, MaxRoleLen)
	case !rolePattern.MatchString(role):
		return fmt.Errorf("%w %+q: use one word of ASCII letters and digits, such as PriceFeed", ErrInvalidRole, role)
	}
	return nil
}

func checkDescription(text string) error {
	if len(text) > MaxDescriptionLen {
		return tooLong(ErrInvalidDescription, text, MaxDescriptionLen)
	}
	if !utf8.ValidString(text) {
		return fmt.Errorf("%w: it is not UTF-8", ErrInvalidDescription)
	}
	for _, r := range text {
		if disturbsLayout(r) {
			return fmt.Errorf("%w: it must be one line with no control characters, and has %U", ErrInvalidDescription, r)
		}
	}
	return nil
}

// disturbsLayout reports control characters, Unicode's line breaks, and the codes that reorder
// the text after them.
func disturbsLayout(r rune) bool {
	return unicode.IsControl(r) || 0x2028 <= r && r <= 0x202e || 0x2066 <= r && r <= 0x2069
}

// checkEndpoint never quotes the URL, which may hold a password.
func checkEndpoint(url string) error {
	host := endpointPattern.FindStringSubmatch(url)
	switch {
	case len(url) > MaxEndpointLen:
		return tooLong(ErrInvalidEndpoint, url, MaxEndpointLen)
	case host == nil:
		return fmt.Errorf("%w: it must start with http:// or https:// and a host", ErrInvalidEndpoint)
	case strings.Contains(host[1], "@"):
		return fmt.Errorf("%w: a listing is public, so its URL must have no user name or password", ErrInvalidEndpoint)
	case strings.ContainsFunc(url, func(r rune) bool { return r <= ' ' || r > '~' }):
		return fmt.Errorf("%w: percent-encode its spaces and its characters outside printable ASCII", ErrInvalidEndpoint)
	}
	return nil
}

func checkPrice(priceMicro int64) error {
	if priceMicro < 1 || priceMicro > MaxPriceMicro {
		return fmt.Errorf("%w: it must be from 0.000001 to 1,000,000 USDC, not %d millionths", ErrInvalidPrice, priceMicro)
	}
	return nil
}

// checkAddress never quotes the text, which may be a secret key given by mistake.
func checkAddress(whose, address string) error {
	if !strkey.IsValidEd25519PublicKey(address) && !strkey.IsValidContractAddress(address) {
		return fmt.Errorf("%w: the %s must be a Stellar account (G…) or contract (C…)", ErrInvalidAddress, whose)
	}
	return nil
}

func tooLong(invalid error, text string, limit int) error {
	return fmt.Errorf("%w: it has %d bytes, and the limit is %d", invalid, len(text), limit)
}
