package api

import (
	"context"
	"errors"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humagin"
	"github.com/gin-gonic/gin"

	"souk/backend/internal/access"
	"souk/internal/chain/stellarrpc"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/platform/quota"
	"souk/internal/platform/store"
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

// body is a route's JSON request or reply.
type body[T any] struct {
	Body T
}

// route adds an operation whose errors become refusals with a status.
func route[In, Out any](s *Router, who audience, operation huma.Operation, handle func(context.Context, *In) (Out, error)) {
	if who != anyone {
		operation.Security = needsKey
		operation.Middlewares = huma.Middlewares{func(ctx huma.Context, next func(huma.Context)) {
			c := humagin.Unwrap(ctx)
			s.abort(c, s.authorize(c.Request, who))
			if !c.IsAborted() {
				next(ctx)
			}
		}}
	}
	operation.BodyReadTimeout = -1 // The listener has read the body.
	api := s.publicAPI
	if who == owner || who == arbiter {
		api = s.ownerAPI
	}
	huma.Register(api, operation, func(ctx context.Context, in *In) (*body[Out], error) {
		out, err := handle(ctx, in)
		if err != nil {
			return nil, withRetryAfter(s.explain(ctx, err))
		}
		return &body[Out]{out}, nil
	})
}

// withRetryAfter adds the header that wire.Error.Write would, for a refusal that huma writes instead.
func withRetryAfter(refused *wire.Error) error {
	if refused.Status != http.StatusTooManyRequests && refused.Status != http.StatusServiceUnavailable {
		return refused
	}
	return huma.ErrorWithHeaders(refused, http.Header{"Retry-After": {"1"}})
}

// within is middleware that holds a place in a quota for as long as its request lasts.
func (s *Router) within(places *quota.Quota) gin.HandlerFunc {
	return func(c *gin.Context) {
		release, refused := places.Acquire(callerOf(c.Request.Context()).Name(), 1)
		if refused != nil {
			Refuse(c.Writer, c.Request, refused)
			c.Abort()
			return
		}
		defer release()
		c.Next()
	}
}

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
	caller.MaySpend = caller.MaySpend || who == arbiter
	return s.Auth.AdmitSpending(r, caller)
}

// abort ends a request with an error's refusal. It does nothing if there is no error.
func (s *Router) abort(c *gin.Context, err error) {
	if err != nil {
		s.explain(c.Request.Context(), err).Write(c.Writer)
		c.Abort()
	}
}

// explain maps an error to what its caller may know of it.
func (s *Router) explain(ctx context.Context, err error) *wire.Error {
	if refused, ok := errors.AsType[*wire.Error](err); ok {
		return refused
	}
	switch {
	case errors.Is(err, session.ErrDeleted):
		return wire.Errorf(http.StatusGone, "%v", err)
	case errors.Is(err, session.ErrNotFound), errors.Is(err, session.ErrNoFile), errors.Is(err, session.ErrNoTable):
		return wire.Errorf(http.StatusNotFound, "%v", err)
	case errors.Is(err, session.ErrUnknownAgent), errors.Is(err, session.ErrUnreadable), errors.Is(err, session.ErrBadWebhook):
		return wire.Errorf(http.StatusBadRequest, "%v", err)
	case errors.Is(err, session.ErrKeyReused), errors.Is(err, session.ErrNotDeletable), errors.Is(err, session.ErrUnusable):
		return wire.Errorf(http.StatusConflict, "%v", err)
	case errors.Is(err, session.ErrBusy):
		return wire.Errorf(http.StatusTooManyRequests, "%v", err)
	case errors.Is(err, stellarrpc.ErrUnreachable):
		return wire.Errorf(http.StatusBadGateway, "%v", stellarrpc.ErrUnreachable)
	case ctx.Err() != nil || s.Life.Err() != nil || s.DB.Membership().Err() != nil:
		return errStopping
	case s.DB.Shared() && store.IsOutage(err):
		s.Log.Warn("a request was cut off", "error", err)
		return wire.Errorf(http.StatusServiceUnavailable, "the node's database is away; try again shortly")
	case callerOf(ctx).Owner:
		return wire.Errorf(http.StatusInternalServerError, "%v", err)
	}
	s.Log.Error("a request failed", "error", err)
	return wire.ErrFailed
}

var errStopping = wire.Errorf(http.StatusServiceUnavailable, "the node is stopping")
