package api

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gin-gonic/gin"

	"souk/backend/internal/plazaapi"
	"souk/internal/audit/receipt"
	"souk/internal/chain/stellarrpc"
	"souk/internal/games/world"
	"souk/internal/market/disputes"
	"souk/internal/market/hire"
	"souk/internal/market/trials"
	"souk/internal/market/trust"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/platform/store"
)

var (
	errNoRoute  = wire.Errorf(http.StatusNotFound, "no such route; see /api/docs")
	errStopping = wire.Errorf(http.StatusServiceUnavailable, "the node is stopping")
)

// statuses has the errors whose whole text any caller may read.
var statuses = []struct {
	status int
	errors []error
}{
	{http.StatusGone, []error{session.ErrDeleted}},
	{http.StatusNotFound, []error{session.ErrNotFound, session.ErrNoFile, session.ErrNoTable, disputes.ErrNotFound, world.ErrNotFound}},
	{http.StatusBadRequest, []error{
		session.ErrUnknownAgent, session.ErrUnreadable, session.ErrBadWebhook, trials.ErrNoSuchAnswer, trials.ErrWhichAnswer,
		trust.ErrUnknownSubject, trust.ErrNotOnList, trust.ErrOwnerBanned,
	}},
	{http.StatusForbidden, []error{world.ErrSealed}},
	{http.StatusConflict, []error{
		session.ErrKeyReused, session.ErrNotDeletable, session.ErrUnusable, receipt.ErrRunning, hire.ErrNoEscrow, trials.ErrDisputed,
		disputes.ErrRefused,
	}},
	{http.StatusTooManyRequests, []error{session.ErrBusy}},
}

// explain maps an error to what its caller may know of it.
func (s *Router) explain(ctx context.Context, err error) *wire.Error {
	if refused, ok := errors.AsType[*wire.Error](err); ok {
		return refused
	}
	for _, known := range statuses {
		if slices.ContainsFunc(known.errors, func(target error) bool { return errors.Is(err, target) }) {
			return wire.Errorf(known.status, "%v", err)
		}
	}
	switch {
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

// abort ends a request with an error's refusal. It does nothing if there is no error.
func (s *Router) abort(c *gin.Context, err error) {
	if err != nil {
		s.explain(c.Request.Context(), err).Write(c.Writer)
		c.Abort()
	}
}

// Refuse writes an error in the shape that its route's clients expect.
func Refuse(w http.ResponseWriter, r *http.Request, refused *wire.Error) {
	if strings.HasPrefix(r.URL.Path, plazaapi.Prefix) || r.URL.Path == "/api/agent" || strings.HasPrefix(r.URL.Path, "/api/agent/") {
		plazaapi.Refuse(w, refused.Status, refused.Message)
		return
	}
	refused.Write(w)
}

// withRetryAfter adds the header that wire.Error.Write would, for a refusal that huma writes instead.
func withRetryAfter(refused *wire.Error) error {
	if refused.Status != http.StatusTooManyRequests && refused.Status != http.StatusServiceUnavailable {
		return refused
	}
	return huma.ErrorWithHeaders(refused, http.Header{"Retry-After": {"1"}})
}

// newError gives huma's own refusals the shape of ours.
func newError(status int, message string, causes ...error) huma.StatusError {
	if status == http.StatusUnprocessableEntity {
		status = http.StatusBadRequest
	}
	for _, cause := range causes[:min(len(causes), 3)] {
		if detail, ok := errors.AsType[*huma.ErrorDetail](cause); ok { // Its own text repeats the whole value.
			message += ": " + detail.Message + " (" + detail.Location + ")"
		}
	}
	return &wire.Error{Status: status, Message: strings.Replace(message, "validation failed", "bad request", 1)}
}

// recoverPanic replaces gin's recovery, which swallows http.ErrAbortHandler. A relayed reply that was cut short would
// then look complete.
func (s *Router) recoverPanic(c *gin.Context) {
	defer func() {
		switch cause := recover(); cause {
		case nil:
		case http.ErrAbortHandler:
			panic(cause)
		default:
			s.Log.Error("a route panicked", "path", c.FullPath(), "cause", cause)
			s.abort(c, wire.ErrFailed)
		}
	}()
	c.Next()
}
