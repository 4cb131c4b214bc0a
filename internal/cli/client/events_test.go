package client

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"souk/internal/model/session"
	"souk/internal/testkit/expect"
)

// slowStream answers with its chunks, one every so often, and ends the body if the request is cancelled.
type slowStream struct {
	every  time.Duration
	chunks []string
}

func (s slowStream) RoundTrip(r *http.Request) (*http.Response, error) {
	body, sender := io.Pipe()
	go func() {
		defer sender.Close()
		for _, chunk := range s.chunks {
			select {
			case <-time.After(s.every):
				_, _ = io.WriteString(sender, chunk)
			case <-r.Context().Done():
				return
			}
		}
	}()
	return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
}

func TestFollowReadsTheEventStream(t *testing.T) {
	const keepAlive, step = ": still here\n\n", "id: 1\ndata: {\"type\":\"step\"}\n\n"
	answer := strings.Repeat("a", 200<<10) // Beyond the library's default bound on an event.
	complete := "id: 2\ndata: {\"type\":\"complete\",\"session\":{\"answer\":\"" + answer + "\"}}\n\n"
	for name, c := range map[string]struct {
		stream slowStream
		events int
		gone   bool
	}{
		"whole":         {slowStream{0, []string{step, complete}}, 2, false},
		"kept alive":    {slowStream{longestSilence / 3, []string{keepAlive, keepAlive, keepAlive, keepAlive, complete}}, 1, false},
		"ended early":   {slowStream{0, []string{step}}, 1, true},
		"cut mid-event": {slowStream{0, []string{step, complete[:100]}}, 1, true},
		"silent":        {slowStream{2 * longestSilence, []string{complete}}, 0, true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				node, events := &Client{URL: "http://127.0.0.1", HTTP: &http.Client{Transport: c.stream}}, 0
				ended, err := node.Follow(t.Context(), "s", 0, func(session.Event) { events++ })
				expect.Equal(t, "events", events, c.events)
				expect.Equal(t, "gone", errors.Is(err, ErrGone), c.gone)
				expect.Equal(t, "answered", ended.Answer == answer, !c.gone)
			})
		})
	}
}
