package upstream

import (
	"bytes"
	"cmp"
	"context"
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
