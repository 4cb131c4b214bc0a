// Package capability defines the standard jobs: their roles, and the JSON that goes in and comes out.
package capability

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"souk/internal/model/session"
)

// The standard capabilities. Operators may list any other.
const (
	Price     = "price"
	News      = "news"
	Summarize = "summarize"
	Sentiment = "sentiment"
	Math      = "math"
	Research  = "research"
)

const (
	// MaxTextBytes bounds a text that a user supplies.
	MaxTextBytes = session.MaxTextBytes
	// MaxInputBytes bounds a job's input. It leaves room for the longest text and its JSON escapes.
	MaxInputBytes = 3 * MaxTextBytes
	// MaxOutputBytes bounds what we read from a worker, who is a stranger.
	MaxOutputBytes = 1 << 20
	// MaxOutputDepth bounds an output's nesting. Sessions and receipts wrap it further, and are printed with indents.
	MaxOutputDepth = 64
)

// Spec describes a standard capability.
type Spec struct {
	Name        string
	Role        string
	Description string
	// InputSchema is a JSON Schema, and Example an input that fits it.
	InputSchema json.RawMessage
	Example     json.RawMessage

	checkInput, checkOutput func([]byte) error
}

// Standard lists the standard capabilities.
func Standard() []Spec {
	return slices.Clone(standard)
}

// Lookup finds a capability that souk defines: a standard one, or one of the city's sources.
func Lookup(name string) (Spec, bool) {
	for _, specs := range [][]Spec{standard, citySources} {
		if i := slices.IndexFunc(specs, func(spec Spec) bool { return spec.Name == name }); i >= 0 {
			return specs[i], true
		}
	}
	return Spec{}, false
}

// CheckInput says what is wrong with a job's input. Any object suits a capability that is not standard.
func CheckInput(name string, input []byte) error {
	if spec, ok := Lookup(name); ok {
		return spec.checkInput(input)
	}
	return decodeObject(input, &struct{}{})
}

// CheckOutput says what is wrong with the form of a worker's output. Outputs may carry more fields than the standard
// ones. Whether it answers its input is for package acceptance to say.
func CheckOutput(name string, output []byte) error {
	if depth(output) > MaxOutputDepth {
		return fmt.Errorf("it nests more than %d deep", MaxOutputDepth)
	}
	if spec, ok := Lookup(name); ok {
		return spec.checkOutput(output)
	}
	return decodeObject(output, &struct{}{})
}

// depth is how deep the objects and arrays of a JSON text nest, as far as the text is valid.
func depth(data []byte) (deepest int) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber() // A number too large for a float must not end the count.
	for level := 0; ; deepest = max(deepest, level) {
		token, err := decoder.Token()
		if err != nil {
			return deepest
		}
		switch token {
		case json.Delim('{'), json.Delim('['):
			level++
		case json.Delim('}'), json.Delim(']'):
			level--
		}
	}
}

// Units is how many times the listed price a job costs: its "quantity", or else 1.
func Units(name string, input []byte) (int64, error) {
	if _, ok := Lookup(name); ok {
		return 1, nil
	}
	var order struct {
		Quantity *int64 `json:"quantity"`
	}
	if err := decodeObject(input, &order); err != nil {
		return 0, err
	}
	if order.Quantity == nil {
		return 1, nil
	}
	if *order.Quantity < 1 {
		return 0, errors.New(`"quantity" must be at least 1`)
	}
	return *order.Quantity, nil
}

// Checked is an input or an output that knows its own rules.
type Checked interface {
	Check() error
}

// Decode reads an input or an output and checks it.
func Decode[T Checked](data []byte) (T, error) {
	var value T
	if err := decodeObject(data, &value); err != nil {
		return value, err
	}
	return value, value.Check()
}

func check[T Checked](data []byte) error {
	_, err := Decode[T](data)
	return err
}

func decodeObject(data []byte, into any) error {
	if !bytes.HasPrefix(bytes.TrimLeft(data, " \t\r\n"), []byte("{")) {
		return errors.New("not a JSON object")
	}
	err := json.Unmarshal(data, into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%q cannot be a JSON %.20s", mismatch.Field, mismatch.Value)
	}
	if err != nil {
		return fmt.Errorf("bad JSON: %w", err)
	}
	return nil
}
