// Package gateway sells jobs behind a paywall. Sell does so for any worker. Gateway, which `souk paywall` runs, does so
// for an operator's own HTTP service (an Upstream), at the price that the registry lists.
package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"souk/internal/market/catalog"
	"souk/internal/market/hire"
	"souk/internal/model/capability"
	"souk/internal/model/wire"
	"souk/internal/payment/buyer"
	"souk/internal/payment/seller"
	"souk/internal/platform/ctxsync"
	"souk/x402"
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

// Gateway is an http.Handler. Set its fields before use; it is then safe for concurrent use.
type Gateway struct {
	Agent    string
	Upstream *Upstream
	// Example is an input that fits the service's schema, if it has one.
	Example json.RawMessage
	// ExampleRequests are how people ask for the service, in plain words.
	ExampleRequests []string
	Timeout         time.Duration

	Catalog *catalog.Catalog
	Paywall *seller.Paywall
	Log     *slog.Logger
}

// Serve runs until ctx ends, and then lets the jobs in progress finish. An unfinished sale resumes from its stored claim.
func (g *Gateway) Serve(ctx context.Context, listener net.Listener) error {
	return g.Paywall.Serve(ctx, listener, g, g.Timeout+settleWait)
}

// ServeHTTP sells at every path. Neither the path nor the query reaches the service.
func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost && !IsPreflight(r) {
		w.Header().Set("Allow", http.MethodPost)
		wire.WriteError(w, http.StatusMethodNotAllowed, "POST the job's input, as a JSON object")
		return
	}
	row, _ := g.snapshot(r).Agent(g.Agent)
	worker := Worker{
		ID: g.Agent, Capability: row.Capability, Description: row.Description, Timeout: g.Timeout, PublicError: publicError, Log: g.Log,
		ExampleRequests: g.ExampleRequests,
		// A retired agent is refused here and not sooner, so that a buyer can still collect a reply that it has paid for.
		Price: func(input []byte) (x402.Offer, error) {
			if !row.Active {
				return x402.Offer{}, &x402.Refusal{
					Status: http.StatusServiceUnavailable, Message: g.Agent + " is retired or not listed in the registry, and so has no price",
				}
			}
			return hire.Offer(g.Paywall.Chain, row, input)
		},
		Run: func(r *http.Request, input []byte) ([]byte, error) {
			output, err := g.callUpstream(r, row.Capability, input)
			if declined, ok := errors.AsType[*capability.Declined](err); ok {
				g.Log.Info("a job was declined", "reason", declined.Reason)
			}
			return output, err
		},
	}
	if g.Upstream.Schema != nil {
		worker.InputSchema, worker.Example = g.Upstream.Schema.JSON, g.Example
	}
	Sell(g.Paywall.Paywall, worker, w, r)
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

// callUpstream does one job, and tells the service through which hirers the job has come.
func (g *Gateway) callUpstream(r *http.Request, capabilityName string, input []byte) ([]byte, error) {
	if _, err := capability.Units(capabilityName, input); err != nil {
		return nil, capability.Decline("bad input: %v", err)
	}
	forwarded := http.Header{}
	for _, header := range []string{buyer.HeaderDepth, buyer.HeaderHirers} {
		if value := r.Header.Get(header); value != "" {
			forwarded.Set(header, value)
		}
	}
	return g.Upstream.Call(r.Context(), input, forwarded)
}

// publicError leaves out the cause of a connection error, which may name the service's private address.
func publicError(err error) string {
	if connection, ok := errors.AsType[*ConnectionError](err); ok {
		return connection.What
	}
	return err.Error()
}
