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

	"souk/internal/platform/safehttp"
)

const maxResponseBytes = 1 << 20

// exchange carries one call for langchaingo. It amends the request, bounds the response, and keeps the cause of a
// failure, which langchaingo would replace with a vaguer one.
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
	if err := setTemperature(request, e.model.temperature); err != nil {
		return nil, err
	}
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
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answered %d: %s", response.StatusCode, complaint(body))
	}
	answered := *response
	answered.Body = io.NopCloser(bytes.NewReader(body))
	return &answered, nil
}

// setTemperature rewrites the body, since langchaingo cannot leave the temperature out.
func setTemperature(request *http.Request, temperature *float64) error {
	var fields map[string]json.RawMessage
	if err := json.NewDecoder(request.Body).Decode(&fields); err != nil {
		return err
	}
	delete(fields, "temperature")
	if temperature != nil {
		fields["temperature"] = fmt.Append(nil, *temperature)
	}
	body, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return nil
}

// complaint is the message in an error's body, or else the body itself.
func complaint(body []byte) string {
	var standard struct {
		Error struct{ Message string }
	}
	if json.Unmarshal(body, &standard) != nil {
		return string(body)
	}
	return cmp.Or(standard.Error.Message, string(body))
}
