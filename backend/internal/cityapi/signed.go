package cityapi

import (
	"net/http"

	"github.com/stellar/go-stellar-sdk/strkey"

	"souk/internal/games/city"
	"souk/internal/games/cityhost"
	"souk/internal/games/world"
	"souk/internal/model/wire"
)

func (a *api) signer(r *http.Request) (cityhost.Signer, error) {
	if err := a.limits.reads.Admit(r); err != nil {
		return cityhost.Signer{}, err
	}
	address := r.PathValue("address")
	if !strkey.IsValidEd25519PublicKey(address) {
		return cityhost.Signer{}, wire.Errorf(http.StatusBadRequest, "a signer is a Stellar address (G…)")
	}
	size := a.City.World.Size()
	return cityhost.Signer{Origin: a.City.World.Origin(), NextSeq: a.City.World.NextSeq(address), LogSize: size}, nil
}

// submit is safe to repeat: an action's number lets it into the log once, and a repeat gets 409.
func (a *api) submit(r *http.Request) (cityhost.Outcome, error) {
	// By address, since the actor is only a claim until the signature has been checked.
	if err := a.limits.actions.Admit(r); err != nil {
		return cityhost.Outcome{}, err
	}
	var action world.Action
	if err := readJSON(r, &action, `{"actor", "seq", "type", "params", "signature"}`); err != nil {
		return cityhost.Outcome{}, err
	}
	if action.Type == city.EventRegister {
		if _, err := a.admitManifest(r, action.Params); err != nil {
			return cityhost.Outcome{}, err
		}
	}
	receipt, err := a.City.World.Submit(r.Context(), action)
	return cityhost.OutcomeOf(receipt), err
}
