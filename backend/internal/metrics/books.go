package metrics

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"gorm.io/gorm"

	"souk/internal/games/cityhost"
	"souk/internal/games/world"
	"souk/internal/market/hire"
	"souk/internal/model/money"
	"souk/internal/payment/budget"
	"souk/internal/payment/buyer"
	"souk/internal/platform/store"
)

// readWait is well inside Prometheus's own 10 s.
const readWait = 3 * time.Second

var (
	held        = prometheus.NewDesc("souk_held_usdc", "The prices of signed payments whose outcome is not known yet.", nil, nil)
	feesToday   = prometheus.NewDesc("souk_fees_today_xlm", "Network fees counted against --daily-fee-cap since midnight, UTC.", nil, nil)
	backlog     = prometheus.NewDesc("souk_outbox_records", "Results that the registry does not have yet.", nil, nil)
	worldEvents = prometheus.NewDesc("souk_world_events", "Events in the city's log, and in those of the rounds being played.", []string{"rules"}, nil)
)

// WatchBooks adds the gauges that are read from the database, and so are alike on all the nodes that share it.
func (m *Metrics) WatchBooks(db *store.DB, fees *budget.FeeMeter) {
	m.registry.MustRegister(books{db, fees})
}

// books reads only what is open, through indexes, so a scrape does not grow with the history of trade.
type books struct {
	db   *store.DB
	fees *budget.FeeMeter
}

func (books) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{held, feesToday, backlog, worldEvents} {
		out <- desc
	}
}

func (b books) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), readWait)
	defer cancel()
	var (
		inFlight, fees money.Amount
		unrecorded     int64
		worlds         []world.RulesSize
	)
	err := b.db.View(ctx, func(db *gorm.DB) (err error) {
		if inFlight, err = buyer.Held(db, ""); err != nil {
			return err
		}
		if unrecorded, err = hire.Unrecorded(db); err != nil {
			return err
		}
		if fees, err = budget.Used(db, b.fees.Limit().Scope); err != nil {
			return err
		}
		worlds, err = world.LiveSizes(db, cityhost.Name)
		return err
	})
	if err != nil {
		out <- prometheus.NewInvalidMetric(held, err)
		return
	}
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	gauge(held, whole(inFlight))
	gauge(backlog, float64(unrecorded))
	gauge(feesToday, whole(fees))
	for _, w := range worlds {
		gauge(worldEvents, float64(w.Events), w.Rules)
	}
}
