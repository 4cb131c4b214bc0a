package hosting

import (
	"net/http"
	"slices"

	"souk/internal/chain/registry"
	"souk/internal/model/capability"
	"souk/internal/model/wire"
)

// serveCity answers for the city's firms and sources, which come and go with their rows.
func (h *Host) serveCity(w http.ResponseWriter, r *http.Request, wanted, id string) {
	bridge := h.Bridge.Load()
	rows := h.Catalog.Snapshot().Bucket(wanted)
	if id != "" {
		row, _ := h.Catalog.Snapshot().Agent(id)
		rows = []registry.Agent{row}
	}
	rows = slices.DeleteFunc(rows, func(row registry.Agent) bool { return !ownedByCity(row, h.BridgeOwner) || row.Capability != wanted })
	switch {
	case len(rows) == 0 && (id != "" || bridge == nil):
		wire.WriteError(w, http.StatusNotFound, noSuchWorker)
		return
	case bridge == nil:
		wire.WriteError(w, http.StatusServiceUnavailable, "the city is not running on this node")
		return
	case len(rows) == 0: // Sold out, but the last buyer may be resending its payment to collect the stored reply.
		rows = []registry.Agent{{Listing: registry.Listing{Capability: wanted}}}
	}
	candidates := make([]Hosted, len(rows))
	for i, row := range rows {
		candidates[i] = Hosted{Worker: bridge.Worker(row)}
	}
	h.sell(w, r, h.best(r, candidates))
}

func ownedByCity(row registry.Agent, bridgeOwner string) bool {
	return bridgeOwner != "" && row.Owner == bridgeOwner && capability.IsCity(row.Capability)
}

// cityWorker names one of the city's rows, on a node that may not be the one to run it.
func cityWorker(row registry.Agent) Hosted {
	return Hosted{Worker: capability.Worker{ID: row.ID, Capability: row.Capability, Description: row.Description}}
}
