package api

import (
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"souk/internal/platform/safehttp"
)

// writeTimeout drops a reader who has stopped reading.
const writeTimeout = 10 * time.Second

// stream writes server-sent events. After a failed write it calls hangUp, and writes nothing more.
type stream struct {
	w      http.ResponseWriter
	hangUp func()
	broken bool
}

func newStream(w http.ResponseWriter, hangUp func()) *stream {
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	w.WriteHeader(http.StatusOK)
	out := &stream{w: w, hangUp: hangUp}
	out.write("")
	return out
}

func (s *stream) send(id string, data any) {
	encoded, err := json.Marshal(data)
	s.broken = s.broken || err != nil
	s.write(fmt.Sprintf("id: %s\ndata: %s\n\n", id, encoded))
}

func (s *stream) write(text string) {
	s.broken = s.broken || safehttp.Send(s.w, []byte(text), writeTimeout) != nil
	if s.broken {
		s.hangUp()
	}
}
