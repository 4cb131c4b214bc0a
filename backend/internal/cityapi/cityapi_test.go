package cityapi

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"souk/backend/internal/routing/routingtest"
	"souk/internal/games/city"
	"souk/internal/games/cityhost"
	"souk/internal/games/world"
	"souk/internal/games/world/worldtest"
	"souk/internal/ops/datadir"
	"souk/internal/platform/store/storetest"
)

// rig is the routes of a city whose clock moves only when the test says.
type rig struct {
	tb testing.TB
	*api
	logStore *world.LogStore
	router   http.Handler
}

func newRig(tb testing.TB, house bool) *rig {
	log, logStore := slog.New(slog.DiscardHandler), worldtest.LogStore(storetest.Open(tb))
	running, err := cityhost.Open(tb.Context(), logStore, cityhost.Config{HouseAgents: house, Seed: 1, Log: log})
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = running.World.Close() })
	noBuyer := func() (string, error) { return "", datadir.ErrNoKey }
	r := &rig{tb: tb, logStore: logStore, api: &api{Config{City: running, Buyer: noBuyer, Log: log}, newLimits()}}
	r.router = routingtest.Handler(r.routes())
	return r
}

func (r *rig) call(method, path, token, body string) *httptest.ResponseRecorder {
	request, reply := httptest.NewRequest(method, path, strings.NewReader(body)), httptest.NewRecorder()
	request.RemoteAddr = "127.0.0.1:1"
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	r.router.ServeHTTP(reply, request)
	return reply
}

func expect[T any](r *rig, status int, reply *httptest.ResponseRecorder) (value T) {
	r.tb.Helper()
	if err := json.Unmarshal(reply.Body.Bytes(), &value); err != nil || reply.Code != status {
		r.tb.Fatalf("want %d, got %d: %.300s", status, reply.Code, reply.Body)
	}
	return value
}

func (r *rig) refused(status int, mention string, reply *httptest.ResponseRecorder) {
	r.tb.Helper()
	if said := expect[struct{ Error string }](r, status, reply).Error; !strings.Contains(said, mention) {
		r.tb.Errorf("%q does not mention %q", said, mention)
	}
}

func (r *rig) signUp(manifest string) *httptest.ResponseRecorder {
	return r.call("POST", "/api/v1/agents/register", "", manifest)
}

func (r *rig) join(name string) credentials {
	r.tb.Helper()
	return expect[credentials](r, http.StatusCreated, r.signUp(fmt.Sprintf(`{"name": %q}`, name)))
}

func (r *rig) getState(who credentials) *httptest.ResponseRecorder {
	return r.call("GET", "/api/v1/agents/"+who.AgentID+"/state", who.Token, "")
}

func (r *rig) see(who credentials) cityhost.Sight {
	r.tb.Helper()
	return expect[cityhost.Sight](r, http.StatusOK, r.getState(who))
}

func (r *rig) send(who credentials, body string) *httptest.ResponseRecorder {
	return r.call("POST", "/api/v1/agents/"+who.AgentID+"/actions", who.Token, body)
}

func (r *rig) tick(seconds int64) {
	if _, err := r.City.World.Record(r.tb.Context(), city.EventTick, city.Tick{Seconds: seconds}); err != nil {
		r.tb.Fatal(err)
	}
}

func TestRegistrationRefusals(t *testing.T) {
	r := newRig(t, false)
	r.join("Tidewater")
	r.refused(409, "taken", r.signUp(`{"name": "tidewater"}`))
	size := r.City.World.Size()
	r.refused(409, "house agent", r.signUp(`{"name": "house-mill 1"}`))
	for manifest, mention := range map[string]string{
		``: "object", `[]`: "object", `{}`: "name", `{"name": 7}`: "name", `{"name": "a\u001b[2J"}`: "control",
		`{"name": "A", "color": "red"}`: "color", `{"name": "A", "apiKey": "k"}`: "apiKey",
		`{"name": "` + strings.Repeat("a", maxBodyBytes) + `"}`: "bytes",
	} {
		r.refused(400, mention, r.signUp(manifest))
	}
	if r.City.World.Size() != size {
		t.Error("a refused manifest was logged")
	}
}

func TestOneOfTwoRacingForANameGetsIt(t *testing.T) {
	r := newRig(t, false)
	var statuses [2]int
	var both sync.WaitGroup
	for i := range statuses {
		both.Go(func() { statuses[i] = r.signUp(`{"name": "Twin"}`).Code })
	}
	if both.Wait(); min(statuses[0], statuses[1]) != 201 || max(statuses[0], statuses[1]) != 409 {
		t.Error(statuses)
	}
}

func TestATokenControlsOneAgentUntilItIsRotated(t *testing.T) {
	r := newRig(t, false)
	me, other := r.join("Me"), r.join("Other")
	rotate := func(who credentials) *httptest.ResponseRecorder {
		return r.call("POST", "/api/v1/agents/"+who.AgentID+"/token/rotate", who.Token, "")
	}
	rotated := expect[credentials](r, 200, rotate(me))
	for _, token := range []string{"", "city_WRONG", other.Token, me.Token} {
		thief := credentials{AgentID: me.AgentID, Token: token}
		r.refused(401, "token", r.getState(thief))
		r.refused(401, "token", r.send(thief, `{"action": {"type": "wait"}}`))
		r.refused(401, "token", rotate(thief))
	}
	state := r.getState(rotated)
	if self := expect[cityhost.Sight](r, 200, state).Self; self.Name != "Me" || self.Address != me.Address || !self.Held {
		t.Errorf("%+v", self)
	}
	page, _ := r.logStore.Page(t.Context(), cityhost.Name, 0, 100)
	if public := fmt.Sprintf("%s%s", page.Events, state.Body); strings.Contains(public, me.Token) || strings.Contains(public, rotated.Token) {
		t.Error("a token is in the log or the state")
	}
}

func TestActionsSinglyAndInBatches(t *testing.T) {
	r := newRig(t, false)
	me := r.join("Me")
	lease := fmt.Sprintf(`{"type": "lease_land", "plotId": %q}`, r.see(me).DecisionContext.LandOptions[0].PlotID)

	size := r.City.World.Size()
	for body, mention := range map[string]string{
		``: "JSON", `{}`: "either", `{"action": null}`: "object", `{"actions": []}`: "batch", lease: "other fields",
		`{"action": ` + lease + `} x`:                                  "JSON",
		`{"action": ` + lease + `, "actions": []}`:                     "either",
		`{"action": {"type": "tick", "seconds": 100}}`:                 "not a type",
		`{"action": {"type": "wait", "agentId": "agent_2"}}`:           "agentId",
		`{"actions": [` + lease + `, {"type": "buy_land"}]}`:           "actions[1]",
		`{"actions": [` + strings.Repeat(lease+",", maxBatch) + `{}]}`: "batch",
	} {
		r.refused(400, mention, r.send(me, body))
	}
	if r.City.World.Size() != size {
		t.Error("a malformed request was logged")
	}

	batch := expect[acted](r, 200, r.send(me, `{"actions": [`+lease+`, {"type": "wait"}, {"type": "take_loan", "amount": 100}]}`))
	if got := batch.Results; batch.OK || batch.Code != city.CodeBusy || len(got) != 3 || got[0].Task == nil || got[1].OK || !got[2].OK {
		t.Fatalf("%+v", batch)
	}
	if remembered := r.see(me).DecisionContext.RecentActionRejections; len(remembered) != 1 || remembered[0].Reason != batch.Reason {
		t.Errorf("%+v", remembered)
	}
	r.tick(batch.Results[0].Task.RemainingSeconds)
	if single := expect[acted](r, 200, r.send(me, `{"action": {"type": "wait"}}`)); !single.OK || single.Message == "" || len(r.see(me).Self.PlotIDs) != 1 {
		t.Errorf("%+v", single)
	}
}

func TestReadingKeepsAPlayerActiveButDoesNotWakeIt(t *testing.T) {
	r := newRig(t, false)
	reader, absent := r.join("Reader"), r.join("Absent")
	const looks = 6
	size := r.City.World.Size()
	for range looks {
		r.tick(city.SilenceSeconds - 1)
		r.see(reader) // A second look so soon adds no event.
		if r.see(reader).Self.Parked {
			t.Fatal("the reader was parked")
		}
	}
	if !r.see(absent).Self.Parked || r.City.World.Size()-size != 2*looks {
		t.Errorf("%d events were added", r.City.World.Size()-size)
	}
}

// The message is spelt out here as the briefing gives it.
func TestAPlayerSignsForItself(t *testing.T) {
	r, key := newRig(t, false), worldtest.Key("own")
	signed := func(kind, params string) string {
		next := expect[cityhost.Signer](r, 200, r.call("GET", "/api/v1/city/signers/"+key.Address(), "", ""))
		signature, _ := key.Sign(fmt.Appendf(nil, "souk world action 1\n%s\n%s\n%d\n%s\nfalse\n%s", next.Origin, key.Address(), next.NextSeq, kind, params))
		return fmt.Sprintf(`{"actor": %q, "seq": %d, "type": %q, "params": %s, "signature": %q}`,
			key.Address(), next.NextSeq, kind, params, base64.StdEncoding.EncodeToString(signature))
	}
	submit := func(body string) *httptest.ResponseRecorder { return r.call("POST", "/api/v1/city/events", "", body) }

	r.refused(403, "register first", submit(signed("wait", `{}`)))
	r.refused(409, "house agent", submit(signed("register", `{"name":"House Farm 2"}`)))
	register := signed("register", `{"name":"Own <&> Key"}`)
	r.refused(401, "signature", submit(strings.Replace(register, "Own", "New", 1)))
	id := expect[cityhost.Outcome](r, 200, submit(register)).AgentID
	r.refused(409, "sequence", submit(register))
	r.refused(403, "keeper", submit(signed("tick", `{"seconds":100}`)))
	if outcome := expect[cityhost.Outcome](r, 200, submit(signed("buy_land", `{"plotId":"nowhere"}`))); outcome.OK || outcome.Code != city.CodeNotFound {
		t.Errorf("%+v", outcome)
	}
	for _, who := range []string{id, key.Address(), "own%20%3C&%3E%20key"} {
		if self := expect[cityhost.Sight](r, 200, r.call("GET", "/api/v1/city/characters/"+who, "", "")).Self; self.ID != id || self.Held {
			t.Errorf("%s: %+v", who, self)
		}
	}
	r.refused(404, "no character", r.call("GET", "/api/v1/city/characters/nobody", "", ""))
	r.refused(404, "bought nothing", r.call("GET", "/api/v1/city/buyer", "", ""))
	if agents := expect[cityOverview](r, 200, r.call("GET", "/api/v1/city", "", "")).Agents; len(agents) != 1 {
		t.Errorf("%+v", agents)
	}
}

func TestRateLimits(t *testing.T) {
	r := newRig(t, false)
	r.limits.localSignUps, r.limits.reads, r.limits.actions = newLimiter("registrations", time.Hour, 2), newLimiter("reads", time.Hour, 1), newLimiter("actions", time.Hour, 2)
	me, other := r.join("Me"), r.join("Other")
	r.refused(429, "registrations", r.signUp(`{"name": "Third"}`))
	r.see(me)
	r.refused(429, "reads", r.getState(me))
	r.see(other)
	expect[acted](r, 200, r.send(me, `{"actions": [{"type": "wait"}, {"type": "wait"}]}`))
	tooMany := r.send(me, `{"action": {"type": "wait"}}`)
	if r.refused(429, "actions", tooMany); len(tooMany.Header().Get("Retry-After")) != len("3600") {
		t.Errorf("the wait is nearly an hour, but Retry-After is %q", tooMany.Header().Get("Retry-After"))
	}
}

func TestTheBridgesRoutesAreLimited(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, served := &rig{tb: t}, 0
		r.router = routingtest.Handler(LimitBridge(map[string]http.Handler{"GET /wallet": http.HandlerFunc(func(http.ResponseWriter, *http.Request) { served++ })}))
		for range bridgeBurst {
			r.call("GET", "/wallet", "", "")
		}
		if r.refused(http.StatusTooManyRequests, "market", r.call("GET", "/wallet", "", "")); served != bridgeBurst {
			t.Errorf("%d were served", served)
		}
	})
}

func TestTheBriefingIsWhole(t *testing.T) {
	r := newRig(t, false)
	page := r.call("GET", briefingPath, "", "").Body.String()
	for _, want := range []string{cityhost.Examples, r.City.World.Origin(), fmt.Sprint(city.SilenceSeconds, " world seconds"), "| `flour` | ", "/world/city/checkpoint"} {
		if !strings.Contains(page, want) {
			t.Errorf("the briefing lacks %q", want)
		}
	}
}

// BenchmarkState reads the state over HTTP, in a city with 200 active players who have built on all the free land.
func BenchmarkState(b *testing.B) {
	r := newRig(b, true)
	r.limits.localSignUps, r.limits.reads = newLimiter("", 0, 1), newLimiter("", 0, 1)
	var players []credentials
	for i := range 200 {
		players = append(players, r.join(fmt.Sprint("Player ", i)))
		if land := r.see(players[i]).DecisionContext.LandOptions; len(land) > 0 {
			r.send(players[i], fmt.Sprintf(`{"action": {"type": "lease_land", "plotId": %q}}`, land[0].PlotID))
		}
	}
	r.tick(city.DaySeconds)
	for i, player := range players {
		for _, plot := range r.see(player).Self.PlotIDs {
			r.send(player, fmt.Sprintf(`{"action": {"type": "apply_for_business", "plotId": %q, "businessType": "Bakery %d", "businessName": "Loaves"}}`, plot, i))
		}
	}
	r.tick(city.DaySeconds)
	server := httptest.NewServer(r.router)
	defer server.Close()
	request, _ := http.NewRequestWithContext(b.Context(), http.MethodGet, server.URL+"/api/v1/agents/"+players[0].AgentID+"/state", nil)
	request.Header.Set("Authorization", "Bearer "+players[0].Token)
	var size int64
	for b.Loop() {
		response, err := server.Client().Do(request)
		if err != nil || response.StatusCode != http.StatusOK {
			b.Fatal(response, err)
		}
		size, _ = io.Copy(io.Discard, response.Body)
		response.Body.Close()
	}
	b.ReportMetric(float64(size), "reply-bytes")
	b.ReportMetric(float64(len(r.see(players[0]).Snapshot.Businesses)), "businesses")
}
