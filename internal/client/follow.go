package client

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"souk/internal/session"
)

// Follow passes on a session's events after the given id, and returns the session when it has ended.
// After ErrGone, call it again with the last id seen.
func (c *Client) Follow(ctx context.Context, id string, after int64, each func(session.Event)) (session.Session, error) {
	body, err := c.open(ctx, Request{
		Method: http.MethodGet, Path: "/api/events/" + url.PathEscape(id),
		Header: http.Header{"Last-Event-Id": {strconv.FormatInt(after, 10)}},
	})
	if err != nil {
		return session.Session{}, err
	}
	defer body.Close()
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, maxReplyBytes)
	for lines.Scan() {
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
	return session.Session{}, c.gone(ctx, cmp.Or(lines.Err(), io.ErrUnexpectedEOF))
}
