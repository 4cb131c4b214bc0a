package gateway

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"souk/internal/model/capability"
	"souk/internal/platform/plaintext"
	"souk/internal/platform/safehttp"
)

const (
	maxRefusalBytes = 16 << 10
	maxReasonRunes  = 200
)

func (u *Upstream) read(response *http.Response) ([]byte, error) {
	switch status := response.StatusCode; {
	case status == http.StatusBadRequest, status == http.StatusNotFound, status == http.StatusUnprocessableEntity,
		status == http.StatusRequestEntityTooLarge, status == http.StatusRequestURITooLong:
		return nil, capability.Decline("%s", cmp.Or(u.reason(response.Body), fmt.Sprintf("the service answered %d for this input", status)))
	case status == http.StatusTooManyRequests, status == http.StatusServiceUnavailable && response.Header.Get("Retry-After") != "":
		return nil, capability.Decline("the service is throttled; try again later")
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return nil, fmt.Errorf("the service answered %d: it refuses the paywall's credentials", status)
	case status >= 300 && status <= 399:
		return nil, fmt.Errorf("the service answered %d, and redirects are not followed", status)
	case status < 200 || status > 299:
		return nil, fmt.Errorf("the service answered %d", status)
	}
	body, err := safehttp.ReadAll(response.Body, capability.MaxOutputBytes)
	if err != nil {
		return nil, u.connectionError("the service's reply could not be read", err)
	}
	kind, parameters, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	text, err := decodeText(body, parameters["charset"])
	if err != nil {
		return nil, err
	}
	output, err := asObject(u.secrets.redact(text), kind)
	if len(output) > capability.MaxOutputBytes {
		return nil, fmt.Errorf("the service's reply would be over %d bytes as JSON", capability.MaxOutputBytes)
	}
	return output, err
}

// reason is the service's explanation of a refusal, or "" if it gave none that is safe to pass on.
func (u *Upstream) reason(body io.Reader) string {
	data, err := safehttp.ReadAll(body, maxRefusalBytes)
	if err != nil || u.secrets.appearIn(string(data)) {
		return ""
	}
	var said struct{ Error, Message, Detail string }
	if !json.Valid(data) && !bytes.Contains(data, []byte("<")) {
		said.Error = string(data)
	}
	_ = json.Unmarshal(data, &said) // It takes whichever fields are strings.
	reason := cmp.Or(said.Message, said.Detail, said.Error)
	if u.secrets.appearIn(reason) || !utf8.ValidString(reason) {
		return ""
	}
	return plaintext.Line(reason, maxReasonRunes)
}

func decodeText(body []byte, label string) (string, error) {
	if encoding, name := charset.Lookup(label); encoding != nil && name != "utf-8" {
		if decoded, err := encoding.NewDecoder().Bytes(body); err == nil {
			body = decoded
		}
	}
	if !utf8.Valid(body) || bytes.IndexByte(body, 0) >= 0 {
		return "", errors.New("the service's reply is not text")
	}
	return strings.TrimSpace(strings.TrimPrefix(string(body), "\uFEFF")), nil
}

// asObject passes a JSON object on as it is, and gives any other answer as its "text".
func asObject(text, kind string) ([]byte, error) {
	isJSON := json.Valid([]byte(text))
	start := strings.ToLower(text[:min(len(text), 20)])
	switch {
	case isJSON && text[0] == '{':
		return []byte(text), nil
	case isJSON && (text[0] == '"' || text == "null"):
		var inner string
		_ = json.Unmarshal([]byte(text), &inner) // It is valid.
		text = inner
	case !isJSON && text != "" && strings.HasSuffix(kind, "json"):
		return nil, errors.New("the service's reply says that it is JSON, and is not")
	case strings.HasPrefix(start, "<!doctype html") || strings.HasPrefix(start, "<html"):
		// Most often a login page or an error page, for which no one should pay.
		return nil, errors.New("the service's reply is a web page")
	}
	if strings.TrimSpace(text) == "" {
		return nil, errors.New("the service's reply is empty")
	}
	return json.Marshal(struct {
		Text string `json:"text"`
	}{text})
}
