package api

import (
	"context"
	"net/http"

	"github.com/gin-gonic/gin"

	"souk/backend/internal/admission"
	"souk/backend/internal/hosting"
	"souk/internal/market/gateway"
	"souk/internal/model/capability"
	"souk/internal/model/wire"
	"souk/x402"
)

// Workers are those that the node hosts behind its paywall.
type Workers struct {
	Host      *hosting.Host
	Admission *admission.Controller
}

// MountWorkers adds the paid routes. The city's workers are relayed while another node writes the worlds.
func (s *Router) MountWorkers(workers Workers, worlds Worlds) {
	relayCity := func(c *gin.Context) {
		if capability.IsCity(c.Param("capability")) {
			worlds.relayToWriter(c)
		}
	}
	serve := func(c *gin.Context) { s.sell(workers, c.Writer, c.Request, c.Param("capability"), c.Param("id")) }
	onlyPreflights := func(c *gin.Context) {
		if !gateway.IsPreflight(c.Request) {
			s.abort(c, wire.Errorf(http.StatusMethodNotAllowed, "POST the job's input, as a JSON object"))
		}
	}
	for _, path := range []string{"/agents/:capability", "/agents/:capability/:id"} {
		s.engine.POST(path, relayCity, serve)
		s.engine.OPTIONS(path, onlyPreflights, relayCity, serve)
	}
}

// sell passes a request through admission control to the paywall. Both HTTP and MCP calls come this way.
func (s *Router) sell(workers Workers, w http.ResponseWriter, r *http.Request, wanted, id string) {
	release, refused := workers.Admission.Admit(r, wanted)
	if refused != nil {
		s.Metrics.SaleRefused(refused.Status == http.StatusServiceUnavailable)
		refused.Write(w)
		return
	}
	defer release()
	workers.Host.Serve(w, r, wanted, id)
}

// MountFacilitator adds x402's facilitator API. feesReserved says that the node pays no more of others' fees today.
func (s *Router) MountFacilitator(facilitator x402.Facilitator, feesReserved func(ctx context.Context, sales int) bool) {
	serve := gin.WrapH(x402.FacilitatorHandler(facilitator))
	checkFees := func(c *gin.Context) {
		if feesReserved(c.Request.Context(), 1) {
			s.abort(c, admission.ErrFeesReserved)
		}
	}
	limitRate := func(c *gin.Context) { s.abort(c, s.Auth.AdmitCostlyRead(callerOf(c.Request.Context()))) }
	s.engine.GET("/facilitator/supported", serve)
	s.identified.POST("/facilitator/verify", limitRate, checkFees, serve)
	s.identified.POST("/facilitator/settle", func(c *gin.Context) { s.abort(c, s.authorize(c.Request, spender)) }, checkFees, serve)
}
