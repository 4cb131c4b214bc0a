// Package admission limits the sales in progress at the node's paywall to what it can settle in time. Outside buyers
// beyond its capacity are refused at once (load shedding). The node's own hires have separate capacity, and wait for it
// before anything is signed (backpressure).
package admission

import (
	"context"
	"crypto/subtle"
	"net/http"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"souk/internal/model/capability"
	"souk/internal/model/wire"
	"souk/internal/payment/buyer"
	"souk/x402"
)

const (
	// secretHeader marks a request from this node's buyer, or from that of a node which shares its keys.
	secretHeader = "Souk-Pass"
	// hirerWeight is the slots taken by a job that hires others. Its sub-hires take none, since they could deadlock
	// waiting for the slots that their hirers hold.
	hirerWeight = 4
	// backlogFactor times the capacity is how many of the node's own hires may wait before it refuses new queries.
	backlogFactor = 4
	// minChainCalls is the lowest number of outside calls to the embedded chain that counts as overload.
	minChainCalls = 32
)

// errFull is a 429, which a buyer takes as a decline, so that it does not hurt the worker's reputation.
var errFull = &wire.Error{Status: http.StatusTooManyRequests, Message: "the node has too many sales in progress; nothing was charged"}

// ErrFeesReserved is a 429 for the same reason.
var ErrFeesReserved = &wire.Error{
	Status:  http.StatusTooManyRequests,
	Message: "the node has spent the network fees that it allows outside buyers for this UTC day; nothing was charged",
}

var errStopping = &wire.Error{Status: http.StatusServiceUnavailable, Message: "the node is stopping; nothing was charged"}

// Config is what a Controller works with.
type Config struct {
	// Capacity is the number of slots for outside buyers, and also the number for the node's own hires.
	Capacity int
	// Secret identifies the node's own buyer.
	Secret string
	// Accepting ends when the node stops taking new work.
	Accepting context.Context
	// ChainCalls counts outside calls in progress to the embedded chain. Buyers make them to simulate their payments.
	ChainCalls func() int64
	// FeesReserved says whether so many sales would spend the network fees that are kept for the node's own queries.
	FeesReserved func(ctx context.Context, sales int) bool
	// Claimed says whether a request's payment is already claimed, which makes the request a retry.
	Claimed func(*http.Request) bool
}

// Controller is safe for concurrent use.
type Controller struct {
	cfg            Config
	outsiders, own *semaphore.Weighted
	sales, waiting atomic.Int64
	congestion     congestion
}

// New makes a Controller.
func New(cfg Config) *Controller {
	return &Controller{cfg: cfg, outsiders: semaphore.NewWeighted(int64(cfg.Capacity)), own: semaphore.NewWeighted(int64(cfg.Capacity))}
}

func (c *Controller) weight(wanted string) int64 {
	if wanted == capability.Research || wanted == capability.CityResearch {
		return int64(min(hirerWeight, c.cfg.Capacity))
	}
	return 1
}

// Admit lets a request for a capability through to the paywall, or gives its refusal. Call release once it is answered.
func (c *Controller) Admit(r *http.Request, wanted string) (release func(), refused *wire.Error) {
	if c.IsOwn(r) {
		return func() {}, nil
	}
	if r.Header.Get(x402.HeaderPayment) == "" {
		return func() {}, c.admitUnpaid(r.Context(), wanted)
	}
	release, refused = c.tryAcquire(r.Context(), c.weight(wanted))
	if refused != nil && c.cfg.Claimed(r) { // A buyer who has paid must be able to fetch its reply.
		return func() {}, nil
	}
	c.congestion.notePayment(refused != nil)
	return release, refused
}

// IsOwn says whether a request is from the node's own buyer.
func (c *Controller) IsOwn(r *http.Request) bool {
	return subtle.ConstantTimeCompare([]byte(r.Header.Get(secretHeader)), []byte(c.cfg.Secret)) == 1
}

// admitUnpaid withholds the 402 offer from a caller whose payment would be refused, so that it signs nothing. Otherwise
// one free slot would start a thundering herd of simulations, and leave the node no time to sell.
func (c *Controller) admitUnpaid(ctx context.Context, wanted string) *wire.Error {
	release, refused := c.tryAcquire(ctx, c.weight(wanted))
	if refused != nil {
		return refused
	}
	release()
	if c.cfg.ChainCalls() >= int64(max(c.cfg.Capacity, minChainCalls)) || !c.congestion.reserve(c.cfg.Capacity-c.Sales()) {
		return errFull
	}
	return nil
}

func (c *Controller) tryAcquire(ctx context.Context, weight int64) (release func(), refused *wire.Error) {
	c.sales.Add(1) // First, so that a node that is stopping either sees this sale or refuses it.
	switch {
	case c.cfg.Accepting.Err() != nil:
		refused = errStopping
	case !c.outsiders.TryAcquire(weight):
		refused = errFull
	case c.cfg.FeesReserved(ctx, c.Sales()):
		c.outsiders.Release(weight)
		refused = ErrFeesReserved
	default:
		return func() { c.outsiders.Release(weight); c.sales.Add(-1) }, nil
	}
	c.sales.Add(-1)
	return nil, refused
}

// Acquire waits for slots for one of the node's own orders to a worker that it hosts.
func (c *Controller) Acquire(ctx context.Context, order buyer.Order) (release func(), err error) {
	if order.ParentClaim != "" {
		return func() {}, nil
	}
	weight := c.weight(order.Capability)
	c.waiting.Add(weight)
	defer c.waiting.Add(-weight)
	if err := c.own.Acquire(ctx, weight); err != nil {
		return nil, err
	}
	return func() { c.own.Release(weight) }, nil
}

// Waiting counts the slots that the node's own orders are waiting for.
func (c *Controller) Waiting() int {
	return int(c.waiting.Load())
}

// Backlogged says that a new query would wait too long for its hires' slots.
func (c *Controller) Backlogged() bool {
	return c.Waiting() >= backlogFactor*c.cfg.Capacity
}

// Sales counts the sales in progress to outside buyers.
func (c *Controller) Sales() int {
	return int(c.sales.Load())
}

// Exempt copies a client, and exempts its requests from admission control. They carry the secret, so they must go only
// to this node.
func (c *Controller) Exempt(client *http.Client) *http.Client {
	exempt := *client
	exempt.Transport = withSecret{next: client.Transport, secret: c.cfg.Secret}
	return &exempt
}

type withSecret struct {
	next   http.RoundTripper
	secret string
}

func (p withSecret) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set(secretHeader, p.secret)
	return p.next.RoundTrip(request)
}
