// Package contracts holds the two WebAssembly builds that souk embeds, so that its users need no
// Rust: the registry contract, and the Soroban host that the local network runs.
//
// Their sources are in contracts/registry and contracts/host, and contracts/build rebuilds them.
package contracts
