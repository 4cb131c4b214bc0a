package client

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"souk/internal/model/session"
)

// longestSilence is three of the node's keep-alives.
const longestSilence = 45 * time.Second

var errSilent = errors.New("its event stream fell silent")

// Follow passes on a session's events after the given id, and returns the session when it has ended.
// After ErrGone, call it again with the last id seen.
func (c *Client) Follow(ctx context.Context, id string, after int64, each func(session.Event)) (session.Session, error) {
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
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, maxReplyBytes)
	for lines.Scan() {
		silence.Reset(longestSilence)
		data, ok := bytes.CutPrefix(lines.Bytes(), []byte("data:"))
		if !ok {
			continue
		}
		var event session.Event
		if err := json.Unmarshal(data, &event); err != nil {
			return session.Session{}, c.gone(ctx, fmt.Errorf("an event was cut short: %w", err))
		}
		each(event)
		if event.Type == session.EventComplete && event.Session != nil {
			return *event.Session, nil
		}
	}
	if stream.Err() != nil {
		return session.Session{}, c.gone(ctx, errSilent)
	}
	return session.Session{}, c.gone(ctx, cmp.Or(lines.Err(), io.ErrUnexpectedEOF))
}
