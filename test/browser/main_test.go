// Package browser tests the dashboard of a real node: over plain HTTP, and in Chromium.
package browser

import (
	"encoding/json"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/testkit/souktest"
)

func TestMain(m *testing.M) { souktest.Main(m) }

// markup would run, or at least add an element, in a page that took it for HTML.
const markup = `<img id=planted src=x onerror=alert(1)>`

// visitor are the headers of someone who comes through a proxy, and so needs a key.
var visitor = []string{"X-Forwarded-For", "192.0.2.1"}

type market struct {
	*souktest.Server
	operator *souktest.User
}

func serve(t testing.TB, flags ...string) market {
	operator := souktest.Prepared(t)
	return market{operator.Serve(append(flags, "--open")...), operator}
}

func startDemo(t *testing.T) market {
	user := souktest.New(t)
	m := market{user.Listen("demo"), souktest.New(t)}
	m.operator.Dir = filepath.Join(user.Dir, "demo")
	m.Await("asks a question every second")
	return m
}

// listStranger lists an agent that no one hires, with the longest id and markup for a description.
func (m market) listStranger(t *testing.T) (id string) {
	id = "stranger_" + strings.Repeat("w", 39)
	souktest.New(t).Must("agent", "register", "--server", m.URL, "--id", id, "--capability", "math", "--price", "0.9",
		"--endpoint", m.URL+"/nowhere", "--description", markup)
	return id
}

// ask runs a query to its end, and waits until the log has its last payment.
func (m market) ask(t *testing.T, query wire.Query, headers ...string) session.Session {
	t.Helper()
	body, _ := json.Marshal(query)
	done := m.Ended(t, m.Submit(t, string(body), headers...), headers...)
	hires := done.Steps[len(done.Steps)-1].Hires
	last := hires[len(hires)-1]
	m.await(t, "/payment/"+last.Tx+last.VoidTx, "Protocol trace")
	return done
}

func (m market) get(t testing.TB, path string, headers ...string) souktest.Reply {
	t.Helper()
	return m.Call(t, http.MethodGet, path, "", headers...)
}

func (m market) await(t testing.TB, path, text string) {
	t.Helper()
	souktest.Eventually(t, path+" says "+text, func() bool { return strings.Contains(m.get(t, path).Body, text) })
}
