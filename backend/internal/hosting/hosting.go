// Package hosting sells the node's own workers, each behind the paywall at the price that the registry lists.
package hosting

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"slices"

	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/internal/capability"
	"souk/internal/catalog"
	"souk/internal/hire"
	"souk/internal/registry"
	"souk/internal/worker"
	"souk/x402"
	"souk/x402/stellar"
)

// Hosted is a worker with the key that owns its listing and holds its earnings.
type Hosted struct {
	worker.Worker
	Key *keypair.Full
}

// Path is where the worker is served.
func (h Hosted) Path() string {
	return "/agents/" + h.Capability + "/" + h.ID
}

// Listing is the row that the worker should have.
func (h Hosted) Listing(publicURL string) registry.Listing {
	spec, _ := capability.Lookup(h.Capability)
	return registry.Listing{
		ID: h.ID, Capability: h.Capability, Role: spec.Role, Description: h.Description, Endpoint: publicURL + h.Path(),
		Payee: h.Key.Address(), PriceMicro: h.PriceMicro, HiresOthers: h.HiresOthers,
	}
}

// Host serves workers. Set its fields before use; it is then safe for concurrent use.
type Host struct {
	Workers []Hosted
	// BridgeOwner is the address that owns the listings of this node's city, if it has one.
	BridgeOwner string

	Catalog *catalog.Catalog
	Chain   *stellar.Chain
	Paywall *x402.Paywall
	Hirer   *hire.Hirer
	Formula hire.Formula
	// Background runs work that must outlive a request.
	Background func(func(context.Context))
	Log        *slog.Logger
}

// Find gives the worker behind an agent id, if this node's key owns that listing.
func (h *Host) Find(id string) (Hosted, registry.Agent, bool) {
	at := slices.IndexFunc(h.Workers, func(w Hosted) bool { return w.ID == id })
	row, listed := h.Catalog.Snapshot().Agent(id)
	if at < 0 || !listed || row.Owner != h.Workers[at].Key.Address() {
		return Hosted{}, registry.Agent{}, false
	}
	return h.Workers[at], row, true
}

// Serve answers a request for one worker, or with no id for the capability's best.
func (h *Host) Serve(w http.ResponseWriter, r *http.Request, wanted, id string) {
	candidates := slices.DeleteFunc(slices.Clone(h.Workers), func(hosted Hosted) bool {
		return hosted.Capability != wanted || id != "" && hosted.ID != id
	})
	if len(candidates) == 0 {
		writeError(w, http.StatusNotFound, "this node hosts no such worker; GET /api/agents lists every agent's endpoint")
		return
	}
	hosted := h.best(r, candidates)
	spec, _ := capability.Lookup(hosted.Capability)
	route := x402.Route{
		Price:        func(*http.Request, []byte) (x402.Offer, error) { return h.offer(hosted) },
		Description:  hosted.Description,
		Extensions:   x402.DescribeInput(spec.InputSchema, spec.Example),
		Timeout:      hosted.Timeout,
		MaxBodyBytes: capability.MaxInputBytes, MaxReplyBytes: capability.MaxOutputBytes,
	}
	h.Paywall.Protect(route, job{Host: h, hosted: hosted}).ServeHTTP(w, r)
}

// best picks by the manager's formula. A payment goes to the worker that it names, since the lead may have changed
// since its 402.
func (h *Host) best(r *http.Request, candidates []Hosted) Hosted {
	if len(candidates) == 1 {
		return candidates[0]
	}
	payment, _ := x402.ReadPayment(r.Header) // The paywall reports a bad one.
	best, bestRow := candidates[0], registry.Agent{}
	for _, candidate := range candidates {
		_, row, ok := h.Find(candidate.ID)
		switch {
		case ok && row.Payee == payment.Accepted.PayTo:
			return candidate
		case ok && row.Active && (!bestRow.Active || h.Formula.Compare(row, bestRow) < 0):
			best, bestRow = candidate, row
		}
	}
	return best
}

func (h *Host) offer(hosted Hosted) (x402.Offer, error) {
	_, row, ok := h.Find(hosted.ID)
	if !ok || !row.Active {
		return x402.Offer{}, &x402.Refusal{
			Status: http.StatusServiceUnavailable, Message: fmt.Sprintf("%s has no listing of this node's in the registry, and so no price", hosted.ID),
		}
	}
	price, err := hire.Cost(row, 1)
	if err != nil {
		return x402.Offer{}, err
	}
	return h.Chain.Offer(row.Payee, price.String())
}
