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
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	rpc "github.com/stellar/go-stellar-sdk/protocols/rpc"

	"souk/internal/platform/ctxsync"
	"souk/internal/platform/plaintext"
	"souk/internal/platform/safehttp"
)

const (
	callTimeout   = 15 * time.Second
	callTries     = 4
	maxReplyBytes = 32 << 20 // A full page of events with room to spare.

	// DefaultMaxInclusionFee is the most that a client bids, in stroops, for a place in a ledger.
	DefaultMaxInclusionFee = 100_000
)

// ErrUnreachable reports that the RPC server gave no usable answer.
var ErrUnreachable = errors.New("the Stellar RPC is unreachable")

// Config says which network a Client talks to.
type Config struct {
	URL     string
	Network Network
	// HTTP defaults to a client that may reach any address.
	HTTP *http.Client
	// MaxInclusionFee defaults to DefaultMaxInclusionFee.
	MaxInclusionFee int64
	// Fees, if set, is asked before any fee is risked.
	Fees FeeMeter
}

// Client is safe for concurrent use.
//
// It uses the SDK's wire types but not the SDK's client, in which one failed call aborts every other call in flight.
type Client struct {
	cfg        Config
	sources    ctxsync.KeyedMutex
	bids       bidCache
	lastHealth atomic.Pointer[rpc.GetHealthResponse]
}

// NewClient makes a client without connecting.
func NewClient(cfg Config) *Client {
	if cfg.HTTP == nil {
		cfg.HTTP = safehttp.Trusted(false)
	}
	cfg.MaxInclusionFee = cmp.Or(cfg.MaxInclusionFee, DefaultMaxInclusionFee)
	return &Client{cfg: cfg}
}

// Network is the network that the client signs for.
func (c *Client) Network() Network {
	return c.cfg.Network
}

// CheckNetwork confirms that the server is on the expected network, and returns its faucet's URL, if it has one.
func (c *Client) CheckNetwork(ctx context.Context) (friendbotURL string, err error) {
	var reply rpc.GetNetworkResponse
	if err := call(ctx, c, rpc.GetNetworkMethodName, nil, &reply); err != nil {
		return "", err
	}
	if reply.Passphrase != c.cfg.Network.Passphrase {
		return "", fmt.Errorf("the RPC server is on the network %.80q, not on %q", reply.Passphrase, c.cfg.Network.Passphrase)
	}
	return reply.FriendbotURL, nil
}

// Version is the server's name for its own software.
func (c *Client) Version(ctx context.Context) (string, error) {
	var reply struct {
		Version string `json:"version"`
	}
	err := call(ctx, c, rpc.GetVersionInfoMethodName, nil, &reply)
	return reply.Version, err
}

// Health gives the range of ledgers that the server knows.
func (c *Client) Health(ctx context.Context) (rpc.GetHealthResponse, error) {
	var reply rpc.GetHealthResponse
	err := call(ctx, c, rpc.GetHealthMethodName, nil, &reply)
	return reply, err
}

// Events gives one page of events. A short page is not the end: follow its cursor.
func (c *Client) Events(ctx context.Context, request rpc.GetEventsRequest) (rpc.GetEventsResponse, error) {
	var reply rpc.GetEventsResponse
	err := call(ctx, c, rpc.GetEventsMethodName, request, &reply)
	return reply, err
}

// RPCError is a refusal by the server, as opposed to trouble in reaching it.
type RPCError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (e *RPCError) Error() string {
	return fmt.Sprintf("%s (RPC error %d)", plaintext.Line(e.Message, 300), e.Code)
}

// neverRan says whether the server rejected the JSON-RPC request unprocessed: invalid request, unknown method or bad
// parameters.
func neverRan(err error) bool {
	refusal, ok := errors.AsType[*RPCError](err)
	return ok && refusal.Code >= -32602 && refusal.Code <= -32600
}

// call makes a read-only request, and retries it with back-off while the server is unreachable.
func call[Result any](ctx context.Context, c *Client, method string, params any, result *Result) error {
	var err error
	// If ctx ends between tries, the last try's error says more than ctx.Err() would.
	_ = ctxsync.Retry(ctx, ctxsync.Doubling(50*time.Millisecond, time.Second), func() (bool, error) {
		err = callOnce(ctx, c, method, params, result)
		return errors.Is(err, ErrUnreachable) && !errors.Is(err, safehttp.ErrOffline), err
	}, backoff.WithMaxTries(callTries))
	return err
}

func callOnce[Result any](ctx context.Context, c *Client, method string, params any, result *Result) error {
	request, err := json.Marshal(struct {
		Version string `json:"jsonrpc"`
		ID      int    `json:"id"`
		Method  string `json:"method"`
		Params  any    `json:"params,omitempty"`
	}{"2.0", 1, method, params})
	if err != nil {
		return fmt.Errorf("%s: %w", method, err)
	}
	var reply struct {
		Result *Result   `json:"result"`
		Error  *RPCError `json:"error"`
	}
	body, err := c.post(ctx, request)
	if err == nil {
		err = json.Unmarshal(body, &reply)
	}
	if err == nil && reply.Error != nil {
		return fmt.Errorf("%s: %w", method, reply.Error)
	}
	if err == nil && reply.Result == nil {
		err = errors.New("the reply has no result") // It would decode as "nothing exists".
	}
	if err != nil {
		return fmt.Errorf("%w: %s: %w", ErrUnreachable, method, err)
	}
	*result = *reply.Result
	return nil
}

func (c *Client) post(ctx context.Context, body []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.cfg.URL, bytes.NewReader(body))
	if err != nil {
		return nil, withoutURL(err)
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := c.cfg.HTTP.Do(request)
	if err != nil {
		return nil, withoutURL(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("HTTP status %d", response.StatusCode)
	}
	return safehttp.ReadAll(response.Body, maxReplyBytes)
}

// withoutURL keeps the server's URL out of an error, since providers put their keys in it.
func withoutURL(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}
