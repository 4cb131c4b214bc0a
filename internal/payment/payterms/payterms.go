// Package payterms holds what the node and the x402 packages must agree on, and other programs need not know.
package payterms

import (
	"regexp"
	"time"
)

// IdentifierExtension is the x402 extension by which a seller promises to repeat its reply to the same payment.
const IdentifierExtension = "payment-identifier"

// LongestSignedLife is the most that a payment is signed for, whatever its offer asks.
const LongestSignedLife = 10 * time.Minute

var hashForm = regexp.MustCompile(`^[0-9a-f]{64}$`)

// IsHash says whether text names a transaction, in lower case as RPC servers and our books do.
func IsHash(text string) bool {
	return hashForm.MatchString(text)
}
