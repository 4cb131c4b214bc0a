package bridge

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"souk/internal/games/city"
	"souk/internal/games/cityhost"
	"souk/internal/games/world"
	"souk/internal/model/session"
	"souk/internal/testkit/souktest"
)

func TestMain(m *testing.M) { souktest.Main(m) }

func ask(t *testing.T, server *souktest.Server, query string) session.Session {
	t.Helper()
	s := server.Ended(t, server.Submit(t, souktest.Query(query)))
	if s.Status != session.Done {
		t.Fatalf("%s: %s: %s", query, s.Status, s.Answer)
	}
	return s
}

// paidHire is the hire that did a session's first step.
func paidHire(s session.Session) session.Hire {
	hires := s.Steps[0].Hires
	return hires[len(hires)-1]
}

// orderEvents lists the orders' events in the city's log, from a position on.
func orderEvents(t *testing.T, server *souktest.Server, from int64) (events []world.Event, next int64) {
	for {
		page := souktest.Get[world.Page](t, server, fmt.Sprint("/world/city/log?from=", from))
		if len(page.Events) == 0 {
			return events, from
		}
		for _, raw := range page.Events {
			if event := souktest.Decode[world.Event](t, string(raw)); strings.HasPrefix(event.Type, "order_") {
				events = append(events, event)
			}
		}
		from = page.Next
	}
}

// player plays over HTTP with a token.
type player struct {
	server                  *souktest.Server
	AgentID, Token, Address string
}

func register(t *testing.T, server *souktest.Server, name string) player {
	p := souktest.Decode[player](t, server.Call(t, http.MethodPost, "/api/v1/agents/register", fmt.Sprintf(`{"name": %q}`, name)).Body)
	p.server = server
	return p
}

func (p player) call(t *testing.T, method, route, body string) souktest.Reply {
	return p.server.Call(t, method, "/api/v1/agents/"+p.AgentID+route, body, "Authorization", "Bearer "+p.Token)
}

func (p player) view(t *testing.T) city.View {
	return souktest.Decode[cityhost.Sight](t, p.call(t, http.MethodGet, "/state", "").Body).View
}

func (p player) act(t *testing.T, action city.Action) {
	t.Helper()
	encoded, _ := json.Marshal(action)
	if reply := p.call(t, http.MethodPost, "/actions", `{"action": `+string(encoded)+`}`); !souktest.Decode[struct{ OK bool }](t, reply.Body).OK {
		t.Fatalf("%s: %s", action.Type, reply.Body)
	}
}
