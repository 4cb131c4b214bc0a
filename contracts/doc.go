// Package contracts holds the two WebAssembly builds that souk embeds, so that its users need no
// Rust: the registry contract, and the Soroban host that the local network runs.
//
// Their sources are in the folders registry and host, and the script named build rebuilds them.
//
// The package is the binary's own wiring, not an API for other programs.
package contracts
