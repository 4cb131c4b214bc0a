// Package proof tests receipts and the audit end to end.
package proof
