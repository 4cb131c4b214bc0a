package api

import (
	"crypto/subtle"
	"net/http"

	"github.com/gin-gonic/gin"

	"souk/backend/internal/access"
	"souk/internal/model/wire"
)

func (s *Router) metricsRoute() {
	s.engine.GET("/metrics", func(c *gin.Context) { s.abort(c, s.authorizeScrape(c.Request)) }, gin.WrapH(s.Metrics.Handler(s.Log)))
}

// authorizeScrape keeps the metrics from workers, who could use them to tell trials from users' jobs. An API key is not
// enough, since a worker's operator may have one.
func (s *Router) authorizeScrape(r *http.Request) error {
	if key := s.Settings.MetricsKey; key != "" && subtle.ConstantTimeCompare([]byte(access.SecretOf(r)), []byte(key)) == 1 {
		return nil
	}
	caller, err := s.Auth.Identify(r)
	if err != nil || caller.Owner || caller.MaySpend && caller.KeyID == "" && s.Settings.MetricsKey == "" {
		return err
	}
	return wire.Errorf(http.StatusUnauthorized, "the metrics need the node's --metrics-key, as Authorization: Bearer KEY")
}
