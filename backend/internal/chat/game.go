package chat

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"souk/internal/model/wire"
	"souk/internal/platform/plaintext"
	"souk/internal/platform/safehttp"
)

const (
	passwordHeader = "X-Workshop-Password"
	// gameTimeout is far longer than a game waits before it answers that an action is pending.
	gameTimeout       = time.Minute
	maxGameReplyBytes = 256 << 10
	// maxBusyTries is enough to wait out another walk of the same character.
	maxBusyTries = 10
	// longestRetryAfter is the Retry-After for a busy character. A longer one is a rate limit, and is not retried.
	longestRetryAfter = time.Second
	// shortestPause is for a 429 that names no wait.
	shortestPause  = 100 * time.Millisecond
	maxLabelRunes  = 60
	maxDetailRunes = 200
)

// errUnanswered is the one failure after which an action may have been applied all the same.
var errUnanswered = wire.Errorf(http.StatusBadGateway, "the game gave no readable answer")

// game is a client of one plaza, for one login.
type game struct {
	client *http.Client
	base   string
	login  Login
}

func newGame(client *http.Client, base string, login Login) *game {
	return &game{client: safehttp.WithoutRedirects(client), base: strings.TrimRight(base, "/") + "/game/controls/", login: login}
}

// place is where a character stands. A game may leave any of it out.
type place struct {
	X  *int `json:"x,omitempty"`
	Y  *int `json:"y,omitempty"`
	XP *int `json:"xp,omitempty"`
}

type character struct {
	PlayerID string `json:"player_id"`
	Name     string `json:"name"`
	Secret   string `json:"secret"`
	place
}

// spawn reads the character from the reply itself, or from its result if the reply is a receipt.
func (g *game) spawn(ctx context.Context) (character, error) {
	var body struct {
		Name string `json:"name,omitempty"`
	}
	if g.login.Secret == "" {
		body.Name = g.login.Name
	}
	var reply struct {
		character
		Result character `json:"result"`
	}
	err := g.call(ctx, "spawn", body, &reply)
	return character{
		PlayerID: cmp.Or(reply.PlayerID, reply.Result.PlayerID), Name: cmp.Or(reply.Name, reply.Result.Name, body.Name),
		Secret: cmp.Or(reply.Secret, reply.Result.Secret, g.login.Secret), place: cmp.Or(reply.place, reply.Result.place),
	}, err
}

func (g *game) connect(ctx context.Context) (Connection, error) {
	self, err := g.spawn(ctx)
	if err == nil && self.Secret == "" {
		err = errUnanswered
	}
	return Connection{PlayerID: self.PlayerID, Name: self.Name, Secret: self.Secret, GameURL: g.login.GameURL}, err
}

// player is a character whose password and secret the game has accepted.
type player struct {
	*game
	// start is where it stood when the turn began.
	start      characterState
	vocabulary vocabulary
}

func (g *game) enter(ctx context.Context) (*player, error) {
	p := &player{game: g}
	var err error
	if p.start, err = g.look(ctx); err != nil {
		return nil, err
	}
	if err := g.call(ctx, "vocabulary", nil, &p.vocabulary); err != nil {
		return nil, err
	}
	p.vocabulary = p.vocabulary.bounded()
	return p, nil
}

// characterState is what may be shown of a character.
type characterState struct {
	Name string `json:"name"`
	place
}

func (g *game) look(ctx context.Context) (characterState, error) {
	self, err := g.spawn(ctx)
	return characterState{Name: g.label(self.Name), place: self.place}, err
}

// receipt is the game's reply to a move or a say.
type receipt struct {
	Status string `json:"status"`
	Tick   int64  `json:"tick,omitempty"`
	Result struct {
		Moved *int `json:"moved,omitempty"`
		place
		Checkpoint string `json:"checkpoint,omitempty"`
		Error      string `json:"error,omitempty"`
	} `json:"result"`
}

const (
	statusRejected = "rejected"
	statusPending  = "pending"
)

func (g *game) act(ctx context.Context, c call) (*receipt, error) {
	var r receipt
	if err := g.call(ctx, c.Tool, c.Input, &r); err != nil {
		return nil, err
	}
	r.Status, r.Result.Checkpoint, r.Result.Error = g.label(r.Status), g.label(r.Result.Checkpoint), g.label(r.Result.Error)
	return &r, nil
}

func (g *game) label(text string) string {
	return plaintext.Line(g.login.hide(text), maxLabelRunes)
}

// call retries while the character is busy. Once a request is sent, its reply is awaited even if ctx ends, so that what
// it did can be recorded.
func (g *game) call(ctx context.Context, route string, body, reply any) error {
	pause := backoff.NewConstantBackOff(0) // Each 429 sets it.
	data, err := backoff.Retry(ctx, func() ([]byte, error) {
		if err := ctx.Err(); err != nil {
			return nil, backoff.Permanent(err)
		}
		status, header, data, err := g.send(context.WithoutCancel(ctx), route, body)
		if err != nil || status == http.StatusOK || status == http.StatusAccepted {
			return data, backoff.Permanent(err)
		}
		pause.Interval = max(safehttp.RetryAfter(header), shortestPause)
		if status == http.StatusTooManyRequests && pause.Interval <= longestRetryAfter {
			return nil, g.refusal(status, data)
		}
		return nil, backoff.Permanent(g.refusal(status, data))
	}, backoff.WithBackOff(pause), backoff.WithMaxTries(maxBusyTries))
	if err == nil && json.Unmarshal(data, reply) != nil {
		return errUnanswered
	}
	return err
}

// send makes a GET if there is no body.
func (g *game) send(ctx context.Context, route string, body any) (status int, _ http.Header, reply []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, gameTimeout)
	defer cancel()
	method, encoded := http.MethodGet, []byte(nil)
	if body != nil {
		method = http.MethodPost
		if encoded, err = json.Marshal(body); err != nil {
			return 0, nil, nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, g.base+route, bytes.NewReader(encoded))
	if err != nil {
		return 0, nil, nil, err
	}
	request.Header.Set("User-Agent", safehttp.UserAgent)
	if g.login.from.IsValid() {
		request.Header.Set("X-Forwarded-For", g.login.from.String())
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set(passwordHeader, g.login.Password)
		if g.login.Secret != "" {
			request.Header.Set("Authorization", "Bearer "+g.login.Secret)
		}
	}
	response, err := g.client.Do(request)
	if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "dial" || errors.Is(err, safehttp.ErrOffline) {
		return 0, nil, nil, wire.Errorf(http.StatusBadGateway, "the game could not be reached")
	} else if err != nil {
		return 0, nil, nil, errUnanswered
	}
	defer response.Body.Close()
	if reply, err = safehttp.ReadAll(response.Body, maxGameReplyBytes); err != nil {
		return 0, nil, nil, errUnanswered
	}
	return response.StatusCode, response.Header, reply, nil
}

// refusal passes on the game's own errors, and makes a 502 of whatever else came back.
func (g *game) refusal(status int, data []byte) error {
	var body struct{ Detail string }
	_ = json.Unmarshal(data, &body) // A body with no detail is reported by its status.
	detail := cmp.Or(plaintext.Line(g.login.hide(body.Detail), maxDetailRunes), http.StatusText(status))
	switch {
	case status == http.StatusUnauthorized && strings.Contains(body.Detail, passwordHeader): // Our caller has sent no such header.
		return wire.Errorf(status, "the plaza's password is missing or wrong")
	case status == http.StatusUnauthorized || status == http.StatusUnprocessableEntity || status == http.StatusTooManyRequests:
		return &wire.Error{Status: status, Message: detail}
	case status >= http.StatusInternalServerError && status != http.StatusServiceUnavailable:
		return errUnanswered
	}
	return wire.Errorf(http.StatusBadGateway, "the game answered %d: %s", status, detail)
}
