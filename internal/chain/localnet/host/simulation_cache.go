package host

import (
	"bytes"
	"sync"

	"souk/internal/chain/localnet/ledger"
	"souk/internal/chain/localnet/sizedlru"
)

// maxCacheBytes holds the simulations of some hundreds of payments.
const maxCacheBytes = 2 << 20

// simulationCache holds recent results, because a buyer and then a facilitator simulate the same signed payment several
// times within moments. A result is reused only in the same ledger, and only if every entry that it read is unchanged.
type simulationCache struct {
	mu      sync.Mutex
	results *sizedlru.Cache[string, cachedSimulation] // By request, which includes the ledger's number.
}

type cachedSimulation struct {
	SimulationResult
	read map[ledger.Key]ledger.Entry
}

func newSimulationCache() *simulationCache {
	return &simulationCache{results: sizedlru.New[string, cachedSimulation](maxCacheBytes)}
}

// get gives the request's result if it still holds for state.
func (c *simulationCache) get(request string, state ledger.Reader) (SimulationResult, bool) {
	c.mu.Lock()
	earlier, found := c.results.Get(request)
	c.mu.Unlock()
	for key, was := range earlier.read {
		if now, err := state.Entry(key); err != nil || now.LiveUntil != was.LiveUntil || !bytes.Equal(now.XDR, was.XDR) {
			return SimulationResult{}, false
		}
	}
	return earlier.SimulationResult, found
}

func (c *simulationCache) put(request string, result cachedSimulation, replyBytes int) {
	size := len(request) + replyBytes
	for key, entry := range result.read {
		size += len(key) + len(entry.XDR)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.results.Add(request, result, size)
}

// recordingReader remembers what was read through it, absent entries included.
type recordingReader struct {
	state ledger.Reader
	read  map[ledger.Key]ledger.Entry
}

func (n recordingReader) Entry(key ledger.Key) (ledger.Entry, error) {
	entry, err := n.state.Entry(key)
	n.read[key] = entry
	return entry, err
}
