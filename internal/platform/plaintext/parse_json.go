package plaintext

import (
	"bytes"
	"encoding/json"
)

// ParseJSON is json.Unmarshal, but passes no number through a float: in an untyped value, it is a json.Number.
func ParseJSON(data []byte, into any) error {
	if !json.Valid(data) { // A Decoder would take what follows the value for another.
		return json.Unmarshal(data, into)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode(into)
}
