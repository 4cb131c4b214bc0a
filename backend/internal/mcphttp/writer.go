package mcphttp

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"sync"
	"time"

	"souk/internal/platform/safehttp"
)

var errFinished = errors.New("the request has ended")

// writer gives each write a deadline, and lets keep-alives share a stream with the SDK, which writes an event at a time.
type writer struct {
	w http.ResponseWriter
	// header is the SDK's own until its first write, since a keep-alive may send the real one at any time.
	header       http.Header
	beforeHeader func()

	mu                sync.Mutex
	started, finished bool
	// reframe says that the SDK is answering in plain JSON on what has already become a stream.
	reframe bool
	ticker  *time.Timer
}

func newWriter(w http.ResponseWriter) *writer {
	return &writer{w: w, header: http.Header{}, beforeHeader: func() {}}
}

func (w *writer) Header() http.Header {
	return w.header
}

func (w *writer) WriteHeader(status int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.reframe = w.started && w.header.Get("Content-Type") == "application/json"
	w.start(status)
}

func (w *writer) start(status int) {
	if !w.started && !w.finished {
		w.beforeHeader()
		w.sendHeader(status, w.header)
	}
}

func (w *writer) sendHeader(status int, header http.Header) {
	w.started = true
	maps.Copy(w.w.Header(), header)
	w.w.Header().Set("X-Accel-Buffering", "no")
	w.w.WriteHeader(status)
}

func (w *writer) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.start(http.StatusOK)
	if w.reframe {
		return len(data), w.send(fmt.Appendf(nil, "event: message\ndata: %s\n\n", data))
	}
	return len(data), w.send(data)
}

// Flush has nothing left to do.
func (w *writer) Flush() {}

func (w *writer) Unwrap() http.ResponseWriter {
	return w.w
}

func (w *writer) send(data []byte) error {
	if w.finished {
		return errFinished
	}
	return safehttp.Send(w.w, data)
}

// keepAlive writes comments until finish, and calls hangUp if the reader has gone.
func (w *writer) keepAlive(every time.Duration, hangUp func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.ticker = time.AfterFunc(every, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.finished {
			return
		}
		if !w.started {
			w.sendHeader(http.StatusOK, http.Header{"Content-Type": {"text/event-stream"}})
		}
		if w.w.Header().Get("Content-Type") != "text/event-stream" {
			return
		}
		if w.send([]byte(safehttp.KeepAlive)) != nil {
			hangUp()
			return
		}
		w.ticker.Reset(every)
	})
}

// finish keeps late writers off a connection that the server has taken back.
func (w *writer) finish() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.finished = true
	_ = http.NewResponseController(w.w).SetWriteDeadline(time.Now().Add(safehttp.SendTimeout)) // For what the server has yet to flush.
	if w.ticker != nil {
		w.ticker.Stop()
	}
}
