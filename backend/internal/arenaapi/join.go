package arenaapi

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"souk/internal/games/arena"
	"souk/internal/games/arenahost"
	"souk/internal/model/wire"
	"souk/internal/platform/safehttp"
)

type joined struct {
	arenahost.Ticket
	MCPURL      string `json:"mcpUrl"`
	BriefingURL string `json:"briefingUrl"`
}

type credentials struct {
	Name     string `json:"name"`
	Password string `json:"password"`
}

type registered struct {
	Name string `json:"name"`
}

// join reads no body: the agent chooses its name, not whoever takes its seat.
func (a *api) join(w http.ResponseWriter, r *http.Request) error {
	if err := a.joins.Admit(r); err != nil {
		return err
	}
	ticket, err := a.Host.Join(r.Context())
	if err == nil {
		a.seat(w, r, ticket)
	}
	return err
}

func (a *api) seat(w http.ResponseWriter, r *http.Request, ticket arenahost.Ticket) {
	wire.WriteJSON(w, http.StatusOK, joined{ticket, a.urlFor(r) + mcpPath, a.urlFor(r) + "/briefing.md"})
}

func (a *api) register(w http.ResponseWriter, r *http.Request) error {
	given, err := a.readCredentials(w, r)
	if err == nil {
		err = a.Host.Register(r.Context(), given.Name, given.Password)
	}
	if err == nil {
		wire.WriteJSON(w, http.StatusCreated, registered{given.Name})
	}
	return err
}

func (a *api) logIn(w http.ResponseWriter, r *http.Request) error {
	given, err := a.readCredentials(w, r)
	if err != nil {
		return err
	}
	if arena.CheckName(given.Name) != nil {
		return arenahost.ErrLogin
	}
	account, address := strings.ToLower(given.Name), safehttp.CallerAddress(r).String()
	if err := a.guesses.Take(account+" "+address, 1); err != nil {
		return err
	}
	if err := errors.Join(a.accounts.Take(account, 1), a.joins.Take(address, 1)); err != nil {
		return err
	}
	ticket, err := a.Host.LogIn(r.Context(), given.Name, given.Password)
	if err == nil {
		a.seat(w, r, ticket)
	}
	return err
}

func (a *api) readCredentials(w http.ResponseWriter, r *http.Request) (given credentials, err error) {
	if err := a.passwords.Admit(r); err != nil {
		return given, err
	}
	body, refused := wire.ReadBody(w, r, maxBodyBytes)
	if refused != nil {
		return given, refused
	}
	if json.Unmarshal(body, &given) != nil {
		return given, wire.Errorf(http.StatusBadRequest, `send a JSON object with the strings "name" and "password"`)
	}
	return given, nil
}
