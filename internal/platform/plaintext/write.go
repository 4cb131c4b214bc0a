package plaintext

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// Count gives "1 job" or "2 jobs", for a noun with a regular plural.
func Count[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// JSON is json.Marshal, but leaves <, > and & as they are. Escaped, a text full of markup is up to six times as long.
// The worlds' logs sign and hash its bytes, so they must not change.
func JSON(value any) (json.RawMessage, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}

// MustJSON is JSON for a value that is known to have a JSON form.
func MustJSON(value any) json.RawMessage {
	encoded, err := JSON(value)
	if err != nil {
		panic(fmt.Sprintf("encode %T: %v", value, err))
	}
	return encoded
}
