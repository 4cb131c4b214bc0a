// Package x402 buys and sells HTTP requests with version 2 of the x402 payment protocol.
//
// It has the protocol's three roles and knows no chain. Package souk/x402/stellar plugs Stellar into each:
//
//   - A buyer gives its http.Client a [Transport], which answers a 402 by paying, within a limit.
//   - A seller wraps a handler with [Paywall.Protect]. Package souk/x402/x402gin does the same for gin.
//   - A [Facilitator] verifies and settles payments for sellers. [FacilitatorHandler] serves one over HTTP, and
//     [RemoteFacilitator] calls one.
//
// Packages souk/x402/escrow and souk/x402/channel add a [Scheme] each, for long jobs and for many small ones.
//
// A settlement has three outcomes: done, failed and not yet known. While it is unknown, a Transport resends the same
// payment and never signs another, and a Paywall answers that payment with the reply that it stored the first time.
// So a lost reply costs neither a second payment nor a second run of the handler.
//
// Amounts are decimal strings that count an asset's smallest unit.
package x402
