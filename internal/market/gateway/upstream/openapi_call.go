package upstream

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"mime/multipart"
	"net/textproto"
	"net/url"
	"slices"
	"strings"

	"github.com/gabriel-vasile/mimetype"

	"souk/internal/model/capability"
	"souk/internal/payment/acceptance"
	"souk/internal/platform/plaintext"
)

const (
	jsonType      = "application/json"
	formType      = "application/x-www-form-urlencoded"
	multipartType = "multipart/form-data"
)

// apiCall is a Service for one operation of an OpenAPI document. Its input has the operation's parameters and the fields
// of its body side by side.
type apiCall struct {
	exchange
	method  string
	address template
	// query has the parameters that go there, and for each whether a list is joined by commas.
	query map[string]bool
	// bodyType is "" if there is no body.
	bodyType string
	// bodyField, if set, is the one field that holds the whole body.
	bodyField string
	// files are the fields whose base64 is sent as bytes.
	files []string
}

// readInput works out where each field goes, and gives the input's schema.
func (c *apiCall) readInput(doc *apiDocument, op apiOperation) (schema, example map[string]any, err error) {
	c.query = map[string]bool{}
	schema = map[string]any{"type": "object", "properties": map[string]any{}, "additionalProperties": false}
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

func addField(schema map[string]any, name string, field map[string]any, required bool) {
	added := map[string]any{"properties": map[string]any{name: field}}
	if required {
		added["required"] = []any{name}
	}
	merge(schema, added)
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

// Do implements Service. The input has been checked.
func (c *apiCall) Do(ctx context.Context, job Job) (capability.Reply, error) {
	fields, err := job.fields(nil)
	if err != nil {
		return capability.Reply{}, err
	}
	query := map[string]any{}
	for name, joined := range c.query {
		if query[name] = fields[name]; joined && asList(fields[name]) != nil {
			query[name] = strings.Join(asFields(fields[name]), ",")
		}
	}
	address, err := c.address.fill(fields, query)
	if err != nil {
		return capability.Reply{}, err
	}
	maps.DeleteFunc(fields, func(name string, _ any) bool {
		_, inQuery := c.query[name]
		return inQuery || slices.Contains(c.address.fields(), name)
	})
	body, err := c.encode(fields)
	if err != nil {
		return capability.Reply{}, capability.Decline("bad input: %v", err)
	}
	return c.send(ctx, job, c.method, address, body)
}

func (c *apiCall) encode(fields map[string]any) (capability.Reply, error) {
	var whole any = fields
	if c.bodyField != "" {
		whole = fields[c.bodyField]
	}
	body := capability.Reply{MediaType: c.bodyType}
	switch {
	case c.bodyType == "" || whole == nil:
		return capability.Reply{}, nil
	case isJSONType(c.bodyType):
		body.Body = plaintext.MustJSON(whole)
	case c.bodyType == multipartType:
		return c.encodeParts(asObjectMap(whole))
	case c.bodyType == formType:
		values := url.Values{}
		for name, value := range asObjectMap(whole) {
			values[name] = asFields(value)
		}
		body.Body = []byte(values.Encode())
	case c.files != nil:
		file, err := readFile(c.bodyField, asField(whole))
		if !strings.Contains(c.bodyType, "*") {
			file.MediaType = c.bodyType
		}
		return file, err
	default:
		body.Body, body.MediaType = []byte(asField(whole)), c.bodyType+"; charset=utf-8"
	}
	return body, nil
}

func (c *apiCall) encodeParts(fields map[string]any) (capability.Reply, error) {
	var body bytes.Buffer
	form := multipart.NewWriter(&body) // Writing to a buffer cannot fail.
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		for _, text := range asFields(fields[name]) {
			if !slices.Contains(c.files, name) {
				_ = form.WriteField(name, text)
				continue
			}
			file, err := readFile(name, text)
			if err != nil {
				return capability.Reply{}, err
			}
			part, _ := form.CreatePart(textproto.MIMEHeader{
				"Content-Disposition": {multipart.FileContentDisposition(name, file.Filename)}, "Content-Type": {file.MediaType},
			})
			_, _ = part.Write(file.Body)
		}
	}
	_ = form.Close()
	return capability.Reply{Body: body.Bytes(), MediaType: form.FormDataContentType()}, nil
}

func readFile(field, text string) (capability.Reply, error) {
	file, ok := acceptance.DecodeFile(text)
	if !ok {
		return file, fmt.Errorf("%.40q is a file, in base64", field)
	}
	detected := mimetype.Detect(file.Body)
	file.MediaType = cmp.Or(file.MediaType, detected.String())
	file.Filename = plaintext.Filename(cmp.Or(file.Filename, field), detected.Extension())
	return file, nil
}
