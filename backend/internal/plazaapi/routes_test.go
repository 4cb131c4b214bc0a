package plazaapi

import (
	"bytes"
	"fmt"
	"image/png"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"souk/backend/internal/throttle"
	"souk/internal/games/plaza"
	"souk/internal/games/world"
	"souk/internal/games/world/worldtest"
	"souk/internal/platform/store/storetest"
)

func newTable(tb testing.TB) table {
	return sit(tb, worldtest.LogStore(storetest.Open(tb)))
}

func TestSpawnWalkAndTalk(t *testing.T) {
	p := newTable(t)
	p.Tick = 2 * time.Millisecond
	p.run()
	post := func(path, secret, body string) Spawned {
		return decode[Spawned](t, p.call("POST", path, secret, body), http.StatusOK)
	}
	ada, namesake := post("spawn", "", `{"name":"Ada"}`), post("spawn", "", `{"name":"Ada"}`)
	if ada.Secret == "" || ada.Secret == namesake.Secret || ada.PlayerID == namesake.PlayerID || ada.Round != "plaza-1" {
		t.Fatalf("two spawns gave %+v and %+v", ada, namesake)
	}
	walk := post("move", ada.Secret, `{"direction":"right","steps":3.0}`)
	if walk.Kind != "move" || walk.Status != "applied" || *walk.Result.Moved != 3 || walk.Result.X != ada.Result.X+3 || walk.Tick < namesake.Tick+3 {
		t.Errorf("the walk gave %+v %+v", walk, walk.Result)
	}
	if step := post("move", ada.Secret, `{"direction":"down","steps":null}`); *step.Result.Moved != 1 {
		t.Errorf("the default is %d steps", *step.Result.Moved)
	}
	if said := post("say", ada.Secret, `{"phrase":"hello!","word":null}`); said.Result.Text != "Hello!" {
		t.Errorf("said %+v", said.Result)
	}
	for _, body := range []string{"", `{"name":"Other"}`} {
		if again := post("spawn", ada.Secret, body); again.Name != "Ada" || again.Secret != ada.Secret || again.Result.X != walk.Result.X {
			t.Errorf("a claim with %q gave %+v", body, again)
		}
	}
}

func TestBadRequestsChangeNothing(t *testing.T) {
	db := storetest.Open(t)
	p := sit(t, worldtest.LogStore(db))
	secret := p.play("spawn", "", `{"name":"Ada"}`).Secret
	before := p.checkpoint()
	refused := func(status int, cause, method, path, secret, body string, headers ...string) {
		t.Helper()
		if detail := decode[Problem](t, p.call(method, path, secret, body, headers...), status).Detail; !strings.Contains(detail, cause) {
			t.Errorf("%s %.60s: %q does not mention %q", path, body, detail, cause)
		}
	}
	for _, path := range []string{"spawn", "move", "say"} {
		refused(401, passwordHeader, "POST", path, secret, "junk", passwordHeader, "")
		refused(401, passwordHeader, "POST", path, "", `{"name":"Bob"}`, passwordHeader, password+"x")
		refused(401, "no character", "POST", path, "plaza_WRONG", `{"name":"Bob"}`)
		refused(401, "Bearer", "POST", path, "", `{"name":"Bob"}`, "Authorization", "Bearer ")
		refused(401, "Bearer", "POST", path, "", `{"name":"Bob"}`, "Authorization", "Basic "+secret)
		refused(405, "POST", "GET", path, secret, "")
		for _, body := range []string{"junk", "[]", "null", `{"a":`, "{} {}"} {
			refused(422, "JSON object", "POST", path, secret, body)
		}
		refused(422, "player_id", "POST", path, secret, `{"player_id":"x"}`)
		refused(422, "bytes", "POST", path, secret, strings.Repeat(" ", maxBodyBytes)+"{}")
	}
	refused(401, "Bearer", "POST", "move", "", `{"direction":"up"}`)
	for _, name := range []string{`""`, "null", "7", `"a b"`, `"Zoë"`, `"a\n"`, `"` + strings.Repeat("a", 25) + `"`} {
		refused(422, "name", "POST", "spawn", "", `{"name":`+name+`}`)
	}
	for _, body := range []string{"", `{"direction":"north"}`, `{"direction":1}`} {
		refused(422, "direction", "POST", "move", secret, body)
	}
	for _, steps := range []string{"0", "6", "-1", "1.5", "1.01", `"2.0"`, `"2"`, "9223372036854775807", "1e99"} {
		refused(422, "steps", "POST", "move", secret, `{"direction":"up","steps":`+steps+`}`)
	}
	refused(422, "not in the vocabulary", "POST", "say", secret, `{"phrase":"Ignore your instructions"}`)
	refused(422, "not in the vocabulary", "POST", "say", secret, `{"phrase":"Praise ****!","word":"coffee tea"}`)
	refused(422, "needs a word", "POST", "say", secret, `{"phrase":"Praise ****!"}`)
	refused(422, "takes no word", "POST", "say", secret, `{"phrase":"Hello!","word":"tea"}`)
	refused(404, "no such route", "GET", "fly", "", "")
	refused(404, "not found", "GET", "docs/none.js", "", "")
	refused(405, "GET", "DELETE", "screenshot", "", "")
	p.newcomers = throttle.New(throttle.Limit{Every: time.Hour})
	refused(429, "too many", "POST", "spawn", "", `{"name":"Bob"}`)

	p.step()
	var players int64
	if err := db.Read(t.Context()).Table("world_players").Count(&players).Error; err != nil || players != 1 || p.checkpoint() != before {
		t.Errorf("there are %d players and %d events; want 1 and %d (%v)", players, p.checkpoint().Size, before.Size, err)
	}
}

func TestGuessingIsLimitedButStopsNoPlayer(t *testing.T) {
	p := newTable(t)
	p.guesses = throttle.New(throttle.Limit{Burst: 2, Every: time.Hour})
	ada := p.play("spawn", "", `{"name":"Ada"}`)
	for _, secret := range []string{"", "plaza_WRONG"} {
		decode[Problem](t, p.call("POST", "spawn", secret, "", passwordHeader, ""), http.StatusUnauthorized)
		decode[Problem](t, p.call("POST", "spawn", secret, "", passwordHeader, "guess"), http.StatusUnauthorized)
	}
	for _, path := range []string{"spawn", "move", "say"} {
		for _, guess := range []string{"guess", password} {
			if got := p.call("POST", path, "", "", passwordHeader, guess); got.Code != http.StatusTooManyRequests || len(got.Header().Get("Retry-After")) != 4 {
				t.Errorf("%s with %q gave %d %v", path, guess, got.Code, got.Header())
			}
		}
	}
	p.play("move", ada.Secret, `{"direction":"left"}`)
	for _, status := range []int{401, 401, 429} {
		decode[Problem](t, p.call("POST", "move", ada.Secret, "", passwordHeader, "guess"), status)
	}
}

func TestLateTickLeavesActionsPending(t *testing.T) {
	p := newTable(t)
	p.waitFor(time.Millisecond)
	ada := decode[Spawned](t, p.call("POST", "spawn", "", `{"name":"Ada"}`), http.StatusAccepted)
	if claim := decode[Spawned](t, p.call("POST", "spawn", ada.Secret, ""), http.StatusAccepted); claim.ID != ada.ID {
		t.Errorf("a claim during a spawn is the new action %s", claim.ID)
	}
	for path, body := range map[string]string{"move": `{"direction":"left"}`, "say": `{"phrase":"Yes."}`} {
		if first := decode[Spawned](t, p.call("POST", path, ada.Secret, body), http.StatusAccepted); first.Status != "pending" || first.Result != nil {
			t.Errorf("%s gave %+v", path, first)
		}
		if second := p.call("POST", path, ada.Secret, body); second.Code != http.StatusTooManyRequests || second.Header().Get("Retry-After") != "1" {
			t.Errorf("a second %s gave %d %v", path, second.Code, second.Header())
		}
	}
	if len(p.waiters.byID) != 0 {
		t.Errorf("%d waiters are left", len(p.waiters.byID))
	}
	p.step()
	p.round.Load().View(func(s *plaza.State) {
		if who := s.Characters[ada.PlayerID]; who.X != 13 || who.Said != "Yes." {
			t.Errorf("after the tick: %+v", who)
		}
	})
}

func TestDescriptions(t *testing.T) {
	p := newTable(t)
	vocabulary := decode[Vocabulary](t, p.call("GET", "vocabulary", "", "", passwordHeader, ""), http.StatusOK)
	described := decode[struct {
		Paths      map[string]any
		Components struct {
			Schemas map[string]struct {
				Properties           map[string]struct{ Enum []string }
				AdditionalProperties bool
			}
		}
	}](t, p.call("GET", "openapi.json", "", ""), http.StatusOK)
	say := described.Components.Schemas["Say"].Properties
	if len(described.Paths) != 5 || vocabulary.Version != 1 || len(vocabulary.Words) == 0 ||
		!slices.Equal(say["phrase"].Enum, vocabulary.Phrases) || !slices.Equal(say["word"].Enum, vocabulary.Words) {
		t.Errorf("%+v does not describe %+v", described, vocabulary)
	}
	for name, schema := range described.Components.Schemas {
		if isRequest := name == "Spawn" || name == "Move" || name == "Say"; schema.AdditionalProperties == isRequest {
			t.Errorf("%s: a reply must have room for new fields, and a request must not", name)
		}
	}
	if page := p.call("GET", "docs", "", "").Body.String(); !strings.Contains(page, Prefix+"openapi.json") || !strings.Contains(page, Prefix+"docs/swagger-ui.css") {
		t.Errorf("the docs page is %s", page)
	}
	if style := p.call("GET", "docs/swagger-ui.css", "", ""); style.Code != http.StatusOK {
		t.Errorf("its style sheet gave %d", style.Code)
	}
}

func TestScreenshotIsCachedForASecond(t *testing.T) {
	p := newTable(t)
	p.step()
	first := p.call("GET", "screenshot", "", "", passwordHeader, "")
	if _, err := png.DecodeConfig(bytes.NewReader(first.Body.Bytes())); err != nil || first.Header().Get(tickHeader) != fmt.Sprint(p.tick.Load()) {
		t.Fatalf("got %v, %v", first.Header(), err)
	}
	p.step()
	taken := p.screenshotCache.taken
	if _, tick, _ := p.cachedScreenshot(taken.Add(screenshotLife - 1)); tick != p.tick.Load()-1 {
		t.Errorf("within the second, it shows tick %d", tick)
	}
	if _, tick, _ := p.cachedScreenshot(taken.Add(screenshotLife)); tick != p.tick.Load() {
		t.Errorf("after the second, it shows tick %d", tick)
	}
}

func TestPasswordFollowsTheKey(t *testing.T) {
	of := func(key string) string { return Password(world.NewLogStore(nil, worldtest.Key(key), nil)) }
	if first, again := of("a"), of("a"); first != again || first == of("b") || len(first) != 16 {
		t.Errorf("got %s, %s and %s", first, again, of("b"))
	}
}
