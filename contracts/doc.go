// Package contracts embeds two WebAssembly builds, so that souk's users need no Rust: the registry contract, and the
// Soroban host that the local network runs. Their sources are in registry/ and host/, and ./build rebuilds them.
//
// It is part of the souk program, and no promised Go API.
package contracts
