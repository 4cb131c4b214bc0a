package upstream

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"compress/zlib"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"souk/internal/model/capability"
	"souk/internal/platform/plaintext"
	"souk/internal/platform/safehttp"
)

const (
	maxRefusalBytes = 16 << 10
	maxReasonRunes  = 200
)

// maxReplyBytes is the bound of any operator's own capability, whose reply may hold files.
var maxReplyBytes = capability.MaxReplyBytes("")

// read takes the answer of a service that has finished.
func (e exchange) read(job Job, response *http.Response) (capability.Reply, error) {
	if err := e.refusal(response); err != nil {
		return capability.Reply{}, err
	}
	reply := capability.ReadReply(response.Header, nil)
	if reply.MediaType == "text/event-stream" {
		text, err := e.readEvents(job, response)
		if err != nil {
			return reply, err
		}
		return e.asOutput(text, reply.MediaType)
	}
	var err error
	if reply.Body, err = e.body(response, maxReplyBytes); err != nil {
		return reply, err
	}
	isObject := bytes.HasPrefix(bytes.TrimSpace(reply.Body), []byte("{")) && json.Valid(reply.Body)
	// Some frameworks send every JSON reply as an attachment.
	if !isObject && (reply.Attachment || !textual.MatchString(reply.MediaType) || e.givesPages && reply.MediaType == "text/html") {
		return e.asFile(reply)
	}
	text, err := decode(reply.Body, response.Header)
	if err != nil || len(text) > capability.MaxOutputBytes && !json.Valid([]byte(text)) && !isJSONType(reply.MediaType) && !webPage.MatchString(text) {
		return e.asFile(reply)
	}
	if strings.HasSuffix(reply.MediaType, "ndjson") {
		if text, err = e.joinLines(text); err != nil {
			return reply, err
		}
	}
	return e.asOutput(text, reply.MediaType)
}

// textual matches the media types whose body is the answer itself, and those that say nothing of it.
var textual = regexp.MustCompile(`^$|^text/(plain|html|markdown|csv|xml)$|json|^application/((rss\+|atom\+)?xml|(x-)?yaml|octet-stream)$`)

func isJSONType(kind string) bool {
	return strings.HasSuffix(kind, "/json") || strings.HasSuffix(kind, "+json")
}

func (s *site) asFile(reply capability.Reply) (capability.Reply, error) {
	if slices.ContainsFunc(s.secrets, func(secret string) bool {
		return len(secret) >= shortestSecret && bytes.Contains(reply.Body, []byte(secret))
	}) {
		return capability.Reply{}, errors.New("the service's file holds one of the paywall's secrets")
	}
	reply.Attachment, reply.Filename = true, s.secrets.redact(reply.Filename)
	reply.MediaType = cmp.Or(reply.MediaType, "application/octet-stream")
	return reply, nil
}

func (s *site) asOutput(text, kind string) (capability.Reply, error) {
	output, err := asObject(s.secrets.redact(text), kind)
	return capability.JSONReply(output), err
}

// refusal gives nil for a status that brings a result.
func (s *site) refusal(response *http.Response) error {
	switch status := response.StatusCode; {
	case status == http.StatusBadRequest, status == http.StatusNotFound, status == http.StatusUnprocessableEntity,
		status == http.StatusRequestEntityTooLarge, status == http.StatusRequestURITooLong:
		text, _ := s.text(response, maxRefusalBytes)
		return capability.Decline("%s", cmp.Or(s.explanation(text), fmt.Sprintf("the service answered %d for this input", status)))
	case status == http.StatusTooManyRequests, status == http.StatusServiceUnavailable && response.Header.Get("Retry-After") != "":
		return capability.Decline("the service is throttled; try again later")
	case status == http.StatusNoContent:
		return capability.Decline(noResult)
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return fmt.Errorf("the service answered %d: it refuses the paywall's credentials", status)
	case status >= 300 && status <= 399:
		return fmt.Errorf("the service answered %d, and redirects are not followed", status)
	case status < 200 || status > 299:
		return fmt.Errorf("the service answered %d", status)
	}
	return nil
}

// explanation is the service's reason for a refusal, or "" if it gave none that is safe to pass on.
func (s *site) explanation(text string) string {
	if s.secrets.appearIn(text) {
		return ""
	}
	var said struct{ Error, Message, Detail, Title string }
	var nested struct {
		Error  struct{ Message string }
		Detail []struct{ Msg string }
	}
	if !json.Valid([]byte(text)) && !strings.Contains(text, "<") {
		said.Error = text
	}
	// Each takes whichever fields have its types.
	_ = json.Unmarshal([]byte(text), &said)
	if _ = json.Unmarshal([]byte(text), &nested); len(nested.Detail) > 0 {
		said.Detail = nested.Detail[0].Msg
	}
	return s.quote(cmp.Or(said.Message, said.Detail, said.Error, nested.Error.Message, said.Title))
}

// body reads a reply's body, of at most limit bytes once it is decompressed.
func (s *site) body(response *http.Response, limit int) (body []byte, err error) {
	plain, err := decompress(response)
	if err == nil {
		body, err = safehttp.ReadAll(plain, limit)
	}
	return body, s.connectionError("the service's reply could not be read", err)
}

func (s *site) text(response *http.Response, limit int) (string, error) {
	body, err := s.body(response, limit)
	if err != nil {
		return "", err
	}
	return decode(body, response.Header)
}

var xmlEncoding = regexp.MustCompile(`^<\?xml[^>]*encoding=["']([^"']+)`)

func decode(body []byte, header http.Header) (string, error) {
	text, err := plaintext.DecodeDeclared(body, header.Get("Content-Type"), xmlEncoding)
	return strings.TrimSpace(text), err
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
		return withCompletion([]byte(text)), nil
	case nothingFound.MatchString(text):
		return nil, capability.Decline(noResult)
	case isJSON && text[0] == '"':
		var inner string
		_ = json.Unmarshal([]byte(text), &inner) // It is valid.
		text = inner
	case !isJSON && text != "" && isJSONType(kind):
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

// withCompletion adds the "text" of an OpenAI-compatible reply, so that it reads the same as when it is streamed.
func withCompletion(object []byte) []byte {
	var e event
	_ = json.Unmarshal(object, &e) // It takes whichever fields have its types.
	var fields map[string]json.RawMessage
	if len(e.Choices) == 0 || e.Choices[0].Message.Content == "" || json.Unmarshal(object, &fields) != nil || fields["text"] != nil {
		return object
	}
	fields["text"] = plaintext.MustJSON(e.Choices[0].Message.Content)
	return plaintext.MustJSON(fields)
}
