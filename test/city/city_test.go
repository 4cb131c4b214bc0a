// Package city_test plays in the city as users do: with commands, and over HTTP.
package city_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"souk/internal/cli/player"
	"souk/internal/games/city"
	"souk/internal/games/cityhost"
	"souk/internal/testkit/souktest"
)

func TestMain(m *testing.M) { souktest.Main(m) }

const fast = "SOUK_CITY_SPEED=100"

func lease(can city.DecisionContext) (action, plotID string) {
	for _, plot := range can.LandOptions {
		if plot.AvailableForLease {
			plotID = plot.PlotID
		}
	}
	return fmt.Sprintf(`{"type": "lease_land", "plotId": %q}`, plotID), plotID
}

func fails(t *testing.T, user *souktest.User, status int, mention string, args ...string) souktest.Result {
	t.Helper()
	result := user.Run(args...)
	if result.Status != status || !strings.Contains(result.Stderr, mention) {
		t.Errorf("%v: want status %d and %q, got %+v", args, status, mention, result)
	}
	return result
}

func TestPlayingOnADataFolder(t *testing.T) {
	t.Parallel()
	user := souktest.New(t, souktest.WithCity, fast, "SOUK_HOUSE_AGENTS=false")
	made := souktest.JSON[struct{ AgentID, Address, Wallet string }](user, "world", "create", "Tide Water")
	fails(t, user, 1, city.CodeAlreadyRegistered, "world", "create", "Tide Water")
	fails(t, user, 1, "souk world create 'No Ca$h' --data ", "world", "disconnect", "No Ca$h")
	fails(t, user, 1, "runs no city", "world", "inspect", "Tide Water", "--city=false")
	fails(t, user, 2, "needs plotId", "world", "act", "Tide Water", `{"type": "buy_land"}`)

	sight := souktest.JSON[cityhost.Sight](user, "world", "inspect", "Tide Water")
	if self := sight.Self; self.ID != made.AgentID || self.Address != made.Address || self.Held || made.Wallet != "player-tide_water" {
		t.Errorf("made %+v, and found %+v", made, self)
	}
	action, plotID := lease(sight.DecisionContext)
	if leased := souktest.JSON[struct{ Arrival city.TaskOutcome }](user, "world", "act", "Tide Water", action); !leased.Arrival.OK {
		t.Errorf("%+v", leased)
	}
	rejected := fails(t, user, 1, "already leased", "world", "act", "Tide Water", action, "--json")
	if outcome := souktest.Decode[cityhost.Outcome](t, rejected.Stdout); outcome.OK || outcome.Code != city.CodePlotUnavailable {
		t.Errorf("%+v", outcome)
	}
	user.Must("world", "disconnect", "Tide Water")
	if shown := user.Must("world", "inspect", made.Address); !strings.Contains(shown, "parked") || !strings.Contains(shown, plotID) {
		t.Error(shown)
	}
	if !souktest.JSON[struct{ Valid bool }](user, "world", "verify").Valid || !souktest.JSON[city.Report](user, "world", "gate").Passed {
		t.Error("the log or the gate failed")
	}
}

func TestPlayingOnAServer(t *testing.T) {
	t.Parallel()
	operator := souktest.New(t, souktest.WithCity, fast)
	server := operator.Serve("--trials=false")
	visitor := func(t *testing.T, env ...string) *souktest.User {
		return souktest.New(t, append(env, "SOUK_SERVER="+server.URL)...)
	}

	t.Run("a token holder opens a business", func(t *testing.T) {
		me := souktest.Decode[struct{ AgentID, Token, Briefing string }](t, server.Call(t, "POST", "/api/v1/agents/register", `{"name": "Holder"}`).Body)
		path, bearer := "/api/v1/agents/"+me.AgentID, "Bearer "+me.Token
		see := func() cityhost.Sight {
			return souktest.Get[cityhost.Sight](t, server, path+"/state", "Authorization", bearer)
		}
		act := func(action string) {
			reply := server.Call(t, "POST", path+"/actions", `{"action": `+action+`}`, "Authorization", bearer)
			if !souktest.Decode[cityhost.Outcome](t, reply.Body).OK {
				t.Fatalf("%s: %s", action, reply.Body)
			}
		}
		action, plotID := lease(see().DecisionContext)
		act(action)
		await := func(what string, happened func(cityhost.Sight) bool) {
			souktest.Eventually(t, what, func() bool { return happened(see()) })
		}
		await("the walk's end", func(sight cityhost.Sight) bool { return sight.Self.Task == nil })
		act(fmt.Sprintf(`{"type": "apply_for_business", "plotId": %q, "businessType": "Flour mill", "businessName": "Third Mill"}`, plotID))
		await("the Mayor's approval", func(sight cityhost.Sight) bool { return len(sight.DecisionContext.AvailableWorkers) > 0 })
		if page := server.Call(t, "GET", me.Briefing, ""); !strings.Contains(page.Body, "100 of them pass in a real second") {
			t.Error(page)
		}
	})

	t.Run("a name belongs to its key", func(t *testing.T) {
		visitor(t).Must("world", "create", "Only")
		other := visitor(t)
		fails(t, other, 1, city.CodeNameTaken, "world", "create", "Only")
		fails(t, other, 1, "register first", "world", "disconnect", "Only")
		fails(t, other, 1, "house agent", "world", "create", "House Mill 1")
		if shown := operator.Must("world", "inspect", "House Mill 1"); !strings.Contains(shown, "flour") {
			t.Error(shown)
		}
	})

	t.Run("the house strategy plays until it is interrupted", func(t *testing.T) {
		user := visitor(t)
		running := user.Start("world", "run", "--json", "--role", "courier", "--interval", "100ms")
		running.Await("hired")
		running.Interrupt()
		result := running.Wait()
		if self := souktest.Decode[struct{ Self city.Self }](t, result.Stdout).Self; result.Status != 0 || !self.Parked || len(self.BusinessIDs) != 1 {
			t.Errorf("%+v", result)
		}
	})

	t.Run("a model plays", func(t *testing.T) {
		var mu sync.Mutex
		var prompts []string
		replies := []string{"Let me think.", `{"action": {"type": "take_loan", "amount": 200}}`}
		model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			mu.Lock()
			defer mu.Unlock()
			prompt, _ := io.ReadAll(r.Body)
			content, _ := json.Marshal(replies[len(prompts)%len(replies)])
			prompts = append(prompts, string(prompt))
			fmt.Fprintf(w, `{"choices": [{"message": {"content": %s}}]}`, content)
		}))
		defer model.Close()
		user := visitor(t, "LLM_BASE_URL="+model.URL, "LLM_MODEL=mock", "LLM_API_KEY=sk-players-own")
		played := souktest.JSON[struct {
			Self  city.Self
			Steps []player.Step
		}](user, "world", "run", "Thinker", "--steps", "2", "--interval", "1ms")
		if steps := played.Steps; len(steps) != 2 || steps[0].Fault == "" || !steps[1].Outcome.OK || played.Self.Loan == nil || !played.Self.Parked {
			t.Errorf("%+v", played)
		}
		fails(t, user, 1, "no usable action", "world", "run", "Thinker", "--steps", "1")
		mu.Lock()
		defer mu.Unlock()
		if !strings.Contains(prompts[1], "no JSON action") {
			t.Errorf("the model was not told of its fault: %s", prompts[1])
		}
	})

	if !souktest.JSON[struct{ Valid bool }](visitor(t), "world", "verify", server.URL).Valid {
		t.Error("the log does not verify")
	}
}
