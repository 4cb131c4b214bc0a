// Package contracts embeds WebAssembly builds, so that souk's users need no Rust: the registry, escrow and channel
// contracts, and the Soroban host that the local network runs. Each has a folder of sources, and ./build rebuilds them.
//
// It is part of the souk program, and no promised Go API.
package contracts
