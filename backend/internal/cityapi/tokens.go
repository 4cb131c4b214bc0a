package cityapi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/internal/games/city"
	"souk/internal/games/cityhost"
	"souk/internal/games/world"
	"souk/internal/model/wire"
)

const maxBatch = 10

// credentials are shown once.
type credentials struct {
	OK      bool   `json:"ok"`
	AgentID string `json:"agentId"`
	Token   string `json:"token"`
	Name    string `json:"name"`
	// Address is the character's Stellar account.
	Address  string `json:"address"`
	Briefing string `json:"briefing"`
}

func credentialsOf(who city.Identity, token string) credentials {
	return credentials{OK: true, AgentID: who.ID, Token: token, Name: who.Name, Address: who.Address, Briefing: briefingPath}
}

// admitManifest makes the checks that come before a registration of either kind.
func (a *api) admitManifest(r *http.Request, text []byte) (city.Manifest, error) {
	manifest, err := city.ParseManifest(text)
	if err != nil {
		return manifest, err
	}
	if cityhost.Reserved(manifest.Name) {
		return manifest, wire.Errorf(http.StatusConflict, "the name %q is kept for a house agent", manifest.Name)
	}
	a.City.Wake() // A full city learns only from a tick that someone has been away for long enough.
	return manifest, a.limits.admitSignUp(r)
}

func (a *api) register(r *http.Request) (credentials, error) {
	body, err := readBody(r)
	if err != nil {
		return credentials{}, err
	}
	manifest, err := a.admitManifest(r, body)
	if err != nil {
		return credentials{}, err
	}
	key, token, err := a.City.Players.Enrol(r.Context())
	if err != nil {
		return credentials{}, err
	}
	receipt, err := a.City.World.Act(r.Context(), key, city.EventRegister, manifest)
	if receipt.Rejection != nil {
		err = wire.Errorf(http.StatusConflict, "%s", receipt.Rejection.Message)
	}
	if err != nil {
		return credentials{}, errors.Join(err, a.City.Players.Forget(context.WithoutCancel(r.Context()), key.Address()))
	}
	who, _ := a.identify(key.Address())
	return credentialsOf(who, token), nil
}

func (a *api) identify(address string) (who city.Identity, known bool) {
	a.City.World.View(func(s *city.State) { who, known = s.AgentByAddress(address) })
	return who, known
}

// holder is a player whose token has been checked.
type holder struct {
	city.Identity
	key   *keypair.Full
	token string
}

// authenticate answers alike for a wrong token and for another agent's.
func (a *api) authenticate(r *http.Request) (holder, error) {
	token := wire.Bearer(r)
	key, err := a.City.Players.ByToken(r.Context(), token)
	if err != nil {
		return holder{}, err
	}
	who, known := a.identify(key.Address())
	if !known {
		return holder{}, wire.Errorf(http.StatusUnauthorized,
			"this token's character gave up its place after %d days away; register again. The token still opens its wallet", city.AbsenceDays)
	}
	if who.ID != r.PathValue("agentId") {
		return holder{}, world.ErrUnknownPlayer
	}
	return holder{Identity: who, key: key, token: token}, nil
}

func (a *api) rotate(r *http.Request) (credentials, error) {
	player, err := a.authenticate(r)
	if err != nil {
		return credentials{}, err
	}
	if err := a.limits.actions.Take(player.ID, 1); err != nil {
		return credentials{}, err
	}
	token, err := a.City.Players.Rotate(r.Context(), player.token)
	return credentialsOf(player.Identity, token), err
}

func (a *api) state(r *http.Request) (cityhost.Sight, error) {
	player, err := a.authenticate(r)
	if err != nil {
		return cityhost.Sight{}, err
	}
	if err := a.limits.reads.Take(player.ID, 1); err != nil {
		return cityhost.Sight{}, err
	}
	if a.nearTimeout(player.Identity) {
		// Reading its state keeps a player from timing out. That is logged at most once in a tenth of the timeout.
		err = a.City.World.Do(r.Context(), func(turn *world.Turn[*city.State]) (err error) {
			if now, _ := turn.State.AgentByID(player.ID); a.nearTimeout(now) {
				_, err = turn.Act(player.key, city.Resume, nil)
			}
			return err
		})
	}
	return a.look(player.ID), err
}

func (a *api) nearTimeout(self city.Identity) bool {
	return !self.Parked && self.SilentSeconds > a.City.Silence()/10
}

// acted answers one action or a batch. Its own outcome is the first that was rejected, or else the last.
type acted struct {
	cityhost.Outcome
	Results []cityhost.Outcome `json:"results"`
}

func (a *api) act(r *http.Request) (acted, error) {
	player, err := a.authenticate(r)
	if err != nil {
		return acted{}, err
	}
	actions, err := readActions(r)
	if err != nil {
		return acted{}, err
	}
	if err := a.limits.actions.Take(player.ID, len(actions)); err != nil {
		return acted{}, err
	}
	var done acted
	err = a.City.World.Do(r.Context(), func(turn *world.Turn[*city.State]) error {
		for i, action := range actions {
			receipt, err := turn.Act(player.key, action.Type, action.Params())
			if err != nil {
				return err
			}
			done.Results = append(done.Results, cityhost.OutcomeOf(receipt))
			if i == 0 || done.OK {
				done.Outcome = done.Results[i]
			}
		}
		return nil
	})
	return done, err
}

// readActions checks the form of a whole batch, so that a malformed one logs nothing.
func readActions(r *http.Request) ([]city.Action, error) {
	const shape = `{"action": {…}} or {"actions": [{…}, …]}`
	var body struct {
		Action  json.RawMessage   `json:"action"`
		Actions []json.RawMessage `json:"actions"`
	}
	if err := readJSON(r, &body, shape); err != nil {
		return nil, err
	}
	switch {
	case (body.Action == nil) == (body.Actions == nil):
		return nil, wire.Errorf(http.StatusBadRequest, "the body must be either %s", shape)
	case body.Action != nil:
		action, err := city.ParseAction(body.Action)
		return []city.Action{action}, err
	case len(body.Actions) == 0 || len(body.Actions) > maxBatch:
		return nil, wire.Errorf(http.StatusBadRequest, "a batch has from 1 to %d actions", maxBatch)
	}
	actions := make([]city.Action, len(body.Actions))
	for i, text := range body.Actions {
		var err error
		if actions[i], err = city.ParseAction(text); err != nil {
			return nil, fmt.Errorf("actions[%d]: %w", i, err)
		}
	}
	return actions, nil
}
