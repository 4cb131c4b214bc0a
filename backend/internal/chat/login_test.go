package chat

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"souk/internal/testkit/expect"
)

// Nothing is dialled here: the test reads where a game's client would go.
func TestTheAllowList(t *testing.T) {
	const own, other, forbidden, malformed = "http://127.0.0.1:8402", "https://games.example/plaza", "--allow-game", "must be an http"
	games := Games{
		Listener: own, Aliases: []string{"https://127.0.0.1:8443", "https://souk.example"}, Hosts: []string{"inside.example"},
		Others: []string{other + "/"}, OwnClient: &http.Client{}, OthersClient: &http.Client{},
	}
	for wanted, want := range map[string]string{
		"":                             own,
		own + "/":                      own,
		"http://localhost:8402":        own,
		"http://[::1]:8402":            own,
		"https://localhost:8443":       own,
		"https://SOUK.example:443":     own,
		"http://inside.example:8402":   own,
		"http://called.example:9000":   own,
		"https://games.example/plaza/": other,

		"http://127.0.0.1:8403":            forbidden,
		own + "/rpc":                       forbidden,
		"http://stranger.example:8402":     forbidden,
		"http://games.example/plaza":       forbidden,
		"https://games.example":            forbidden,
		"https://games.example/plaza/../x": forbidden,
		"https://souk.example.net":         forbidden,

		"https://souk.example@stranger.example": malformed,
		own + "?x":                              malformed,
		"ftp://127.0.0.1:8402":                  malformed,
		"127.0.0.1:8402":                        malformed,
	} {
		game, err := games.open(Login{GameURL: wanted, calledAt: "http://called.example:9000"})
		if err != nil && !strings.Contains(err.Error(), want) || err == nil && game.base != want+"/game/controls/" {
			t.Errorf("%q: got %+v and %v, want %s", wanted, game, err, want)
		}
	}
}

func TestOnlyTheOwnPlazaIsToldWhoCallsAndItsLimitIsPassedOn(t *testing.T) {
	var told []string
	limited := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		told = append(told, r.Header.Get("X-Forwarded-For"))
		w.Header().Set("Retry-After", "6")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	own, other := httptest.NewServer(limited), httptest.NewServer(limited)
	defer own.Close()
	defer other.Close()
	agent := &Agent{Games: Games{Listener: own.URL, Others: []string{other.URL}, OwnClient: own.Client(), OthersClient: other.Client()}}
	for _, game := range []string{own.URL, other.URL} {
		request := httptest.NewRequest(http.MethodPost, "/", nil)
		request.RemoteAddr = "192.0.2.7:1234"
		request.Header = http.Header{"X-Game-Url": {game}, "X-Player-Name": {"Ada"}, "X-Forwarded-For": {"192.0.2.99"}}
		if _, err := agent.Connect(t.Context(), LoginOf(request)); err == nil || err.Error() != "Too Many Requests" {
			t.Errorf("%s: %v", game, err)
		}
	}
	expect.Equal(t, "the callers that were named", strings.Join(told, "|"), "192.0.2.7|")
}
