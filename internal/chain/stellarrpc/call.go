package stellarrpc

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	rpc "github.com/stellar/go-stellar-sdk/protocols/rpc"

	"souk/internal/platform/ctxsync"
	"souk/internal/platform/plaintext"
	"souk/internal/platform/safehttp"
)

const (
	callTimeout = 15 * time.Second
	// callTries is how many failures a read bears for each server. The pauses between them add up to 1.5 s.
	callTries = 6
	// longestWait is how long a call waits for servers that throttle it or are behind.
	longestWait   = 30 * time.Second
	maxReplyBytes = 32 << 20 // A full page of events with room to spare.
)

// ErrUnreachable reports that no RPC server gave a usable answer. It says nothing of what was asked about.
var ErrUnreachable = errors.New("the Stellar RPC is unreachable")

// Trouble that waiting ends. It does not use up a call's tries.
var (
	errThrottled = errors.New("it limits our rate")
	errBehind    = errors.New("it is behind")
	// errFarBehind may also mean that the height we have seen is false.
	errFarBehind = fmt.Errorf("%w by far", errBehind)
)

// RPCError is a JSON-RPC error. Unless it is wrapped in ErrUnreachable, the request itself is at fault.
type RPCError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (e *RPCError) Error() string {
	return fmt.Sprintf("%s (RPC error %d)", plaintext.Line(e.Message, 300), e.Code)
}

const (
	codeInvalidRequest = -32600
	codeInvalidParams  = -32602
	codeLimitExceeded  = -32005 // Not Stellar RPC's own, but that of providers' gateways.
)

// neverRan says whether the server rejected the request unprocessed: invalid request, unknown method or bad parameters.
// Any other code, such as -32603 (internal error) or -32001 (out of time), is the server's trouble and may pass.
func neverRan(err error) bool {
	refusal, ok := errors.AsType[*RPCError](err)
	return ok && refusal.Code >= codeInvalidParams && refusal.Code <= codeInvalidRequest && !errors.Is(err, errBehind)
}

// call makes a read-only request. Its result is never of an older ledger than one that the client had seen before.
func call[Result any](ctx context.Context, c *Client, method string, params any, result *Result) error {
	return callUpTo(ctx, c, callTries*len(c.servers.all), method, params, result)
}

// callUpTo repeats a request, with back-off and from server to server, until it has failed so many times.
func callUpTo[Result any](ctx context.Context, c *Client, tries int, method string, params any, result *Result) error {
	deadline := time.Now().Add(longestWait)
	afterFailure, afterLag := ctxsync.Doubling(50*time.Millisecond, time.Second), ctxsync.Doubling(10*time.Millisecond, time.Second)
	for round := 1; ; round++ {
		index := c.servers.pick()
		server := c.servers.all[index]
		err := server.await(ctx, deadline)
		if err != nil {
			return fmt.Errorf("%w: %s: %w", ErrUnreachable, method, err)
		}
		if err = c.checkServer(ctx, server, method); err == nil {
			if err = attempt(ctx, c, server, method, params, result); err == nil {
				server.noteFailure(time.Time{})
				return nil
			} else if neverRan(err) {
				return fmt.Errorf("%s: %w", method, err)
			}
		}
		if ctx.Err() != nil {
			return fmt.Errorf("%w: %s: %w", ErrUnreachable, method, err)
		}
		c.servers.leave(index)
		pauses := afterLag
		if !errors.Is(err, errThrottled) && !errors.Is(err, errBehind) {
			pauses, tries = afterFailure, tries-1
			server.noteFailure(time.Now())
		}
		var pause time.Duration
		if round%len(c.servers.all) == 0 { // Each server has had its turn.
			pause = pauses.NextBackOff()
		}
		offline := errors.Is(err, safehttp.ErrOffline) && round >= len(c.servers.all)
		late := time.Now().After(deadline) && round >= len(c.servers.all)
		if tries == 0 || offline || late || ctxsync.Sleep(ctx, pause) != nil {
			return fmt.Errorf("%w: %s: %w", ErrUnreachable, method, err)
		}
	}
}

// checkServer keeps a fallback on another network from answering for ours. A lone server is checked by CheckNetwork.
func (c *Client) checkServer(ctx context.Context, s *server, method string) error {
	if len(c.servers.all) == 1 || s.onNetwork.Load() || method == rpc.GetNetworkMethodName {
		return nil
	}
	var reply rpc.GetNetworkResponse
	if err := attempt(ctx, c, s, rpc.GetNetworkMethodName, nil, &reply); err != nil {
		return err
	}
	return c.checkPassphrase(reply.Passphrase)
}

// attempt makes one request to one server.
func attempt[Result any](ctx context.Context, c *Client, s *server, method string, params any, result *Result) error {
	request, err := json.Marshal(struct {
		Version string `json:"jsonrpc"`
		ID      int    `json:"id"`
		Method  string `json:"method"`
		Params  any    `json:"params,omitempty"`
	}{"2.0", 1, method, params})
	if err != nil {
		return err
	}
	seenBefore := c.ledgers.latest()
	body, err := c.post(ctx, s, request)
	if err != nil {
		return err
	}
	var reply struct {
		Result *Result   `json:"result"`
		Error  *RPCError `json:"error"`
	}
	switch err := json.Unmarshal(body, &reply); {
	case err != nil:
		return err
	case reply.Error != nil && (reply.Error.Code == codeLimitExceeded || reply.Error.Code == http.StatusTooManyRequests):
		s.pause(usualPause, true)
		return fmt.Errorf("%w: %w", errThrottled, reply.Error)
	}
	s.noteAnswer()
	switch {
	case reply.Error != nil && startsAhead(params, reply.Error):
		return fmt.Errorf("%w: %w", errBehind, reply.Error)
	case reply.Error != nil:
		return reply.Error
	case reply.Result == nil:
		return errors.New("the reply has no result") // It would decode as "nothing exists".
	}
	if err := c.checkHeight(s, reply.Result, seenBefore); err != nil {
		if errors.Is(err, errFarBehind) && method != rpc.GetHealthMethodName {
			// Few replies have a close time, which shows who is wrong. This one has, and checkHeight takes note of it.
			_ = attempt(ctx, c, s, rpc.GetHealthMethodName, nil, new(rpc.GetHealthResponse))
		}
		return err
	}
	*result = *reply.Result
	return nil
}

func (c *Client) post(ctx context.Context, s *server, body []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url, bytes.NewReader(body))
	if err != nil {
		return nil, withoutURL(err)
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := c.cfg.HTTP.Do(request)
	if err != nil {
		return nil, withoutURL(err)
	}
	defer response.Body.Close()
	switch pause := safehttp.RetryAfter(response.Header); response.StatusCode {
	case http.StatusOK:
		return safehttp.ReadAll(response.Body, maxReplyBytes)
	case http.StatusTooManyRequests:
		s.pause(cmp.Or(pause, usualPause), true)
		return nil, fmt.Errorf("%w: HTTP status %d", errThrottled, response.StatusCode)
	default:
		s.pause(pause, false)
		return nil, fmt.Errorf("HTTP status %d", response.StatusCode)
	}
}

// withoutURL keeps the server's URL out of an error, since providers put their keys in it.
func withoutURL(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}
