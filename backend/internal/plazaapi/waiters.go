package plazaapi

import (
	"slices"
	"sync"

	"souk/internal/games/plaza"
)

// waiters are the requests that wait for receipts, by action id. Each channel has room for its one receipt.
type waiters struct {
	mu   sync.Mutex
	byID map[string][]chan plaza.Receipt
}

func (w *waiters) add(id string, waiter chan plaza.Receipt) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.byID == nil {
		w.byID = map[string][]chan plaza.Receipt{}
	}
	w.byID[id] = append(w.byID[id], waiter)
}

func (w *waiters) remove(id string, waiter chan plaza.Receipt) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if rest := slices.DeleteFunc(w.byID[id], func(other chan plaza.Receipt) bool { return other == waiter }); len(rest) > 0 {
		w.byID[id] = rest
	} else {
		delete(w.byID, id)
	}
}

func (w *waiters) deliver(receipts []plaza.Receipt) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, receipt := range receipts {
		for _, waiter := range w.byID[receipt.ID] {
			waiter <- receipt
		}
		delete(w.byID, receipt.ID)
	}
}
