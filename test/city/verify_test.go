package city_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"souk/internal/games/world"
	"souk/internal/model/wire"
	"souk/internal/platform/plaintext"
	"souk/internal/testkit/souktest"
)

// middleman passes on a server's log, as it is or tampered with. It keeps one address while the server behind it changes.
type middleman struct {
	t *testing.T

	mu     sync.Mutex
	server *souktest.Server
	tamper func(*world.Page)
	sealed bool
}

func (m *middleman) set(server *souktest.Server, tamper func(*world.Page), sealed bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.server, m.tamper, m.sealed = server, tamper, sealed
}

func (m *middleman) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	isLog := strings.HasSuffix(r.URL.Path, "/log")
	if isLog && m.sealed {
		wire.WriteError(w, http.StatusForbidden, world.ErrSealed.Error())
		return
	}
	// Whichever world is asked for, it gives the city.
	reply := m.server.Call(m.t, r.Method, strings.Replace(r.URL.RequestURI(), "/plaza-2/", "/city/", 1), "", "Accept", r.Header.Get("Accept"))
	body := []byte(reply.Body)
	if isLog && m.tamper != nil && r.FormValue("from") == "0" {
		var page world.Page
		_ = json.Unmarshal(body, &page)
		m.tamper(&page)
		body, _ = plaintext.JSON(page)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(reply.Status)
	_, _ = w.Write(body)
}

type verdict struct {
	Valid      bool
	Fault      world.Fault
	Checkpoint world.Checkpoint
	SeenBefore int64
	Range      struct {
		Events []world.Event
		State  string
	}
}

func TestVerifyingFromAnotherMachine(t *testing.T) {
	if testing.Short() {
		t.Skip("starts two servers")
	}
	t.Parallel()
	operator, judge := souktest.New(t, souktest.WithCity, "SOUK_HOUSE_AGENTS=false"), souktest.New(t)
	between := &middleman{t: t}
	proxy := httptest.NewServer(between)
	defer proxy.Close()
	// borrow gives the position of a loan, which has an event on each side of it.
	borrow := func(server *souktest.Server, amount int) int64 {
		me := souktest.Decode[struct{ AgentID, Token string }](t, server.Call(t, "POST", "/api/v1/agents/register", `{"name": "Borrower"}`).Body)
		batch := fmt.Sprintf(`{"actions": [{"type": "take_loan", "amount": %d}, {"type": "buy_land", "plotId": "plot-42"}, {"type": "disconnect"}]}`, amount)
		reply := server.Call(t, "POST", "/api/v1/agents/"+me.AgentID+"/actions", batch, "Authorization", "Bearer "+me.Token)
		return souktest.Decode[struct{ Results []struct{ LogPosition int64 } }](t, reply.Body).Results[0].LogPosition
	}
	finds := func(kind string, from, to int64) {
		t.Helper()
		result := judge.Run("world", "verify", proxy.URL, "--json")
		fault := souktest.Decode[verdict](t, result.Stdout).Fault
		if result.Status != 1 || fault.Kind != kind || fault.Position == nil || *fault.Position < from || *fault.Position > to {
			t.Errorf("want %s at %d to %d, got %+v", kind, from, to, result)
		}
	}

	operator.Must("world", "create", "Founder")
	operator.Must("world", "disconnect", "Founder")
	backedUp := souktest.JSON[verdict](operator, "world", "verify").Checkpoint.Size
	backup := operator.Clone(t)
	server := operator.Serve("--trials=false")
	loan := borrow(server, 100)

	for kind, tamper := range map[string]func(*world.Page){
		world.Altered: func(p *world.Page) {
			p.Events[loan] = bytes.Replace(p.Events[loan], []byte(`"amount":100`), []byte(`"amount":900`), 1)
		},
		world.Dropped: func(p *world.Page) {
			p.Events, p.Hashes = slices.Delete(p.Events, int(loan), int(loan)+1), slices.Delete(p.Hashes, int(loan), int(loan)+1)
		},
		world.Reordered: func(p *world.Page) {
			slices.Reverse(p.Events[loan : loan+2])
			slices.Reverse(p.Hashes[loan : loan+2])
		},
	} {
		between.set(server, tamper, false)
		finds(kind, loan, loan)
	}

	between.set(server, nil, false)
	fails(t, judge, 1, "gave the checkpoint of another world", "world", "verify", proxy.URL, "--world", "plaza-2")
	dispute := []string{"world", "verify", "--from", fmt.Sprint(loan), "--to", fmt.Sprint(loan + 1)}
	theirs, ours := souktest.JSON[verdict](judge, append(dispute, proxy.URL)...), souktest.JSON[verdict](operator, dispute...)
	if events := theirs.Range.Events; !theirs.Valid || len(events) != 2 || events[0].Type != "take_loan" || events[1].Rejection == nil {
		t.Errorf("the range is %+v", theirs)
	}
	if theirs.Range.State == "" || theirs.Range.State != ours.Range.State {
		t.Errorf("the two sides reach the states %q and %q", theirs.Range.State, ours.Range.State)
	}

	// The operator goes back to its backup, plays it out differently, and calls the log sealed for a while.
	server.Kill()
	server = backup.Serve("--trials=false")
	otherLoan := borrow(server, 200)
	for souktest.Get[world.Checkpoint](t, server, "/world/city/checkpoint", "Accept", "application/json").Size <= theirs.Checkpoint.Size {
		server.Call(t, "POST", "/api/v1/agents/register", `{"name": "Borrower"}`) // A rejection is an event too.
	}
	between.set(server, nil, true)
	fails(t, judge, 1, "is noted for then", "world", "verify", proxy.URL)
	between.set(server, nil, false)
	finds(world.Rewritten, backedUp, otherLoan)
	if afresh := souktest.JSON[verdict](judge, "world", "verify", proxy.URL, "--forget"); !afresh.Valid || afresh.SeenBefore != 0 {
		t.Errorf("with --forget: %+v", afresh)
	}
}
