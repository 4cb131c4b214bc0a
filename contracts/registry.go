package contracts

import _ "embed"

//go:embed wasm/registry.wasm
var registryWasm string

// RegistryWasm returns the compiled registry contract, as it is uploaded to a network.
func RegistryWasm() []byte { return []byte(registryWasm) }
