package contracts

import _ "embed"

var (
	//go:embed wasm/registry.wasm
	registryWasm string
	//go:embed wasm/escrow.wasm
	escrowWasm string
	//go:embed wasm/channel.wasm
	channelWasm string
)

// RegistryWasm returns the compiled registry contract, as it is uploaded to a network.
func RegistryWasm() []byte { return []byte(registryWasm) }

// EscrowWasm returns the compiled escrow contract.
func EscrowWasm() []byte { return []byte(escrowWasm) }

// ChannelWasm returns the compiled channel contract.
func ChannelWasm() []byte { return []byte(channelWasm) }
