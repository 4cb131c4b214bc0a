// Package interop tests souk against other people's clients, on the local network: the official x402 packages for
// Node, and Python's stellar-sdk. Its tests skip until the script "install" in this folder has been run.
package interop
