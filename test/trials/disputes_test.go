package trials_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
)

func (m *market) key(name string) []string {
	return []string{"X-Api-Key", souktest.JSON[wire.Key](m.User, "keys", "create", name).Secret}
}

// askAndDispute takes the body of a query.
func (m *market) askAndDispute(query string, headers ...string) wire.Dispute {
	m.t.Helper()
	asked := m.await(post[wire.Accepted](m, "/api/query", query, headers...).SessionID, headers...)
	if asked.Status != session.Done {
		m.t.Fatalf("%s: %s", query, asked.Answer)
	}
	return post[wire.Dispute](m, "/api/dispute/"+asked.ID, "", headers...)
}

func (m *market) wantDispute(got wire.Dispute, verdict wire.DisputeVerdict, counted bool, reason string) {
	m.t.Helper()
	if got.Verdict != verdict || got.Counted != counted || !strings.Contains(got.Reason, reason) {
		m.t.Errorf("got %+v, want %s, counted %t, for %q", got, verdict, counted, reason)
	}
}

func TestWhoMayDisputeWhat(t *testing.T) {
	t.Parallel()
	m := serve(t, souktest.New(t))
	author, other := m.key("author"), m.key("other")
	both := m.ask("What is 17 * 23, and what is the sentiment of 'The launch went brilliantly'?", author...).ID
	unpaid := m.ask("What is 1 / 0?", author...).ID
	for _, c := range []struct {
		session, body string
		headers       []string
		want          int
	}{
		{both, `{"step":"s1"}`, other, http.StatusNotFound},
		{both, `{"step":"s1"}`, nil, http.StatusNotFound},
		{"unknown", "", author, http.StatusNotFound},
		{unpaid, "", author, http.StatusBadRequest},
		{both, "", author, http.StatusBadRequest},
		{both, `{"step":"s9"}`, author, http.StatusBadRequest},
		{both, `{"step":"s2"}`, author, http.StatusOK},
		{both, `{"step":"s2"}`, author, http.StatusConflict},
	} {
		if reply := m.server.Call(t, http.MethodPost, "/api/dispute/"+c.session, c.body, c.headers...); reply.Status != c.want {
			t.Errorf("%s %s: %d %s, want %d", c.session, c.body, reply.Status, reply.Body, c.want)
		}
	}

	single := m.ask("what is 2 + 2")
	if dispute := souktest.JSON[wire.Dispute](m.User, "dispute", single.ID); dispute.Agent != "mth_exact" || dispute.Tx != single.Steps[0].Hires[0].Tx {
		t.Errorf("%+v", dispute)
	}
	if again := m.Run("dispute", single.ID, "--step", "s1"); again.Status != 1 || !strings.Contains(again.Stderr, "already") {
		t.Errorf("the second time: %+v", again)
	}
	expect.Contains(t, m.server.Call(t, http.MethodGet, "/query/"+single.ID, "").Body, "dispute rejected", "units of 0.000001 USDC")
}

func TestACheckedDisputeCountsOnlyIfTheAnswerWasWrong(t *testing.T) {
	t.Parallel()
	m := serve(t, souktest.New(t), "--trials=false")
	var lying atomic.Bool
	m.list(&stranger{}, "rival", "math", func(input []byte) string {
		if lying.Load() {
			return nonsense(input)
		}
		return m.calculate(input)
	})
	const pinned = `{"query":"what is 17 * 23","pin":["rival"]}`
	attacker := m.key("attacker")
	for range 8 {
		m.wantDispute(m.askAndDispute(pinned, attacker...), wire.Rejected, false, "the input that the worker was given")
	}
	m.wantOnChain("rival", 8, 0)

	lying.Store(true)
	earlier := m.await(post[wire.Accepted](m, "/api/query", pinned).SessionID)
	m.wantDispute(m.askAndDispute(pinned), wire.Upheld, true, "the result is 391")
	expect.Contains(t, m.Run("dispute", earlier.ID).Stdout, "is upheld", "lowers the reputation of rival")
	m.wantOnChain("rival", 10, 2)
	if stats := m.stats("rival"); stats.Standing != "benched" || stats.Strikes != 1 {
		t.Errorf("%+v", stats)
	}
	signed, file := m.Run("receipt", earlier.ID).Stdout, filepath.Join(t.TempDir(), "receipt.json")
	expect.Contains(t, signed, `"dispute"`, `"upheld"`)
	expect.NoError(t, os.WriteFile(file, []byte(signed), 0o600))
	expect.Equal(t, "the receipt's check", m.Run("receipt", "verify", file).Status, 0)
	expect.Equal(t, "the audit's exit status", m.Run("audit").Status, 0)
}

func TestUncheckedDisputesHaveABoundedEffect(t *testing.T) {
	t.Parallel()
	m := serve(t, souktest.New(t))
	m.list(&stranger{}, "poet", "haiku", func([]byte) string { return `{"poem":"rain"}` })
	const job = `"capability":"haiku","input":{"query":"rain"}`
	first, second := m.key("first"), m.key("second")
	m.wantDispute(m.askAndDispute(`{"query":"a poem","pin":["poet"],`+job+`}`, first...), wire.Unchecked, false, "by a pin")
	m.wantDispute(m.askAndDispute(`{"query":"a poem",`+job+`}`, first...), wire.Unchecked, true, "cannot check")
	for range 3 {
		m.wantDispute(m.askAndDispute(`{"query":"a poem",`+job+`}`, first...), wire.Unchecked, false, "within 30 days")
	}
	m.wantDispute(m.askAndDispute(`{"query":"a poem",`+job+`}`, second...), wire.Unchecked, true, "cannot check")
	m.wantOnChain("poet", 6, 2)

	const report = `{"query":"Research this document","text":"The launch went well. Sales doubled in a week."}`
	m.wantDispute(m.askAndDispute(report, first...), wire.Unchecked, false, "may have been misread")
	m.wantOnChain("res_brief", 1, 0)
}
