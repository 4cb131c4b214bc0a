// Package client calls a node's HTTP API.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync/atomic"

	"souk/internal/model/wire"
	"souk/internal/platform/plaintext"
	"souk/internal/platform/safehttp"
)

// maxReplyBytes holds a session whose every step has the longest text.
const maxReplyBytes = 128 << 20

// ErrGone reports a node that did not answer, or that is starting or stopping.
var ErrGone = errors.New("the node is not answering")

// Status gives the HTTP status with which a node refused a call, or 0 for any other error.
func Status(err error) int {
	if refusal, ok := errors.AsType[*wire.Error](err); ok {
		return refusal.Status
	}
	return 0
}

// Client is one node, and the key to call it with.
type Client struct {
	URL  string
	Key  string
	HTTP *http.Client
	// Header is added to each call of the API.
	Header http.Header

	answers atomic.Int64
}

// Answers counts the calls that the node has taken.
func (c *Client) Answers() int64 {
	return c.answers.Load()
}

// Request is one call.
type Request struct {
	Method, Path string
	Header       http.Header
	// Body, if set, is sent as JSON.
	Body any
}

// Do makes a call and decodes its reply. A refusal is a *wire.Error.
func Do[T any](ctx context.Context, c *Client, request Request) (T, error) {
	var result T
	body, err := c.open(ctx, request)
	if err != nil {
		return result, err
	}
	defer body.Close()
	data, err := safehttp.ReadAll(body, maxReplyBytes)
	if err != nil {
		return result, c.gone(ctx, err)
	}
	if err := json.Unmarshal(data, &result); err != nil {
		return result, fmt.Errorf("%s did not answer as a souk node does: %w", c.URL, err)
	}
	return result, nil
}

// Get is Do for a call with no body.
func Get[T any](ctx context.Context, c *Client, path string) (T, error) {
	return Do[T](ctx, c, Request{Method: http.MethodGet, Path: path})
}

// Post is Do for a call that is safe to repeat under the same idempotency key, if it has one.
func Post[T any](ctx context.Context, c *Client, path, idempotencyKey string, body any) (T, error) {
	request := Request{Method: http.MethodPost, Path: path, Body: body}
	if idempotencyKey != "" {
		request.Header = http.Header{"Idempotency-Key": {idempotencyKey}}
	}
	return Do[T](ctx, c, request)
}

func (c *Client) open(ctx context.Context, call Request) (io.ReadCloser, error) {
	var encoded []byte
	if call.Body != nil {
		var err error
		if encoded, err = plaintext.JSON(call.Body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, call.Method, strings.TrimSuffix(c.URL, "/")+call.Path, bytes.NewReader(encoded))
	if err != nil {
		return nil, err
	}
	maps.Copy(request.Header, c.Header)
	maps.Copy(request.Header, call.Header)
	request.Header.Set("Content-Type", "application/json")
	if c.Key != "" {
		request.Header.Set("Authorization", "Bearer "+c.Key)
	}
	response, err := c.HTTP.Do(request)
	if err != nil {
		return nil, c.gone(ctx, errors.Unwrap(err))
	}
	if response.StatusCode < http.StatusMultipleChoices {
		c.answers.Add(1)
		return response.Body, nil
	}
	defer response.Body.Close()
	refusal := &wire.Error{Status: response.StatusCode}
	if json.NewDecoder(io.LimitReader(response.Body, 64<<10)).Decode(refusal) != nil || refusal.Message == "" {
		refusal.Message = fmt.Sprintf("%s answered %d", c.URL, response.StatusCode)
		if response.StatusCode >= http.StatusBadGateway { // From a proxy in front of the node.
			return nil, c.gone(ctx, refusal)
		}
	}
	refusal.Message = plaintext.Line(refusal.Message, 1000)
	if response.StatusCode == http.StatusServiceUnavailable {
		return nil, c.gone(ctx, refusal)
	}
	return nil, refusal
}

func (c *Client) gone(ctx context.Context, cause error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return fmt.Errorf("%w at %s: %w", ErrGone, c.URL, cause)
}
