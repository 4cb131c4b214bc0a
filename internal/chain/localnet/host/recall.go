package host

import (
	"bytes"
	"sync"

	"souk/internal/chain/localnet/ledger"
)

// maxRecalledBytes is some hundreds of payments' worth.
const maxRecalledBytes = 2 << 20

// recall keeps recent forecasts. A buyer and then a facilitator simulate the same signed payment several times within
// moments, and the host can only answer as before if the ledger's number and every entry that it read are the same.
type recall struct {
	mu        sync.Mutex
	forecasts map[string]recalled // By request, which names the ledger.
	bytes     int
}

type recalled struct {
	Forecast
	read map[ledger.Key]ledger.Entry
}

// find gives the request's forecast if it still holds for state.
func (r *recall) find(request string, state ledger.Reader) (Forecast, bool) {
	r.mu.Lock()
	earlier, found := r.forecasts[request]
	r.mu.Unlock()
	for key, was := range earlier.read {
		if now, err := state.Entry(key); err != nil || now.LiveUntil != was.LiveUntil || !bytes.Equal(now.XDR, was.XDR) {
			return Forecast{}, false
		}
	}
	return earlier.Forecast, found
}

// keep starts afresh when it is full, since a forecast is of use only for moments.
func (r *recall) keep(request string, forecast recalled, replyBytes int) {
	size := len(request) + replyBytes
	for key, entry := range forecast.read {
		size += len(key) + len(entry.XDR)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.bytes += size; r.forecasts == nil || r.bytes > maxRecalledBytes {
		r.forecasts, r.bytes = map[string]recalled{}, size
	}
	r.forecasts[request] = forecast
}

// notingReader remembers what was read through it, absent entries included.
type notingReader struct {
	state ledger.Reader
	read  map[ledger.Key]ledger.Entry
}

func (n notingReader) Entry(key ledger.Key) (ledger.Entry, error) {
	entry, err := n.state.Entry(key)
	n.read[key] = entry
	return entry, err
}
