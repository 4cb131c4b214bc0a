// Package gateway sells an operator's HTTP service behind the paywall, at the price that the registry lists.
package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"time"

	"souk/internal/market/catalog"
	"souk/internal/market/hire"
	"souk/internal/market/upstream"
	"souk/internal/model/capability"
	"souk/internal/model/wire"
	"souk/internal/payment/buyer"
	"souk/internal/platform/ctxsync"
	"souk/internal/platform/store"
	"souk/x402"
	"souk/x402/stellar"
)

const (
	// syncGap keeps callers who pay nothing from setting the pace of RPC calls.
	syncGap = 50 * time.Millisecond
	// syncWait is how long a request waits for the registry before it makes do with the last snapshot.
	syncWait = 3 * time.Second
	// quoteLife is how old a snapshot may be for a request that brings a payment.
	quoteLife = time.Second
)

// Gateway is an http.Handler. Set its fields before use; it is then safe for concurrent use.
type Gateway struct {
	Agent   string
	Service *upstream.Service
	// Example is an input that fits the service's schema, if it has one.
	Example json.RawMessage
	Timeout time.Duration

	Catalog *catalog.Catalog
	Chain   *stellar.Chain
	Paywall *x402.Paywall
	// DB holds the paywall's claims.
	DB  *store.DB
	Log *slog.Logger
}

// ServeHTTP sells at every path. Neither the path nor the query reaches the service.
func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		wire.WriteError(w, http.StatusMethodNotAllowed, "POST the job's input, as a JSON object")
		return
	}
	row, _ := g.snapshot(r).Agent(g.Agent)
	route := x402.Route{
		Description: row.Description, Timeout: g.Timeout,
		MaxBodyBytes: capability.MaxInputBytes, MaxReplyBytes: capability.MaxOutputBytes,
		// A retired agent is refused here and not sooner, so that a buyer can still collect a reply that it has paid for.
		Price: func(_ *http.Request, body []byte) (x402.Offer, error) {
			if !row.Active {
				return x402.Offer{}, &x402.Refusal{
					Status: http.StatusServiceUnavailable, Message: g.Agent + " is retired or not listed in the registry, and so has no price",
				}
			}
			return hire.Offer(g.Chain, row, body)
		},
	}
	// Each schema and example was checked before the gateway started.
	if spec, standard := capability.Lookup(row.Capability); standard {
		route.Extensions, _ = x402.DescribeInput(spec.InputSchema, spec.Example)
	} else if g.Service.Schema != nil {
		route.Extensions, _ = x402.DescribeInput(g.Service.Schema.JSON, g.Example)
	}
	g.Paywall.Protect(route, g.job(row.Capability)).ServeHTTP(w, r)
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

// job is the handler behind the paywall. Anything but a 200 from it is free.
func (g *Gateway) job(name string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		output, err := g.run(r, name)
		if declined, ok := errors.AsType[*capability.Declined](err); ok {
			g.Log.Info("a job was declined", "reason", declined.Reason)
			wire.WriteError(w, http.StatusUnprocessableEntity, declined.Reason)
		} else if err != nil {
			g.Log.Warn("a job failed", "error", err)
			if broken, ok := errors.AsType[*upstream.ConnectionError](err); ok {
				err = errors.New(broken.What) // Its cause may name the service's private address.
			}
			wire.WriteError(w, http.StatusInternalServerError, err.Error()+"; nothing was charged")
		} else {
			w.Header().Set("Content-Type", "application/json")
			_, _ = w.Write(output) // The paywall's buffer reports its own errors.
		}
	}
}

func (g *Gateway) run(r *http.Request, name string) ([]byte, error) {
	input, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}
	if err = capability.CheckInput(name, input); err == nil {
		_, err = capability.Units(name, input)
	}
	if err != nil {
		return nil, capability.Decline("bad input: %v", err)
	}
	passOn := http.Header{}
	for _, header := range []string{buyer.HeaderDepth, buyer.HeaderHirers} {
		if value := r.Header.Get(header); value != "" {
			passOn.Set(header, value)
		}
	}
	output, err := g.Service.Call(r.Context(), input, passOn)
	if err != nil {
		return nil, err
	}
	if err := capability.CheckOutput(name, output); err != nil {
		return nil, fmt.Errorf("the service's output does not fit the schema of %s: %w", name, err)
	}
	return output, nil
}
