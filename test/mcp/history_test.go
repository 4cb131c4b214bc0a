package mcp

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
)

func (m *market) history(t *testing.T) {
	key, other := souktest.JSON[wire.Key](m.user, "keys", "create").Secret, souktest.JSON[wire.Key](m.user, "keys", "create").Secret
	c := connect(t, overHTTP(m.URL+"/mcp", key), sessionless)
	paid := c.want(session.Done, "ask", `{"query":"What is 15% of 7310?"}`)
	declined := c.want(session.Declined, "ask", `{"query":"<b>juggle</b> 7310 \u001b[2J"}`)

	for _, through := range []*client{c, connect(t, stdio(t, m.user, "--api-key", key), withSessions)} {
		all := souktest.Decode[wire.Sessions](t, through.call("list_sessions", `{"words":"7310"}`).text).Sessions
		if len(all) != 2 || all[0].ID != declined.ID || all[0].Spent != 0 || all[1].ID != paid.ID || all[1].Spent != paid.Spent {
			t.Errorf("the tool lists %+v", all)
		}
		expect.Contains(t, through.call("list_sessions", `{"before":"x"}`).text, "not a place in the list")
		expect.Contains(t, through.call("get_timeline", `{"capability":"juggling"}`).text, `"events":[]`)
		expect.Contains(t, through.call("get_timeline", `{"before":"x"}`).text, "not a place in the timeline")
	}

	first := souktest.JSON[wire.Sessions](m.user, "sessions", "--api-key", key, "--limit", "1")
	second := souktest.JSON[wire.Sessions](m.user, "sessions", "--api-key", key, "--before", first.Next)
	if len(first.Sessions) != 1 || len(second.Sessions) != 1 || second.Sessions[0].Query != "What is 15% of 7310?" || second.Next != "" {
		t.Errorf("the command's pages are %+v and %+v", first, second)
	}
	expect.Contains(t, m.user.Must("sessions", "--api-key", key, "JUGGLE", "7310"), declined.ID, "<b>juggle</b> 7310 [2J")
	expect.Contains(t, m.user.Must("sessions", "show", paid.ID, "--api-key", key), "What is 15% of 7310?", paid.Answer)
	expect.Equal(t, "shown", souktest.JSON[session.Session](m.user, "sessions", "show", paid.ID, "--api-key", key).Spent, paid.Spent)
	expect.Contains(t, m.user.Run("sessions", "show", paid.ID, "--api-key", other).Stderr, "no such session")

	page := m.As(key).Call(t, http.MethodGet, "/sessions?q=juggle", "").Body
	if expect.Contains(t, page, "/query/"+declined.ID, "&lt;b&gt;juggle"); strings.Contains(page, paid.ID) {
		t.Errorf("the page's search found too much: %s", page)
	}
	expect.Contains(t, m.As(key).Call(t, http.MethodGet, "/sessions?before="+first.Next, "").Body, "/query/"+paid.ID, ">Newest<")

	for who, headers := range map[string][]string{
		"another key": {"Authorization", "Bearer " + other}, "the owner": {"Authorization", "Bearer " + m.user.OwnerToken()},
		"no key": nil, "a visitor": {"X-Forwarded-For", "203.0.113.9"},
	} {
		for _, path := range []string{"/api/sessions", "/api/sessions?words=7310", "/sessions"} {
			reply, want := m.Call(t, http.MethodGet, path, "", headers...), http.StatusOK
			if who == "a visitor" && path != "/sessions" {
				want = http.StatusUnauthorized
			}
			expect.Equal(t, fmt.Sprint(who, " at ", path), reply.Status, want)
			if strings.Contains(reply.Body, paid.ID) || strings.Contains(reply.Body, "juggle") {
				t.Errorf("%s sees the key's queries at %s", who, path)
			}
		}
	}
}
