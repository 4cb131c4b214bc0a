package stellarrpc

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"
	rpc "github.com/stellar/go-stellar-sdk/protocols/rpc"

	"souk/internal/platform/ctxsync"
	"souk/internal/platform/safehttp"
)

const (
	// DefaultMaxInclusionFee is the most that a client bids, in stroops, for a place in a ledger.
	DefaultMaxInclusionFee = 100_000
	// reachableTries is fewer than a read's, so that a short outage is still seen as one.
	reachableTries = 4
	// keptResults is about a ledger's worth of a busy node's own transactions.
	keptResults = 256
)

// Config says which network a Client talks to.
type Config struct {
	URL string
	// Fallbacks are other servers of the same network, for when one fails, throttles us or is behind.
	Fallbacks []string
	Network   Network
	// HTTP defaults to a client that may reach any address.
	HTTP *http.Client
	// MaxInclusionFee defaults to DefaultMaxInclusionFee.
	MaxInclusionFee int64
	// Fees, if set, is asked before any fee is risked.
	Fees FeeMeter
}

// Client is safe for concurrent use. A process should have one, since what it learns of heights and limits is its own.
//
// It uses the SDK's wire types but not the SDK's client, in which one failed call aborts every other call in flight.
type Client struct {
	cfg     Config
	sources ctxsync.KeyedMutex
	bids    bidCache
	servers servers
	ledgers ledgers
	// eventSpan is how many ledgers the servers are taken to scan in time, or 0 before any has been asked.
	eventSpan atomic.Uint32
	// queues is set while transactions are seen to wait for a ledger. On the local network they may be final at once.
	queues atomic.Bool
	// results holds the latest of our own transactions, which a buyer asks about just after its node has settled them.
	results *lru.Cache[string, Result]
}

// NewClient makes a client without connecting.
func NewClient(cfg Config) *Client {
	if cfg.HTTP == nil {
		cfg.HTTP = safehttp.Trusted(false)
	}
	cfg.MaxInclusionFee = cmp.Or(cfg.MaxInclusionFee, DefaultMaxInclusionFee)
	c := &Client{cfg: cfg}
	c.results, _ = lru.New[string, Result](keptResults) // It fails only for a size below 1.
	for _, url := range append([]string{cfg.URL}, cfg.Fallbacks...) {
		c.servers.all = append(c.servers.all, newServer(url))
	}
	return c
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
	if err := c.checkPassphrase(reply.Passphrase); err != nil {
		return "", err
	}
	return reply.FriendbotURL, nil
}

func (c *Client) checkPassphrase(passphrase string) error {
	if passphrase != c.cfg.Network.Passphrase {
		return fmt.Errorf("the RPC server is on the network %.80q, not on %q", passphrase, c.cfg.Network.Passphrase)
	}
	return nil
}

// Reachable says whether a server answers now.
func (c *Client) Reachable(ctx context.Context) bool {
	return callUpTo(ctx, c, reachableTries*len(c.servers.all), rpc.GetHealthMethodName, nil, new(rpc.GetHealthResponse)) == nil
}

// Queues says whether the network is known to keep transactions waiting for a ledger.
func (c *Client) Queues() bool {
	return c.queues.Load()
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
