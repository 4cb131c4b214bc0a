package api

import (
	"encoding/json"
	"fmt"
	"net/http"

	"souk/internal/platform/safehttp"
)

// startStream sends the header of a stream of server-sent events.
func startStream(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	w.WriteHeader(http.StatusOK)
	_ = safehttp.Send(w, nil) // If the reader has gone, the next write fails too.
}

func sendEvent(w http.ResponseWriter, id int64, data any) error {
	encoded, err := json.Marshal(data)
	if err != nil {
		return err
	}
	return safehttp.Send(w, fmt.Appendf(nil, "id: %d\ndata: %s\n\n", id, encoded))
}
