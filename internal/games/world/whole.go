package world

import (
	"bytes"
	"encoding/json"
)

// Whole is an integer that may also be written as 3.0. JSON Schema allows that, and some models' tool calls have only floats.
type Whole int

// UnmarshalJSON fails as it would for an int.
func (w *Whole) UnmarshalJSON(data []byte) error {
	if digits, fraction, _ := bytes.Cut(data, []byte(".")); len(bytes.Trim(fraction, "0")) == 0 {
		data = digits
	}
	return json.Unmarshal(data, (*int)(w))
}
