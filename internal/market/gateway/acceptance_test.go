package gateway

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"souk/internal/model/capability"
)

func TestOnlyAnAnswerToTheInputIsSold(t *testing.T) {
	worker := Worker{Capability: capability.Price, Log: slog.New(slog.DiscardHandler), Run: func(*http.Request, []byte) (capability.Reply, error) {
		return capability.JSONReply([]byte(`{"symbol":"EUR","currency":"JPY","price":"187.5","source":"s","asOf":"2026-01-05T00:00:00Z"}`)), nil
	}}
	for input, want := range map[string]int{
		`{"symbol":"euros","currency":"yen"}`:                   http.StatusOK,
		`{"symbol":"BTC","amount":"3"}`:                         http.StatusInternalServerError,
		`{"symbol":"EUR","currency":"JPY","date":"2024-01-05"}`: http.StatusInternalServerError,
	} {
		reply := httptest.NewRecorder()
		worker.serveJob(reply, httptest.NewRequest(http.MethodPost, "/", strings.NewReader(input)))
		if reply.Code != want {
			t.Errorf("%s: got %d %s, want %d", input, reply.Code, reply.Body, want)
		}
	}
}
