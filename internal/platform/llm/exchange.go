package llm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"souk/internal/platform/ctxsync"
	"souk/internal/platform/plaintext"
	"souk/internal/platform/safehttp"
)

const (
	maxResponseBytes = 1 << 20

	maxTries     = 3
	firstPause   = 500 * time.Millisecond
	longestPause = 20 * time.Second
)

// exchange carries one call for langchaingo. It amends the request, repeats it while the server is busy, bounds the
// response, and keeps the cause of a failure, which langchaingo would replace with a vaguer one.
type exchange struct {
	model   *Model
	failure error
}

// Do implements langchaingo's HTTP client.
func (e *exchange) Do(request *http.Request) (*http.Response, error) {
	response, err := e.send(request)
	e.failure = err
	return response, err
}

func (e *exchange) send(request *http.Request) (*http.Response, error) {
	question, err := e.model.amend(request.Body)
	if err != nil {
		return nil, err
	}
	for try := 1; ; try++ {
		body, err := e.post(request, question)
		if err == nil {
			return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(joinParts(body)))}, nil
		}
		refused, ok := errors.AsType[*refusal](err)
		if !ok || !refused.passes() || try == maxTries {
			return nil, err
		}
		wait := cmp.Or(refused.retryAfter, firstPause<<(try-1))
		// A wait that cannot end in time would only delay the caller's fallback, and hide the cause.
		if deadline, _ := request.Context().Deadline(); wait > min(time.Until(deadline), longestPause) || ctxsync.Sleep(request.Context(), wait) != nil {
			return nil, err
		}
	}
}

func (e *exchange) post(request *http.Request, question []byte) ([]byte, error) {
	request = request.Clone(request.Context())
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(question)), nil }
	request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(question)), int64(len(question))
	response, err := e.model.client.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("%s is unreachable: %w", request.URL.Host, failed.Err)
	}
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := safehttp.ReadAll(response.Body, maxResponseBytes)
	if err != nil {
		return nil, fmt.Errorf("read the reply: %w", err)
	}
	return body, refusalIn(response, body)
}

// amend rewrites a request's body, since langchaingo can neither leave the temperature out nor turn thinking off.
func (m *Model) amend(body io.Reader) ([]byte, error) {
	var fields map[string]json.RawMessage
	if err := json.NewDecoder(body).Decode(&fields); err != nil {
		return nil, err
	}
	delete(fields, "temperature")
	if m.temperature != nil {
		fields["temperature"] = fmt.Append(nil, *m.temperature)
	}
	if m.noThinking {
		fields["thinking"] = json.RawMessage(`{"type":"disabled"}`)
	}
	return json.Marshal(fields)
}

// joinParts rewrites a reply whose content is a list of parts, as Mistral's may be, with only their text, which
// is all that langchaingo can read. It leaves any other reply as it is.
func joinParts(body []byte) []byte {
	var reply struct {
		Choices []struct {
			Message struct{ Content []struct{ Type, Text string } }
			Reason  string `json:"finish_reason"`
		}
	}
	if json.Unmarshal(body, &reply) != nil || len(reply.Choices) == 0 || reply.Choices[0].Message.Content == nil {
		return body
	}
	var text strings.Builder
	for _, part := range reply.Choices[0].Message.Content {
		if part.Type == "text" {
			text.WriteString(part.Text)
		}
	}
	return fmt.Appendf(nil, `{"choices":[{"message":{"content":%s},"finish_reason":%s}]}`,
		plaintext.MustJSON(text.String()), plaintext.MustJSON(reply.Choices[0].Reason))
}
