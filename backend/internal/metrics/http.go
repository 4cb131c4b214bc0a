package metrics

import (
	"context"
	"net/http"

	"github.com/prometheus/client_golang/prometheus/promhttp"
)

type routeKey struct{}

// Count counts a handler's requests. Those that it does not name with NameRoute share the route "other".
func (m *Metrics) Count(next http.Handler) http.Handler {
	route := promhttp.WithLabelFromCtx("route", func(ctx context.Context) string { return *ctx.Value(routeKey{}).(*string) })
	counted := promhttp.InstrumentHandlerCounter(m.requests, promhttp.InstrumentHandlerDuration(m.requestTimes, next, route), route)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		counted.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), routeKey{}, new("other"))))
	})
}

// NameRoute says which of the node's patterns a request has matched. Never give it the request's own path.
func NameRoute(r *http.Request, pattern string) {
	if name, ok := r.Context().Value(routeKey{}).(*string); ok && pattern != "" {
		*name = pattern
	}
}
