package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humagin"
	"github.com/gin-gonic/gin"

	"souk/backend/internal/apidoc"
	"souk/backend/internal/routing"
	"souk/internal/platform/quota"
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

// maxOpen is middleware that bounds a route's requests in progress. One caller may have a quarter of them.
func maxOpen(what string, total int64) gin.HandlerFunc {
	open := quota.New(what, total, total/4)
	return func(c *gin.Context) {
		release, refused := open.Acquire(callerOf(c.Request.Context()).Name(), 1)
		if refused != nil {
			Refuse(c.Writer, c.Request, refused)
			c.Abort()
			return
		}
		defer release()
		c.Next()
	}
}

// plainRoute adds a GET that writes its own reply, such as a stream or a file. The handler may fail only before it writes.
func (s *Router) plainRoute(operation huma.Operation, reply *huma.Response, limit gin.HandlerFunc, handle func(*gin.Context) error) {
	s.identified.GET(routing.Path(operation.Path), limit, func(c *gin.Context) { s.abort(c, handle(c)) })
	operation.Method, operation.Security, operation.Responses = http.MethodGet, needsKey, map[string]*huma.Response{"200": reply}
	operation.Parameters = append(apidoc.PathParameters(operation.Path), operation.Parameters...)
	s.publicAPI.OpenAPI().AddOperation(&operation)
}
