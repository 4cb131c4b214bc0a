package contracts

import (
	"bytes"
	"compress/gzip"
	_ "embed"
	"fmt"
	"io"
)

//go:embed wasm/host.wasm.gz
var hostWasmGzip []byte

// HostWasm returns the Soroban host as a WebAssembly module, built from the crate in contracts/host.
func HostWasm() ([]byte, error) {
	archive, err := gzip.NewReader(bytes.NewReader(hostWasmGzip))
	if err != nil {
		return nil, fmt.Errorf("unpack the Soroban host: %w", err)
	}
	var wasm bytes.Buffer
	wasm.Grow(5 * len(hostWasmGzip)) // It packs to about a quarter; growing by steps would double the time.
	if _, err := io.Copy(&wasm, archive); err != nil {
		return nil, fmt.Errorf("unpack the Soroban host: %w", err)
	}
	return wasm.Bytes(), nil
}
