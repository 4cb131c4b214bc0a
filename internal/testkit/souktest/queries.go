package souktest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"souk/internal/chain/localnet/localnettest"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/testkit/expect"
)

// Submit starts a query, and gives its session's id.
func (s *Server) Submit(tb testing.TB, body string, headers ...string) string {
	tb.Helper()
	reply := s.Call(tb, http.MethodPost, "/api/query", body, headers...)
	if reply.Status != http.StatusAccepted {
		tb.Fatalf("%.200s: %d %s", body, reply.Status, reply.Body)
	}
	return Decode[wire.Accepted](tb, reply.Body).SessionID
}

// Query is the body of a query that has only its words.
func Query(words string) string {
	return string(expect.Must(json.Marshal(wire.Query{Query: words})))
}

// Events reads a session's stream to its end.
func (s *Server) Events(tb testing.TB, id string, headers ...string) []session.Event {
	tb.Helper()
	var all []session.Event
	for block := range strings.SplitSeq(s.Call(tb, http.MethodGet, "/api/events/"+id, "", headers...).Body, "\n\n") {
		if idLine, data, ok := strings.Cut(block, "\ndata: "); ok {
			event := Decode[session.Event](tb, data)
			expect.Equal(tb, "the event's id", idLine, fmt.Sprint("id: ", event.ID))
			all = append(all, event)
		}
	}
	return all
}

// Ended waits for a session to end, and gives it as its last event has it.
func (s *Server) Ended(tb testing.TB, id string, headers ...string) session.Session {
	tb.Helper()
	all := s.Events(tb, id, headers...)
	if len(all) == 0 || all[len(all)-1].Session == nil {
		tb.Fatalf("the stream of %s ended with no session: %+v", id, all)
	}
	return *all[len(all)-1].Session
}

// Balance is an account's USDC on the server's own chain.
func (s *Server) Balance(tb testing.TB, address string) money.Amount {
	tb.Helper()
	return money.Amount(localnettest.Dial(tb, s.URL).USDC(tb, address))
}
