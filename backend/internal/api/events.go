package api

import (
	"net/http"
	"reflect"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gin-gonic/gin"
	"golang.org/x/sync/semaphore"

	"souk/internal/model/session"
	"souk/internal/model/wire"
)

const (
	// keepAlive is often enough that proxies leave a quiet stream open.
	keepAlive = 15 * time.Second
	// maxSessionStreams is several readers for each query that can be running.
	maxSessionStreams = 1024
)

func (s *Server) eventsRoute(api huma.API, group *gin.RouterGroup) {
	streams := semaphore.NewWeighted(maxSessionStreams)
	group.GET("/api/events/:sessionId", func(c *gin.Context) {
		if !streams.TryAcquire(1) {
			s.abort(c, wire.Errorf(http.StatusServiceUnavailable, "too many event streams are open"))
			return
		}
		defer streams.Release(1)
		s.abort(c, s.events(c))
	})
	text := &huma.Schema{Type: huma.TypeString}
	api.OpenAPI().AddOperation(&huma.Operation{
		OperationID: "events", Method: http.MethodGet, Path: "/api/events/{sessionId}", Security: needsKey,
		Summary: "Follow one of your sessions as server-sent events, up to the one of type complete",
		Parameters: []*huma.Param{
			{Name: "sessionId", In: "path", Required: true, Schema: text},
			{Name: "Last-Event-ID", In: "header", Schema: text},
		},
		Responses: map[string]*huma.Response{"200": {Description: "Each event's data", Content: map[string]*huma.MediaType{
			"text/event-stream": {Schema: api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[session.Event](), true, "")},
		}}},
	})
}

// events returns an error only before the stream has begun. After that, a reader who is cut off asks again.
func (s *Server) events(c *gin.Context) error {
	ctx, id := c.Request.Context(), c.Param("sessionId")
	last, err := strconv.ParseInt(c.GetHeader("Last-Event-ID"), 10, 64)
	if err != nil && c.GetHeader("Last-Event-ID") != "" {
		return wire.Errorf(http.StatusBadRequest, "Last-Event-ID must be the id of an event")
	}
	changed, stop := s.Journal.Watch(id)
	defer stop()
	first, err := s.readSession(ctx, id)
	if err != nil {
		return err
	}
	if first.Status != session.Running {
		if left, err := s.Journal.After(ctx, id, last); err != nil || len(left) == 0 {
			c.Status(http.StatusNoContent) // Which tells a browser not to connect again.
			return err
		}
	}
	out := newStream(c.Writer)
	for final := first.Status != session.Running; ; {
		events, err := s.Journal.After(ctx, id, last)
		if err != nil {
			return nil
		}
		for _, event := range events {
			if event.Type == session.EventComplete {
				whole, err := s.readSession(ctx, id)
				if err != nil {
					return nil
				}
				event.Session, final = &whole, true
			}
			last = event.ID
			out.send(strconv.FormatInt(event.ID, 10), event)
		}
		if final || out.broken {
			return nil
		}
		select {
		case <-changed:
		case <-time.After(keepAlive):
			out.write(": still here\n\n")
		case <-s.Life.Done():
			final = true // One more look, so that a session that has just ended is seen to.
		case <-ctx.Done():
			return nil
		}
	}
}
