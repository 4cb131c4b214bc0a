// Package operators tests what those who run workers do, end to end.
package operators

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/testkit/souktest"
)

func TestMain(m *testing.M) { souktest.Main(m) }

const weatherKey = "k3y-of-the-weather-service"

// weatherService is GET /weather?city=… behind a key. As careless services do, it repeats the key in a refusal.
func weatherService(t *testing.T) string {
	return serveHTTP(t, func(w http.ResponseWriter, r *http.Request) {
		switch city := r.URL.Query().Get("city"); {
		case r.Header.Get("X-Api-Key") != weatherKey || r.Method != http.MethodGet:
			w.WriteHeader(http.StatusUnauthorized)
		case city == "Atlantis":
			http.Error(w, "no such city for the key "+weatherKey, http.StatusNotFound)
		case city == "Pompeii":
			http.Error(w, weatherKey, http.StatusInternalServerError)
		default:
			fmt.Fprintf(w, "Sunny in %s", city)
		}
	})
}

func serveHTTP(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// deadEndpoint takes connections and drops them. A closed port could be given to another test.
func deadEndpoint(t *testing.T) string {
	return serveHTTP(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
}

func weatherPaywall(t *testing.T, operator *souktest.User, id string, flags ...string) *souktest.Server {
	operator.Env = append(operator.Env, "WEATHER_KEY="+weatherKey)
	return operator.Listen("paywall", append(flags,
		"--agent", id, "--upstream", weatherService(t)+"/weather?city={city}", "--header", "X-Api-Key: ${WEATHER_KEY}")...)
}

func registration(id, capability, endpoint, price string, flags ...string) []string {
	return append([]string{"agent", "register", "--id", id, "--capability", capability, "--endpoint", endpoint, "--price", price}, flags...)
}

func register(operator *souktest.User, id, capability, endpoint, price string, flags ...string) wire.Listed {
	return souktest.JSON[wire.Listed](operator, registration(id, capability, endpoint, price, flags...)...)
}

func ask(t *testing.T, user *souktest.User, query string) session.Session {
	t.Helper()
	return souktest.Decode[session.Session](t, user.Run("ask", query, "--json").Stdout)
}

// wantHires checks a one-step session's hires, each as "agent status price".
func wantHires(t *testing.T, got session.Session, want ...string) {
	t.Helper()
	var hires []string
	for _, step := range got.Steps {
		for _, hire := range step.Hires {
			hires = append(hires, fmt.Sprint(hire.Agent, " ", hire.Status, " ", hire.Price))
		}
	}
	if fmt.Sprint(hires) != fmt.Sprint(want) {
		t.Fatalf("%q: hires %q, want %q\n%s", got.Query, hires, want, got.Answer)
	}
}

func wantExit(t *testing.T, got souktest.Result, status int, says string) {
	t.Helper()
	if got.Status != status || !strings.Contains(got.Stdout+got.Stderr, says) {
		t.Errorf("exit status %d, want %d and %q in:\n%s%s", got.Status, status, says, got.Stdout, got.Stderr)
	}
}

func compact(t *testing.T, value any) string {
	encoded, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(encoded)
}

func verifyReceipt(user *souktest.User, receipt string) souktest.Result {
	return user.StartWithInput(strings.NewReader(receipt), "receipt", "verify", "-").Wait()
}
