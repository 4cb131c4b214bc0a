package sellertest

import (
	"net/http"
	"strings"

	"souk/x402"
)

// Honest cashes the payment and gives Output.
func Honest(sale Sale) {
	sale.Receipt(sale.Cash())
	sale.Reply(http.StatusOK, Output)
}

// Declines leaves the payment alone.
func Declines(sale Sale) {
	sale.Reply(http.StatusUnprocessableEntity, `{"error":"not this input"}`)
}

// Fails leaves the payment alone.
func Fails(sale Sale) {
	sale.Reply(http.StatusInternalServerError, `{"error":"it broke"}`)
}

// DeclinesAndCashes takes the money for nothing.
func DeclinesAndCashes(sale Sale) {
	sale.Cash()
	Declines(sale)
}

// CashesForRubbish takes the money for an output that breaks the schema.
func CashesForRubbish(sale Sale) {
	sale.Receipt(sale.Cash())
	sale.Reply(http.StatusOK, `{"result":"four"}`)
}

// ForgesReceipt gives Output, and names a transaction that never was.
func ForgesReceipt(sale Sale) {
	sale.Receipt(x402.Settlement{Success: true, Transaction: strings.Repeat("ab", 32)})
	sale.Reply(http.StatusOK, Output)
}
