package api

import "net/http"

// withGames puts the worlds' routes in front of the market's.
func (s *Server) withGames(market http.Handler) http.Handler {
	if s.Games == nil {
		return market
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, pattern := s.Games.Handler(r); pattern == "" {
			market.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		if err := s.Gate.CheckSite(r); err != nil {
			s.explain(r.Context(), err).Write(w)
			return
		}
		s.Games.ServeHTTP(w, r)
	})
}
