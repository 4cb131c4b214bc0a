package client

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/tmaxmax/go-sse"

	"souk/internal/model/session"
	"souk/internal/platform/ctxsync"
)

// longestSilence is three of the node's keep-alives.
const longestSilence = 45 * time.Second

var errSilent = errors.New("its event stream fell silent")

// Follow passes on a session's events after the given id, and returns the session once it has ended. While the node has
// no stream to spare, it polls the session instead. It does not reconnect: after ErrGone, a follow.Follower resumes it.
func (c *Client) Follow(ctx context.Context, id string, after int64, each func(session.Event)) (ended session.Session, err error) {
	err = ctxsync.Retry(ctx, ctxsync.Polling(), func() (bool, error) {
		if ended, err = c.stream(ctx, id, after, each); !isBusy(err) {
			return false, err
		}
		ended, err = c.Session(ctx, id)
		return err == nil && ended.Status == session.Running, err
	})
	return ended, err
}

func isBusy(err error) bool {
	return Status(err) == http.StatusTooManyRequests || Status(err) == http.StatusServiceUnavailable
}

func (c *Client) stream(ctx context.Context, id string, after int64, each func(session.Event)) (session.Session, error) {
	stream, hangUp := context.WithCancel(ctx)
	defer hangUp()
	silence := time.AfterFunc(longestSilence, hangUp)
	defer silence.Stop()
	body, err := c.open(stream, Request{
		Method: http.MethodGet, Path: "/api/events/" + url.PathEscape(id),
		Header: http.Header{"Last-Event-Id": {strconv.FormatInt(after, 10)}},
	})
	if stream.Err() != nil {
		return session.Session{}, c.gone(ctx, errSilent)
	} else if err != nil {
		return session.Session{}, err
	}
	defer body.Close()
	cause := io.ErrUnexpectedEOF
	for message, err := range sse.Read(watchdogReader{body, silence}, &sse.ReadConfig{MaxEventSize: maxReplyBytes}) {
		var event session.Event
		if err == nil {
			err = json.Unmarshal([]byte(message.Data), &event)
		}
		if err != nil {
			cause = err
			break
		}
		each(event)
		if event.Type == session.EventComplete && event.Session != nil {
			return *event.Session, nil
		}
	}
	if stream.Err() != nil {
		cause = errSilent
	}
	return session.Session{}, c.gone(ctx, cause)
}

// watchdogReader restarts a timer whenever bytes arrive. Keep-alives are comments, which the parser does not report.
type watchdogReader struct {
	io.Reader
	silence *time.Timer
}

func (w watchdogReader) Read(into []byte) (int, error) {
	defer w.silence.Reset(longestSilence)
	return w.Reader.Read(into)
}
