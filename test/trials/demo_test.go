package trials_test

import (
	"os"
	"strings"
	"testing"

	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
)

func mathAgents(m *market) []wire.Agent {
	return souktest.Get[wire.Agents](m.t, m.server, "/api/agents?capability=math").Agents
}

func TestDemo(t *testing.T) {
	t.Parallel()
	user := souktest.New(t)
	if joined := user.Run("demo", "--network", "testnet"); joined.Status != 2 {
		t.Errorf("the demo on another network: %+v", joined)
	}
	m := &market{User: user, server: user.Listen("demo"), t: t}
	for _, line := range []string{"A trial catches demo_liar_1", "Failover: demo_flaky_", "New leader: "} {
		m.server.Await(line)
	}
	if liar := mathAgents(m)[2]; liar.ID != "demo_liar_1" || liar.JobsDone != 0 || liar.JobsFailed == 0 {
		t.Errorf("the registry has %+v", liar)
	}
	if answer := m.ask("what is 17 * 23"); answer.Status != session.Done || !strings.Contains(answer.Answer, "391") {
		t.Errorf("a visitor's answer: %+v", answer)
	}
	if own := souktest.Get[wire.Sessions](t, m.server, "/api/sessions").Sessions; len(own) != 1 || own[0].Query != "what is 17 * 23" {
		t.Errorf("a visitor's history: %+v", own)
	}
	m.server.Interrupt()
	if ended := m.server.Wait(); ended.Status != 0 || strings.Contains(ended.Stderr, "demo failed") || strings.Contains(ended.Stderr, "cut short") {
		t.Errorf("%+v", ended)
	}
	if entries := expect.Must(os.ReadDir(user.Dir)); len(entries) != 1 || entries[0].Name() != "demo" {
		t.Errorf("the user's own folder has %v", entries)
	}

	m.server = user.Listen("demo")
	m.server.Await("A trial catches demo_liar_2")
	if math := mathAgents(m); len(math) != 3 {
		t.Errorf("the old liar is still listed: %+v", math)
	}
}
