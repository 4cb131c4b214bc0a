// Package hosting sells the node's own workers, each behind the paywall at the price that the registry lists.
package hosting

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"sync/atomic"

	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/internal/chain/registry"
	"souk/internal/games/bridge"
	"souk/internal/market/catalog"
	"souk/internal/market/gateway"
	"souk/internal/market/hire"
	"souk/internal/model/capability"
	"souk/internal/model/wire"
	"souk/x402"
	"souk/x402/stellar"
)

const noSuchWorker = "this node hosts no such worker; GET /api/agents lists every agent's endpoint"

// Hosted is a worker with the key that owns its listing and holds its earnings. The city's workers have no key.
type Hosted struct {
	capability.Worker
	Key *keypair.Full
}

// Path is where the worker is served.
func (h Hosted) Path() string {
	return capability.WorkerPath(h.Capability, h.ID)
}

// Listing is the row that the worker should have.
func (h Hosted) Listing(publicURL string) registry.Listing {
	spec, _ := capability.Lookup(h.Capability)
	return registry.Listing{
		ID: h.ID, Capability: h.Capability, Role: spec.Role, Description: h.Description, Endpoint: publicURL + h.Path(),
		Payee: h.Key.Address(), PriceMicro: h.PriceMicro, HiresOthers: h.HiresOthers,
	}
}

// Owns returns a function that says whether a listing is that of one of the workers, or of the city with the given owner.
func Owns(workers []Hosted, bridgeOwner string) func(registry.Agent) bool {
	owners := map[string]string{}
	for _, w := range workers {
		owners[w.ID] = w.Key.Address()
	}
	return func(agent registry.Agent) bool {
		return owners[agent.ID] == agent.Owner || ownedByCity(agent, bridgeOwner)
	}
}

// Host serves workers. Set its fields before use; it is then safe for concurrent use.
type Host struct {
	Workers []Hosted
	// OwnWallet pays for the node's own queries.
	OwnWallet string
	// BridgeOwner is the address that owns the listings of this node's city, if it has one.
	BridgeOwner string
	// Bridge is set while this node runs the city.
	Bridge atomic.Pointer[bridge.Bridge]

	Catalog *catalog.Catalog
	Chain   *stellar.Chain
	Paywall *x402.Paywall
	// Channels says that the paywall takes payment channels.
	Channels bool
	Hirer    *hire.Hirer
	Formula  func(ctx context.Context, capability string) (hire.Formula, error)
	// Background runs work that must outlive a request.
	Background func(func(context.Context))
	Log        *slog.Logger
}

// Find gives the worker behind an agent id, if this node's key owns that listing.
func (h *Host) Find(id string) (Hosted, registry.Agent, bool) {
	at := slices.IndexFunc(h.Workers, func(w Hosted) bool { return w.ID == id })
	row, listed := h.Catalog.Snapshot().Agent(id)
	if ownedByCity(row, h.BridgeOwner) {
		return cityWorker(row), row, true
	}
	if at < 0 || !listed || row.Owner != h.Workers[at].Key.Address() {
		return Hosted{}, registry.Agent{}, false
	}
	return h.Workers[at], row, true
}

// Serve sells a job of the wanted capability: by the worker with the id, or if id is "", by this node's best.
func (h *Host) Serve(w http.ResponseWriter, r *http.Request, wanted, id string) {
	if capability.IsCity(wanted) {
		h.serveCity(w, r, wanted, id)
		return
	}
	candidates := slices.DeleteFunc(slices.Clone(h.Workers), func(hosted Hosted) bool {
		return hosted.Capability != wanted || id != "" && hosted.ID != id
	})
	if len(candidates) == 0 {
		wire.WriteError(w, http.StatusNotFound, noSuchWorker)
		return
	}
	h.sell(w, r, h.best(r, candidates))
}

func (h *Host) sell(w http.ResponseWriter, r *http.Request, hosted Hosted) {
	worker := gateway.Worker{
		ID: hosted.ID, Capability: hosted.Capability, Description: hosted.Description, Timeout: hosted.Timeout, Log: h.Log,
		// A buyer may never sign for an order, so a worker that pays others first, or gives up goods, takes none.
		Channel: h.Channels && !hosted.HiresOthers && !capability.IsCity(hosted.Capability),
		// Only the city's capabilities are not standard ones.
		InputSchema: capability.CityOrder.InputSchema, Example: capability.CityOrder.Example,
		Price: func(input []byte) (x402.Offer, error) { return h.offer(hosted, input) },
		Run:   gateway.JSON(func(r *http.Request, input []byte) ([]byte, error) { return h.run(r, hosted, input) }),
	}
	gateway.Sell(h.Paywall, worker, w, r)
}

// best picks by the manager's formula. A paid request goes to the worker whose payee it names, since the leader may
// have changed since its 402.
func (h *Host) best(r *http.Request, candidates []Hosted) Hosted {
	if len(candidates) == 1 {
		return candidates[0]
	}
	payment, _ := x402.ReadPayment(r.Header) // The paywall reports a bad one.
	named := slices.DeleteFunc(slices.Clone(candidates), func(candidate Hosted) bool {
		_, row, ok := h.Find(candidate.ID)
		return !ok || row.Payee != payment.Accepted.PayTo
	})
	if len(named) > 0 { // One owner may have several firms.
		candidates = named
	}
	formula, err := h.Formula(r.Context(), candidates[0].Capability)
	if err != nil {
		return candidates[0] // Any of them can do the job, and its 402 states its own price.
	}
	best, bestRow := candidates[0], registry.Agent{}
	for _, candidate := range candidates {
		if _, row, ok := h.Find(candidate.ID); ok && row.Active && (!bestRow.Active || formula.Compare(row, bestRow) < 0) {
			best, bestRow = candidate, row
		}
	}
	return best
}

func (h *Host) offer(hosted Hosted, input []byte) (x402.Offer, error) {
	_, row, ok := h.Find(hosted.ID)
	switch {
	case ok && row.Active:
	case capability.IsCity(hosted.Capability): // Sold out: a 422 declines, and is not held against the firm.
		return x402.Offer{}, &x402.Refusal{Status: http.StatusUnprocessableEntity, Message: "this is not on offer in the city now"}
	default:
		return x402.Offer{}, &x402.Refusal{
			Status: http.StatusServiceUnavailable, Message: fmt.Sprintf("%s has no listing of this node's in the registry, and so no price", hosted.ID),
		}
	}
	if hosted.Screen != nil {
		if declined, ok := errors.AsType[*capability.Declined](hosted.Screen(input)); ok {
			return x402.Offer{}, &x402.Refusal{Status: http.StatusUnprocessableEntity, Message: declined.Reason}
		}
	}
	return hire.Offer(h.Chain, row, input)
}
