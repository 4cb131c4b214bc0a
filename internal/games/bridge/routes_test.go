package bridge

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"

	"souk/internal/games/city"
	"souk/internal/games/world"
	"souk/internal/games/world/worldtest"
	"souk/internal/platform/store/storetest"
	"souk/internal/testkit/expect"
)

func TestATokenOpensItsWalletWithOrWithoutACharacter(t *testing.T) {
	logStore := worldtest.LogStore(storetest.Open(t))
	b := New(Config{World: worldtest.Open[*city.State](t, logStore, world.Founding{Name: "city", Rules: city.Rules}), Players: logStore.Players("city")})
	present, presentToken, err1 := b.cfg.Players.Enrol(t.Context())
	gone, goneToken, err2 := b.cfg.Players.Enrol(t.Context())
	if err := errors.Join(err1, err2); err != nil {
		t.Fatal(err)
	}
	expect.Must(b.cfg.World.Act(t.Context(), present, city.EventRegister, city.Manifest{Name: "Ada"}))
	for _, c := range []struct{ token, agentID, opens string }{
		{presentToken, "agent_1", present.Address()}, {presentToken, "agent_2", ""}, {"wrong", "agent_1", ""},
		{goneToken, "agent_2", gone.Address()}, {goneToken, "agent_1", gone.Address()},
	} {
		request := httptest.NewRequest(http.MethodGet, "/", nil)
		request.Header.Set("Authorization", "Bearer "+c.token)
		request.SetPathValue("agentId", c.agentID)
		opened := ""
		if key, err := b.player(request); !errors.Is(err, errWrongToken) {
			opened = key.Address()
		}
		expect.Equal(t, c.token+" for "+c.agentID, opened, c.opens)
	}
}
