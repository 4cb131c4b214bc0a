// Package admission keeps the work at the node's paywall within what it can settle in time. Outsiders who find no room
// are refused at once. The node's own hires have room of their own, and wait for it before anything is signed.
package admission

import (
	"bytes"
	"context"
	"crypto/subtle"
	"io"
	"net/http"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"souk/internal/model/capability"
	"souk/internal/model/wire"
	"souk/internal/payment/buyer"
	"souk/x402"
)

const (
	// passHeader marks a request from this node's buyer, or from that of a node which shares its keys.
	passHeader = "Souk-Pass"
	// hirerWeight is the room taken by a job that hires others. It stands for its sub-hires, which take none, since they
	// would otherwise wait for the room that their hirers hold.
	hirerWeight = 4
	// backlogRounds is how many roomfuls of the node's own hires may wait before it takes no more queries.
	backlogRounds = 4
	// leastSigners keeps a node with little room from taking a few readers of its chain for a crowd.
	leastSigners = 32
)

// 429 and not 503, since a buyer takes that as a decline, and marks no one.
var errFull = &wire.Error{Status: http.StatusTooManyRequests, Message: "the node has too many sales in progress; nothing was charged"}

var errStopping = &wire.Error{Status: http.StatusServiceUnavailable, Message: "the node is stopping; nothing was charged"}

// Config is what a Door works with.
type Config struct {
	// Room is how many sales to outsiders may be in progress, and how many more to the node itself.
	Room int
	// Pass is the secret by which the node knows its own buyer.
	Pass string
	// Accepting ends when the node stops taking new work.
	Accepting context.Context
	// Signing counts the outsiders who may be signing payments at the node's cost, through its embedded chain.
	Signing func() int64
	// Claimed says whether a request's payment has already been taken in.
	Claimed func(*http.Request) bool
}

// Door is safe for concurrent use.
type Door struct {
	cfg            Config
	outsiders, own *semaphore.Weighted
	sales, waiting atomic.Int64
	rush           rush
}

// New makes a Door.
func New(cfg Config) *Door {
	return &Door{cfg: cfg, outsiders: semaphore.NewWeighted(int64(cfg.Room)), own: semaphore.NewWeighted(int64(cfg.Room))}
}

func (d *Door) weight(wanted string) int64 {
	if wanted == capability.Research || wanted == capability.CityResearch {
		return int64(min(hirerWeight, d.cfg.Room))
	}
	return 1
}

// Admit lets a request for a capability through to the paywall, or gives its refusal. Call leave once it is answered.
func (d *Door) Admit(r *http.Request, wanted string) (leave func(), refused *wire.Error) {
	if subtle.ConstantTimeCompare([]byte(r.Header.Get(passHeader)), []byte(d.cfg.Pass)) == 1 {
		return func() {}, nil
	}
	if r.Header.Get(x402.HeaderPayment) == "" {
		return func() {}, d.admitQuestion(wanted)
	}
	readAhead(r)
	leave, refused = d.enter(d.weight(wanted))
	if refused != nil && d.cfg.Claimed(r) { // It may have paid, and be back for its reply.
		return func() {}, nil
	}
	d.rush.arrive(refused != nil)
	return leave, refused
}

// admitQuestion withholds the terms from a caller who would find no room, so that it signs nothing. One free place would
// otherwise set a whole crowd signing, and their simulations would leave the node no time to sell.
func (d *Door) admitQuestion(wanted string) *wire.Error {
	leave, refused := d.enter(d.weight(wanted))
	if refused != nil {
		return refused
	}
	leave()
	if d.cfg.Signing() >= int64(max(d.cfg.Room, leastSigners)) || !d.rush.quote(d.cfg.Room-d.Sales()) {
		return errFull
	}
	return nil
}

func (d *Door) enter(weight int64) (leave func(), refused *wire.Error) {
	d.sales.Add(1) // First, so that a node that is stopping either sees this sale or refuses it.
	switch {
	case d.cfg.Accepting.Err() != nil:
		refused = errStopping
	case !d.outsiders.TryAcquire(weight):
		refused = errFull
	default:
		return func() { d.outsiders.Release(weight); d.sales.Add(-1) }, nil
	}
	d.sales.Add(-1)
	return nil, refused
}

// readAhead keeps a caller who sends slowly from holding room. The paywall meets any error again, and reports it.
func readAhead(r *http.Request) {
	start, err := io.ReadAll(io.LimitReader(r.Body, capability.MaxInputBytes+1))
	r.Body = io.NopCloser(io.MultiReader(bytes.NewReader(start), failing{err}))
}

type failing struct{ err error }

func (f failing) Read([]byte) (int, error) {
	if f.err == nil {
		return 0, io.EOF
	}
	return 0, f.err
}

// Turn waits until there is room for one of the node's own orders to a worker that it hosts.
func (d *Door) Turn(ctx context.Context, order buyer.Order) (done func(), err error) {
	if order.ParentClaim != "" {
		return func() {}, nil
	}
	weight := d.weight(order.Capability)
	d.waiting.Add(weight)
	defer d.waiting.Add(-weight)
	if err := d.own.Acquire(ctx, weight); err != nil {
		return nil, err
	}
	return func() { d.own.Release(weight) }, nil
}

// Waiting is the room that the node's own orders are waiting for.
func (d *Door) Waiting() int {
	return int(d.waiting.Load())
}

// Backlogged says that a new query would wait too long for its turns.
func (d *Door) Backlogged() bool {
	return d.Waiting() >= backlogRounds*d.cfg.Room
}

// Sales counts those to outsiders that are in progress.
func (d *Door) Sales() int {
	return int(d.sales.Load())
}

// WithPass gives a client like the given one whose requests the door never refuses. It must reach only this node.
func (d *Door) WithPass(client *http.Client) *http.Client {
	passing := *client
	passing.Transport = passBearer{next: client.Transport, pass: d.cfg.Pass}
	return &passing
}

type passBearer struct {
	next http.RoundTripper
	pass string
}

func (p passBearer) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set(passHeader, p.pass)
	return p.next.RoundTrip(request)
}
