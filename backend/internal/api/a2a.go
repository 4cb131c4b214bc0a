package api

import (
	"context"
	"mime"
	"net/http"
	"net/url"

	"github.com/gin-gonic/gin"

	"souk/backend/internal/a2amarket"
	"souk/backend/internal/access"
	"souk/internal/chain/registry"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/platform/safehttp"
)

// MountA2A adds the market as an A2A agent.
func (s *MarketRoutes) MountA2A(publicURL string) {
	// A node that knows of no public address names the one by which it was called, which identify has checked.
	baseURL := func(r *http.Request) string {
		if public, err := url.Parse(publicURL); s.Settings.PublicURL != "" || err == nil && !safehttp.IsLoopback(public.Hostname()) {
			return publicURL
		}
		return wire.CalledAt(r)
	}
	s.identified.GET(a2amarket.CardPath, func(c *gin.Context) { s.abort(c, s.agentCard(c, baseURL(c.Request))) })
	s.identified.OPTIONS(a2amarket.Path, func(c *gin.Context) {
		c.Header("Access-Control-Allow-Headers", "Authorization, Content-Type, A2A-Version, A2A-Extensions")
		c.Status(http.StatusNoContent)
	})
	s.identified.POST(a2amarket.Path, maxOpen("A2A calls open", maxSessionStreams), func(c *gin.Context) {
		switch kind, _, _ := mime.ParseMediaType(c.GetHeader("Content-Type")); {
		case !callerOf(c.Request.Context()).MaySpend:
			s.abort(c, access.ErrNeedsKey)
		case kind != "application/json" && kind != "application/a2a+json":
			s.abort(c, wire.Errorf(http.StatusUnsupportedMediaType, "send the body with Content-Type: application/json"))
		default:
			a2amarket.Handler(a2aAPI{inProcessAPI{s: s}}, baseURL(c.Request), s.Log).ServeHTTP(c.Writer, c.Request)
		}
	})
}

func (s *MarketRoutes) agentCard(c *gin.Context, baseURL string) error {
	ctx := c.Request.Context()
	caller := callerOf(ctx)
	if err := s.Auth.AdmitCostlyRead(caller); err != nil {
		return err
	}
	found, err := s.Manager.Offers(ctx, s.snapshot(ctx), wire.OfferSearch{Limit: a2amarket.MaxSkills}, func(registry.Agent) bool { return true })
	if err == nil {
		c.JSON(http.StatusOK, a2amarket.Card(baseURL, found.Offers, !caller.MaySpend || access.SecretOf(c.Request) != ""))
	}
	return err
}

// a2aAPI implements a2amarket.Market with the API's own functions, so that the same rules hold.
type a2aAPI struct {
	inProcessAPI
}

func (n a2aAPI) Admit(ctx context.Context) error {
	return n.authorize(ctx)
}

func (n a2aAPI) SubmitTurn(ctx context.Context, key string, query wire.Query, turn session.Turn) error {
	request, err := readRequest(callerOf(ctx), &queryInput{Key: key, Body: query})
	if err == nil {
		request.Turn = turn
		_, err = n.s.submit(ctx, request)
	}
	return err
}

func (n a2aAPI) Turns(ctx context.Context, search session.TurnSearch) ([]session.StoredTurn, error) {
	return n.s.Manager.Turns(ctx, callerOf(ctx).KeyID, search)
}

func (n a2aAPI) CountTasks(ctx context.Context, contextID string) (int, error) {
	if err := n.s.Auth.AdmitCostlyRead(callerOf(ctx)); err != nil { // It may read all of the caller's tasks.
		return 0, err
	}
	return n.s.Manager.CountTasks(ctx, callerOf(ctx).KeyID, contextID)
}

func (n a2aAPI) Dismiss(ctx context.Context, id string) error {
	if _, err := n.s.readSession(ctx, id); err != nil {
		return err
	}
	return n.s.Manager.Dismiss(ctx, id)
}
