package gateway

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"compress/zlib"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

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
		return nil, capability.Decline("%s", cmp.Or(u.reason(response), fmt.Sprintf("the service answered %d for this input", status)))
	case status == http.StatusTooManyRequests, status == http.StatusServiceUnavailable && response.Header.Get("Retry-After") != "":
		return nil, capability.Decline("the service is throttled; try again later")
	case status == http.StatusNoContent:
		return nil, capability.Decline(noResult)
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return nil, fmt.Errorf("the service answered %d: it refuses the paywall's credentials", status)
	case status >= 300 && status <= 399:
		return nil, fmt.Errorf("the service answered %d, and redirects are not followed", status)
	case status < 200 || status > 299:
		return nil, fmt.Errorf("the service answered %d", status)
	}
	text, err := u.text(response, capability.MaxOutputBytes)
	if err != nil {
		return nil, err
	}
	kind, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	output, err := asObject(u.secrets.redact(text), kind)
	if len(output) > capability.MaxOutputBytes {
		return nil, fmt.Errorf("the service's reply would be over %d bytes as JSON", capability.MaxOutputBytes)
	}
	return output, err
}

// reason is the service's explanation of a refusal, or "" if it gave none that is safe to pass on.
func (u *Upstream) reason(response *http.Response) string {
	text, err := u.text(response, maxRefusalBytes)
	if err != nil || u.secrets.appearIn(text) {
		return ""
	}
	var said struct{ Error, Message, Detail, Title string }
	var nested struct{ Error struct{ Message string } }
	if !json.Valid([]byte(text)) && !strings.Contains(text, "<") {
		said.Error = text
	}
	// Each takes whichever fields have its types.
	_ = json.Unmarshal([]byte(text), &said)
	_ = json.Unmarshal([]byte(text), &nested)
	reason := cmp.Or(said.Message, said.Detail, said.Error, nested.Error.Message, said.Title)
	if u.secrets.appearIn(reason) {
		return ""
	}
	return plaintext.Line(reason, maxReasonRunes)
}

// text reads a reply's body, of at most limit bytes once it is decompressed.
func (u *Upstream) text(response *http.Response, limit int) (string, error) {
	var body []byte
	plain, err := decompress(response)
	if err == nil {
		body, err = safehttp.ReadAll(plain, limit)
	}
	if err != nil {
		return "", u.connectionError("the service's reply could not be read", err)
	}
	text, err := plaintext.Decode(fromCharset(body, response.Header.Get("Content-Type")))
	if err != nil {
		return "", errors.New("the service's reply is not text")
	}
	return strings.TrimSpace(text), nil
}

// decompress undoes what a server applied unasked. The client asks for gzip, and undoes that itself.
func decompress(response *http.Response) (io.Reader, error) {
	switch coding := strings.ToLower(response.Header.Get("Content-Encoding")); coding {
	case "gzip", "x-gzip":
		return gzip.NewReader(response.Body)
	case "deflate":
		return zlib.NewReader(response.Body)
	case "br", "zstd":
		return nil, fmt.Errorf("it is compressed with %s, which was not asked for", coding)
	}
	return response.Body, nil
}

var xmlEncoding = regexp.MustCompile(`^<\?xml[^>]*encoding=["']([^"']+)`)

// fromCharset follows the character set that a reply declares, unless it is plainly UTF-8: many servers call all
// text ISO-8859-1. A zero byte or an escape is a sign of UTF-16 or ISO-2022-JP.
func fromCharset(body []byte, contentType string) []byte {
	_, parameters, _ := mime.ParseMediaType(contentType)
	label := parameters["charset"]
	if declared := xmlEncoding.FindSubmatch(body); label == "" && declared != nil {
		label = string(declared[1])
	}
	encoding, name := charset.Lookup(label)
	if encoding == nil || name == "utf-8" || utf8.Valid(body) && !bytes.ContainsAny(body, "\x00\x1b") {
		return body
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(encoding.NewDecoder()), body)
	if err != nil {
		return body
	}
	return decoded
}

var (
	webPage = regexp.MustCompile(`(?is)^(\s|<!--.*?-->|<\?xml[^>]*>)*<(!doctype html|html|head|body)[\s>]`)
	// nothingFound is how a JSON service says that it has no result.
	nothingFound = regexp.MustCompile(`^(null|""|\[\s*\])$`)
)

const noResult = "the service has nothing for this input"

// asObject passes a JSON object on as it is, and gives any other answer as its "text".
func asObject(text, kind string) ([]byte, error) {
	isJSON := json.Valid([]byte(text))
	switch {
	case isJSON && text[0] == '{':
		return []byte(text), nil
	case nothingFound.MatchString(text):
		return nil, capability.Decline(noResult)
	case isJSON && text[0] == '"':
		var inner string
		_ = json.Unmarshal([]byte(text), &inner) // It is valid.
		text = inner
	case !isJSON && text != "" && (strings.HasSuffix(kind, "/json") || strings.HasSuffix(kind, "+json")):
		return nil, errors.New("the service's reply says that it is JSON, and is not")
	case webPage.MatchString(text):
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
