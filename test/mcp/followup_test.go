package mcp

import (
	"encoding/json"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"souk/internal/model/session"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
)

func (m *market) suggestionsAndFollowUps(t *testing.T) {
	c := connect(t, overHTTP(m.URL+"/mcp", ""), sessionless)
	declined := c.call("ask", `{"query":"summarize this in French","text":"The launch went brilliantly. Sales doubled.","max_cost":"0.004"}`)
	offered := souktest.Decode[struct {
		Suggestions []struct{ Request json.RawMessage }
	}](t, declined.text).Suggestions
	if len(offered) == 0 {
		t.Fatalf("nothing is suggested: %s", declined.text)
	}
	expect.Contains(t, string(offered[0].Request), `"max_cost":"0.004"`)
	taken := c.want(session.Done, "ask", string(offered[0].Request))
	expect.Contains(t, taken.Answer, "brilliantly")

	followUp := fmt.Sprintf(`{"query":"what is the sentiment of it?","after":%q}`, taken.ID)
	c.want(session.Planned, "quote", followUp)
	mood := c.want(session.Done, "ask", followUp)
	expect.Contains(t, mood.Answer, "positive")
	expect.Equal(t, "after", mood.After, taken.ID)
}

func (m *market) sharing(t *testing.T) {
	var sent atomic.Bool
	m.list(t, "digester", "summarize", m.sell(t, func(w http.ResponseWriter, _ *http.Request) {
		sent.Store(true)
		fmt.Fprint(w, `{"summary":"Sales doubled."}`)
	}))
	for _, own := range []string{"sum_lead", "sum_graph"} {
		m.user.Must("ban", own)
		defer m.user.Must("ban", own, "--remove")
	}
	c := connect(t, overHTTP(m.URL+"/mcp", ""), sessionless)
	declined := c.call("ask", `{"query":"summarize this","text":"The launch went brilliantly. Sales doubled."}`)
	offered := souktest.Decode[struct {
		Suggestions []struct{ Request json.RawMessage }
	}](t, declined.text).Suggestions
	if expect.Contains(t, declined.text, "The document would go to digester", "ask your user first"); len(offered) != 1 || sent.Load() {
		t.Fatalf("it was sent, or there is not one suggestion: %s", declined.text)
	}
	expect.Contains(t, c.want(session.Planned, "quote", string(offered[0].Request)).Answer, "Your document is shared: it would go to digester")
	expect.Contains(t, c.want(session.Done, "ask", string(offered[0].Request)).Answer, "Sales doubled.", "digester is unchecked")
}
