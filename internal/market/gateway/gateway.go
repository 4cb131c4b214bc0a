// Package gateway sells jobs behind a paywall. Sell does so for any worker. Gateway, which `souk paywall` and
// `souk sell` run, does so for an operator's own services, at the prices that the registry lists.
package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"path"
	"time"

	"souk/internal/chain/registry"
	"souk/internal/market/catalog"
	"souk/internal/market/gateway/upstream"
	"souk/internal/market/hire"
	"souk/internal/market/schemas"
	"souk/internal/model/capability"
	"souk/internal/model/wire"
	"souk/internal/payment/buyer"
	"souk/internal/payment/seller"
	"souk/internal/platform/ctxsync"
	"souk/x402"
	"souk/x402/escrow"
)

const (
	// syncGap is the least time between two reads of the registry, so that unpaid requests cannot flood the RPC server.
	syncGap = 50 * time.Millisecond
	// syncWait is how long a request waits for the registry before it makes do with the last snapshot.
	syncWait = 3 * time.Second
	// quoteLife is how old a snapshot may be for a request that brings a payment.
	quoteLife = time.Second
	// settleWait is the time for settlement that a job has beyond its timeout when the gateway stops.
	settleWait = 10 * time.Second
)

// EveryPath is the key of a listing that is sold at any path that no other has.
const EveryPath = ""

// Listing is an agent of the registry, and the service that does its jobs.
type Listing struct {
	Agent   string
	Service upstream.Service
	// Schema may be nil. Example is an input that fits it.
	Schema  *schemas.Input
	Example json.RawMessage
	// ExampleRequests are how people ask for the service, in plain words.
	ExampleRequests []string
}

// Gateway is an http.Handler. Set its fields before use; it is then safe for concurrent use.
type Gateway struct {
	// Listings are by the last part of their path.
	Listings map[string]Listing
	// Timeout is how long a service has for a job.
	Timeout time.Duration
	// Escrow says that jobs are sold under escrow, which the Paywall must then have.
	Escrow bool

	Catalog *catalog.Catalog
	Paywall *seller.Paywall
	Log     *slog.Logger
}

// Serve runs until ctx ends, and then lets the jobs in progress finish. An unfinished sale resumes from its stored claim.
func (g *Gateway) Serve(ctx context.Context, listener net.Listener) error {
	return g.Paywall.Serve(ctx, listener, g, min(g.Timeout, buyer.LongestExactJob)+settleWait)
}

// ServeHTTP sells the listing at the request's path. Neither the path nor the query reaches the service.
func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost && !IsPreflight(r) {
		w.Header().Set("Allow", http.MethodPost)
		wire.WriteError(w, http.StatusMethodNotAllowed, "POST the job's input, as a JSON object")
		return
	}
	// A proxy may leave its own prefix on the path.
	listing, ok := g.Listings[path.Base(r.URL.Path)]
	if !ok {
		listing = g.Listings[EveryPath]
	}
	row, _ := g.snapshot(r).Agent(listing.Agent)
	Sell(g.Paywall.Paywall, g.worker(listing, row), w, r)
}

func (g *Gateway) worker(listing Listing, row registry.Agent) Worker {
	worker := Worker{
		ID: listing.Agent, Capability: row.Capability, Description: row.Description, Timeout: g.Timeout, PublicError: publicError, Log: g.Log,
		ExampleRequests: listing.ExampleRequests, Escrow: g.Escrow, Channel: g.Paywall.TakesChannels(),
		// What is not for sale is refused here and not sooner, so that a buyer can still collect a reply that it has paid for.
		Price: func(input []byte) (x402.Offer, error) {
			if listing.Service == nil {
				return x402.Offer{}, &x402.Refusal{Status: http.StatusNotFound, Message: "nothing is sold at this path"}
			} else if !row.Active {
				return x402.Offer{}, &x402.Refusal{
					Status: http.StatusServiceUnavailable, Message: listing.Agent + " is retired or not listed in the registry, and so has no price",
				}
			}
			offer, err := hire.Offer(g.Paywall.Chain, row, input)
			return buyer.WithJobTime(offer, g.Timeout), err
		},
		Run: func(r *http.Request, input []byte) (capability.Reply, error) {
			reply, err := g.runJob(r, listing, row.Capability, input)
			if declined, ok := errors.AsType[*capability.Declined](err); ok {
				g.Log.Info("a job was declined", "agent", listing.Agent, "reason", declined.Reason)
			}
			return reply, err
		},
	}
	if listing.Schema != nil {
		worker.InputSchema, worker.Example = listing.Schema.JSON, listing.Example
	}
	return worker
}

// snapshot reads the registry anew for each 402, since terms that lag behind the listing count as the worker's failure.
func (g *Gateway) snapshot(r *http.Request) *catalog.Snapshot {
	arrived := time.Now()
	age := arrived.Sub(g.Catalog.Snapshot().SyncedAt)
	if r.Header.Get(x402.HeaderPayment) != "" && age < quoteLife {
		return g.Catalog.Snapshot()
	}
	ctx, cancel := context.WithTimeout(r.Context(), syncWait)
	defer cancel()
	if ctxsync.Sleep(ctx, max(syncGap-age, 0)) == nil && g.Catalog.Snapshot().SyncedAt.Before(arrived) {
		if err := g.Catalog.Sync(ctx); err != nil {
			g.Log.Info("the listing could not be read, so its last terms stand", "error", err)
		}
	}
	return g.Catalog.Snapshot()
}

// runJob runs one job to its end, and tells the service through which hirers the job has come.
func (g *Gateway) runJob(r *http.Request, listing Listing, capabilityName string, input []byte) (capability.Reply, error) {
	if listing.Service == nil {
		return capability.Reply{}, capability.Decline("this is no longer sold")
	}
	if _, err := capability.Units(capabilityName, input); err != nil {
		return capability.Reply{}, capability.Decline("bad input: %v", err)
	}
	forwarded := http.Header{}
	for _, header := range []string{buyer.HeaderDepth, buyer.HeaderHirers} {
		if value := r.Header.Get(header); value != "" {
			forwarded.Set(header, value)
		}
	}
	progress := func(line string) {
		g.Log.Debug("a job is in progress", "agent", listing.Agent, "progress", line)
		escrow.Progress(r.Context(), 0, line)
	}
	return listing.Service.Do(r.Context(), upstream.Job{Input: input, Header: forwarded, Progress: progress})
}

// publicError leaves out the cause of a connection error, which may name the service's private address.
func publicError(err error) string {
	if connection, ok := errors.AsType[*upstream.ConnectionError](err); ok {
		return connection.What
	}
	return err.Error()
}
