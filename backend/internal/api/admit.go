package api

import (
	"crypto/subtle"
	"net/http"

	"souk/backend/internal/access"
	"souk/internal/model/wire"
)

// sell is the way in to the hosted workers, by any door.
func (s *Server) sell(w http.ResponseWriter, r *http.Request, capability, id string) {
	leave, refused := s.Door.Admit(r, capability)
	if refused != nil {
		s.Metrics.SaleRefused(refused.Status == http.StatusServiceUnavailable)
		refused.Write(w)
		return
	}
	defer leave()
	s.Host.Serve(w, r, capability, id)
}

// admitScraper keeps the metrics from workers, who could tell trials from users' jobs by them. An API key is not enough,
// since a worker's operator may have one.
func (s *Server) admitScraper(r *http.Request) error {
	if key := s.Settings.MetricsKey; key != "" && subtle.ConstantTimeCompare([]byte(access.SecretOf(r)), []byte(key)) == 1 {
		return nil
	}
	caller, err := s.Gate.Identify(r)
	if err != nil || caller.Owner || caller.MaySpend && caller.KeyID == "" && s.Settings.MetricsKey == "" {
		return err
	}
	return wire.Errorf(http.StatusUnauthorized, "the metrics need the node's --metrics-key, as Authorization: Bearer KEY")
}
