package mcpmarket

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

var jsonTypes = []string{"string", "number", "integer", "boolean", "array", "object"}

// simplify gives a schema one type, since some model APIs refuse a tool with an untyped field. It follows references and
// unions at most hops deep. Of several types it takes the first, and a value that may be anything is a string.
func (c *copier) simplify(from *jsonschema.Schema, hops int) *jsonschema.Schema {
	if c.visits++; from == nil || hops < 0 || c.visits > maxVisits {
		return &jsonschema.Schema{Type: "string"}
	}
	plain := *from
	if branches := branchesOf(c.root, from); len(branches) > 0 && from.Type == "" {
		plain = *c.simplify(branches[0], hops-1)
		for _, other := range branches[1:min(len(branches), maxChoices+1)] {
			widen(&plain, c.simplify(other, hops-1))
		}
		plain.Description = cmp.Or(from.Description, plain.Description)
		return &plain
	}
	if from.Const != nil {
		plain.Enum = []any{*from.Const}
	}
	plain.Enum = slices.DeleteFunc(slices.Clone(plain.Enum), func(value any) bool { return value == nil })
	if len(from.ItemsArray) > 0 { // Older drafts' word for a tuple.
		plain.PrefixItems = from.ItemsArray
	}
	if len(plain.PrefixItems) > 0 {
		plain.Items = &jsonschema.Schema{AnyOf: plain.PrefixItems}
	}
	plain.Type = typeOf(&plain)
	return &plain
}

// branchesOf gives the schemas that one stands for, less null: the usual way to write that a field is optional.
func branchesOf(root, from *jsonschema.Schema) []*jsonschema.Schema {
	branches := slices.Concat(from.AnyOf, from.OneOf, from.AllOf[:min(len(from.AllOf), 1)], []*jsonschema.Schema{
		root.Defs[strings.TrimPrefix(from.Ref, "#/$defs/")], root.Definitions[strings.TrimPrefix(from.Ref, "#/definitions/")],
	})
	return slices.DeleteFunc(branches, func(one *jsonschema.Schema) bool { return one == nil || one.Type == "null" })
}

// widen lets a schema take the values of another, if their types agree.
func widen(s, other *jsonschema.Schema) {
	if isNumeric := func(name string) bool { return name == "number" || name == "integer" }; isNumeric(s.Type) && isNumeric(other.Type) {
		s.Type, s.Minimum, s.Maximum = max(s.Type, other.Type), nil, nil // "number" sorts after "integer".
	} else if s.Type != other.Type {
		return
	}
	if len(s.Enum) == 0 || len(other.Enum) == 0 {
		s.Enum = nil
	} else {
		s.Enum = slices.Concat(s.Enum, other.Enum)
	}
}

func typeOf(s *jsonschema.Schema) string {
	for _, name := range append([]string{s.Type}, s.Types...) {
		if slices.Contains(jsonTypes, name) {
			return name
		}
	}
	switch {
	case s.Properties != nil:
		return "object"
	case s.Items != nil:
		return "array"
	case len(s.Enum) == 0:
		return "string"
	}
	switch s.Enum[0].(type) {
	case bool:
		return "boolean"
	case float64:
		if slices.ContainsFunc(s.Enum, func(value any) bool { n, _ := value.(float64); return n != math.Trunc(n) }) {
			return "number"
		}
		return "integer"
	}
	return "string"
}
