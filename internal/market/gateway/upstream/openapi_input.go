package upstream

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// readInput works out where each field goes, and gives the input's schema.
func (c *apiCall) readInput(doc *apiDocument, op apiOperation) (schema, example map[string]any, err error) {
	c.query = map[string]bool{}
	schema = emptyObject()
	var body apiValue
	if err := doc.read(op.RequestBody, &body); err != nil {
		return nil, nil, err
	}
	form := map[string]any{"properties": map[string]any{}}
	for _, source := range op.Parameters {
		var p apiValue
		if err := doc.read(source, &p); err != nil {
			return nil, nil, err
		}
		if p.Schema == nil { // OpenAPI 2.0 has its keywords in the parameter.
			p.Schema = source
		}
		switch isSet := slices.ContainsFunc(c.address.pairs, func(pair string) bool { return strings.HasPrefix(pair, p.Name+"=") }); {
		case p.In == "path", p.In == "query" && !isSet:
			addField(schema, p.Name, doc.schemaOf(p), p.Required || p.In == "path")
			if p.In == "query" {
				c.query[p.Name] = p.Explode != nil && !*p.Explode
			}
		case p.In == "body":
			body = apiValue{Required: p.Required, Content: map[string]apiValue{jsonType: p}}
		case p.In == "formData":
			addField(form, p.Name, doc.schemaOf(p), p.Required)
			body = apiValue{Required: true, Content: map[string]apiValue{multipartType: {Schema: form}}}
		case p.In == "header" && p.Required && c.header.Get(p.Name) == "", p.In == "cookie" && p.Required && c.header.Get("Cookie") == "":
			return nil, nil, fmt.Errorf("it needs the %s %.40q; give that with --header", p.In, p.Name)
		}
	}
	if strings.ContainsAny(placeholder.ReplaceAllString(op.path, ""), "{}?# ") {
		return nil, nil, errors.New("its path has a form that cannot be filled in")
	}
	for _, name := range fieldsIn(op.path) {
		if asObjectMap(schema["properties"])[name] == nil {
			addField(schema, name, map[string]any{"type": "string"}, true)
		}
	}
	ofBody := c.readBody(doc, body, schema)
	if example = exampleOf(schema); example == nil {
		return schema, ofBody, nil
	}
	maps.Copy(example, ofBody)
	return schema, example, nil
}

// schemaOf gives a value's schema, with the description and the example that stand beside it.
func (doc *apiDocument) schemaOf(value apiValue) map[string]any {
	schema := simplify(doc.whole, value.Schema)
	for _, name := range slices.Sorted(maps.Keys(value.Examples)) {
		var named struct{ Value any }
		if doc.read(value.Examples[name], &named) == nil && value.Example == nil {
			value.Example = named.Value
		}
	}
	beside := map[string]any{"example": value.Example}
	if value.Description != "" {
		beside["description"] = value.Description
	}
	merge(schema, ownKeywords(beside))
	return schema
}

// readBody adds the body's fields to the input's schema, and gives an example of them.
func (c *apiCall) readBody(doc *apiDocument, body apiValue, schema map[string]any) (example map[string]any) {
	kinds := slices.Sorted(maps.Keys(body.Content))
	if len(kinds) == 0 {
		return nil
	}
	kind := kinds[max(slices.IndexFunc(kinds, isJSONType), 0)]
	if !isJSONType(kind) && slices.Contains(kinds, multipartType) {
		kind = multipartType
	}
	own := doc.schemaOf(body.Content[kind])
	fields, parameters := asObjectMap(own["properties"]), asObjectMap(schema["properties"])
	clashes := slices.ContainsFunc(slices.Collect(maps.Keys(fields)), func(name string) bool { return parameters[name] != nil })
	switch c.bodyType, _, _ = strings.Cut(kind, ";"); {
	case strings.HasPrefix(c.bodyType, "text/"):
		c.bodyField, own = "text", map[string]any{"type": "string"}
	case !isJSONType(c.bodyType) && c.bodyType != formType && c.bodyType != multipartType:
		c.bodyField, c.files, own = "file", []string{"file"}, map[string]any{"type": "string", "contentEncoding": "base64"}
	case len(fields) == 0 || clashes:
		c.bodyField = "body"
	}
	for name, field := range fields {
		if one := asObjectMap(field); one["contentEncoding"] == "base64" || asObjectMap(one["items"])["contentEncoding"] == "base64" {
			c.files = append(c.files, name)
		}
	}
	if c.bodyField != "" {
		addField(schema, c.bodyField, own, body.Required)
		return nil
	}
	merge(schema, map[string]any{"properties": fields, "required": own["required"]})
	return exampleOf(own)
}
