package plazaapi

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"net/http"
	"strings"

	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/internal/games/plaza"
	"souk/internal/games/world"
	"souk/internal/model/wire"
	"souk/internal/platform/safehttp"
)

const passwordHeader = "X-Workshop-Password"

var (
	errPassword = errors.New("the " + passwordHeader + " header is missing or wrong")
	errNoSecret = errors.New("send the secret that spawn gave you, as Authorization: Bearer SECRET")
)

// Password derives a password from the log store's key, so that it outlasts restarts and is the same on every node.
func Password(logStore *world.LogStore) string {
	key := logStore.Players("plaza-password").Derive("")
	return strings.ToLower(key.Seed()[2:18]) // 80 bits, after the letters that say "seed".
}

// checkPassword counts a wrong one against the caller.
func (g *Game) checkPassword(r *http.Request, caller string) error {
	if r.Header.Get(passwordHeader) == "" {
		return errPassword
	}
	// Hashes are compared, so that the time does not tell the length either.
	given, wanted := sha256.Sum256([]byte(r.Header.Get(passwordHeader))), sha256.Sum256([]byte(g.Password))
	right := subtle.ConstantTimeCompare(given[:], wanted[:]) == 1
	if err := g.guesses.Guess(caller, right); err != nil || right {
		return err
	}
	return errPassword
}

// admit checks the password and the secret, and then reads the body. A wrong password is reported first.
func (g *Game) admit(r *http.Request, body any) (*keypair.Full, error) {
	player, err := g.identify(r)
	caller := safehttp.CallerAddress(r).String()
	if err == nil { // So that someone who guesses from the same address cannot stop a player.
		caller = player.Address()
	}
	if err := cmp.Or(g.checkPassword(r, caller), err); err != nil {
		return nil, err
	}
	return player, readBody(r, body)
}

func (g *Game) identify(r *http.Request) (*keypair.Full, error) {
	if wire.Bearer(r) == "" {
		return nil, errNoSecret
	}
	return g.players.ByToken(r.Context(), wire.Bearer(r))
}

// enrol makes a secret for a request that has none, once it is known to be a good one.
func (g *Game) enrol(r *http.Request, params *plaza.Spawn) (player *keypair.Full, secret string, err error) {
	address := safehttp.CallerAddress(r).String()
	if err := g.checkPassword(r, address); err != nil {
		return nil, "", err
	}
	if err := readBody(r, params); err != nil {
		return nil, "", err
	}
	if err := params.Check(true); err != nil {
		return nil, "", err
	}
	if err := g.newcomers.Take(address, 1); err != nil {
		return nil, "", err
	}
	return g.players.Enrol(r.Context())
}
