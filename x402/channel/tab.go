package channel

import (
	"context"
	"net/http"
	"sync"
	"time"
)

const (
	// remitDelay is how long a new total waits for an order to carry it, before it is sent alone.
	remitDelay   = 10 * time.Millisecond
	remitTimeout = 30 * time.Second
)

// tab is a Transport's running total with one payee.
type tab struct {
	payer   *Payer
	base    http.RoundTripper
	channel Hash

	// flushing lets Close wait for a voucher that is on its way.
	flushing sync.Mutex

	mu    sync.Mutex
	total int64
	// unsent are the orders in the total that the seller has not been told of. method and url are the latest one's.
	unsent      []Hash
	method, url string
	timer       *time.Timer
}

// owe adds an accepted reply's price to the total.
func (t *tab) owe(request *http.Request, nonce Hash, price int64, statement Statement) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.total = t.payer.Adopt(t.channel, t.total, statement) + price
	t.method, t.url = request.Method, request.URL.String()
	t.queue(nonce)
}

// queue needs mu held.
func (t *tab) queue(nonces ...Hash) {
	t.unsent = append(t.unsent, nonces...)
	if t.timer == nil && len(t.unsent) > 0 {
		t.timer = time.AfterFunc(remitDelay, func() { _ = t.flush() }) // After a failure, the next order or Close sends it.
	}
}

// take signs the total for whoever is about to send it. It is empty if the seller is up to date.
func (t *tab) take() Remittance {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.timer != nil {
		t.timer.Stop()
		t.timer = nil
	}
	if len(t.unsent) == 0 {
		return Remittance{}
	}
	voucher, err := t.payer.Sign(t.channel, t.total)
	if err != nil {
		return Remittance{}
	}
	// A seller has written off any older ones, which the total pays all the same.
	remittance := Remittance{Voucher: voucher, Pays: t.unsent[max(len(t.unsent)-maxOrders, 0):]}
	t.unsent = nil
	return remittance
}

// putBack keeps a remittance that may not have arrived, and sends it again.
func (t *tab) putBack(remittance Remittance) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.queue(remittance.Pays...)
}

func (t *tab) flush() error {
	t.flushing.Lock()
	defer t.flushing.Unlock()
	remittance := t.take()
	if len(remittance.Pays) == 0 {
		return nil
	}
	t.mu.Lock()
	method, url := t.method, t.url
	t.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), remitTimeout)
	defer cancel()
	err := t.payer.Remit(ctx, t.base, method, url, remittance)
	if err != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.unsent = append(remittance.Pays, t.unsent...)
	}
	return err
}
