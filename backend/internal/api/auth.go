package api

import (
	"context"
	"net/http"

	"github.com/gin-gonic/gin"

	"souk/backend/internal/access"
	"souk/internal/model/wire"
)

// audience is who may call a route.
type audience int

const (
	anyone audience = iota
	// spender is whoever may spend the node's money.
	spender
	// owner is whoever can read the data folder.
	owner
	// arbiter is the owner, and a browser to which the owner has given the pass for disputes.
	arbiter
)

type callerKey struct{}

func callerOf(ctx context.Context) access.Caller {
	caller, _ := ctx.Value(callerKey{}).(access.Caller)
	return caller
}

func (s *Router) identify(c *gin.Context) {
	s.abort(c, s.authenticate(c))
}

// authenticate puts the caller in the request's context, or gives the reason to refuse it.
func (s *Router) authenticate(c *gin.Context) error {
	setSafeHeaders(c)
	if origin := c.GetHeader("Origin"); s.Auth.SharesWith(origin) {
		c.Header("Access-Control-Allow-Origin", origin)
		c.Header("Access-Control-Allow-Methods", "GET, POST, DELETE")
		c.Header("Access-Control-Allow-Headers", "Authorization, Content-Type, Idempotency-Key, Last-Event-ID, "+
			"X-Game-URL, X-Game-Password, X-Player-Secret, X-Player-Id, X-Player-Name")
	}
	caller, err := s.Auth.Identify(c.Request)
	c.Request = c.Request.WithContext(context.WithValue(c.Request.Context(), callerKey{}, caller))
	return err
}

func setSafeHeaders(c *gin.Context) {
	c.Header("Cache-Control", "no-store")
	c.Header("X-Content-Type-Options", "nosniff")
}

func (s *Router) authorize(r *http.Request, who audience) error {
	caller := callerOf(r.Context())
	if who == owner && !caller.Owner || who == arbiter && !s.mayEndDisputes(r.Context()) {
		return wire.Errorf(http.StatusForbidden, "only commands run on the node's own data folder may do this")
	}
	if err := access.CheckContentType(r); err != nil {
		return err
	}
	caller.MaySpend = caller.MaySpend || who == arbiter
	return s.Auth.AdmitSpending(caller)
}

// mayEndDisputes lets the demo's visitors play the arbiter while it has no keys, and so no one's secrets.
func (s *Router) mayEndDisputes(ctx context.Context) bool {
	caller := callerOf(ctx)
	return caller.Owner || caller.EndsDisputes || s.isDemo && caller.MaySpend && caller.KeyID == ""
}
