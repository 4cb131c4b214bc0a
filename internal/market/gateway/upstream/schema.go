package upstream

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"souk/internal/market/schemas"
	"souk/internal/platform/plaintext"
)

const (
	// maxSchemaNodes bounds the writing out of references, which can double a schema at every level.
	maxSchemaNodes   = 1000
	maxFieldDocRunes = 200
)

// plainKeywords mean the same in every draft of JSON Schema and in OpenAPI, and hold no schema.
var plainKeywords = strings.Fields("type format enum const default minimum maximum exclusiveMinimum exclusiveMaximum multipleOf " +
	"minLength maxLength minItems maxItems uniqueItems contentEncoding contentMediaType")

// Schemas stay untyped in this package, since drafts and frameworks give one keyword values of different types.

// simplifier rewrites a schema as frameworks generate it into one that a planner can fill in: with no references, and an
// optional field as its plain type. It leaves out what it does not know, which the service itself checks.
type simplifier struct {
	// document is what references point into.
	document any
	nodes    int
}

func simplify(document, schema any) map[string]any {
	return (&simplifier{document: document}).schema(schema, nil)
}

// schema is given the references that it is inside.
func (s *simplifier) schema(value any, within []string) map[string]any {
	from, _ := value.(map[string]any)
	to := map[string]any{}
	if s.nodes++; s.nodes > maxSchemaNodes {
		return to
	}
	if ref, ok := from["$ref"].(string); ok && !slices.Contains(within, ref) {
		to = s.schema(schemas.LookUp(s.document, ref), append(slices.Clip(within), ref))
	}
	for _, part := range asList(from["allOf"]) {
		merge(to, s.schema(part, within))
	}
	var choices []any
	for _, choice := range slices.Concat(asList(from["anyOf"]), asList(from["oneOf"])) {
		if one := s.schema(choice, within); one["type"] != "null" {
			choices = append(choices, one)
		}
	}
	if len(choices) == 1 {
		merge(to, asObjectMap(choices[0]))
	} else if len(choices) > 1 {
		to["anyOf"] = choices
	}
	merge(to, s.members(from, within))
	merge(to, ownKeywords(from))
	return to
}

func (s *simplifier) members(from map[string]any, within []string) map[string]any {
	to := map[string]any{}
	required := slices.Clone(asList(from["required"]))
	if fields, ok := from["properties"].(map[string]any); ok {
		properties := map[string]any{}
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			if asObjectMap(fields[name])["readOnly"] == true {
				required = slices.DeleteFunc(required, func(needed any) bool { return needed == name })
			} else {
				properties[name] = s.schema(fields[name], within)
			}
		}
		to["properties"] = properties
	}
	if required = slices.DeleteFunc(required, func(name any) bool { _, isName := name.(string); return !isName }); len(required) > 0 {
		to["required"] = required
	}
	if items, ok := from["items"].(map[string]any); ok && from["prefixItems"] == nil {
		to["items"] = s.schema(items, within)
	}
	return to
}

func ownKeywords(from map[string]any) map[string]any {
	to := map[string]any{}
	for _, keyword := range plainKeywords {
		if from[keyword] != nil {
			to[keyword] = from[keyword]
		}
	}
	if types := slices.DeleteFunc(slices.Clone(asList(from["type"])), func(t any) bool { return t == "null" }); len(types) == 1 {
		to["type"] = types[0]
	}
	for exclusive, bound := range map[string]string{"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"} {
		if applies, isFlag := to[exclusive].(bool); isFlag { // As OpenAPI 3.0 has it.
			if delete(to, exclusive); applies {
				rename(to, bound, exclusive)
			}
		}
	}
	if pattern, ok := from["pattern"].(string); ok {
		if _, err := regexp.Compile(pattern); err == nil {
			to["pattern"] = pattern
		}
	}
	if text, ok := from["description"].(string); ok {
		to["description"] = plaintext.Line(text, maxFieldDocRunes)
	}
	if examples := asList(from["examples"]); len(examples) > 0 {
		to["examples"] = examples[:1]
	} else if from["example"] != nil {
		to["examples"] = []any{from["example"]}
	}
	if format := to["format"]; format == "binary" || format == "byte" || format == "base64" || to["type"] == "file" ||
		to["contentMediaType"] == "application/octet-stream" {
		to["type"], to["contentEncoding"] = "string", "base64"
	}
	return to
}

// merge adds one schema's keywords to another's. Their fields add up.
func merge(to, from map[string]any) {
	for keyword, value := range from {
		switch {
		case keyword == "properties" && to[keyword] != nil:
			maps.Copy(asObjectMap(to[keyword]), asObjectMap(value))
		case keyword == "required":
			for _, name := range asList(value) {
				if !slices.Contains(asList(to[keyword]), name) {
					to[keyword] = append(asList(to[keyword]), name)
				}
			}
		default:
			to[keyword] = value
		}
	}
}

func asList(value any) []any {
	list, _ := value.([]any)
	return list
}

func asObjectMap(value any) map[string]any {
	object, _ := value.(map[string]any)
	return object
}

// exampleOf gives an input made of a schema's own example, or those of its fields. It gives nil if it has none.
func exampleOf(schema map[string]any) map[string]any {
	if examples := asList(schema["examples"]); len(examples) > 0 {
		return maps.Clone(asObjectMap(examples[0]))
	}
	var example map[string]any
	for name, field := range asObjectMap(schema["properties"]) {
		if examples := asList(asObjectMap(field)["examples"]); len(examples) > 0 {
			if example == nil {
				example = map[string]any{}
			}
			example[name] = examples[0]
		}
	}
	return example
}

// emptyObject is the schema of an input that has only the fields which are then added.
func emptyObject() map[string]any {
	return map[string]any{"type": "object", "properties": map[string]any{}, "additionalProperties": false}
}

func addField(schema map[string]any, name string, field map[string]any, required bool) {
	added := map[string]any{"properties": map[string]any{name: field}}
	if required {
		added["required"] = []any{name}
	}
	merge(schema, added)
}
