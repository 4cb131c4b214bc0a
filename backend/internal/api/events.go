package api

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gin-gonic/gin"

	"souk/backend/internal/apidoc"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/platform/safehttp"
)

// maxSessionStreams is several readers for each query that can be running.
const maxSessionStreams = 1024

func (s *MarketRoutes) eventsRoute() {
	event := apidoc.SchemaOf(s.publicAPI.OpenAPI().Components.Schemas, session.Event{})
	s.plainRoute(huma.Operation{
		OperationID: "events", Path: "/api/events/{sessionId}",
		Summary:    "Follow one of your sessions as server-sent events, up to the one of type complete",
		Parameters: []*huma.Param{{Name: "Last-Event-ID", In: "header", Schema: apidoc.Text()}},
	}, &huma.Response{Description: "Each event's data", Content: apidoc.Content("text/event-stream", event)},
		maxOpen("event streams open", maxSessionStreams), s.events)
}

// events returns an error only before the stream has begun. After that, a reader who is cut off asks again.
func (s *MarketRoutes) events(c *gin.Context) error {
	ctx, id := c.Request.Context(), c.Param("sessionId")
	last, err := strconv.ParseInt(c.GetHeader("Last-Event-ID"), 10, 64)
	if err != nil && c.GetHeader("Last-Event-ID") != "" {
		return wire.Errorf(http.StatusBadRequest, "Last-Event-ID must be the id of an event")
	}
	found, err := s.readSession(ctx, id)
	if err != nil {
		return err
	}
	if found.Status != session.Running {
		if left, err := s.Journal.After(ctx, id, last); err != nil || len(left) == 0 {
			c.Status(http.StatusNoContent) // Which tells a browser not to connect again.
			return err
		}
	}
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	hangUpOn := func(err error) {
		if err != nil {
			hangUp()
		}
	}
	startStream(c.Writer)
	_, _ = s.tail(ctx, found, last,
		func(event session.Event) { hangUpOn(sendEvent(c.Writer, event.ID, event)) },
		func() { hangUpOn(safehttp.Send(c.Writer, []byte(safehttp.KeepAlive))) })
	return nil
}

// follow is the event stream for a caller inside the process.
func (s *MarketRoutes) follow(ctx context.Context, id string, after int64, each func(session.Event)) (session.Session, error) {
	found, err := s.readSession(ctx, id)
	if err != nil {
		return found, err
	}
	return s.tail(ctx, found, after, each, func() {})
}

// tail passes on a session's events after the given id as they are stored, and returns the session once it has ended.
// It calls idle whenever a keep-alive is due. The event stream, MCP and the chat all read through it.
func (s *MarketRoutes) tail(ctx context.Context, found session.Session, after int64, each func(session.Event), idle func()) (session.Session, error) {
	reader := s.Journal.Follow(found.ID)
	defer reader.Close()
	for {
		stopping := s.Life.Err() != nil // Before the read, so that a session that ends as the node stops is still reported.
		events, err := reader.After(ctx, after)
		if err != nil {
			return found, err
		}
		for _, event := range events {
			if ctx.Err() != nil {
				return found, ctx.Err()
			}
			if event.Type == session.EventComplete {
				if found, err = s.readSession(ctx, found.ID); err != nil {
					return found, err
				}
				event.Session = &found
			}
			after = event.ID
			each(event)
		}
		if found.Status != session.Running {
			return found, nil
		} else if stopping {
			return found, errStopping
		}
		select {
		case <-reader.Changed():
		case <-s.Life.Done():
			reader.Recheck()
		case <-time.After(safehttp.KeepAliveEvery):
			reader.Recheck()
			idle()
		case <-ctx.Done():
			return found, ctx.Err()
		}
	}
}
