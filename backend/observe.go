package backend

import (
	"context"
	"time"

	"souk/internal/market/hire"
	"souk/internal/model/session"
	"souk/internal/payment/buyer"
	"souk/internal/platform/logs"
	"souk/internal/platform/store"
)

// observedVetter counts and logs each purchase, once its end is stored.
type observedVetter struct {
	hire.Vetter
	node *Node
}

func (o observedVetter) Closed(tx *store.Tx, purchase buyer.Purchase) (bool, error) {
	tx.AfterCommit(func() { o.node.purchaseClosed(purchase) })
	return o.Vetter.Closed(tx, purchase)
}

// purchaseClosed leaves the reason out, since a worker's words may repeat a user's text.
func (n *Node) purchaseClosed(purchase buyer.Purchase) {
	n.metrics.PurchaseClosed(purchase)
	attrs := []any{"agent", purchase.Agent, "status", purchase.Status(), "price", purchase.Price.String(), "ms", int64(purchase.Closed - purchase.Created)}
	if purchase.Channel != "" {
		attrs = append(attrs, "channel", purchase.Channel)
	} else if purchase.Status() == session.HirePaid || purchase.Status() == session.HireLost {
		attrs = append(attrs, "tx", purchase.Tx)
	}
	n.Log.InfoContext(logs.WithSession(context.Background(), n.sessionOf(purchase)), "a hire ended", attrs...)
}

// sessionOf also finds the session of a sub-hire, through the payment that its hirer was given.
func (n *Node) sessionOf(purchase buyer.Purchase) string {
	if purchase.ParentClaim == "" {
		return purchase.SessionID
	}
	parents, _ := buyer.BriefsOfClaims(n.db.Read(n.life), purchase.ParentClaim) // If the read fails, the log line has no session.
	return parents[purchase.ParentClaim].SessionID
}

// addGauges tells the metrics what to read of a market at each scrape.
func (t *trader) addGauges() {
	m := t.metrics
	m.WatchBooks(t.db, t.fees)
	m.Gauge("souk_queries_running", "Queries that this node is running.", func() float64 { return float64(t.manager.Running()) })
	m.Gauge("souk_sales_in_progress", "Outsiders' paid calls that this node is serving.", func() float64 { return float64(t.admission.Sales()) })
	m.Gauge("souk_hires_waiting", "The room that this node's own hires are waiting for at its paywall.", func() float64 { return float64(t.admission.Waiting()) })
	m.Gauge("souk_catalog_agents", "Active agents in this node's snapshot of the registry.", func() float64 {
		return float64(len(t.catalog.Snapshot().All()))
	})
	m.Gauge("souk_catalog_age_seconds", "The time since that snapshot was known to be the latest.", func() float64 {
		return time.Since(t.catalog.Snapshot().SyncedAt).Seconds()
	})
}
