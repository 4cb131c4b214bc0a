package rpc

import (
	"encoding"
	"encoding/base64"

	protocol "github.com/stellar/go-stellar-sdk/protocols/rpc"

	"souk/internal/chain/localnet/ledger"
)

func checkFormat(format string) error {
	if format != "" && format != protocol.FormatBase64 {
		return invalidParams("xdrFormat must be %q on the local network", protocol.FormatBase64)
	}
	return nil
}

func toBase64(encoded []byte) string { return base64.StdEncoding.EncodeToString(encoded) }

func xdrToBase64[T encoding.BinaryMarshaler](value T) string { return toBase64(ledger.Encode(value)) }

// each never returns nil, which JSON would show as null.
func each[From, To any](values []From, convert func(From) To) []To {
	converted := make([]To, len(values))
	for i, value := range values {
		converted[i] = convert(value)
	}
	return converted
}
