package table

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
)

// jsonStart is an object's first key, or an array of objects or strings, after any comment.
var jsonStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\A\s*(?://.*\n\s*)*(\[\s*["{]|\{\s*")`)
})

// readJSON reads JSON Lines, or one array. A nested object gives columns such as "user.name".
func readJSON(text string) (Table, error) {
	start := jsonStart().FindStringSubmatchIndex(text)
	if start == nil {
		return Table{}, ErrNotTable
	}
	decoder := json.NewDecoder(strings.NewReader(text[start[2]:]))
	if text[start[2]] == '[' {
		_, _ = decoder.Token() // The bracket.
	}
	r := jsonReader{places: map[string]int{}}
	for decoder.More() {
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			rest := strings.TrimLeft(text[start[2]+int(decoder.InputOffset()):], ", \t\n")
			return Table{}, fmt.Errorf("line %d is not valid JSON: %w", 1+strings.Count(text[:len(text)-len(rest)], "\n"), err)
		}
		r.rows = append(r.rows, nil)
		if err := errors.Join(r.add("", value, 0), checkSize(len(r.rows), len(r.names))); err != nil {
			return Table{}, err
		}
	}
	if _, err := decoder.Token(); text[start[2]] == '[' && errors.Is(err, io.EOF) {
		return Table{}, errors.New("the JSON array is cut off")
	}
	t := Table{Separator: ','}
	for _, row := range r.rows {
		if filled(row) > 0 {
			t.Rows = append(t.Rows, append(row, make([]string, len(r.names)-len(row))...))
		}
	}
	t.name(r.names)
	return t, nil
}

type jsonReader struct {
	names  []string
	places map[string]int
	rows   [][]string
}

// add puts a value in the last row. It goes by tokens, which keeps the order of keys and the digits of numbers.
func (r *jsonReader) add(name string, value json.RawMessage, depth int) error {
	const maxDepth = 3
	if value[0] != '{' || depth == maxDepth {
		r.set(name, value)
		return checkSize(0, len(r.names))
	}
	decoder := json.NewDecoder(bytes.NewReader(value))
	_, err := decoder.Token()
	for err == nil && decoder.More() {
		var key json.Token
		var field json.RawMessage
		if key, err = decoder.Token(); err == nil {
			err = decoder.Decode(&field)
		}
		if err == nil {
			err = r.add(strings.TrimPrefix(fmt.Sprint(name, ".", key), "."), field, depth+1)
		}
	}
	return err
}

func (r *jsonReader) set(name string, value json.RawMessage) {
	if name == "" {
		name = listColumn
	}
	place, known := r.places[name]
	if !known {
		place, r.places[name], r.names = len(r.names), len(r.names), append(r.names, name)
	}
	var cell string
	if json.Unmarshal(value, &cell) != nil {
		cell = string(value)
	}
	row := &r.rows[len(r.rows)-1]
	*row = append(*row, make([]string, max(place+1-len(*row), 0))...)
	(*row)[place] = strings.TrimSpace(strings.ReplaceAll(cell, "\x00", ""))
}
