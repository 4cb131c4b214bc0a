// Package world is the kernel of the games: an append-only log of signed events, and the state that is its fold.
// It knows no rules and no market. docs/games/world.md gives the formats.
package world

import (
	"bytes"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"

	"github.com/stellar/go-stellar-sdk/keypair"
	"github.com/stellar/go-stellar-sdk/strkey"

	"souk/internal/platform/plaintext"
)

// Format is the version of events, checkpoints and the genesis event.
const Format = 1

// MaxParamsBytes bounds what one action adds to a log.
const MaxParamsBytes = 16 << 10

// These refuse an action without logging it.
var (
	// ErrMalformed is for an action that no state could accept.
	ErrMalformed = errors.New("malformed action")
	// ErrStranger is for an actor with no character, or a player who sends what only the keeper may.
	ErrStranger  = errors.New("not this actor's to do")
	ErrSignature = errors.New("the signature does not match the action")
	// ErrSequence is for an action that was already logged, or is not its actor's next.
	ErrSequence = errors.New("wrong sequence number")
)

var actionType = regexp.MustCompile(`^[a-z][a-z0-9_]{0,47}$`)

// Action is what an actor signs.
type Action struct {
	// Actor is an ed25519 public key, written as a Stellar address.
	Actor string `json:"actor"`
	// Seq counts the actor's own events, from 1.
	Seq  int64  `json:"seq"`
	Type string `json:"type"`
	// Params is a JSON object with no white space between its tokens.
	Params json.RawMessage `json:"params"`
	// Held says that the server holds the actor's key, and signed for the bearer of a token or for a house agent.
	Held      bool   `json:"held,omitempty"`
	Signature []byte `json:"signature"`
}

// Event is an action in its place in the log.
type Event struct {
	Position int64 `json:"position"`
	Action
	// Rejection is set if the rules understood the action and refused it.
	Rejection *Rejection `json:"rejection,omitempty"`
	// ByKeeper tells the rules that the actor is the one who founded the world, and so may log ticks and outside inputs.
	ByKeeper bool `json:"-"`
}

// Rejection is a refusal that enters the log. A replay must give the same code. The wording may change, unless the
// rules also keep it in their state.
type Rejection struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (r *Rejection) Error() string {
	return r.Message
}

// Reject makes a *Rejection.
func Reject(code, format string, args ...any) error {
	return &Rejection{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Malformed makes an ErrMalformed that names its cause.
func Malformed(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrMalformed, fmt.Sprintf(format, args...))
}

// Sign makes a player's action for the world with the given origin. Params may be nil.
func Sign(key *keypair.Full, origin string, seq int64, kind string, params any) (Action, error) {
	return sign(key, origin, Action{Seq: seq, Type: kind}, params)
}

func sign(key *keypair.Full, origin string, action Action, params any) (_ Action, err error) {
	if params == nil {
		params = struct{}{}
	}
	if action.Params, err = plaintext.JSON(params); err != nil {
		return Action{}, Malformed("%v", err)
	}
	action.Actor = key.Address()
	if err := action.checkForm(); err != nil {
		return Action{}, err
	}
	action.Signature, err = key.Sign(action.message(origin))
	return action, err
}

// message names the world, so that an action cannot be replayed in another. Its first line keeps it from being taken
// for a Stellar transaction, which the same key signs.
func (a Action) message(origin string) []byte {
	return fmt.Appendf(nil, "souk world action %d\n%s\n%s\n%d\n%s\n%t\n%s", Format, origin, a.Actor, a.Seq, a.Type, a.Held, a.Params)
}

func (a Action) checkSignature(origin string) error {
	key, err := strkey.Decode(strkey.VersionByteAccountID, a.Actor)
	if err != nil || len(key) != ed25519.PublicKeySize {
		return Malformed("the actor is not a Stellar address")
	}
	if !ed25519.Verify(key, a.message(origin), a.Signature) {
		return ErrSignature
	}
	return nil
}

// checkForm makes sure that the signed bytes will be stored, and served, exactly as they are.
func (a Action) checkForm() error {
	var compact bytes.Buffer
	switch {
	case !actionType.MatchString(a.Type):
		return Malformed("%.60q is not a type of action", a.Type)
	case len(a.Params) > MaxParamsBytes:
		return Malformed("the params are over %d bytes", MaxParamsBytes)
	case !bytes.HasPrefix(a.Params, []byte("{")) || json.Compact(&compact, a.Params) != nil || !bytes.Equal(compact.Bytes(), a.Params):
		return Malformed("the params must be a JSON object with no white space between its tokens")
	case !bytes.Equal(bytes.ToValidUTF8(a.Params, nil), a.Params):
		return Malformed("the params are not UTF-8")
	}
	return nil
}
