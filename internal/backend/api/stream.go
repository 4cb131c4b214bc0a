package api

import (
	"encoding/json"
	"fmt"
	"net/http"
	"time"
)

// writeTimeout drops a reader who has stopped reading.
const writeTimeout = 10 * time.Second

// stream writes server-sent events. After a failed write it does nothing more.
type stream struct {
	w      http.ResponseWriter
	broken bool
}

func newStream(w http.ResponseWriter) *stream {
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	w.WriteHeader(http.StatusOK)
	out := &stream{w: w}
	out.write("")
	return out
}

func (s *stream) send(id string, data any) {
	encoded, err := json.Marshal(data)
	s.broken = s.broken || err != nil
	s.write(fmt.Sprintf("id: %s\ndata: %s\n\n", id, encoded))
}

func (s *stream) write(text string) {
	if s.broken {
		return
	}
	control := http.NewResponseController(s.w)
	_ = control.SetWriteDeadline(time.Now().Add(writeTimeout)) // A writer with no deadlines cannot stall.
	_, err := fmt.Fprint(s.w, text)
	s.broken = err != nil || control.Flush() != nil
	_ = control.SetWriteDeadline(time.Time{})
}
