// Package metrics is what a node tells Prometheus. Every label's values are a fixed set of our own: no agent's id, no
// capability and no path that a stranger chose.
package metrics

import (
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/payment/buyer"
	"souk/x402"
)

// seconds spans a call on the local network and a query of many ledgers.
var seconds = []float64{0.005, 0.025, 0.1, 0.25, 1, 2.5, 5, 10, 30, 60, 300}

// Metrics is one node's, and is safe for concurrent use.
type Metrics struct {
	registry *prometheus.Registry

	queries, settlements, requestTimes *prometheus.HistogramVec
	hires, requests, refusals          *prometheus.CounterVec
	spent                              prometheus.Counter
}

// New makes the set, with each counter at zero, so that a rate sees the first event too.
func New() *Metrics {
	m := &Metrics{registry: prometheus.NewRegistry()}
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(m.registry)
	histogram := func(name, help, label string) *prometheus.HistogramVec {
		return add.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: seconds}, []string{label})
	}
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return add.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	m.queries = histogram("souk_query_duration_seconds", "Queries that ended on this node, from when they were accepted.", "status")
	m.settlements = histogram("souk_settlement_duration_seconds", "Settlements that this node's paywall or facilitator asked for.", "outcome")
	m.requestTimes = histogram("souk_http_request_duration_seconds", "Requests, to the end of their reply or stream.", "route")
	m.requests = counter("souk_http_requests_total", "Requests that were answered.", "route", "code")
	m.hires = counter("souk_hires_total", "Hires that this node ended: for queries, sub-hires and trials.", "status")
	m.refusals = counter("souk_refusals_total", "Work that was refused, over any protocol, because the node was at capacity or stopping.", "work", "reason")
	m.spent = counter("souk_spent_usdc_total", "What those hires cost.").WithLabelValues()
	for _, status := range []session.Status{session.Done, session.Partial, session.Failed, session.Declined, session.Cancelled} {
		m.queries.WithLabelValues(string(status))
	}
	for _, status := range []session.HireStatus{session.HirePaid, session.HireDeclined, session.HireFailed, session.HireLost} {
		m.hires.WithLabelValues(string(status))
	}
	for _, outcome := range []string{settled, refused, unknown} {
		m.settlements.WithLabelValues(outcome)
	}
	for _, work := range []string{"query", "sale"} {
		m.refusal(work, false)
		m.refusal(work, true)
	}
	return m
}

// Handler answers a scrape. If the database cannot be read, it still gives the rest.
func (m *Metrics) Handler(log *slog.Logger) http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{
		ErrorHandling: promhttp.ContinueOnError, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn), MaxRequestsInFlight: 4,
	})
}

// Gauge adds a number that is read at each scrape.
func (m *Metrics) Gauge(name, help string, read func() float64) {
	m.registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, read))
}

// QueryEnded counts a query.
func (m *Metrics) QueryEnded(status session.Status, took time.Duration) {
	m.queries.WithLabelValues(string(status)).Observe(took.Seconds())
}

// QueryRefused counts a query that was refused.
func (m *Metrics) QueryRefused(stopping bool) {
	m.refusal("query", stopping).Inc()
}

// SaleRefused counts a call to a hosted worker that was refused.
func (m *Metrics) SaleRefused(stopping bool) {
	m.refusal("sale", stopping).Inc()
}

func (m *Metrics) refusal(work string, stopping bool) prometheus.Counter {
	if stopping {
		return m.refusals.WithLabelValues(work, "stopping")
	}
	return m.refusals.WithLabelValues(work, "busy")
}

// PurchaseClosed counts a hire.
func (m *Metrics) PurchaseClosed(purchase buyer.Purchase) {
	m.hires.WithLabelValues(string(purchase.Status())).Inc()
	if purchase.Spent() {
		m.spent.Add(whole(purchase.Price))
	}
}

// whole is for graphs only. The books stay in integers.
func whole(amount money.Amount) float64 {
	return float64(amount) / float64(money.Unit)
}

// The outcomes of a settlement.
const (
	settled = "settled"
	refused = "refused"
	unknown = "unknown"
)

// Facilitator times another's settlements.
func (m *Metrics) Facilitator(next x402.Facilitator) x402.Facilitator {
	return timedFacilitator{next, m.settlements}
}

type timedFacilitator struct {
	x402.Facilitator
	times *prometheus.HistogramVec
}

func (f timedFacilitator) Settle(ctx context.Context, payment x402.Payment, offer x402.Offer) (x402.Settlement, error) {
	start := time.Now()
	settlement, err := f.Facilitator.Settle(ctx, payment, offer)
	outcome := refused
	if err != nil || settlement.Pending() {
		outcome = unknown
	} else if settlement.Success {
		outcome = settled
	}
	f.times.WithLabelValues(outcome).Observe(time.Since(start).Seconds())
	return settlement, err
}
